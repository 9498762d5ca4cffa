// Generates numeric loops as people write them: with small classes, arrays and their methods, strings and recursion.
// Objects are shared and changed freely, so that a compiler which copies them must notice where that would show.
import { Generator, TYPED, type Context } from './generate.js';
import type { Case } from './support.js';

type Kind = 'vec' | 'list' | 'vecs' | 'rows' | 'maybe';

const KINDS: readonly Kind[] = ['vec', 'vec', 'vec', 'list', 'list', 'list', 'vecs', 'rows', 'maybe'];

const METHODS = `
  plus({ x, y }) { return new Vec(this.x + x, this.y + y); }
  times(k) { return new this.constructor(this.x * k, this.y * k); }
  grow(k) { this.x += k; return this; }
  get size() { return Math.hypot(this.x, this.y); }`;

const CLASSES = [
  `class Vec { constructor(x, y = 1) { this.x = x; this.y = y; } ${METHODS} }`,
  `class Base { y = 0; constructor(x) { this.x = x; } }
   class Vec extends Base { constructor(x, y = 1) { super(x); this.y = y; } ${METHODS} }`,
  `class Vec {
     #x; y;
     constructor(x, y = 1) { this.#x = x; this.y = y; }
     get x() { return this.#x; }
     set x(x) { this.#x = x; } ${METHODS}
   }`,
  `function Vec(x, y = 1) { this.x = x; this.y = y; }
   Object.defineProperties(Vec.prototype, Object.getOwnPropertyDescriptors({ ${METHODS.trim().replaceAll('\n', ',\n')} }));`,
];

const HELPERS = `
  function either(k, a, b) { if (k > 0) return a; if (k < -2) return b; return new Vec(k); }
  const spiral = (v, k) => (k <= 0 ? v.times(2) : spiral(v.times(0.5), k - 1).plus(v));
  function tree(a, k) { let sum = a; for (let c = 0; c < k; c++) { sum += tree(a + c, c) * a; if (sum > 99) break; } return sum; }
  function ping(a, k) { return k > 0 ? pong(a * 2, k - 1) - a : a; }
  function pong(a, k) { return k > 1 ? ping(a + 1, k - 1) + ping(a, k - 2) : -a; }
  function subsets(xs) {
    const chosen = []; let count = 0;
    function go(at) { if (at >= xs.length || at > 3) { count += chosen.reduce((a, b) => a - b, 1); return; } go(at + 1); chosen.push(xs[at]); go(at + 1); chosen.pop(); }
    go(0);
    return count;
  }
  const common = (a, b) => (a.length === 0 || b === '' ? 0 : (a[0] === b[0] ? 1 : 0) + common(b.slice(1), a.substring(1)));
  class Disc { constructor(r) { this.r = r; } area(k) { return this.r * k; } }
  class Box { constructor(w) { this.w = w; this.r = 1; } area(k) { return this.w - k; } }
  const drop = (xs, k) => (xs.length < 2 || k < 1 ? xs.length : drop(xs.slice(1), k - 1) + xs[0] * drop([k, ...xs], k - 2));`;

const TROUBLE = [
  'vecs[1] = vecs[0]',
  'stars[1].at = stars[0].at',
  'stars[1].at = ORIGIN',
  'vecs[1] = { x: 1, y: 2 }',
  'delete ragged[1][0]',
  'delete vecs[1]',
  'grid[0][-1] = 7',
  'grid[1].map = () => [1]',
  'Object.freeze(stars[1])',
  'Object.freeze(vecs[1])',
  'Object.freeze(slots)',
  'slots = made',
  'slots = grid',
  'words[1] = "a\\u{1F600}b"',
  'words[1] = ""',
  'Vec.prototype.plus = function (other) { return other; }',
  'Object.defineProperty(vecs[1], "y", { get: () => total++ })',
  'Object.defineProperty(Vec.prototype, "y", { get() { return this.z; }, set(y) { this.z = y + 1; } })',
];

export function generateIdioms(seed: number): Case {
  return new IdiomGenerator(seed).case();
}

class IdiomGenerator extends Generator {
  /** Most loops should compile, and one that changes shared objects seldom does. */
  private readonly changesObjects = this.chance(0.5);

