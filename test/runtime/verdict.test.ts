// What one run's failure means for the next runs.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { afterRun } from '../../src/api/loop/verdict.js';
import { folderWith, runNode, runParfor } from '../support/programs.js';

const SERIAL = { iterations: 100, workerIterations: 0, ownMs: 1000, totalMs: 1300 };
const FAILED = { ...SERIAL, failure: { code: 'carried-dependence', message: 'It depends.' } };

/** For each run, whether it tries the workers. One that does not is serial. */
function triesOf(runs) {
  let experience = {};
  return runs.map((run) => {
    const hasTried = !experience.verdict?.untriedRuns;
    experience = afterRun(experience, { ...(hasTried ? run : { ...SERIAL, ownMs: run.ownMs }), hasTried });
    return hasTried;
  });
}

test('a loop that keeps failing is tried ever more rarely, and never given up', () => {
  const tries = triesOf(Array(80).fill(FAILED)).flatMap((hasTried, run) => (hasTried ? [run] : []));
  expect(tries).toEqual([0, 3, 12, 45, 78]);
});

test('a run of quite another length ends the verdict', () => {
  expect(triesOf([FAILED, { ...FAILED, ownMs: 5000 }, FAILED])).toEqual([true, false, true]);
});

test('a failure of the workers is not held against the loop', () => {
  const run = { ...SERIAL, failure: { code: 'workers-failed', message: 'No agent is there.' } };
  expect(triesOf([run, run])).toEqual([true, true]);
});

test('workers that made the same iterations slower than a serial run are left out', () => {
  const shared = { ...SERIAL, workerIterations: 30 };
  const isTriedAfter = (run) => triesOf([SERIAL, run, run]).at(-1);
  expect(isTriedAfter(shared)).toBe(false);
  expect(isTriedAfter({ ...shared, totalMs: 900 })).toBe(true);
  expect(isTriedAfter({ ...shared, iterations: 200 })).toBe(true);
});

test('a later run gives the reason without trying, until the program changes or the run is strict', async () => {
  // The table makes a snapshot cost something, and the clock makes the loop long on any machine.
  const cwd = folderWith({
    'step.mjs': `export const step = (last, n) => (last * 31 + n) % 1009;`,
    'main.mjs': `import { step } from './step.mjs';
      const table = Array.from({ length: 30_000 }, (_, n) => ({ n, name: String(n) }));
      const out = [0];
      // @parallel schedule(gss)
      for (let i = 1; i < 400; i++) {
        for (const until = performance.now() + 5; performance.now() < until; );
        out[i] = step(out[i - 1], table[i].n) + table[step(out[i - 1], 0)].name.length;
      }
      console.log(out.at(-1));`,
  });
  const run = async (...flags) => {
    const args = ['run', '--workers', '2', '--report', 'report.json', ...flags, 'main.mjs'];
    const { stdout, stderr } = await runParfor(args, { cwd, env: { PARFOR_CACHE: join(cwd, 'cache') } });
    const [{ reason, costs }] = JSON.parse(readFileSync(join(cwd, 'report.json'), 'utf8')).loops;
    return { stdout, code: reason?.code, hasTried: costs.captureMs > 0, saysSo: stderr.includes('An earlier run') };
  };
  const { stdout } = await runNode(['main.mjs'], { cwd });
  const first = await run();
  expect(first).toEqual({ stdout, code: expect.any(String), hasTried: true, saysSo: false });
  expect(await run()).toEqual({ ...first, hasTried: false, saysSo: true });
  expect(await run('--strict')).toMatchObject({ hasTried: true, saysSo: false });
  writeFileSync(join(cwd, 'step.mjs'), `export const step = (last, n) => (last * 37 + n) % 1009;`);
  expect(await run()).toMatchObject({ hasTried: true, saysSo: false });
});
