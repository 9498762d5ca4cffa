// Workers keep their snapshot, so they must follow whatever the program changes: between a loop's entries, and in the
// iterations that the main thread runs itself while they run later ones.
import { test } from 'vitest';
import { expectSamples, HANDOVER, SETTINGS, type Sample } from './support.js';

/** A loop that shows `read`, entered again after each change. */
function entered(setUp: string, read: string, changes: string[], expected: Sample[0] = 'parallel'): Sample {
  return [
    expected,
    `${setUp}
    const look = () => {
      const seen = [];
      // @parallel
      for (let i = 0; i < 12; i++) seen[i] = ${read};
      show(seen);
    };
    for (const change of [() => {}, ${changes.map((change) => `() => { ${change} }`)}, () => {}]) { change(); look(); }`,
  ];
}

/** Loops in which one iteration, a different one each time, changes what all of them read. */
function changedMidway(setUp: string, read: string, change: string): Sample {
  return [
    'same',
    `for (const at of [1, 0, 2, 1, 0, 2, 4, 9]) {
      ${setUp}
      const seen = [];
      const change = () => { ${change} };
      // @parallel
      for (let i = 0; i < 24; i++) { if (i === at) change(); seen[i] = ${read}; }
      show(seen);
    }`,
  ];
}

const BETWEEN_ENTRIES: Record<string, Sample> = {
  'properties that change, come, go and move': entered(
    `const o = { a: 1, b: { c: 2 }, 3: 'x' };`,
    `JSON.stringify(o)`,
    [
      `o.a = -0.5`,
      `o.b = { c: [o.b] }`,
      `delete o.a; o.a = 7`,
      `o[1] = null; delete o[3]`,
      `Object.defineProperty(o, 'a', { get: () => 9 })`,
      `Object.setPrototypeOf(o.b, { toJSON: () => 'json' })`,
      `Object.freeze(o)`,
    ],
  ),
  'arrays of every kind': entered(
    `const a = [1, 2, 3], rows = [a, [0.5]];`,
    `[rows.flat().join(), 1 in a, a.tag, a.length].join()`,
    [`a[1] = 2.5`, `a.push('text', {})`, `delete a[1]`, `a.length = 1`, `a.tag = 4`, `rows.reverse()`],
  ),
  'collections, dates and patterns': entered(
    `const key = {}, map = new Map([[key, 1]]), set = new Set([1]), weak = new WeakMap(), date = new Date(5), word = /\\w/g;`,
    `[[...map.values()], [...set], weak.get(key), +date, word.lastIndex].join()`,
    [
      `map.set('b', 2)`,
      `map.delete(key); map.set(key, 3)`,
      `set.clear(); set.add(8)`,
      `weak.set(key, [4])`,
      `weak.delete(key)`,
      `date.setTime(9)`,
      `word.test('abc')`,
    ],
  ),
  'small and large buffers, read and written': entered(
    `const small = new Int16Array(12), large = new Float64Array(5000), kept = new Float64Array(5000), views = [large];`,
    `(kept[i * 400] += small[i] + large[i * 400] + views.at(-1)[9])`,
    [
      `small[3] = 7`,
      `large.fill(0.25, 300, 2100)`,
      `kept[800] = -4; large[4400] = 1`,
      `views.push(new Uint8Array(kept.buffer, 6400).subarray(-30))`,
      `views.push(new Float32Array(9000).fill(2))`,
    ],
  ),
  'variables, closures and classes': entered(
    `let scale = 1, pick = (i) => i; const times = (i) => pick(i) * scale;
     class Box { static count = 0; #value = 1; set(value) { this.#value = value; } get() { return this.#value + Box.count; } }
     const box = new Box(), adder = (n) => (i) => i + n;`,
    `times(i) + box.get()`,
    [
      `scale = 2`,
      `scale = 3`,
      `pick = adder(1)`,
      `pick = adder(2)`,
      `box.set(5)`,
      `Box.count++`,
      `Box.prototype.get = () => 100`,
    ],
  ),
  'the environment and the built-ins': entered(``, `process.env.PARFOR_TEST_MOOD + [i].first?.()`, [
    `process.env.PARFOR_TEST_MOOD = 'calm'`,
    `Array.prototype.first = function () { return this[0]; }`,
    `delete Array.prototype.first; delete process.env.PARFOR_TEST_MOOD`,
  ]),
  'two arrays that take turns as input and output': [
    'parallel',
    `let [from, to] = [range(12), range(12)];
    for (let step = 0; step < 6; step++) {
      // @parallel
      for (let i = 0; i < 12; i++) to[i] = from[(i + 1) % 12] + from[i] / 2;
      [from, to] = [to, from];
    }
    show(from, to);`,
  ],
  'an output that comes to be read': [
    'same',
    `const out = range(12), holder = { list: [] };
    for (let step = 0; step < 5; step++) {
      if (step === 3) holder.list = out;
      // @parallel
      for (let i = 0; i < 12; i++) out[i] = { step, last: holder.list[11]?.step };
    }
    show(out);`,
  ],
};