  override case(): Case {
    const loop = super.case();
    return {
      ...loop,
      results: [...loop.results, 'vecs', 'stars', 'made', 'slots', 'kept', 'ORIGIN', 'marks', 'sum', 'top'],
    };
  }

  protected override data(): string[] {
    const vec = `new Vec(${this.cell()}, ${this.cell()})`;
    return [
      ...super.data(),
      this.pick(CLASSES),
      HELPERS,
      `let ORIGIN = new Vec(0, -0), vecs = Array.from({ length: n }, (_, k) => ${vec}), made = [], kept = null;`,
      `let stars = Array.from({ length: n }, (_, k) => ({ at: ${vec}, mass: k })), marks = stars.map((_, k) => k % 3 > 0);`,
      `let shapes = stars.map((_, k) => (k % 3 ? new Disc(k) : new Box(${this.cell()}))), sum = ORIGIN, top = { score: 0, at: ORIGIN };`,
      `let signal = Float32Array.from({ length: 6 }, (_, k) => ${this.cell()});`,
      `let slots = ${this.pick(['[]', 'new Array(n)', 'new Array(n).fill(0)', 'vecs.slice()'])};`,
      `let words = stars.map((_, k) => 'abracadabra é'.slice(k % 5, ${this.pick(['k % 5 + 4', '6 + k % 8'])}));`,
      this.isHostile ? `try { ${this.pick(TROUBLE)}; } catch {}` : '',
    ];
  }

  protected override declaration(context: Context): [string, Context] {
    if (this.chance(0.25)) return super.declaration(context);
    if (this.chance(0.15)) {
      const [a, b] = [this.name('d'), this.name('d')];
      const pattern = this.pick([
        () => `{ x: ${a}, y: ${b} = 3 } = ${this.vec(context, 1)}`,
        () => `[${a}, , ${b} = 4] = [${this.number(context, 1)}, 1${this.pick(['', ', 2'])}]`,
        () => `{ at: { x: ${a} }, charge: ${b} = 5 } = stars[${this.row(context)}]`,
        () => `{ ${a}, ${b} } = { ...options, ${a}: ${this.number(context, 1)}, ${b}: 1 }`,
      ])();
      return [`const ${pattern};`, { ...context, numbers: [...context.numbers, a, b] }];
    }
    const [name, kind, isConstant] = [this.name('o'), this.pick(KINDS), this.chance(0.4)];
    const objects = [...(context.objects ?? []), { name, kind, isConstant }];
    return [`${isConstant ? 'const' : 'let'} ${name} = ${this.object(kind, context, 2)};`, { ...context, objects }];
  }

  protected override effect(context: Context, value?: string): string {
    const { objects = [] } = context;
    if (value !== undefined || objects.length === 0 || this.chance(0.3)) return super.effect(context, value);
    const { name, kind, isConstant } = this.pick(objects);
    const partner = objects.find((other) => other.kind === kind && other.name !== name && !other.isConstant);
    if (!isConstant && partner && this.chance(0.3)) return `[${name}, ${partner.name}] = [${partner.name}, ${name}];`;
    // Each pass could double an array.
    const depth = kind === 'vec' || kind === 'maybe' || context.depth === 0 ? 1 : 0;
    if (!isConstant && (!this.changesObjects || this.chance(0.5)))
      return `${name} = ${this.object(kind as Kind, context, depth)};`;
    if (!this.changesObjects) return super.effect(context);
    const number = this.number(context, 1);
    const changes: Record<Kind, string[]> = {
      vec: [`${name}.x += ${number};`, `${name}.grow(${number});`, `${name}.y = ${number};`],
      maybe: [`if (${name}) ${name}.y = ${number};`],
      list: [
        `if (${name}.length < 40 && Array.isArray(${name})) ${name}.push(${number});`,
        `if (${name}.length > 0) ${name}[${name}.length - 1] += ${number};`,
        `for (let k = 0; k < m; k++) ${name}[k] = k > 0 ? ${name}[k - 1] + ${number} : 1;`,
        `if (${name}.length > 1 && Array.isArray(${name})) ${name}.${this.pick(['pop', 'shift'])}();`,
        `${name}.${this.pick([`fill(${number}, 1)`, 'reverse()'])};`,
      ],
      vecs: [
        `if (${name}.length < 9) ${name}.push(${this.vec(context, 1)});`,
        `${name}.forEach((v) => v.grow(${number}));`,
        `if (${name}.length > 1) ${name}[1] = ${this.vec(context, 1)};`,
      ],
      rows: [
        `if (${name}.length < 9) ${name}.push(${this.list(context, 1)});`,
        `for (const r of ${name}) if (r.length > 0) r[0] -= ${number};`,
      ],
    };
    return this.pick(changes[kind as Kind]);
  }

