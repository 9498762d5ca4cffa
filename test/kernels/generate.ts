// Generates numeric loops from a seed, with the values and the data that a compiler is likely to get wrong.
import type { Case } from './support.js';

export const TYPED = 'Float64 Float64 Float32 Int32 Uint32 Int16 Uint16 Int8 Uint8 Uint8Clamped'
  .split(' ')
  .map((kind) => `${kind}Array`);
const EDGES =
  '0 -0 NaN Infinity -Infinity 0.5 -0.5 1.5 2.5 -2.5 0.49999999999999994 254.5 255.5 256 -1 2147483647 2147483648 -2147483648 -2147483649 4294967295 4294967296 9007199254740992 9223372036854775808 1e21 -1e300 5e-324 16777217 3.4028235677973366e38'.split(
    ' ',
  );
const ARITHMETIC = '+ + + - - * * * / % & | ^ << >> >>> **'.split(' ');
const INTEGRAL = '+ + - * & | ^ << >> >>> %'.split(' ');
const COMPARISONS = '< <= > >= === !== == !='.split(' ');
const INLINE = 'abs ceil floor round trunc sign sqrt fround clz32'.split(' ');
const HOST = 'sin cos tan exp log atan asin acos cbrt expm1 log1p log2 log10 sinh cosh tanh asinh acosh atanh'.split(
  ' ',
);
const BINARY = 'min max min max imul imul pow atan2 hypot'.split(' ');

/** What the code at some point may use. */
export interface Context {
  readonly numbers: readonly string[];
  readonly mutable: readonly string[];
  /** Counters that are within the rows, and within the columns. */
  readonly rows: readonly string[];
  readonly columns: readonly string[];
  /** What may end a branch. */
  readonly jumps: readonly string[];
  readonly depth: number;
  readonly mayWrite: boolean;
  /** The variables that hold objects and arrays (see generate-idioms.ts). */
  readonly objects?: readonly { readonly name: string; readonly kind: string; readonly isConstant: boolean }[];
}

export function generate(seed: number): Case {
  return new Generator(seed).case();
}

export class Generator {
  protected state: number;
  protected names = 0;
  protected readonly helpers: string[] = [];
  /** Some loops go out of bounds, alias, or leave; most should run compiled to their end. */
  protected readonly isHostile: boolean;
  protected readonly isOrdered: boolean;
  protected readonly isIntegral: boolean;

  constructor(seed: number) {
    this.state = Math.imul(seed + 1, 0x9e3779b1);
    [this.isHostile, this.isOrdered, this.isIntegral] = [this.chance(0.2), this.chance(0.3), this.chance(0.35)];
  }

  case(): Case {
    const [n, m] = [this.pick([2, 7, 8, 9, 16, 23, 41, 70]), this.pick([1, 3, 4, 8, 11, 16, 19, 33])];
    const setup = [
      `let n = ${n}, m = ${m}, p = ${this.literal()}, q = ${this.below(9) - 3}, flag = ${this.chance(0.5)};`,
      `const edges = [${EDGES.join()}];`,
      ...this.data(),
      this.helper(),
      this.helper(),
    ];
    const context: Context = {
      numbers: ['i', 'p', 'q', 'n', 'options.gain'],
      mutable: [],
      rows: ['i'],
      columns: [],
      jumps: ['continue'],
      depth: 0,
      mayWrite: true,
    };
    const body = this.chance(0.15)
      ? this.product(context)
      : this.statements(context, 1 + this.below(4), (inner) => this.write(inner));
    const between = this.pick([
      'n--',
      'q += 700',
      'p = -p',
      'flag = !flag',
      'm = Math.max(1, m - 1)',
      'q = 0.5',
      'links[0] = n - 1',
    ]);
    return {
      setup: setup.join('\n'),
      body,
      first: this.chance(0.2) ? 1 : 0,
      limit: 'n',
      results:
        'flat line grid bodies ragged out row table bins total best bestAt last chosen pushed sparse options work'.split(
          ' ',
        ),
      between,
      entries: this.chance(0.15) ? 3 : 1,
    };
  }

