// One program under plain Node, under parfor with an empty cache, and under parfor again: whole processes, side by side.
import { execSync, spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once as nextEvent } from 'node:events';
import { existsSync, mkdtempSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { sum } from '../../src/report/figures.js';
import type { Report } from '../../src/report/report.js';
import { median, node, parforRun, SCRATCH, type CommandLine } from './processes.js';
import { once, type BenchOptions, type Measurement, type Row } from './suite.js';

export interface Workload {
  readonly name: string;
  readonly file: string;
  /** The arguments that multiply its work by `scale`. By default, the scale itself. */
  readonly args?: (scale: number) => readonly (string | number)[];
  readonly flags?: readonly string[];
  /** The speed-up to reach on a later run. */
  readonly atLeast?: number | undefined;
}

export interface Sample {
  readonly ms: number;
  /** Zero where the system does not tell. */
  readonly peakBytes: number;
  readonly outputHash: string;
}

const MEMORY_POLL_MS = 40;

/** What parfor may cost any program. */
export function isTooSlow(ms: number, nodeMs: number): boolean {
  return ms > nodeMs * 1.05 + 100;
}

function isTooLarge(bytes: number, nodeBytes: number): boolean {
  return bytes > nodeBytes * 2.5 + 150e6;
}

/** The row's value is the later run's speed-up. Selecting it twice measures it once. */
export function againstNode(workload: Workload): Row {
  const { name, atLeast } = workload;
  const target = atLeast === undefined ? undefined : { atLeast };
  return { name, unit: '×', target, measure: once((options) => measure(workload, options)) };
}

export function medianOf(rows: readonly Row[], atLeast?: number): Row {
  return {
    name: `median of ${rows.length}`,
    unit: '×',
    target: atLeast === undefined ? undefined : { atLeast },
    async measure(options) {
      const values: number[] = [];
      for (const row of rows) values.push((await row.measure(options)).value);
      return { value: median(values), detail: `the lowest is ${Math.min(...values).toFixed(2)}×` };
    },
  };
}

export function argumentsOf({ args = (scale) => [scale] }: Workload, scale: number): string[] {
  return args(scale).map(String);
}

/** Some folders of programs have packages of their own, apart from parfor's. */
export function installPackagesFor(file: string): void {
  const folder = dirname(file);
  if (existsSync(join(folder, 'package-lock.json')) && !existsSync(join(folder, 'node_modules'))) {
    execSync('npm ci --no-audit --no-fund', { cwd: folder });
  }
}

export function emptyCache(): NodeJS.ProcessEnv {
  return { PARFOR_CACHE: mkdtempSync(join(SCRATCH, 'cache-')) };
}

async function measure(workload: Workload, { runs, scale }: BenchOptions): Promise<Measurement> {
  installPackagesFor(workload.file);
  const program = [workload.file, ...argumentsOf(workload, scale)];
  const report = join(SCRATCH, 'report.json');
  const parallel = parforRun('--quiet', '--report', report, ...(workload.flags ?? []), ...program);
  const samples: Record<'plain' | 'first' | 'later', Sample[]> = { plain: [], first: [], later: [] };
  for (let run = 0; run < runs; run++) {
    const cache = emptyCache();
    samples.plain.push(await sample(node(...program)));
    samples.first.push(await sample(parallel, cache));
    samples.later.push(await sample(parallel, cache));
  }
  const underParfor = [...samples.first, ...samples.later];
  expectSameOutput([...samples.plain, ...underParfor]);

  const [nodeMs, firstMs, laterMs] = [medianMs(samples.plain), medianMs(samples.first), medianMs(samples.later)];
  const [nodeBytes, bytes] = [peakBytesOf(samples.plain), peakBytesOf(underParfor)];
  const broken = [
    isTooSlow(firstMs, nodeMs) && 'first run too slow',
    isTooSlow(laterMs, nodeMs) && 'later run too slow',
    isTooLarge(bytes, nodeBytes) && 'too much memory',
  ];
  const detail = [
    `first ${(nodeMs / firstMs).toFixed(2)}×`,
    `Node ${(nodeMs / 1000).toFixed(1)} s`,
    ...(nodeBytes > 0 ? [`${(nodeBytes / 1e6).toFixed(0)}→${(bytes / 1e6).toFixed(0)} MB`] : []),
    describeLoops(report),
  ];
  return { value: nodeMs / laterMs, detail: detail.join(', '), broken: broken.filter((bound) => bound !== false) };
}

export function expectSameOutput(samples: readonly Sample[]): void {
  if (new Set(samples.map(({ outputHash }) => outputHash)).size > 1) throw new Error('The outputs differ.');
}

function medianMs(samples: readonly Sample[]): number {
  return median(samples.map(({ ms }) => ms));
}

function peakBytesOf(samples: readonly Sample[]): number {
  return Math.max(...samples.map(({ peakBytes }) => peakBytes));
}

function describeLoops(report: string): string {
  const { loops } = JSON.parse(readFileSync(report, 'utf8')) as Report;
  const share = sum(loops.map((loop) => loop.workerIterations)) / (sum(loops.map((loop) => loop.iterations)) || 1);
  const notes = loops.flatMap(({ engine, reason }) => [...(engine === 'compiled' ? [engine] : []), reason?.code ?? []]);
  return [`${Math.round(share * 100)}% on workers`, ...new Set(notes.flat())].join(', ');
}

/** Runs a command to its end. Throws if it fails. */
export async function sample(line: CommandLine, env: NodeJS.ProcessEnv = {}): Promise<Sample> {
  const startMs = performance.now();
  const child = spawn(line[0]!, line.slice(1), { env: { ...process.env, ...env }, stdio: ['ignore', 'pipe', 'pipe'] });
  const hash = createHash('sha256');
  let stderr = '';
  let peakBytes = 0;
  child.stdout.on('data', (bytes: Buffer) => hash.update(bytes));
  child.stderr.on('data', (bytes: Buffer) => (stderr += bytes.toString()));
  const poll = setInterval(() => (peakBytes = Math.max(peakBytes, highWaterMarkOf(child.pid!))), MEMORY_POLL_MS);
  const [code, signal] = await nextEvent(child, 'close').finally(() => clearInterval(poll));
  if (code !== 0) throw new Error(`${line.join(' ')} ended with ${signal ?? code}\n${stderr.slice(-1000)}`);
  return { ms: performance.now() - startMs, peakBytes, outputHash: hash.digest('hex') };
}

/** Read from outside, since a preloaded module would change how the program starts. Linux alone has the figure. */
function highWaterMarkOf(pid: number): number {
  try {
    return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1] ?? 0) * 1024;
  } catch {
    return 0;
  }
}
