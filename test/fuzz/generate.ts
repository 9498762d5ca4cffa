// Makes a program from a seed. Its loop's body mixes a few strands, each a short story about one store.
import { ARRAY_STORES } from './array-stores.js';
import { Dice } from './dice.js';
import { OBJECT_STORES } from './object-stores.js';
import { PATCHES } from './patches.js';
import { isConstant, type Program, type Site, type Statement } from './program.js';
import { lines, type Store } from './store.js';
import * as words from './vocabulary.js';

const STORES = [...ARRAY_STORES, ...ARRAY_STORES, ...OBJECT_STORES];
const SITES: readonly Site[] = ['top level', 'function', 'closure', 'method'];
const MAX_ITERATIONS = 48;
const MAX_ROUNDS = 6;
const MAX_EXPRESSION_DEPTH = 2;

const ALIASES = lines(`
  const $Alias = $;
  const $Box = { held: $ };
  const $Index = new Map([['key', [$]]]);
  const $Find = () => $;`);
const ALIAS_PATHS = ['$Alias', '$Box.held', "$Index.get('key')[0]", '$Find()'];

interface Named extends Store {
  readonly name: string;
  readonly paths: readonly string[];
}

export interface Kind {
  /** A marked loop with a named schedule, one with no clause, or a library call. */
  readonly form: 'scheduled loop' | 'loop' | 'call';
  readonly patchesBuiltIns?: boolean;
}

/** With `exits`, the loop ends its process. */
export function generate(seed: string, kind: Kind, exits = false): Program {
  return new Generator(seed, kind).program(exits);
}

class Generator {
  readonly #dice: Dice;
  readonly #site: Site;
  readonly #form: words.LoopForm;
  readonly #end: number;
  readonly #state: string[] = [];
  readonly #patches: string[] = [];
  readonly #between: Statement[] = [];
  readonly #stores: Named[] = [];
  /** Stores that the loop only reads, unless a hazard picks one. */
  readonly #inputs: Named[] = [];

