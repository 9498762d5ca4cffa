// The differential fuzzer: generated programs must print under parfor what they print under plain Node.
//
//   npm run fuzz                                       20,000 programs
//   FUZZ_SEED=any-text FUZZ_BATCHES=10 npm run fuzz    others, and fewer; add "-- -t default" for one way of running
//
// A program that differs is made small, and saved in test/fuzz/failures/.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../support/programs.js';
import { compare, saveSmall, type Mode, type Verdict } from './compare.js';
import { generate, type Kind } from './generate.js';

interface Way extends Mode, Kind {
  readonly name: string;
  /** The main thread runs its share too, at hand-over points that are drawn from a seed. */
  readonly handsOver?: boolean;
}

const FUZZ_LIBRARY = join(ROOT, 'dist/index.js');
const forced = (...flags: string[]): Way => ({
  name: `forced, ${flags.join(' ')}`,
  form: 'scheduled loop',
  flags: ['--force', ...flags],
});

const WAYS: readonly Way[] = [
  forced('--workers', '2'),
  forced('--workers', '3', '--no-compile'),
  forced('--workers', '2', '--backend', 'processes'),
  forced('--workers', '1'),
  { ...forced('--workers', '2'), name: 'forced, with patched built-ins', patchesBuiltIns: true },
  { name: 'default settings', form: 'loop', flags: [], handsOver: true },
  { name: 'default settings, 4 workers', form: 'loop', flags: ['--workers', '4', '--no-compile'], handsOver: true },
  { name: 'default settings, with patched built-ins', form: 'loop', flags: [], handsOver: true, patchesBuiltIns: true },
  { name: 'library calls, forced', form: 'call', env: { FUZZ_LIBRARY, PARFOR_FORCE: '1', PARFOR_WORKERS: '2' } },
  {
    name: 'library calls, default settings',
    form: 'call',
    env: { FUZZ_LIBRARY },
    handsOver: true,
    patchesBuiltIns: true,
  },
];

const IS_LONG = process.env.MODE === 'long';
const { FUZZ_BATCHES = IS_LONG ? 200 : WAYS.length, FUZZ_SEED = IS_LONG ? 'long' : 'quick' } = process.env;
const PROGRAMS_PER_BATCH = IS_LONG ? 100 : 40;
/** One fault often shows in many programs, and each takes seconds to make small. */
const MAX_SAVED_PER_BATCH = 3;
const BATCH_TIMEOUT_MS = 600_000;

const batches = Array.from({ length: Number(FUZZ_BATCHES) }, (_, batch) => {
  const way = WAYS[batch % WAYS.length]!;
  const env = way.handsOver ? { ...way.env, PARFOR_HANDOVER: String(batch + 1) } : way.env;
  return { ...way, env, seed: `${FUZZ_SEED}-${batch}` };
});

/** The share of the programs of whose iterations more than `part` ran on workers. */
function shareOnWorkers(verdicts: readonly Verdict[], part: number): number {
  const onWorkers = verdicts.filter(({ report }) => report && report.workerIterations > report.iterations * part);
  return onWorkers.length / verdicts.length;
}

test.for(batches)('batch $seed: $name', { timeout: BATCH_TIMEOUT_MS }, async (batch) => {
  const programs = Array.from({ length: PROGRAMS_PER_BATCH }, (_, index) =>
    generate(`${batch.seed}-${index}`, batch, index === PROGRAMS_PER_BATCH - 1),
  );
  const verdicts = await compare(programs, batch);
  const failures = verdicts.filter((verdict) => verdict.difference);
  const saved = [];
  for (const failure of failures.slice(0, MAX_SAVED_PER_BATCH)) saved.push(await saveSmall(failure, batch));
  expect(failures.length, saved.join('\n\n')).toBe(0);

  // A parfor that ran everything serially would agree too.
  const part = batch.handsOver ? 0 : 0.5;
  const independent = verdicts.filter(({ program }) => program.independent);
  expect(shareOnWorkers(independent, part)).toBeGreaterThan(0.5);
  expect(shareOnWorkers(verdicts, part)).toBeGreaterThan(0.25);
});
