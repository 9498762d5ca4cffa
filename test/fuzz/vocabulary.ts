// What generated programs are made of, beside their stores. `<at>` is one of the loop's iterations.
import { lines } from './store.js';

/** A program holds those that it names. */
export const PRELUDE = lines(`
  function series(length) { return Array.from({ length }, (_, k) => ((k * 37) % 41) + (k % 4) / 4); }
  function num(x) { return typeof x === 'string' ? hash(x) : typeof x === 'object' ? Number(x?.x ?? 1) : Number(x ?? -1); }
  function hash(text) { let h = 7; for (let k = 0; k < text.length; k++) h = (h * 31 + text.charCodeAt(k)) % 9973; return h; }
  function total(values) { let sum = 0; for (const x of values) sum += num(x); return sum; }
  function keysOf(object) { let keys = ''; for (const key in object) keys += key; return keys; }
  function fib(k) { return k < 2 ? k : fib(k - 1) + fib(k - 2); }
  function* upTo(end) { for (let k = 0; k < end; k++) yield k; }
  function rowsOf(flat, width) { return series(64).map((_, k) => flat.subarray(k * width, (k + 1) * width)); }
  function linked(points) { points.forEach((point, k) => { point.next = points[(k + 1) % points.length]; }); return points; }
  function makeGrid() { let cells = series(64), count = 0; return { get: (k) => cells[k], set(k, x) { cells[k] = x; }, record: (x) => (count += x), reset() { cells = series(64); }, get count() { return count; }, set count(x) { count = x; }, peek: () => [count, ...cells] }; }
  const get = (from, key) => from[key];
  const put = (into, key, value) => { into[key] = value; };
  const scale = ((factor) => (x) => x * factor)(1.1);
  class Point { constructor(x) { this.x = x; this.inner = { y: 1 }; } move(by) { this.x += by; return this; } }
  class Guarded { #x; inner = { y: 1 }; constructor(x) { this.#x = x; } get x() { return this.#x; } set x(x) { this.#x = x; } move(by) { this.#x += by; } peek() { return this.#x; } }
  class Grid { cells = new Float64Array(64); count = 0; get(k) { return this.cells[k]; } set(k, x) { this.cells[k] = x; } record(x) { return (this.count += x); } reset() { this.cells.fill(0); } peek() { return this.cells; } }
  class Hidden extends Grid { #log = []; #twice(x) { return 2 * x; } set(k, x) { super.set(k, this.#twice(x)); } record(x) { return this.#log.push(x); } peek() { return this.#log; } }
  class Vault { static #opened = 0; #cells = series(64); #count = 0; #reads = 0; get #top() { this.#reads++; return this.#cells[0]; } set #top(x) { this.#cells[0] = x; } static opened() { return Vault.#opened; } static holds(x) { return #cells in x; } get(k) { return this.#cells[k]; } set(k, x) { this.#cells[k] = x; } record(x) { this.#count += x; } open() { Vault.#opened++; return this.#top; } bump() { this.#top += 1; } swap(other) { [this.#cells, other.#cells] = [other.#cells, this.#cells]; } peek() { return [this.#count, this.#reads, Vault.#opened, ...this.#cells]; } }
  class Annex extends Vault { #cells = series(64).reverse(); #count = 100; own(k) { return this.#cells[k]; } keep(k, x) { this.#cells[k] = x; } record(x) { this.#count -= x; super.record(1); } peek() { return [this.#count, ...this.#cells, ...super.peek()]; } }
  const vaultClass = () => class extends Vault { #count = 7; record(x) { this.#count *= 1 + x / 1000; } peek() { return [this.#count, ...super.peek()]; } };
  class Stack extends Array { get top() { return this.at(-1); } }
  class Tally extends Map { label = 'tally'; }
  class Fault extends Error { constructor(at) { super('fault at ' + at); this.at = at; } }
  const things = series(64).map((x) => ({ x }));
  const order = series(64).map((_, k) => (k * 27 + 5) % 64);
  const seen = [];
  const later = [];
  const ticket = { issued: 0, get next() { return ++this.issued; }, valueOf() { return this.issued++; } };
  const random = ((state) => () => (state = (state * 75 + 74) % 65537))(1);
  const memo = ((cache) => (k) => { if (!cache.has(k)) cache.set(k, { x: fib(k) }); return cache.get(k); })(new Map());
  const lazy = ((table) => () => (table ??= series(9)))();
  const source = upTo(500);
  const spy = new Proxy({ reads: 0 }, { get: (target, key) => (key === 'reads' ? target.reads : ++target.reads) });`);