  protected override write(context: Context, value?: string): string {
    if (value !== undefined || this.chance(0.35)) return super.write(context, value);
    const any = (): string => this.object(this.pick(KINDS), context, 1);
    const column = { ...context, columns: ['c'], numbers: [...context.numbers, 'c'] };
    return this.pick([
      () => `made.push(${any()});`,
      () =>
        `{ const score = ${this.number(context, 1)}; if (score > best) { best = score; const { x } = ${this.vec(context, 0)}; bestAt = x + ${this.number(context, 1)}; } }`,
      () => `sum = sum.plus(${this.vec(context, 1)});`,
      () =>
        `{ const score = ${this.number(context, 1)}; if (score > top.score) top = { score, at: ${this.vec(context, 0)} }; }`,
      () =>
        `made.push(Object.freeze(Object.assign({ i }, { shape: shapes[${this.row(context)}], i: ${this.number(context, 1)} })));`,
      () => `made.push([i]); made[i].push(${this.number(context, 1)});`,
      () => `slots[i] = ${any()};`,
      () =>
        `slots[i] = { i, one: ${any()}, pair: [${this.number(context, 1)}, ${this.test(context, 0)}], word: ${this.text(context)} };`,
      () => `stars[i].${this.pick(['at', 'extra'])} = ${this.vec(context, 1)};`,
      () => `if (${this.test(context, 0)}) kept = ${any()};`,
      () => `marks[i] = ${this.pick(['!marks[i]', this.test(context, 0)])};`,
      () => `table[i] = table[i].map((x) => x + ${this.number(context, 1)});`,
      () => {
        const row = this.pick(['[]', 'new Array(m)', 'new Array(m).fill(0)', `new ${this.pick(TYPED)}(m)`, '[i]']);
        const sum = this.pick(['', `for (let k = 0; k < 3; k++) slots[i][c] += k * ${this.number(column, 1)};`]);
        const head = this.pick([
          'c = 0; c < m',
          'c = 0; c < m',
          'c = 0; c <= m - 1',
          'c = 1; c < m',
          'c = m - 1; c >= 0',
          'c = 0; c < i && c < m',
        ]);
        return `slots[i] = ${row}; for (let ${head}; c${head.includes('>=') ? '--' : '++'}) { slots[i][c] = ${this.number(column, 1)}; ${sum} }`;
      },
      () =>
        `{ const r = []; made.push(r); for (let c = 0; c < m; c++) ${this.pick(['', 'if (c & 1)'])} r.push(${this.number(column, 1)}); }`,
    ])();
  }