const DURING_A_ROUND: Record<string, Sample> = {
  'a field': changedMidway(`const o = { n: 1 };`, `o.n`, `o.n++`),
  'a new key': changedMidway(`const o = {};`, `Object.keys(o).length + ':' + o.late`, `o.late = 1`),
  'a variable': changedMidway(`let n = 1; const get = () => n;`, `get()`, `n++`),
  'an element and a length': changedMidway(`const a = [1];`, `a.length + ':' + a[1]`, `a.push(5)`),
  'one byte of a word': changedMidway(
    `const words = new Int32Array(9000), bytes = new Uint8Array(words.buffer);`,
    `words[4500]`,
    `bytes[18002] = 1`,
  ),
  'an entry': changedMidway(
    `const map = new Map(), key = {}, weak = new WeakSet();`,
    `map.size + ':' + weak.has(key)`,
    `map.set(1, 1); weak.add(key)`,
  ),
  'a prototype': changedMidway(`const o = {};`, `o.inherited`, `Object.setPrototypeOf(o, { inherited: 1 })`),
  'a method that the language calls': changedMidway(
    `const o = { valueOf: () => 1 }, two = () => 2;`,
    `+o`,
    `o.valueOf = two`,
  ),
  'a built-in': changedMidway(`delete Math.extra;`, `Math.extra`, `Math.extra = 1`),
  'a file': changedMidway(
    `fs.writeFileSync('note.txt', 'old'); Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 30);`,
    `fs.readFileSync('note.txt', 'utf8')`,
    `fs.writeFileSync('note.txt', 'new')`,
  ),
  'the keys that are still to come': [
    'same',
    `for (const at of ['k0', 'k1', 'k2', 'k4']) {
      const table = Object.fromEntries(range(20).map((i) => ['k' + i, i])), set = new Set(Object.keys(table)), seen = [];
      // @parallel
      for (const key in table) { if (key === at) delete table.k6; seen.push(key); }
      // @parallel
      for (const key of set) { if (key === at) set.delete('k6'); seen.push(key); }
      show(seen.join());
    }`,
  ],
};

const SPINNING: Sample = [
  /carried-dependence strides/,
  `const strides = new Int32Array(40).fill(3, 0, 1);
    // @parallel
    for (let i = 1; i < 40; i++) {
      let steps = 0;
      for (let k = 0; k < 50; k += strides[i - 1]) steps++;
      strides[i] = 1 + (steps % 7);
    }
    show(strides);`,
];

test.each(SETTINGS.map((flags) => [flags]))('workers follow the changes between entries: %j', (flags) =>
  expectSamples(BETWEEN_ENTRIES, flags),
);

test.each(['1', '2'])("workers' chunks are validated against the main thread's own changes: seed %s", (seed) =>
  expectSamples(DURING_A_ROUND, ['--workers', '2', HANDOVER, seed]),
);

test('a chunk that spins on a stale value is stopped, and the reason names that value', () =>
  expectSamples({ spinning: SPINNING }, SETTINGS[0]!));