  protected data(): string[] {
    const list = (length: string, kind = this.chance(0.25) ? 'Array' : this.pick(TYPED)): string =>
      `${kind}.from({ length: ${length} }, (_, k) => ${this.cell()})`;
    const rows = (length: string): string =>
      `Array.from({ length: n }, (_, r) => ${list(length).replace('=> ', '=> r + ')})`;
    const trouble = [
      'delete grid[n - 1][0]',
      'grid[1] = grid[1].slice(1)',
      'table[1] = table[0]',
      'table[0] = grid[n - 1]',
      'row = line',
      'out = flat',
      'if (flat.subarray) row = flat.subarray(1, n + 1)',
      'bodies[1] = bodies[0]',
      "line[1] = '7'",
      'links[1] = n',
      'bins = row',
    ];
    return [
      `let flat = ${list('n * m')}, line = ${list('n')}, grid = ${rows('m')}, ragged = ${rows('1 + (r * 5) % 7')};`,
      `let out = ${list('n * m')}, row = ${list('n')}, table = ${rows('m')}, bins = ${list('8')}, work = ${list('m')};`,
      `let links = ${this.pick(['Array', 'Int32Array', 'Uint8Array'])}.from({ length: n }, (_, k) => (k * 7 + 3) % n);`,
      `let bodies = Array.from({ length: n }, (_, k) => ({ x: ${this.cell()}, v: ${this.cell()} }));`,
      `let options = { gain: ${this.literal()}, sum: 0 }, total = 0.1, best = -Infinity, bestAt = -1, last, chosen, pushed = [], sparse = [];`,
      this.isHostile ? `try { ${this.pick(trouble)}; } catch {}` : '',
    ];
  }

  protected cell(): string {
    const plain = this.pick([
      `(k * ${this.below(50)}) % 23 - 9`,
      'Math.sin(k + 1) * 300',
      'k * k * 7919 * 104729',
      '(k % 5) / 2',
    ]);
    return this.chance(0.4) ? `(k % 3 ? ${plain} : edges[(k * 5 + ${this.below(28)}) % edges.length])` : `(${plain})`;
  }

  protected helper(): string {
    const name = this.name('f');
    const context = {
      numbers: ['a', 'b', 'p'],
      mutable: ['a', 'b'],
      rows: [],
      columns: [],
      jumps: ['return a', 'return b + 1'],
      depth: 1,
      mayWrite: false,
    };
    const body = this.statements(context, this.below(3), (inner) => `return ${this.number(inner, 2)};`);
    this.helpers.push(name);
    return `function ${name}(a, b) { ${body} }`;
  }

  /** The nest that tiling looks for. */
  protected product(outer: Context): string {
    const shared: Context = { ...outer, rows: ['k'], columns: ['j'], numbers: ['j', 'k', 'p'] };
    const own: Context = { ...outer, rows: ['i', 'k'], columns: ['j'], numbers: ['i', 'sum'] };
    const term = `${this.element(shared)} ${this.pick(ARITHMETIC)} ${this.number(own, 1)}`;
    const range = this.pick([
      'k = 0; k < n; k++',
      'k = 1; k < n; k += 2',
      'k = 0; k < j && k < n; k++',
      'k = 0; k <= i; k++',
    ]);
    return `const base = ${this.number(outer, 1)};
      for (let j = 0; j < m; j++) {
        let sum = base;
        for (let ${range}) sum += ${term};
        ${this.pick(['out[i * m + j] =', 'table[i][j] +='])} sum;
      }`;
  }

  protected statements(outer: Context, count: number, last: (context: Context) => string): string {
    let context = outer;
    const lines: string[] = [];
    for (let at = 0; at < count; at++) {
      const [line, next] = this.chance(0.4) ? this.declaration(context) : [this.statement(context), context];
      lines.push(line);
      context = next;
    }
    return [...lines, last(context)].join('\n');
  }

  protected declaration(context: Context): [string, Context] {
    const name = this.name('v');
    const next = { ...context, numbers: [...context.numbers, name, name], mutable: [...context.mutable, name] };
    return [`let ${name} = ${this.number(context, 2)};`, next];
  }