/** By the name that they bind. */
export const IMPORTS = {
  createHash: 'node:crypto',
  deflateSync: 'node:zlib',
  inspect: 'node:util',
  parallelMap: './library.cjs',
  parallelForEach: './library.cjs',
  parallelFilter: './library.cjs',
  parallelReduce: './library.cjs',
};

export const SIMPLE_NUMBERS = lines(`
  i
  i
  (i * 0.1)
  (1 / (i + 3))
  ((i * 7) % 11)
  (20 - i)
  2.5
  things[i].x
  fib(i % 7)
  [0, -0, NaN, 1e308, 2 ** 31, -1.5, 1e-9][i % 7]`);

export const NUMBERS = lines(`
  (<n> + <n>)
  (<n> * <n>)
  (<n> - <n>)
  (<n> % 5)
  (<n> << 3)
  (i % 3 ? <n> : <n>)
  Math.sin(<n>)
  Math.max(<n>, <n>)
  scale(<n>)
  new Point(<n>).move(1).x
  total([<n>, i].map((x) => x / 2))
  hash(String(<n>).padStart(4, '0'))`);

export const VALUES = lines(`
  <n>
  ('t' + <n>)
  (i % 2 ? null : undefined)
  things[i]
  things[i % 3]
  ({ x: <n>, of: things[i] })
  ({ [i % 2 ? 'a' : 'b']: 1, 2: i, x: <n> })
  [<n>, , [i]]
  new Point(<n>)
  new Guarded(<n>)
  new (i % 2 ? Vault : Annex)()
  new Map([[things[i], <n>]])
  new Set([i, 'a'])
  Float32Array.of(<n>, i)
  new Date(i)
  Object.freeze({ x: <n> })
  ((pair) => [pair, pair])({ x: i })`);

export const CONDITIONS = ['i % 2', 'i % 5 !== 1', 'i > <at>', 'i < <at>', '<n> > 4'];
export const RARE_CONDITIONS = ['i === <at>', 'i === <at>', 'i === <at> || i === <at>', 'i % 13 === 7', 'i >= <at>'];

/** No two iterations share one of these slots. */
export const OWN_SLOTS = ['i', 'i', 'i', '(63 - i)', 'order[i]'];
export const ANY_SLOTS = lines(`
  i
  i
  (i + 1)
  Math.max(0, i - 1)
  ((i + 17) % 48)
  (i >> 1)
  (i % 3)
  <at>
  (i === <at> ? <at> : i)`);

export const PRINTS = lines(`
  console.log(i, <n>);
  console.log(<v>);
  console.log('%s of %d', 'row', <n>);
  console.error('at', i);
  process.stdout.write(<n> + '\\n');`);

/** Statements that may or may not be able to run in parallel, and involve no store. */
export const ODDITIES = lines(`
  seen[i] = ticket.next;
  seen[i] = ticket + 1;
  seen[i] = random();
  seen[i] = memo(i % 6);
  seen[i] = lazy();
  seen[i] = source.next().value;
  seen[i] = spy.anything;
  seen[i] = BigInt(i) ** 20n;
  seen[i] = Symbol.for('s' + (i % 2));
  seen[i] = new Fault(i);
  seen[i] = /(\\d)/.test('n' + i) && RegExp.$1;
  later.push(() => i);
  { let calls = <n>; later[i] = () => ++calls; }
  { const mine = [i]; console.log(mine); seen.push(mine); mine.push(<n>); }
  { const mine = { x: i }; seen.push(mine); mine.x++; things[i].last = mine; }
  try { if (i % 3) throw new Fault(i); null.x; } catch (error) { seen[i] = error.message; }
  try { ticket.issued++; } catch { seen[i] = 'swallowed'; } finally { things[i].x++; }
  things[<at>].x = <n>;
  Point.prototype.move = function () { this.x = -1; return this; };
  globalThis.shared = (globalThis.shared ?? 0) + i;
  seen[i] = globalThis.shared;
  queueMicrotask(() => console.log('task', i));`);

export const THROWS = ['throw new Fault(i);', 'throw things[i];', "throw 'text';", 'things[99].x;', 'BigInt(0.5);'];

/** Statements that hold others, as their first and last lines. */
export const BLOCKS = [
  ['{', '}'],
  ['try {', "} catch { seen[i] = 'threw'; }"],
  ['[0, 1].forEach(() => {', '});'],
  ['for (let pass = 0; pass < 2; pass++) {', '}'],
  ['try {', '} finally { things[i].done = true; }'],
  ['switch (i % 3) { case 0: break; default:', '}'],
] as const;