  protected override number(context: Context, depth: number): string {
    const hasObjects = (context.objects?.length ?? 0) > 0;
    if (!this.chance(depth > 0 ? 0.4 : 0.3) || (depth === 0 && !hasObjects)) return super.number(context, depth);
    const less = Math.max(0, depth - 1);
    const [vec, list, part] = [
      () => this.vec(context, less),
      () => this.list(context, less),
      () => super.number(context, less),
    ];
    if (depth === 0)
      return this.chance(0.6) ? `${vec()}.${this.pick(['x', 'y'])}` : `(${list()}[${this.below(3)}] ?? 2)`;
    const word = (): string => `words[${this.row(context)}]`;
    return this.pick([
      () => `${vec()}.${this.pick(['x', 'y', 'size'])}`,
      () => `(${this.object('maybe', context, less)}?.x ?? ${part()})`,
      () => `${list()}.length`,
      () => `(${list()}[(${part()} & 7) - 2] ${this.pick(['??', '||'])} ${part()})`,
      () =>
        `${list()}.${this.pick(['reduce', 'reduceRight'])}((s, e, k) => s ${this.pick(['+', '-', '*'])} ${this.inCallback(context, less)}, ${part()})`,
      () => `${list()}.${this.pick(['indexOf', 'lastIndexOf'])}(${part()})`,
      () => `${list()}.findIndex((e, k) => ${this.inCallback(context, less)} > 1)`,
      () => `(+${list()}.${this.pick([`includes(${part()})`, 'some((e) => e > 2)', 'every((e, k) => e < k)'])})`,
      () => `Math.${this.pick(['min', 'max', 'hypot'])}(${this.pick(['', `${part()}, `])}...${list()})`,
      () => `(+(${this.pick([vec, () => `vecs[${this.row(context)}]`])()} === stars[${this.row(context)}].at))`,
      () => `shapes[${this.row(context)}].${this.pick([`area(${part()})`, 'r'])}`,
      () => `(shapes[${this.row(context)}].w ?? +(shapes[0] instanceof Box))`,
      () => `${vec()}[${this.test(context, 0)} ? 'x' : 'y']`,
      () => `Math.max.apply(null, ${this.pick([list, () => `(signal.subarray(${part()} & 3, -1))`])()})`,
      () => `common(${word()}${this.pick(['', '.slice(-3)'])}, ${this.pick([word(), "'brac'"])})`,
      () => `(+${word()}.${this.pick(['startsWith', 'endsWith'])}(${this.text(context)}))`,
      () =>
        `((seen) => { seen[${part()} & 7] = true; seen[2] = false; return seen[${part()} & 7] ? seen.length : -1; })(${this.pick(['[]', 'new Array(8)'])})`,
      () => `new Set(${list()}).add(${part()}).size`,
      () => `((set) => set.delete(${part()}) + set.has(${part()}) * 2 + set.size)(new Set(${list()}))`,
      () => `parseInt(${this.pick([part, () => `'0918'[${part()} & 3]`])()})`,
      () =>
        `(${this.test(context, 0)} ? grid[${this.row(context)}] : ${this.pick(['flat', 'grid[0]', 'ragged[0]'])})${this.pick(['[0]', '.length', '.indexOf(1)'])}`,
      () =>
        `(+(${this.pick(['line', 'ragged[1]', 'grid[n - 1]'])}[${this.pick(['0', '1', this.row(context)])}] ${this.pick(['===', '!='])} undefined))`,
      () => `(+(typeof line[${this.row(context)}] === 'number'))`,
      () => `(+marks[${this.row(context)}])`,
      () => `${this.pick(['tree', 'ping'])}(${part()}, ${part()} & 3)`,
      () => this.pick([`subsets(${list()})`, `drop([...${list()}], ${this.below(4)})`]),
      () =>
        `${word()}.${this.pick(['length', 'charCodeAt(1)', `charCodeAt(${part()} & 3)`, 'codePointAt(1)', "indexOf('a')"])}`,
      () => `(+(${this.text(context)} ${this.pick(['===', '!=='])} ${this.text(context)}))`,
      () => `[...${word()}].filter((c) => c ${this.pick(['===', '<'])} 'c').length`,
    ])();
  }

  private inCallback(context: Context, depth: number): string {
    return `(e + ${this.number({ ...context, numbers: [...context.numbers, 'e', 'k'] }, depth)})`;
  }

  private text(context: Context): string {
    const word = `words[${this.row(context)}]`;
    return this.pick([
      word,
      `${word}[${this.below(3)}]`,
      "'a'",
      "'abra'",
      `${word}.slice(${this.below(3)}, -1)`,
      `(${this.pick(context.numbers)} > 2 ? 'a' : 'b"\\n')`,
    ]);
  }

  private named(kind: Kind, { objects = [] }: Context, probability: number): string | undefined {
    const names = objects.filter((object) => object.kind === kind);
    return names.length > 0 && this.chance(probability) ? this.pick(names).name : undefined;
  }

