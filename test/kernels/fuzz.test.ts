// Compares kernels with plain JavaScript, bit for bit, on generated loops.
// `npm run fuzz:kernels` runs 20,000. KERNEL_CASES and KERNEL_SEED choose others.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { afterAll, afterEach, describe, expect, test } from 'vitest';
import { generateIdioms } from './generate-idioms.js';
import { generate } from './generate.js';
import { ownCache, poolFor, serially, withKernel, type Settings } from './support.js';

const CASES = Number(process.env.KERNEL_CASES ?? (process.env.MODE === 'long' ? 20_000 : 75));
const SEED = Number(process.env.KERNEL_SEED ?? 0);
const BATCH = 25;

const WAYS: readonly Settings[] = [
  { engine: 'wasm', schedule: { name: 'static' } },
  { engine: 'wasm', schedule: { name: 'gss' } },
  { engine: 'wasm', pool: poolFor({ workers: 2, backend: 'processes' }) },
  // With no one to share the work, the main thread runs the kernel itself.
  { engine: 'wasm', force: false, maxWorkers: 1 },
  { engine: 'native' },
];

afterAll(ownCache());
// Only the event loop reaps the C compilers that have ended.
afterEach(() => nextTurn());

describe.each([
  ['arithmetic', generate, Math.ceil],
  ['objects, arrays, strings and recursion', generateIdioms, Math.floor],
])('%s', (_, generator, round) => {
  const firstSeeds = Array.from({ length: round(CASES / 2 / BATCH) }, (__, batch) => SEED + batch * BATCH);

  test.each(firstSeeds)(`${BATCH} loops from seed %i leave the serial state`, (firstSeed) => {
    let finished = 0;
    for (let seed = firstSeed; seed < firstSeed + BATCH; seed++) {
      const loop = generator(seed);
      const { outcome, runs } = withKernel(loop, WAYS[seed % WAYS.length]);
      const context = `seed ${seed}\n${loop.setup}\n${loop.body}\n`;
      expect(outcome, context).toBe(serially(loop));
      for (const { stopped = '' } of runs) expect(stopped, context).not.toMatch(/failed|threw/);
      if (runs.every(({ stopped }) => !stopped)) finished++;
    }
    // Equal results would say nothing if JavaScript had done the work.
    expect(finished).toBeGreaterThan(BATCH * 0.4);
  });
});