  protected block(context: Context, more: Partial<Context> = {}): string {
    return this.statements({ ...context, ...more, depth: context.depth + 1 }, this.below(3), (inner) =>
      this.effect(inner),
    );
  }

  protected statement(context: Context): string {
    if (context.depth > 2) return this.effect(context);
    const name = this.name('j');
    const jumps = [
      ...context.jumps.filter((jump) => jump.includes(' ')),
      'break',
      'continue',
      `continue l${name}`,
      `break l${name}`,
    ];
    const looping = { jumps, numbers: [...context.numbers, name] };
    return this.pick([
      () => this.effect(context),
      () => `if (${this.test(context, 1)}) { ${this.block(context)} }`,
      () => `if (${this.test(context, 1)}) { ${this.block(context)} } else { ${this.block(context)} }`,
      () => `if (${this.test(context, 1)}) { ${this.effect(context)} ${this.pick(context.jumps)}; }`,
      () => {
        const head = this.pick([
          '@ = 0; @ < m; @++',
          '@ = 0; @ < m; @++',
          '@ = m - 1; @ >= 0; @--',
          '@ = 1; @ <= m - 1; @ += 2',
        ]);
        return `l${name}: for (let ${head.replaceAll('@', name)}) { ${this.block(context, { ...looping, columns: [name] })} }`;
      },
      () => {
        const from = context.rows[0] ?? '0';
        const head = this.pick(['@ = 0; @ < n; @++', `@ = ${from} + 1; @ < n; @++`, `@ = 0; @ < ${from}; @ += 3`]);
        return `l${name}: for (let ${head.replaceAll('@', name)}) { ${this.block(context, { ...looping, rows: [...context.rows, name] })} }`;
      },
      () =>
        `let ${name} = 0; l${name}: while (${name} < 9 && ${this.test(context, 1)}) { ${name}++; ${this.block(context, looping)} }`,
      () =>
        `let ${name} = 0; l${name}: do { ${this.block(context, looping)} } while (++${name} < (${this.number(context, 1)} & 3));`,
      () => `l${name}: for (const ${name} of ragged[${this.row(context)}]) { ${this.block(context, looping)} }`,
      () =>
        `switch (${this.number(context, 1)} & 3) { case 0: { ${this.block(context)} } case 2: { ${this.effect(context)} break; } default: { ${this.effect(context)} } }`,
      () => {
        const own = this.chance(0.6) || !context.mayWrite;
        const [array, size] = own ? [name, this.pick(['m', `m + (${this.number(context, 0)} & 3)`])] : ['work', 'm'];
        const fill = `for (let k = 0; k < ${own || !this.isHostile ? 'm' : 'm - 1'}; k++) ${array}[k] = k + ${this.number(context, 1)};`;
        const use = this.effect(context, `${array}[${this.pick(['m - 1', `(${this.number(context, 1)} & 255) % m`])}]`);
        return `${own ? `const ${name} = new ${this.pick(TYPED)}(${size});` : ''} ${fill} ${use}`;
      },
    ])();
  }

  protected effect(context: Context, value = this.number(context, 2)): string {
    if (context.mayWrite && (context.mutable.length === 0 || this.chance(0.5))) return this.write(context, value);
    return `${this.pick(context.mutable)} ${this.pick(['=', '+=', '+=', '*=', '^=', '-='])} ${value};`;
  }

  protected write(context: Context, value = this.number(context, 2)): string {
    if (this.isHostile && this.chance(0.1))
      return `if (i === ${this.below(20)}) ${this.pick(['break', "throw new Error('stop')"])};`;
    if (this.isOrdered && this.chance(0.5)) {
      const name = this.name('s');
      return this.pick([
        `total += ${value};`,
        `options.sum = Math.max(options.sum, ${value});`,
        `const ${name} = ${value}; if (${name} > best) { best = ${name}; bestAt = i; }`,
        `last = ${value};`,
        `if (${value} > 0) chosen = bodies[${this.row(context)}];`,
        `pushed.push(${value});`,
        `sparse[i * 2] = ${value};`,
        `bins[${this.number(context, 1)} & 7] += ${value};`,
      ]);
    }
    const [j] = context.columns;
    const targets = j
      ? [`out[i * m + ${j}]`, `table[i][${j}]`]
      : ['row[i]', 'row[i]', 'bodies[i].v', 'out[i * m]', 'table[i][0]'];
    if (this.chance(0.08)) targets.push('row[links[i]]', 'row[n - 1 - i]', `out[${j ?? 0} * n + i]`);
    if (j && this.chance(0.1)) return `out[i * m + ${j}] = out[i * m + (${j} > 0 ? ${j} - 1 : 0)] + ${value};`;
    return `${this.pick(targets)} ${this.pick(['=', '=', '+='])} ${value};`;
  }

