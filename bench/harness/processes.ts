// Whole-process timing: contenders take turns, so that a noisy moment falls on all of them alike.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Report } from '../../src/report/report.js';
import type { BenchOptions, Measurement } from './suite.js';

export const ROOT = resolve(__dirname, '../..');

export const SCRATCH = mkdtempSync(join(tmpdir(), 'parfor-bench-'));
process.on('exit', () => rmSync(SCRATCH, { recursive: true }));

/** A program and its arguments. */
export type CommandLine = readonly string[];

export interface RaceOptions extends Pick<BenchOptions, 'runs'> {
  readonly env?: NodeJS.ProcessEnv;
  /** Pass false where contenders print different things, such as their own timings. */
  readonly sameOutput?: boolean;
}

/** The path of a file in bench/programs/. */
export function program(name: string): string {
  return join(ROOT, 'bench/programs', name);
}

export function node(...args: string[]): CommandLine {
  return [process.execPath, ...args];
}

export function parfor(...args: string[]): CommandLine {
  return node(join(ROOT, 'dist/cli/main.js'), ...args);
}

export function parforRun(...args: string[]): CommandLine {
  return parfor('run', ...args);
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)]! + sorted[Math.ceil(middle)]!) / 2;
}

/** Runs a command to its end. Throws if it fails. */
export function timeProcess(line: CommandLine, env?: NodeJS.ProcessEnv): { ms: number; stdout: string } {
  const started = performance.now();
  const run = spawnSync(line[0]!, line.slice(1), { env: { ...process.env, ...env }, maxBuffer: 2 ** 30 });
  const ms = performance.now() - started;
  if (run.status !== 0) {
    throw new Error(`${line.join(' ')} ended with ${run.error ?? run.signal ?? run.status}\n${run.stderr}`);
  }
  return { ms, stdout: run.stdout.toString() };
}

/** Each contender's median time in milliseconds. Throws if any run prints something else than the first did. */
export function race<Name extends string>(
  contenders: Record<Name, CommandLine>,
  { runs, env, sameOutput = true }: RaceOptions,
): Record<Name, number> {
  const lanes = Object.entries<CommandLine>(contenders).map(([name, line]) => ({ name, line, times: [] as number[] }));
  let expected: string | undefined;
  for (let run = 0; run < runs; run++) {
    for (const { name, line, times } of lanes) {
      const { ms, stdout } = timeProcess(line, env);
      expected ??= stdout;
      if (sameOutput && stdout !== expected) throw new Error(`${name} printed something else than ${lanes[0]!.name}`);
      times.push(ms);
    }
  }
  return Object.fromEntries(lanes.map(({ name, times }) => [name, median(times)])) as Record<Name, number>;
}

/** Throws if the loop stayed serial, as its memory and capture time would then say nothing. */
export function runOnWorkers(...args: string[]): { stdout: string; share: number } {
  const report = join(SCRATCH, 'report.json');
  const { stdout } = timeProcess(parforRun('--no-compile', '--quiet', '--force', '--report', report, ...args));
  const { iterations, workerIterations, reason } = (JSON.parse(readFileSync(report, 'utf8')) as Report).loops[0]!;
  if (workerIterations < iterations / 2) throw new Error(`The loop ran serially: ${reason?.message}`);
  return { stdout, share: workerIterations / iterations };
}

/** How many times faster the second time is than the first. */
export function speedUp(baselineMs: number, ms: number): Measurement {
  return { value: baselineMs / ms, detail: `${baselineMs.toFixed(0)} ms against ${ms.toFixed(0)} ms` };
}