export interface LoopForm {
  /** Declared before the loop. */
  readonly before?: string;
  /** Binds `i` to distinct whole numbers below `<end>`. */
  readonly head: string;
  /** Present where the body is a callback. */
  readonly tail?: string;
  /** Statements that disturb the loop's own counting. */
  readonly meddling?: readonly string[];
}

const ITEMS = 'const items = [...upTo(<end>)];';
const CHANGE_ITEMS = ['items.pop();', 'if (items.length < 50) items.push(50);', 'items[<at>] = 51;'];
const overItems = (head: string, tail?: string): LoopForm => ({
  before: ITEMS,
  head,
  meddling: CHANGE_ITEMS,
  ...(tail && { tail }),
});

const COUNTED: LoopForm = { head: 'for (let i = 0; i < <end>; i++) {', meddling: ['i++;'] };

export const LOOP_FORMS: readonly LoopForm[] = [
  ...Array.from({ length: 6 }, () => COUNTED),
  { before: 'let limit = <end>;', head: 'for (let i = 0; i < limit; i += 1) {', meddling: ['limit--;', 'limit = 50;'] },
  { before: 'let i;', head: 'for (i = 1; i <= <end> - 1; ++i) {', meddling: ['i += 2;'] },
  { head: 'for (var i = 0; i < <end>; i += 2) {' },
  { head: 'for (let i = <end> - 1; i >= 0; i--) {', meddling: ['if (i > 0) i--;'] },
  { head: 'for (let i = <end>; i--; ) {' },
  { head: 'for (let i = 0, back = <end>; back > 0; i++, back--) {', meddling: ['back--;'] },
  overItems('for (let i = 0; i < items.length; i++) {'),
  overItems('for (const i of items) {'),
  overItems('for (const [, i] of items.entries()) {'),
  { head: 'for (const i of upTo(<end>)) {' },
  { head: 'for (const i of Uint8Array.from(upTo(<end>)).reverse()) {' },
  { head: 'for (const { i } of Array.from(upTo(<end>), (i) => ({ i }))) {' },
  {
    before: 'const items = new Set(upTo(<end>));',
    head: 'for (const i of items) {',
    meddling: ['items.delete(<at>);', 'items.add(50);'],
  },
  {
    before: "const items = Object.fromEntries([...upTo(<end>)].map((k) => ['p' + k, k]));",
    head: 'for (const name in items) { const i = Number(name.slice(1));',
    meddling: ["delete items['p' + <at>];"],
  },
  overItems('items.forEach((i) => {', '});'),
  overItems('result = items.map((i) => {', 'return <v>; });'),
  overItems('result = items.filter((_, i) => {', 'return <n> > 3; });'),
  overItems('result = items.flatMap((i) => {', 'return i % 3 ? [<v>, i] : []; });'),
  overItems('result = items.reduce((sum, i) => {', 'return sum + <n>; }, 0.1);'),
  { head: 'result = Array.from({ length: <end> }, (_, i) => {', tail: 'return <v>; });' },
];

export const LIBRARY_FORMS: readonly LoopForm[] = [
  { head: 'await parallelForEach(items, (i) => {', tail: '});' },
  { head: 'await parallelForEach(items, async (i) => { await null;', tail: '});' },
  { head: 'await parallelForEach(things.slice(0, <end>), (thing, i) => { thing.mine = i;', tail: '});' },
  { head: 'result = await parallelMap(items, (i) => {', tail: 'return <v>; });' },
  {
    head: 'result = await parallelMap(items, async (_, at, all) => { const i = await all[at];',
    tail: 'return <v>; });',
  },
  { head: 'result = await parallelFilter(items, (i) => {', tail: 'return <n> > 3; });' },
  { head: 'result = await parallelReduce(items, (sum, i) => {', tail: 'return sum + <n>; }, 0.1);' },
  { head: 'result = await parallelReduce(items, (all, i) => {', tail: 'return [...all, <v>]; }, []);' },
].map((form) => ({ ...form, before: ITEMS }));

/** For between two entries of the loop: changes to what its expressions read, beside the stores. */
export const CHANGES = lines(`
  things[<at>].x += round + 1;
  things[<at>] = { x: round };
  things[<at>].added = round;
  order.reverse();
  Point.prototype.move = function (by) { this.x -= by * round; return this; };
  ticket.issued = round;`);

export const SCHEDULES = ['static', 'gss', 'factoring', 'tss', 'qss', 'auto', 'dynamic,size=1', 'dynamic,size=5'];
