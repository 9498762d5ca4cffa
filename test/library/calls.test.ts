import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { describe, expect, test } from 'vitest';
import { ROOT, runNode } from '../support/programs.js';
import { expectSerialOutput, projectWith, RANGE, runWithLibrary } from './support.js';

async function linesOf(program: string, env?: Record<string, string | undefined>) {
  const { stdout, stderr, status } = await runWithLibrary(RANGE + program, env);
  expect({ stderr, status }).toEqual({ stderr: '', status: 0 });
  return stdout.trimEnd().split('\n');
}

describe('a library call', () => {
  test.each([{ PARFOR_FORCE: '1' }, { PARFOR_FORCE: undefined }])(
    'that only reads sees the program as it was at the call, with %o',
    async (env) => {
      const program = `
      import { resolve } from 'node:path';
      let offset = 1;
      const [small, items, cwd] = [Uint8Array.of(10), [{ n: 100 }, { n: 200 }], process.cwd()];
      const operations = { add: (n) => n + offset };
      const scratch = { holder: {} };
      const note = (holder) => { holder.last = 1; };
      const pending = [
        map(items, ({ n }) => n + offset + small[0]),
        map(items, async ({ n }) => (await n) + offset),
        map(['add'], (name) => operations[name](1)),
        map([1], (n) => (note(scratch.holder), n + offset)),
        filter(items, ({ n }) => n > 150),
        map([1], () => resolve('.') === cwd),
        map([1, 2], (n) => { if (n > offset) throw new RangeError('past ' + offset); }).catch((e) => e.message),
        stream([1], (n) => n + offset).next(),
        prepare((item) => item.n + offset)(items[0]),
      ];
      [offset, small[0], items[0].n] = [2, 20, 0];
      items.length = 0;
      process.chdir('..');
      console.log(JSON.stringify(await Promise.all(pending)));`;
      const results = [
        [111, 211],
        [101, 201],
        [2],
        [2],
        [{ n: 200 }],
        [true],
        'past 1',
        { value: 2, done: false },
        101,
      ];
      expect(await linesOf(program, env)).toEqual([JSON.stringify(results)]);
    },
  );

  test.each([
    ['at the start of a chunk', 9],
    ['inside a chunk', 10],
  ])('says so where an item %s has had to see later state on the calling thread', async (_, size) => {
    const program = `
      const rare = new Proxy({ k: 1 }, {});
      let offset = 1;
      const pending = map(range(40), (n) => (n === 9 ? rare.k : offset), { schedule: 'dynamic,size=${size}' });
      offset = 2;
      await pending;`;
    expect((await runWithLibrary(RANGE + program)).stderr).toMatch(
      /^parfor: main.mjs:6 ran serially \[cannot-capture\]/,
    );
  });

  test('words its warning without a built-in that the callback has replaced', async () => {
    const program = `
      const seen = [];
      await map(range(9), (n) => { String.prototype.trimEnd = function () { return seen.push(n); }; return eval('n'); });
      console.log(seen);`;
    expect(await expectSerialOutput(RANGE + program)).toContain('ran serially');
  });

  test('undoes a change to a prototype on a worker whose last chunk has handed on an instance', async () => {
    const program = `
      class Point { constructor(x) { this.x = x; } move(by) { this.x += by; return this; } }
      const index = new Map([['seen', [new Set()]]]);
      const step = (all, i) => {
        const { x } = new Point(i).move(1);
        index.get('seen')[0].add(x);
        if (i === 7) Point.prototype.move = function () { this.x = -1; return this; };
        return [...all, x, new Point(1)];
      };
      console.log(await reduce(range(10), step, []), index);`;
    await expectSerialOutput(RANGE + program, { PARFOR_WORKERS: '1', PARFOR_SCHEDULE: 'dynamic,size=5' });
  });

  test('of a prepared function goes back to the workers after a fallback, and keeps its copy after an error', async () => {
    const program = `
      const rare = new Proxy({ k: 1 }, {});
      const model = { k: 1 };
      const run = prepare((query) => (query.isRare ? rare.k : model.k));
      model.k = 2;
      console.log(await run(null).catch((e) => e.name), await run({}));
      for (const _ of range(3)) await run({ isRare: true });
      for (const _ of range(70)) await run({});
      model.k = 3;
      console.log(await run({}));`;
    expect(await linesOf(program, { PARFOR_QUIET: '1' })).toEqual(['TypeError 1', '2']);
  });

  test('rejects bad arguments, and under `strict` what cannot run on workers', async () => {
    const program = `
      const settings = new Proxy({ k: 1 }, {});
      let last = 0;
      const show = (e) => console.log(e.code, e.message.replace(/^.*main.mjs:\\d+: /, ''));
      await map([1], (n) => n * settings.k, { strict: true }).catch(show);
      await map(range(9), (n) => n * settings.k, { strict: true }).catch(show);
      await prepare((n) => n * settings.k, { strict: true })(1).catch(show);
      await map(range(99), () => ++last, { strict: true }).catch(show);
      await map(7, String).catch(show);
      await map([], 'f').catch(show);
      await map([], String, { private: 'a' }).catch(show);
      await map([], String, { maxQueue: 1 }).catch(show);
      await map([1], (n) => n, { perWorker: ['package:absent'] }).catch(show);
      await map([1], (n) => n, { perWorker: ['absent'] }).catch(show);`;
    expect(await linesOf(program, { PARFOR_FORCE: undefined })).toEqual([
      ...Array(3).fill(expect.stringMatching(/^cannot-capture .*Proxy: settings/)),
      expect.stringMatching(/^carried-dependence .* last,/),
      'bad-call-option map takes an array or another iterable, not 7.',
      "bad-call-option map takes a function, not 'f'.",
      expect.stringContaining('options.private must be'),
      expect.stringContaining('no option maxQueue'),
      expect.stringMatching(/^bad-option .*package:absent, which is not installed/),
      expect.stringMatching(/^bad-option .*absent/),
    ]);
  });

  test('lets each worker make a variable itself', async () => {
    const program = `
      const table = new WebAssembly.Global({ value: 'i32' }, 3);
      const options = { perWorker: ['table'], strict: true };
      console.log(await map(range(5), (n) => n * table.value, options), await prepare((n) => n * table.value, options)(2));`;
    expect(await linesOf(program)).toEqual(['[ 0, 3, 6, 9, 12 ] 6']);
  });

  test('draws the same random numbers from a seed on workers and on the calling thread', async () => {
    const program = 'console.log((await map(range(30), () => Math.random())).join());';
    const [onWorkers, here] = await Promise.all(
      [undefined, 'off'].map((PARFOR) => linesOf(program, { PARFOR_SEED: '5', PARFOR })),
    );
    expect(onWorkers).toEqual(here);
    expect(new Set(here![0]!.split(',')).size).toBe(30);
  });

  test('on the calling thread lets the event loop run, and heeds a timeout and a signal', async () => {
    const program = `
      const settings = new Proxy({ k: 1 }, {});
      let hasTurned = false;
      const wait = (n) => { if (settings.k && n === 5) setImmediate(() => (hasTurned = true)); const end = performance.now() + 2; while (performance.now() < end); return hasTurned; };
      console.log((await map(range(40), wait)).at(-1));
      const never = (n) => settings.k && new Promise(() => {});
      await map([1], never, { timeout: 300 }).catch((e) => console.log(e.reason));
      const stop = new AbortController();
      await map([1], (n) => (stop.abort(), never(n)), { signal: stop.signal }).catch((e) => console.log(e.name));`;
    expect(await linesOf(program, { PARFOR_QUIET: '1' })).toEqual(['true', 'timeout', 'AbortError']);
  });

  test('of a prepared function has its own limits, a bounded queue, figures and an end', async () => {
    const program = `
      const run = prepare((isSlow) => { while (isSlow); return 'quick'; }, { maxQueue: 1 });
      const stop = new AbortController();
      const show = (e) => e.reason ?? (typeof e.code === 'string' ? e.code : e.name);
      const stoppable = run.with({ signal: stop.signal });
      const calls = [stoppable(true), run.with({ timeout: 200 })(true), run(false), run(false)].map((call) => call.catch(show));
      const counts = ({ queued, running, completed, failed }) => [queued, running, completed, failed].join();
      console.log(counts(run.stats()));
      await calls[2];
      const closed = run.close();
      stop.abort();
      console.log((await Promise.all(calls)).join(), await closed, await run(false).catch(show));
      const { waitMs, runMs } = run.stats();
      console.log(counts(run.stats()), waitMs.max >= 200, runMs.max >= runMs.mean);`;
    expect(await linesOf(program)).toEqual([
      '1,2,0,1',
      'AbortError,timeout,quick,queue-full undefined already-closed',
      '0,0,1,4 true true',
    ]);
  });

  test('stops an endless callback at a signal or a timeout, while the event loop runs', async () => {
    const program = `
      const spin = () => { for (;;); };
      await map([1, 2], spin, { signal: AbortSignal.timeout(400) }).catch((e) => console.log(e.name));
      await map([1], spin, { timeout: 100 }).catch((e) => console.log(e.reason));
      await stream([1], spin, { signal: AbortSignal.timeout(100) }).next().catch((e) => console.log(e.name));
      const pause = (n) => { const end = performance.now() + 25; while (performance.now() < end); return n; };
      console.log((await map(range(64), pause, { timeout: 700, schedule: 'static' })).length);
      const seen = [];
      console.log(await map([1, 2], (n) => n, { onProgress: (progress) => seen.push(progress) }), seen.at(-1));`;
    expect(await linesOf(program)).toEqual([
      'TimeoutError',
      'timeout',
      'TimeoutError',
      '64',
      '[ 1, 2 ] { done: 2, total: 2 }',
    ]);
  });

  test('keeps a private cache on each worker', async () => {
    const program = `
      const cache = new Map();
      const square = (n) => cache.get(n) ?? cache.set(n, n * n).get(n);
      const results = await map(range(4000), (i) => square(i >> 3), { private: ['cache'], schedule: 'dynamic,size=3' });
      console.log(results.every((r, i) => r === (i >> 3) ** 2), cache.size);`;
    expect(await linesOf(program)).toEqual(['true 0']);
  });

  test('reads an endless source only a little ahead, and closes it', async () => {
    const program = `
      let drawn = 0;
      function* naturals() { try { for (;;) yield drawn++; } finally { console.log('closed'); } }
      for await (const n of stream(naturals(), (n) => n)) if (n === 20000) break;
      console.log(drawn < 23000);
      let answer;
      async function* asking() { yield 1; yield await new Promise((resolve) => (answer = resolve)); }
      for await (const n of stream(asking(), (n) => n + 1)) { console.log(n); answer(n); }`;
    expect(await linesOf(program)).toEqual(['closed', 'true', '2', '3']);
  });

  test('lets a quick call of a prepared function pass a slow one', async () => {
    const program = `
      const stop = new AbortController();
      const run = prepare((isSlow) => { while (isSlow); return 'quick'; }, { signal: stop.signal });
      const slow = run(true).catch((e) => e.name);
      console.log(await run(false));
      stop.abort();
      console.log(await slow);`;
    expect(await linesOf(program)).toEqual(['quick', 'AbortError']);
  });

  test('runs on the main thread with PARFOR=off', async () => {
    const program = `
      const seen = [];
      console.log(await map([1], (n) => seen.push(n)), await reduce([1, 2], (a, b) => a + b, 1), await prepare(Math.abs)(-2), seen);`;
    expect(await linesOf(program, { PARFOR: 'off' })).toEqual(['[ 1 ] 4 2 [ 1 ]']);
  });

  test("of a prepared function gives an error a stack with the callback's functions and its own place", async () => {
    const program = `await prepare(function check() { throw new Error('no'); })().catch((e) => console.log(e.stack));`;
    expect(await linesOf(program)).toEqual([
      'Error: no',
      '    at check (<worker>)',
      expect.stringMatching(/main\.mjs:3$/),
    ]);
  });
});

