// What a kernel assumes, and the way back to JavaScript where that does not hold.
import { afterAll, describe, expect, test } from 'vitest';
import { ownCache, poolFor, serially, withKernel, type Case, type Settings } from './support.js';

afterAll(ownCache());

const DATA = `let a = Array.from({ length: 5000 }, (_, k) => k / 3), out = new Float64Array(5000);
  let total = 0, seen = 0, point = { x: 2 }, scale = 3;`;

function runsOf(change: string, body: string, more: Partial<Case> = {}, settings?: Settings) {
  const loop = { setup: `${DATA} ${change}`, body, limit: 5000, results: ['out', 'total', 'seen'], ...more };
  const { outcome, runs } = withKernel(loop, settings);
  expect(outcome).toBe(serially(loop));
  return runs;
}

const counting = '{ get() { return seen++; } }';

test.each([
  ['a hole', 'delete a[70]', /a\[\] has a hole/],
  ['a string', "a[70] = '1'", /not all numbers/],
  ['an element with a getter', `Object.defineProperty(a, 70, ${counting})`, /does not index an array/],
  ['a field with a getter', `Object.defineProperty(point, 'x', ${counting})`, /seen carries over/],
  ['a proxy', 'point = new Proxy(point, { get: () => seen++ })', /not a field of an object/],
  ['an object with valueOf', 'scale = { valueOf: () => seen++ }', /`scale` is not a number/],
  ['a frozen target', 'out = Object.freeze([...out])', /out\[\] cannot be assigned/],
  ['overlapping views', 'a = new Float64Array(5001).fill(1); out = a.subarray(1)', /share data that the loop writes/],
  ['memory that other threads share', 'a = new Float64Array(new SharedArrayBuffer(40000))', /does not index/],
  ['bigints', 'out = new BigInt64Array(5000)', /does not index/],
])('leaves the loop to JavaScript for %s', (_, change, reason) => {
  const [run] = runsOf(change, 'out[i] = a[i] * point.x + scale');
  expect(run).toMatchObject({ committed: 0, stopped: expect.stringMatching(reason), never: false });
});

test('inlines the function that a program has put in the place of a built-in', () => {
  const [run] = runsOf('const Math = { sqrt: (x) => x + 1 }', 'out[i] = Math.sqrt(a[i])');
  expect(run!.committed).toBe(5000);
});

test.each(['min', 'max'])('Math.%s agrees on every pair of zeros, NaN and infinities', (name) => {
  const change = `const edges = [0, -0, NaN, Infinity, -Infinity, 1.5, -2];
    const b = a.map((_, k) => edges[k % 7]); a = a.map((_, k) => edges[Math.floor(k / 7) % 7]);`;
  expect(runsOf(change, `out[i] = Math.${name}(a[i], b[i])`)[0]!.committed).toBe(5000);
});

test('says when the text itself is the obstacle', () => {
  expect(runsOf('', 'out[i] = `${i}`.length')[0]).toMatchObject({ committed: 0, never: true });
});

describe.each(['threads', 'processes'] as const)('on %s', (backend) => {
  const settings: Settings = { pool: poolFor({ workers: 2, backend }), schedule: { name: 'dynamic', size: 500 } };

  test.each([
    ['a break', 'if (i === 3210) break;'],
    ['a throw', "if (i === 3210) throw new RangeError('far');"],
    ['a read past the end', 'total += a[i + 1790];'],
  ])('commits what comes before %s, and no more', (_, exit) => {
    const [run] = runsOf('', `out[i] += a[i]; total += a[i]; ${exit}`, {}, settings);
    expect(run!.figures.workerIterations).toBeGreaterThanOrEqual(3000);
    expect(run!.committed).toBeLessThanOrEqual(3210);
  });

  test('is not held up by an endless iteration that the serial loop never reaches', () => {
    const body = 'if (i === 499) break; let x = a[i]; while (i >= 500 && x >= 0) x += 1; out[i] = x;';
    expect(runsOf('', body, {}, settings)[0]!.committed).toBeLessThan(500);
  });

  test('follows values, sizes and types that change between entries', () => {
    const between =
      '[() => (scale = 0.5), () => a.pop(), () => (out = new Uint8ClampedArray(5000)), () => {}][entry]()';
    const body = 'out[i] += a[i] * scale; total += out[i];';
    const runs = runsOf('', body, { between, entries: 4, limit: 'a.length' }, settings);
    expect(runs.map((run) => run.figures.workerIterations)).toEqual([5000, 5000, 4999, 4999]);
  });
});

test('leaves data that is too large for a WebAssembly memory to JavaScript', () => {
  // Pages that are never touched take no memory.
  const change = 'const [b, c] = [0, 1].map(() => new Float64Array(2 ** 28))';
  expect(runsOf(change, 'out[i] = b[i] + c[i] + i')[0]).toMatchObject({
    committed: 0,
    stopped: expect.stringMatching(/too large/),
  });
});

describe('a short entry that the main thread shares with one worker', () => {
  const settings = { force: false, msPerIteration: 1, engine: 'wasm' } as const;
  const work = 'let x = a[i]; for (let k = 0; k < 400 + i / 10; k++) x = Math.sqrt(x + k);';
  const entries = 12;

  test('gives the serial result, entry after entry', () => {
    poolFor({ workers: 2 }).waitForWorkersSync(2, 30_000);
    // On a busy machine a slow round keeps the worker away for some dozens of entries.
    const many = 120;
    const runs = runsOf('', `${work} out[i] += x; total += x;`, { entries: many }, settings);
    expect(runs.map((run) => run.committed)).toEqual(Array(many).fill(5000));
    const shared = runs.filter((run) => run.figures.chunks === 1 && run.figures.workerIterations < 4600);
    expect(shared.length).toBeGreaterThan(1);
  });

  test.each([
    ['main thread', 100],
    ['worker', 4900],
  ])("keeps nothing after a bail-out in the %s's part", (_, stop) => {
    const body = `${work} if (i === stop) break; out[i] += x; total += x;`;
    const between = `stop = entry === 7 ? ${stop} : -1`;
    const runs = runsOf('let stop = -1', body, { entries, between }, settings);
    expect(runs[8]!.committed).toBeLessThanOrEqual(stop);
    expect(runs[9]!.committed).toBe(5000);
  });
});
