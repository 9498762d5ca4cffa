// Popular npm packages, unedited, under a marked loop. They are installed in bench/packages/, apart from parfor's own.
import { execSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Report } from '../../src/report/report.js';
import { node, parforRun, race, ROOT, speedUp, timeProcess } from '../harness/processes.js';
import type { BenchOptions, Measurement, Row } from '../harness/suite.js';

const FOLDER = join(ROOT, 'bench/packages');
/** Each program runs for several seconds, so it gets one run for every five of the other suites. */
const RUNS_PER_RUN = 5;

/** Each program, with the flags that mark a loop inside its package. */
const PROGRAMS: Record<string, readonly string[]> = {
  acorn: [],
  ajv: [],
  csso: [],
  fuse: [],
  graphology: [],
  'jpeg-js': [],
  marked: [],
  'ml-matrix': ['--loop', 'ml-matrix/matrix.js:2226'],
  pixelmatch: [],
  'simple-statistics': [],
  terser: [],
  zod: [],
};

function measure(name: string, flags: readonly string[], { runs }: BenchOptions): Measurement {
  if (!existsSync(join(FOLDER, 'node_modules'))) execSync('npm ci --no-audit --no-fund', { cwd: FOLDER });
  const program = join(FOLDER, `${name}.mjs`);
  const scratch = mkdtempSync(join(tmpdir(), 'parfor-bench-'));
  const report = join(scratch, 'report.json');
  try {
    // A tiny run fills the cache of rewritten files.
    timeProcess(parforRun(...flags, program, '0.002'));
    const contenders = { serial: node(program), parfor: parforRun('--report', report, ...flags, program) };
    const times = race(contenders, { runs: Math.ceil(runs / RUNS_PER_RUN) });
    const { value, detail } = speedUp(times.serial, times.parfor);
    const { workerIterations, iterations, reason } = (JSON.parse(readFileSync(report, 'utf8')) as Report).loops[0]!;
    const fallback = reason ? `, then serial: ${reason.code}` : '';
    return { value, detail: `${detail}; ${workerIterations} of ${iterations} iterations on workers${fallback}` };
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

export const rows: Row[] = Object.entries(PROGRAMS).map(([name, flags]) => ({
  name: `${name}, against plain Node`,
  unit: '×',
  measure: (options) => measure(name, flags, options),
}));
