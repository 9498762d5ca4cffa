// Compiled kernels of both tiers, as whole processes, against the same loop nests in C with OpenMP.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdtempSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Report } from '../../src/report/report.js';
import { median, node, parforRun, program, SCRATCH, speedUp, timeProcess } from '../harness/processes.js';
import { once, type BenchOptions, type Row } from '../harness/suite.js';

const C_FLAGS = ['-O3', '-march=native', '-ffp-contract=off', '-fopenmp'];
/** The native tier gets the default settings, so its first run starts in WebAssembly. */
const TIER_FLAGS = { native: [], wasm: ['--engine', 'wasm'] };

type Tier = keyof typeof TIER_FLAGS;
type Times = Record<'C' | 'first' | 'later', number>;

interface Work {
  readonly name: string;
  readonly file: string;
  /** The program's argument. It is such that C takes a second or more on two cores, but for the smaller product. */
  size?(scale: number): number;
  /** For the native tier, in times the speed of C. */
  readonly target: number;
}

const WORKS: readonly Work[] = [
  { name: 'matmul 1000', file: 'matmul.mjs', size: (scale) => 1000 * Math.cbrt(scale), target: 1.2 },
  { name: 'matmul 1500', file: 'matmul.mjs', size: (scale) => 1500 * Math.cbrt(scale), target: 4 },
  { name: 'mandelbrot', file: 'mandelbrot.mjs', target: 4 },
  { name: 'nbody', file: 'nbody.mjs', target: 2 },
  { name: 'blur', file: 'kernels/blur.mjs', target: 2 },
  { name: 'distances', file: 'kernels/distances.mjs', target: 2 },
  { name: 'stencil', file: 'kernels/stencil.mjs', size: (scale) => 8000 * scale, target: 1 },
  { name: 'sparse', file: 'kernels/sparse.mjs', size: (scale) => 400 * scale, target: 1 },
  { name: 'options', file: 'kernels/options.mjs', size: (scale) => 100_000 * scale, target: 1 },
];

const baselines = once(() => {
  const path = join(SCRATCH, 'baselines');
  execFileSync('gcc', [...C_FLAGS, '-o', path, program('kernels/baselines.c'), '-lm']);
  return path;
});

function argumentsOf({ size }: Work, { scale }: BenchOptions): string[] {
  return size ? [`${Math.ceil(size(scale))}`] : [];
}

function inC(work: Work, options: BenchOptions): string[] {
  return [baselines(options), basename(work.file, '.mjs'), ...argumentsOf(work, options)];
}

/** What plain Node prints. Where that is its result's hash, the C program's bytes must have the same, or it did other work. */
function expectedOutput(work: Work, options: BenchOptions): string {
  const { stdout } = timeProcess(node(program(work.file), ...argumentsOf(work, options)));
  const result = join(SCRATCH, 'result');
  timeProcess(inC(work, options), { RESULT: result });
  const hash = createHash('sha256').update(readFileSync(result)).digest('hex');
  if (/^\w{64}$/m.test(stdout) && hash !== stdout.trim()) throw new Error('The C program has another result.');
  return stdout;
}

/** The C compiler may outlast a first run, and would then slow the next contender. */
function waitForBuilds(cache: string): void {
  const nothing = new Int32Array(new SharedArrayBuffer(4));
  while (readdirSync(cache).some((name) => name.endsWith('.log'))) Atomics.wait(nothing, 0, 0, 20);
}

/** The contenders take turns. A first run starts with an empty cache, which the later run finds filled. */
function contest(work: Work, tier: Tier, expected: string, options: BenchOptions): Times {
  const report = join(SCRATCH, 'report.json');
  const line = parforRun(...TIER_FLAGS[tier], '--report', report, program(work.file), ...argumentsOf(work, options));
  const times = { C: [] as number[], first: [] as number[], later: [] as number[] };
  for (let run = 0; run < options.runs; run++) {
    const cache = mkdtempSync(join(SCRATCH, 'cache-'));
    times.C.push(timeProcess(inC(work, options)).ms);
    for (const lane of [times.first, times.later]) {
      const { ms, stdout } = timeProcess(line, { PARFOR_CACHE: cache });
      if (stdout !== expected) throw new Error('It printed something else than Node.');
      lane.push(ms);
      waitForBuilds(cache);
    }
    const used = (JSON.parse(readFileSync(report, 'utf8')) as Report).loops[0]!.tier;
    if (used !== tier) throw new Error(`The later run used ${used ?? 'JavaScript'}.`);
  }
  return { C: median(times.C), first: median(times.first), later: median(times.later) };
}

const outputs = WORKS.map((work) => once((options) => expectedOutput(work, options)));

function rowsOf(tier: Tier): Row[] {
  const contests = WORKS.map((work, at) => once((options) => contest(work, tier, outputs[at]!(options), options)));
  const targetOf = (atLeast: number): Row['target'] => (tier === 'native' ? { atLeast } : undefined);
  const rows = WORKS.map((work, at): Row => ({
    name: `${tier} ${work.name}, against C`,
    unit: '×',
    target: targetOf(work.target),
    measure(options) {
      const { C, first, later } = contests[at]!(options);
      const { value, detail } = speedUp(C, later);
      return { value, detail: `${detail}; first run ${(C / first).toFixed(2)}×, ${first.toFixed(0)} ms` };
    },
  }));
  const mean: Row = {
    name: `${tier} geometric mean, against C`,
    unit: '×',
    target: targetOf(2),
    measure(options) {
      const all = contests.map((timesOf) => timesOf(options));
      const meanOf = (run: 'first' | 'later'): number =>
        all.reduce((product, times) => product * (times.C / times[run]), 1) ** (1 / all.length);
      return { value: meanOf('later'), detail: `first run ${meanOf('first').toFixed(2)}×` };
    },
  };
  return [...rows, mean];
}

function largeProduct(size: number): Row {
  return {
    name: `flat product of ${size}², peak memory over the matrices'`,
    unit: '×',
    target: { atMost: 3 },
    measure() {
      const { ms, stdout } = timeProcess(parforRun('--quiet', program('kernels/flat-matmul.mjs'), String(size)));
      const [peak, matrices] = [Number(stdout), 3 * size * size * Float64Array.BYTES_PER_ELEMENT];
      const detail = `${(peak / 1e6).toFixed(0)} MB for ${matrices / 1e6} MB, in ${(ms / 1000).toFixed(1)} s`;
      return { value: peak / matrices, detail };
    },
  };
}

export const rows: Row[] = [...rowsOf('native'), ...rowsOf('wasm'), largeProduct(5000), largeProduct(7500)];