  private object(kind: Kind, context: Context, depth: number): string {
    if (kind === 'vec') return this.vec(context, depth);
    if (kind === 'list') return this.list(context, depth);
    const less = Math.max(0, depth - 1);
    const forms = {
      maybe: [() => `(${this.test(context, 0)} ? null : ${this.vec(context, less)})`, () => '(null)'],
      vecs: [
        () => `[${this.vec(context, less)}, ${this.vec(context, less)}]`,
        () => `Array.from(${this.list(context, less)}, (e) => new Vec(e, ${super.number(context, 0)}))`,
        () => 'vecs.slice(0, 3)',
        () =>
          `${this.object('vecs', context, less)}.${this.pick(['toReversed()', 'toSorted((a, b) => b.x - a.x)', 'slice(1)'])}`,
        () => `vecs.filter((v) => v.x > ${super.number(context, 0)})`,
      ],
      rows: [
        () =>
          `Array.from({ length: 3 }, (_, e) => ${this.list({ ...context, numbers: [...context.numbers, 'e'] }, less)})`,
        () => `[[${super.number(context, 0)}], [1, 2]]`,
      ],
    };
    return this.named(kind, context, 0.5) ?? this.pick(forms[kind])();
  }

  private vec(context: Context, depth: number): string {
    const part = (): string => super.number(context, Math.min(depth, 1));
    const named = this.named('vec', context, depth === 0 ? 0.7 : 0.2);
    if (named) return named;
    if (depth === 0)
      return this.pick([
        `new Vec(${this.pick(context.numbers)})`,
        `new Vec(p, ${this.literal()})`,
        `vecs[${this.row(context)}]`,
        `stars[${this.row(context)}].at`,
        'ORIGIN',
      ]);
    const vec = (): string => this.vec(context, depth - 1);
    return this.pick([
      () => `new Vec(${part()}, ${part()})`,
      () => `${vec()}.plus(${vec()})`,
      () => `${vec()}.times(${part()})`,
      () => `${vec()}.times(1).grow(${part()})`,
      () => `(${this.test(context, 0)} ? ${vec()} : ${vec()})`,
      () => `either(${part()}, ${vec()}, ${vec()})`,
      () => `(${this.object('maybe', context, depth - 1)} ?? ${vec()})`,
      () => `${this.object('vecs', context, depth - 1)}.reduce((a, b) => a.plus(b), ${vec()})`,
      () => `(${this.object('vecs', context, depth - 1)}[1] ?? ${vec()})`,
      () => `spiral(${vec()}, ${part()} & 3).times(1)`,
    ])();
  }

  private list(context: Context, depth: number): string {
    const part = (): string => super.number(context, 0);
    const named = this.named('list', context, depth === 0 ? 0.7 : 0.2);
    if (named) return named;
    if (depth === 0)
      return this.pick([
        `[${this.pick(context.numbers)}, ${this.literal()}, 2]`,
        `[...grid[${this.row(context)}]]`,
        `Array.from(ragged[${this.row(context)}])`,
        `new Array(m).fill(${this.literal()})`,
        '[]',
        ...(this.chance(0.3) ? [`ragged[${this.row(context)}]`] : []),
      ]);
    const list = (): string => this.list(context, depth - 1);
    return this.pick([
      () => `${list()}.map((e, k) => ${this.inCallback(context, depth - 1)})`,
      () => `${list()}.filter((e, k) => ${this.inCallback(context, 0)} > 0)`,
      () => `${list()}.slice(${this.pick(['', '1', '-2', `${part()} & 3, -1`])})`,
      () =>
        `Array.from({ length: ${this.pick(['m', `${part()} & 7`])} }, (_, e, k = 1) => ${this.inCallback(context, depth - 1)})`,
      () => `[${part()}, ...${list()}]`,
      () =>
        `[...${list()}].${this.pick([`concat(${list()})`, 'sort((a, b) => a - b)', 'reverse()', 'flatMap((e) => [e, 1])'])}`,
      () => `[...${this.pick(TYPED)}.from(${list()})${this.pick(['', '.sort()', '.map((e) => e * 1.5)'])}]`,
      () => `${this.object('vecs', context, depth - 1)}.map(({ x, y }) => x - y)`,
      () => `(${this.object('rows', context, depth - 1)}[1] ?? [])`,
      () => `(${this.test(context, 0)} ? ${list()} : ${list()})`,
    ])();
  }
}
