import { describe, expect, test } from 'vitest';
import { expectSerialOutput, RANGE } from './support.js';

const PROGRAMS = {
  'closures, classes and identities': `
    class Point {
      #tag = 'p';
      constructor(x) { this.x = x; }
      get label() { return this.#tag + this.x; }
      scaled(k) { return new Point(this.x * k); }
    }
    const model = { k: 3, names: new Map([[1, 'one']]) };
    const points = range(200).map((i) => new Point(i));
    const results = await map(points, (point, i) => ({ point, scaled: point.scaled(model.k), model, name: model.names.get(i) }));
    console.log(results.every((r, i) => r.point === points[i] && r.model === model && r.scaled instanceof Point));
    console.log(results.map((r) => r.scaled.label + r.name).join());
    console.log(await map([1.5, -0, NaN, 'a', 2n, null, undefined], (x) => x), await map('12', Number), await map([], String));
    console.log(await map(range(50), (i) => (i % 7 === 3 ? [i] : i / 3)), await map(Float32Array.of(0.1), async (x) => x));
    const kept = await filter(new Set(points), async ({ x }) => x % 50 === 0);
    console.log(kept.map((point) => points.indexOf(point)));`,
  'private fields of items, results and errors, and methods found by a computed name': `
    class Account { #cents; constructor(cents) { this.#cents = cents; } add(n) { this.#cents += n; } get cents() { return this.#cents; } }
    class Overdrawn extends Error { #by; constructor(by) { super('overdrawn'); this.#by = by; } get by() { return this.#by; } }
    const accounts = range(20).map((i) => new Account(i));
    await forEach(accounts, (account) => account.add(100));
    console.log(accounts.map((account) => account.cents).join());
    await map([7], (n) => { throw new Overdrawn(n); }).catch((e) => console.log(e instanceof Overdrawn, e.by, e.message));
    for (const count of [5, 400]) {
      const table = Object.fromEntries(range(count).map((k) => ['f' + k, (n) => n * k]));
      console.log((await map(range(count), (k) => table['f' + k](3))).join());
    }`,
  'holes, and the list as a third argument': `
    const sparse = [, 1, , undefined, 4];
    console.log(await map(sparse, (x, i) => [x, i]), await filter(sparse, () => true), await reduce(sparse, (a, b) => a + ' ' + b));
    console.log(await map([1, 4, 9], (x, i, all) => x - (all[i - 1] ?? 0)), await reduce([1, 2], (sum, x, i, all) => sum + x * all.length, 0));`,
  'printing, files and changes to the items': `
    import { readFileSync, writeFileSync } from 'node:fs';
    const rows = range(60).map((id) => ({ id, inner: { list: [] } }));
    await forEach(rows, (row) => {
      console.log('row', row.id);
      writeFileSync('row' + row.id, String(row.id ** 2));
      row.share = row.id / rows.length;
      row.inner.list.push(row.id);
    });
    console.log(JSON.stringify(rows), readFileSync('row59', 'utf8'));`,
  'the first error, with its class, after the output before it': `
    class Refused extends RangeError { constructor(i) { super('no ' + i); this.index = i; } }
    const check = (i) => { console.log(i); if (i % 40 === 39) throw new Refused(i); };
    await map(range(100), check).catch((e) => console.log(e instanceof Refused, e.index, e.message));
    await map([{ a: { b: 1 } }, {}], (x) => x.a.b).catch((e) => console.log(e instanceof TypeError, e.message));
    await map([1], () => Promise.reject('text')).catch((e) => console.log(e));`,
  'reductions, bit for bit': `
    const weigh = (i) => Math.sin(i) * 10 ** (i % 17);
    console.log(await reduce(range(5000), (sum, i) => sum + weigh(i), 0.1), await reduce([3, 4, 5], (a, b) => a * b));
    const counts = {};
    console.log(await reduce(range(500), (all, i) => { const k = 'k' + (i * i % 7); all[k] = (all[k] ?? 0) + 1; return all; }, counts), counts);
    console.log(await reduce(range(30), (all, i) => { all[i] = weigh(i); return all; }, []));
    console.log(await reduce([], (a) => a, 'none'), await reduce([], (a) => a).catch((e) => e.message));`,
  'scratch buffers and lazy set-up': `
    const scratch = new Float64Array(16);
    let table;
    const lookUp = (i) => (table ??= range(100).map((k) => ({ root: Math.sqrt(k) })))[i % 100];
    const score = (i) => { scratch.fill(i); scratch[3] = lookUp(i).root; return scratch.reduce((a, b) => a + b); };
    console.log((await map(range(3000), score)).join());
    console.log(await reduce(range(3000), (sum, i) => sum + score(i), 0));
    let compiled;
    console.log((await map(range(300), (i) => { if (!compiled) compiled = (x) => x + 1; return compiled(i); })).join());
    const scored = (item) => { item.score = score(item.i); return { item }; };
    for await (const result of stream(range(300).map((i) => ({ i })), scored)) console.log(result);`,
  'streams of values, objects and one reused buffer': `
    class Job { constructor(n) { this.n = n; } run() { return this.n * 2; } }
    async function* jobs() { for (const n of range(300)) yield n % 3 ? new Job(n) : n; }
    for await (const r of stream(jobs(), (job, i) => (job instanceof Job ? [job.run(), i, job] : job))) console.log(r);
    function* blocks() { const block = new Uint8Array(8); for (const n of range(100)) yield block.fill(n).subarray(1); }
    for await (const r of stream(blocks(), (block) => block[0])) console.log(r);
    const shared = { count: 0 };
    for await (const r of stream(range(40).map(() => ({ shared })), (item) => ++item.shared.count)) console.log(r);
    console.log(shared);
    function* failing() { yield* range(5); throw new Error('source'); }
    try { for await (const r of stream(failing(), (n) => n)) console.log(r); } catch (e) { console.log(e.message); }
    try { for await (const r of stream(range(900), (n) => { if (n === 700) throw new Error('item'); return n; })) console.log(r); }
    catch (e) { console.log(e.message); }`,
  'a prepared function, whose calls fail alone': `
    const weights = new Map(range(1000).map((i) => ['w' + i, i]));
    const score = prepare((name, options) => { if (name === 'w7') throw new Error('seven'); return weights.get(name) * options.by.k; });
    const calls = range(40).map((i) => score('w' + i, i === 20 ? {} : { by: { k: i } }));
    console.log((await Promise.allSettled(calls)).map((r) => r.value ?? r.reason.message));
    console.log(await prepare((a, b) => a + b)(1, 2));`,
};