  constructor(
    private readonly seed: string,
    private readonly kind: Kind,
  ) {
    const dice = (this.#dice = new Dice(seed));
    this.#site = dice.pick(SITES);
    this.#form = dice.pick(kind.form === 'call' ? words.LIBRARY_FORMS : words.LOOP_FORMS);
    this.#end = dice.chance(4) ? dice.between(0, 3) : dice.between(12, MAX_ITERATIONS);
  }

  program(exits: boolean): Program {
    const dice = this.#dice;
    const { before, head, tail } = this.#form;
    if (before) this.#state.push(this.#fill(before));
    this.#inputs.push(...this.#some(0, 2, () => this.#newStore()));

    const plain = [this.#output, this.#output, this.#scratch, this.#fold, this.#fold, this.#print];
    const hazards = [this.#collision, this.#collision, this.#collision, this.#spiedFold, this.#oddity, this.#exit];
    const independent = !exits && dice.chance(35);
    const strands = this.#some(independent ? 1 : 0, 3, () => dice.pick(plain).call(this));
    if (!independent) strands.push(...this.#some(1, dice.chance(70) ? 1 : 3, () => dice.pick(hazards).call(this)));
    if (this.kind.patchesBuiltIns && !independent) strands.push(this.#patched());
    if (exits) strands.push([this.#when(['i === <at>'], `process.exit(${dice.between(0, 3)});`)]);

    const isCall = this.kind.form === 'call';
    const format = isCall ? 'mjs' : dice.pick(['mjs', 'cjs'] as const);
    const awaits = isCall || (format === 'mjs' && !tail && dice.chance(12));
    if (awaits && !isCall)
      strands.push([dice.pick(['await null;', this.#keep(this.#fill('await Promise.resolve(<n>)'))])]);
    if (!independent && !tail && dice.chance(12)) strands.push(this.#guardedFold());
    const body = dice.interleave(strands);
    const label = JSON.stringify(body).includes(' outer;') ? 'outer: ' : '';
    const loop = { head: label + this.#fill(head), body, tail: this.#fill(tail ?? '}') };
    const rounds = this.#between.length > 0 || dice.chance(35) ? dice.between(2, MAX_ROUNDS) : 1;
    const between = [...this.#between, ...this.#some(0, 3, () => this.#change(independent))];
    const [prelude, state, site, patches] = [words.PRELUDE, this.#state, this.#site, this.#patches];
    const marker = this.#marker();
    return {
      seed: this.seed,
      independent,
      format,
      site,
      awaits,
      prelude,
      state,
      marker,
      loop,
      patches,
      rounds,
      between,
    };
  }

  #marker(): string {
    if (this.kind.form === 'call') return '';
    return this.kind.form === 'loop' ? '// @parallel' : `// @parallel schedule(${this.#dice.pick(words.SCHEDULES)})`;
  }

  /** Uses a built-in that the program changes: before the loop, between two entries, or in one iteration. */
  #patched(): Statement[] {
    const { statement, expression } = this.#dice.pick(PATCHES);
    const use = this.#keep(this.#fill(expression));
    if (this.#dice.chance(15)) return [this.#when(['i === <at>'], statement), use];
    if (this.#dice.chance(30)) this.#between.push(this.#when(['round === 0', 'round === 1'], statement));
    else this.#patches.push(statement);
    return [use];
  }

  /** Each iteration has a slot of its own. */
  #output(): Statement[] {
    const store = this.#newStore();
    const slot = this.#dice.pick(words.OWN_SLOTS);
    const changes = [...store.writes, ...(store.updates ?? [])];
    return this.#some(1, 2, () => this.#dress(this.#use(store, changes, slot)));
  }

  /** Every iteration uses the same slot, but writes it before it reads it. */
  #scratch(): Statement[] {
    const store = this.#newStore();
    const slot = String(this.#dice.between(0, 5));
    return [this.#use(store, store.writes, slot), this.#keep(this.#use(store, store.reads, slot))];
  }

  #fold(): Statement[] {
    const store = this.#newStore();
    return this.#some(1, 2, () => {
      const fold = this.#use(store, store.folds);
      return this.#dress(this.#dice.chance(10) ? this.#ordered(fold) : fold);
    });
  }

  #print(): Statement[] {
    return [this.#dress(this.#fill(this.#dice.pick(words.PRINTS)))];
  }

  /** One iteration may read what another writes. The rarer that is, the easier it is to miss. */
  #collision(): Statement[] {
    const dice = this.#dice;
    const store = this.#anyStore();
    const changes = dice.pick([store.writes, store.writes, store.updates ?? store.folds, store.upheavals]);
    const write = this.#use(store, changes, dice.pick(words.ANY_SLOTS));
    return dice.interleave([[this.#perhapsRarely(write)], [this.#look(store)]]);
  }

  /** What looks like an ordered statement, but whose state the body also reads or changes. */
  #spiedFold(): Statement[] {
    const store = this.#anyStore();
    const text = this.#use(store, this.#dice.chance(70) ? store.folds : [...store.writes, ...store.upheavals]);
    const fold = this.#dice.chance(40) ? this.#ordered(text) : this.#perhapsRarely(text);
    const change = (): Statement => this.#perhapsRarely(this.#use(store, [...store.writes, ...store.upheavals], '1'));
    return this.#dice.interleave([[fold], [this.#dice.chance(70) ? this.#look(store) : change()]]);
  }

  /** Whether the rest of the iteration runs depends on carried state. */
  #guardedFold(): Statement[] {
    const store = this.#anyStore();
    const carried = this.#use(store, [...store.reads, ...store.scans], '1');
    return [`if (num(${carried}) > ${this.#fill('<n>')}) continue;`, this.#use(store, store.folds)];
  }

  #oddity(): Statement[] {
    const { meddling } = this.#form;
    const choices = meddling && this.#dice.chance(30) ? meddling : words.ODDITIES;
    // When a microtask runs, between the items of an asynchronous call, is not fixed.
    const allowed = choices.filter((choice) => this.kind.form !== 'call' || !choice.includes('queueMicrotask'));
    return [this.#perhapsRarely(this.#fill(this.#dice.pick(allowed)))];
  }

  #exit(): Statement[] {
    const jumps = this.#form.tail ? ['return <n>;'] : ['break;', 'break outer;', 'continue;', 'continue outer;'];
    if (this.#site !== 'top level') jumps.push('return <v>;');
    const exit = this.#dice.pick(this.#dice.chance(60) ? jumps : words.THROWS);
    return [this.#when(words.RARE_CONDITIONS, this.#fill(exit))];
  }

  /** For between two entries of the loop, which must not see a stale snapshot. */
  #change(isMild: boolean): Statement {
    const dice = this.#dice;
    const store = this.#stores.length > 0 ? dice.pick(this.#stores) : this.#newStore();
    const changes = isMild ? store.writes : dice.pick([store.writes, store.folds, store.upheavals]);
    const change = dice.chance(25)
      ? this.#fill(dice.pick(words.CHANGES))
      : this.#use(store, changes, dice.pick(['i', '<at>']));
    return dice.chance(40) ? this.#when(['round === 1', 'round % 2', 'round > 2'], change) : change;
  }

  /** Reads a store so that the output depends on what was there. */
  #look(store: Named): Statement {
    const dice = this.#dice;
    const read = this.#use(store, dice.pick([store.reads, store.scans]), dice.pick(words.ANY_SLOTS));
    if (dice.chance(10)) return this.#perhapsRarely(`console.log(${read});`);
    if (dice.chance(10)) return `try { ${this.#keep(read)} } catch { seen[i] = 'caught'; }`;
    return this.#perhapsRarely(this.#keep(read));
  }

  #keep(expression: string): string {
    const name = `kept${this.#state.length}`;
    const [start, statement] = this.#dice.pick([
      ['[]', `${name}[i] = ${expression};`],
      ['[]', `${name}.push(${expression});`],
      ['new Float64Array(64)', `${name}[i] = num(${expression});`],
      ['{ sum: 0 }', `${name}.sum += (num(${expression}) || 0) * (i + 1);`],
    ]);
    this.#state.push(`const ${name} = ${start};`);
    return statement!;
  }

  #ordered(statement: string): Statement {
    return { head: '{', body: [`// @ordered\n${statement}`], tail: '}' };
  }

  #dress(statement: Statement): Statement {
    if (this.#dice.chance(65)) return statement;
    if (this.#dice.chance(60)) return this.#when(words.CONDITIONS, statement);
    const [head, tail] = this.#dice.pick(words.BLOCKS);
    return { head, body: [statement], tail };
  }

  #perhapsRarely(plain: string): Statement {
    // In a function, a statement is tracked where it would have been ordered.
    const statement = this.#dice.chance(25) ? { head: '(() => {', body: [plain], tail: '})();' } : plain;
    return this.#dice.chance(50) ? this.#when(words.RARE_CONDITIONS, statement) : this.#dress(statement);
  }

  #when(conditions: readonly string[], statement: Statement): Statement {
    return { head: `if (${this.#fill(this.#dice.pick(conditions))}) {`, body: [statement], tail: '}' };
  }

  #anyStore(): Named {
    return this.#stores.length > 0 && this.#dice.chance(40) ? this.#dice.pick(this.#stores) : this.#newStore();
  }

  #newStore(): Named {
    const store = this.#dice.pick(STORES);
    const name = `s${this.#stores.length}`;
    const declaration = this.#dice.pick(store.declarations);
    const declared = [declaration, ...(store.companions ?? []), ...ALIASES];
    this.#state.push(...declared.map((line) => line.replaceAll('$', name)));
    const direct = this.#site === 'method' && isConstant(declaration) ? 'this.$' : '$';
    const paths = this.#dice.chance(50) ? [direct] : ['$', direct, ...ALIAS_PATHS];
    this.#stores.push({ ...store, name, paths });
    return this.#stores.at(-1)!;
  }

  #use({ name, paths }: Named, templates: readonly string[], slot = 'i', depth = 0): string {
    const dice = this.#dice;
    const steadyPath = dice.chance(80) ? dice.pick(paths) : undefined;
    const template = dice.pick(templates).replaceAll('@', () => steadyPath ?? dice.pick(paths));
    return this.#fill(template.replaceAll('$', name).replaceAll('<k>', this.#fill(slot)), depth);
  }

  #fill(template: string, depth = 0): string {
    return template.replace(/<(n|v|at|end)>/g, (_, hole: string) => {
      if (hole === 'end') return String(this.#end);
      if (hole === 'at') return String(this.#dice.between(0, Math.max(0, this.#end - 1)));
      return hole === 'v' ? this.#fill(this.#dice.pick(words.VALUES), depth + 1) : this.#number(depth);
    });
  }

  #number(depth: number): string {
    const dice = this.#dice;
    if (depth < MAX_EXPRESSION_DEPTH && dice.chance(30)) return this.#fill(dice.pick(words.NUMBERS), depth + 1);
    if (this.#inputs.length === 0 || dice.chance(65)) return dice.pick(words.SIMPLE_NUMBERS);
    const input = dice.pick(this.#inputs);
    return `num(${this.#use(input, input.reads, dice.pick(words.ANY_SLOTS), depth + 1)})`;
  }

  #some<Item>(min: number, max: number, make: () => Item): Item[] {
    return Array.from({ length: this.#dice.between(min, max) }, make);
  }
}