describe('the library works', () => {
  const files = {
    'model.ts':
      'export enum Unit { One = 1 }\nexport class Model { constructor(readonly k: number) {} score(n: number) { return n * this.k + Unit.One; } }',
    'main.ts': `import { map } from 'parfor';
      import { Model } from './model';
      const model = new Model(3);
      map([1, 2], (n) => { const twice = (x: number) => 2 * x; return new Model(twice(model.score(n))); })
        .then((models) => console.log(models.map((each) => each instanceof Model && each.k).join()));`,
  };
  const expected = { stdout: '8,14\n', stderr: '', status: 0 };

  test('under tsx', async () => {
    const tsx = join(ROOT, 'node_modules/tsx/dist/cli.mjs');
    expect(await runNode([tsx, 'main.ts'], { cwd: projectWith(files) })).toEqual(expected);
  });

  test('from a minified bundle, through require', async () => {
    const cwd = projectWith(files);
    const outfile = join(cwd, 'out.cjs');
    buildSync({
      entryPoints: [join(cwd, 'main.ts')],
      bundle: true,
      minify: true,
      platform: 'node',
      external: ['parfor'],
      outfile,
    });
    expect(await runNode([outfile], { cwd })).toEqual(expected);
  });

  test('under vitest', async () => {
    const { map } = require(ROOT);
    const { threeTimes } = await import('./three-times.js');
    const scratch = [0];
    expect(await map([1, 2], (n) => (scratch[0] = threeTimes(n)) + RANGE.length, { strict: true })).toEqual([
      3 + RANGE.length,
      6 + RANGE.length,
    ]);
    expect(scratch).toEqual([6]);
  });
});