describe('library calls give the serial result without a warning', () => {
  test.each(Object.entries(PROGRAMS))('%s', async (_, program) => {
    expect(await expectSerialOutput(RANGE + program)).toBe('');
  });

  test('on processes', async () => {
    const program = RANGE + PROGRAMS['closures, classes and identities'];
    expect(await expectSerialOutput(program, { PARFOR_BACKEND: 'processes' })).toBe('');
  });
});

const GENERATOR = 'let seed = 1;\nconst draw = () => (seed = (seed * 48271) % 2147483647);\n';

describe('items that depend on each other run in order, with a warning', () => {
  test.each([
    'console.log((await map(range(2000), (i) => draw() + i)).join());',
    'const rows = range(2000).map((i) => ({ i }));\nawait forEach(rows, (row) => { row.drawn = draw(); });\nconsole.log(JSON.stringify(rows));',
    'for await (const r of stream(range(2000), () => draw())) console.log(r);',
    'for await (const r of stream(range(500).map((i) => ({ i })), ({ i }) => draw() + i)) console.log(r);',
    'const next = prepare(() => draw());\nconsole.log(await Promise.all(range(40).map(() => next())));',
    'console.log(await reduce(range(2000), (sum) => sum + draw(), 0));',
  ])('%s', async (program) => {
    const stderr = await expectSerialOutput(RANGE + GENERATOR + program, { PARFOR_SCHEDULE: 'dynamic,size=50' });
    expect(stderr).toMatch(/dependent-items[^]*seed/);
    expect(stderr).not.toContain('private');
  });

  test('an async reducer', async () => {
    const program = 'console.log(await reduce([1, 2, 3], async (sum, n) => sum * 2 + n, 1));';
    expect(await expectSerialOutput(program)).toContain('dependent-items');
  });
});

test('a callback with an effect that workers cannot have runs on the main thread, and says so', async () => {
  const program = `import { readdirSync, symlinkSync } from 'node:fs';
    await forEach(range(9), (i) => symlinkSync('.', 'made' + i));
    console.log(readdirSync('.').filter((name) => name.startsWith('made')));`;
  expect(await expectSerialOutput(RANGE + program)).toMatch(/main\.mjs:4 ran serially \[untracked-effect\]/);
});

test('a call inside a callback runs from the main thread', async () => {
  const program = 'console.log(await map(range(4), (i) => map(range(3), (j) => i * j)));';
  expect(await expectSerialOutput(RANGE + program)).toContain('starts a library call');
});
