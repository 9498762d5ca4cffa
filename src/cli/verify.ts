import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { constants, tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Command } from 'commander';
import { EXIT_BAD_INPUT, EXIT_STRICT } from '../diagnostics/index.js';
import { paintFor, printable } from '../diagnostics/terminal.js';
import { useFlags } from '../settings/index.js';
import type { Flags } from '../settings/options.js';
import { count, duration, plural } from '../report/figures.js';
import { addSerialTime } from '../report/measured.js';
import type { LoopReport, Report } from '../report/report.js';
import { addExamples } from './examples.js';
import { findProgram } from './program-file.js';
import { addRunOptions } from './options.js';
import { differenceOf } from './verify/difference.js';
import { ProgramRuns, type FinishedRun } from './verify/runs.js';

const EXIT_DIFFERENT = 1;

export function define(program: Command): void {
  const command = program
    .command('verify')
    .description('run a program serially and in parallel, compare its output and exit code, and print the speed-up');
  const flags = addRunOptions(command);
  command.action(async (name: string, programArguments: string[]) => {
    const folder = mkdtempSync(join(tmpdir(), 'parfor-verify-'));
    process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
    for (const signal of ['SIGINT', 'SIGTERM'] as const)
      process.on(signal, () => process.exit(128 + constants.signals[signal]));
    process.exitCode = await verify([name, ...programArguments], flags, folder);
  });
  addExamples(command, [
    'parfor verify matmul.ts 1000',
    'parfor verify --force --loop blur.js:14 blur.js photo.png',
    'parfor verify count.js < words.txt',
  ]);
}

async function verify(commandLine: string[], flags: Flags, folder: string): Promise<number> {
  const { report = join(folder, 'report.json'), trace } = useFlags(flags);
  findProgram(commandLine[0]!);
  const runs = new ProgramRuns(commandLine, folder);
  const paint = paintFor(1);
  await runs.keepInput();

  // The parallel run goes first, since it is the one that refuses a bad marker or flag.
  const parallel = await runs.parallel({ ...flags, report: [report] });
  const refusal = refusalIn(parallel);
  if (refusal) {
    process.stderr.write(refusal);
    return Number(parallel.status);
  }
  const serial = await runs.serial();
  console.log(`serial    ${describe(serial)}\nparallel  ${describe(parallel)}`);
  if (trace && existsSync(trace)) addSerialTime(trace, serial.ms);
  const loops = loopsIn(report);
  for (const loop of loops) console.log(`  ${describeLoop(loop)}`);

  const difference = differenceOf(serial, parallel, 'parallel');
  if (difference === undefined) {
    if (serial.status !== 0) process.stderr.write(readFileSync(serial.stderr));
    const speedUp = serial.ms / parallel.ms;
    const figure = paint('bold', `${speedUp.toFixed(2)}×`);
    console.log(`${paint('green', 'Same output and exit code.')} Speed-up: ${figure}${remarkOn(speedUp, loops)}`);
    return 0;
  }
  // A difference says nothing of parfor unless the program agrees with itself.
  const ownDifference = differenceOf(serial, await runs.serial(), 'again');
  const verdict = ownDifference
    ? `${paint('yellow', 'Cannot be verified: two serial runs differ.')} ${ownDifference}\n${UNREPEATABLE_ADVICE}`
    : `${paint('red', 'The runs differ.')} ${difference}\n${REPEATABLE_ADVICE}`;
  console.log(verdict);
  return EXIT_DIFFERENT;
}

const REPEATABLE_ADVICE =
  'Look for a `private`, `perWorker` or `unchecked` clause that does not hold, or for a file that the first run left\n' +
  'behind. If there is neither, this is a bug in parfor.';
const UNREPEATABLE_ADVICE = 'The program prints a time, a random number or something else that changes.';

/** Keeps the figure from claiming more than the run shows. */
function remarkOn(speedUp: number, loops: readonly LoopReport[]): string {
  if (loops.length === 0) return ', but no marked loop was reached';
  if (loops.every(({ workerIterations, engine }) => workerIterations === 0 && engine !== 'compiled')) {
    const wasChoice = loops.some(({ reason }) => !reason || reason.code === 'not-worth-it');
    return `, but nothing ran on workers${wasChoice ? ' (--force uses them even where they would not gain)' : ''}`;
  }
  return speedUp < 1 ? ', which is slower than serial' : '';
}

function refusalIn({ status, stderr }: FinishedRun): string | undefined {
  if (status !== EXIT_BAD_INPUT && status !== EXIT_STRICT) return undefined;
  return /^parfor: .*error \[[^]*/m.exec(readFileSync(stderr, 'utf8'))?.[0];
}

function describe({ ms, status }: FinishedRun): string {
  return `${duration(ms).padStart(7)}  ${typeof status === 'number' ? `exit code ${status}` : `ended by ${status}`}`;
}

/** A run that a signal ended has written no report. */
function loopsIn(report: string): readonly LoopReport[] {
  try {
    return (JSON.parse(readFileSync(report, 'utf8')) as Report).loops;
  } catch {
    return [];
  }
}

function describeLoop({ file, line, iterations, workerIterations, workers, engine, reason }: LoopReport): string {
  const place = `${printable(file)}:${line}`;
  const why = reason ? ` [${reason.code}] ${printable(reason.message)}` : '';
  if (workerIterations === 0) return `${place}  ran serially${why}`;
  const share = `${count(workerIterations)} of ${plural(iterations, 'iteration')} on ${plural(workers, 'worker')}`;
  return `${place}  ${share}${engine === 'compiled' ? ', compiled' : ''}${why}`;
}
