// Compiled kernels, as whole processes, against plain Node and against the same loop nests in C with OpenMP.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { median, node, parforRun, program, speedUp, timeProcess, type CommandLine } from '../harness/processes.js';
import { once, type BenchOptions, type Measurement, type Row } from '../harness/suite.js';

const C_FLAGS = ['-O3', '-march=native', '-ffp-contract=off', '-fopenmp'];
/** Each of these has five contenders, so they get fewer runs. */
const MOST_PLAIN_RUNS = 3;
const PLAIN_PROGRAMS = ['stencil', 'blur', 'distances', 'sparse', 'options'];

type Rival = 'plain Node' | 'C' | '--no-compile';
type Times = Record<Rival | 'warm' | 'cold', number>;

const scratch = mkdtempSync(join(tmpdir(), 'parfor-bench-'));
process.on('exit', () => rmSync(scratch, { recursive: true }));

const baselines = once(() => {
  const path = join(scratch, 'baselines');
  execFileSync('gcc', [...C_FLAGS, '-o', path, program('kernels/baselines.c'), '-lm']);
  return path;
});

/** The programs print their result's hash. The C program's bytes must have the same, or it did other work. */
function requireSameBits(baseline: CommandLine, printed: string): void {
  const result = join(scratch, 'result');
  timeProcess(baseline, { RESULT: result });
  const hash = createHash('sha256').update(readFileSync(result)).digest('hex');
  if (/^\w{64}$/m.test(printed) && hash !== printed.trim()) throw new Error('The C program has another result.');
}

/** The contenders take turns. A cold run starts with an empty cache, which the warm run after it finds filled. */
function contest(rivals: readonly Rival[], file: string, ...args: string[]): (options: BenchOptions) => Times {
  return once((options) => {
    const compiled = parforRun('--quiet', program(file), ...args);
    const baseline = [baselines(options), basename(file, '.mjs'), ...args];
    const lines = {
      cold: compiled,
      warm: compiled,
      'plain Node': node(program(file), ...args),
      C: baseline,
      '--no-compile': parforRun('--quiet', '--no-compile', program(file), ...args),
    };
    const lanes = (['cold', 'warm', ...rivals] as const).map((name) => ({ name, times: [] as number[] }));
    const printed = new Set<string>();
    for (let run = 0; run < options.runs; run++) {
      const env = { PARFOR_CACHE: mkdtempSync(join(scratch, 'cache-')) };
      for (const { name, times } of lanes) {
        const { ms, stdout } = timeProcess(lines[name], env);
        times.push(ms);
        if (name !== 'C') printed.add(stdout);
      }
    }
    if (printed.size > 1) throw new Error('The runs printed different results.');
    requireSameBits(baseline, [...printed][0]!);
    return Object.fromEntries(lanes.map(({ name, times }) => [name, median(times)])) as Times;
  });
}

function against(rival: Rival, name: string, timesOf: (options: BenchOptions) => Times, atLeast?: number): Row {
  return {
    name: `${name}, against ${rival}`,
    unit: '×',
    ...(atLeast && { target: { atLeast } }),
    measure(options) {
      const { [rival]: rivalMs, warm, cold } = timesOf(options);
      const { value, detail } = speedUp(rivalMs, warm);
      return { value, detail: `${detail}; cold ${(rivalMs / cold).toFixed(2)}×, ${cold.toFixed(0)} ms` };
    },
  };
}

function geometricMean(times: readonly Times[]): Measurement {
  const meanOf = (cache: 'warm' | 'cold'): number =>
    times.reduce((product, ms) => product * (ms['plain Node'] / ms[cache]), 1) ** (1 / times.length);
  return { value: meanOf('warm'), detail: `cold ${meanOf('cold').toFixed(2)}×` };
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

const matmul = contest(['plain Node', 'C'], 'matmul.mjs', '1000');
const largerMatmul = contest(['C'], 'matmul.mjs', '1500');
const mandelbrot = contest(['C'], 'mandelbrot.mjs');
const nbody = contest(['plain Node', 'C'], 'nbody.mjs');
const plain = PLAIN_PROGRAMS.map((name) => {
  const timesOf = contest(['plain Node', 'C', '--no-compile'], `kernels/${name}.mjs`);
  return { name, timesOf: ({ runs }: BenchOptions) => timesOf({ runs: Math.min(runs, MOST_PLAIN_RUNS) }) };
});

export const rows: Row[] = [
  against('plain Node', 'matmul 1000', matmul, 10),
  against('C', 'matmul 1000', matmul),
  against('C', 'matmul 1500', largerMatmul, 1.5),
  against('C', 'mandelbrot', mandelbrot, 1.3),
  against('plain Node', 'nbody', nbody, 3),
  against('C', 'nbody', nbody),
  ...plain.flatMap(({ name, timesOf }) => [
    against('plain Node', name, timesOf),
    against('--no-compile', name, timesOf, 1),
    against('C', name, timesOf),
  ]),
  {
    name: 'geometric mean of those five, against plain Node',
    unit: '×',
    target: { atLeast: 4 },
    measure: (options) => geometricMean(plain.map(({ timesOf }) => timesOf(options))),
  },
  largeProduct(5000),
  largeProduct(7500),
];