  protected row(context: Context): string {
    const row = this.pick(context.rows.length > 0 ? context.rows : ['0']);
    if (this.isHostile && this.chance(0.08))
      return this.pick([`${row} + 1`, `${row} - 1`, `${row} / 2`, this.number(context, 0)]);
    return this.chance(0.75)
      ? row
      : this.pick([`n - 1 - ${row}`, `links[${row}] % n`, `(${row} + 3) % n`, `${row} >> 1`]);
  }

  protected element(context: Context): string {
    const [row, column] = [`(${this.row(context)})`, context.columns[0] ?? '0'];
    return this.pick([
      `line[${row}]`,
      `flat[${row} * m + ${column}]`,
      `flat[${column} * n + ${row}]`,
      `grid[${row}][${column}]`,
      `bodies[${row}].x`,
      `flat[${row} * m + Math.min(Math.max(${column} + ${this.below(5) - 2}, 0), m - 1)]`,
      `(${column} < ragged[${row}].length ? ragged[${row}][${column}] : 1)`,
      `(${row} > 1 ? line[${row} - 2] : 0)`,
    ]);
  }

  protected number(context: Context, depth: number): string {
    if (depth === 0)
      return this.pick([() => this.pick(context.numbers), () => this.element(context), () => this.literal()])();
    const part = (): string => this.number(context, this.below(depth + 1) && depth - 1);
    const operator = (): string => `(${part()} ${this.pick(this.isIntegral ? INTEGRAL : ARITHMETIC)} ${part()})`;
    return this.pick([
      operator,
      operator,
      operator,
      () => `(${this.pick(['-', '~', '+'])}${part()})`,
      () => `(${part()} ${this.pick(['| 0', '>>> 0', '& 255', '% 7', '* 2', '>> 3'])})`,
      () => `Math.${this.pick(this.chance(0.8) ? INLINE : HOST)}(${part()})`,
      () => `Math.${this.pick(BINARY)}(${part()}, ${part()})`,
      () => `(${this.test(context, depth - 1)} ? ${part()} : ${part()})`,
      () => this.pick([`(${part()} ${this.pick(['&&', '||'])} ${part()})`, `(+${this.test(context, 0)})`]),
      () => (this.helpers.length > 0 ? `${this.pick(this.helpers)}(${part()}, ${part()})` : part()),
    ])();
  }

  protected test(context: Context, depth: number): string {
    const number = (): string => this.number(context, depth);
    const comparison = (): string => `(${number()} ${this.pick(COMPARISONS)} ${number()})`;
    if (this.chance(0.6)) return comparison();
    return this.pick([
      () => `(${comparison()} ${this.pick(['&&', '||'])} ${this.test(context, 0)})`,
      () => `(!${number()})`,
      () => `Number.${this.pick(['isNaN', 'isFinite', 'isInteger'])}(${number()})`,
      () => `((${this.pick(context.numbers)} & 3) === 1)`,
      () => 'flag',
    ])();
  }

  protected literal(): string {
    if (this.chance(0.2)) return `(${this.pick(EDGES)})`;
    return `(${(this.below(24) - 6) / (this.isIntegral || this.chance(0.5) ? 1 : 8)})`;
  }

  protected name(prefix: string): string {
    return `${prefix}${this.names++}`;
  }

  protected below(count: number): number {
    this.state = (this.state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(this.state ^ (this.state >>> 15), this.state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) % count;
  }

  protected chance(probability: number): boolean {
    return this.below(1000) < probability * 1000;
  }

  protected pick<Item>(items: readonly Item[]): Item {
    return items[this.below(items.length)]!;
  }
}
