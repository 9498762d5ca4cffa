// `parfor tune`: profiles a serial run, and tries the loops that hold its time in parallel.
import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { displayPath, EXIT_STRICT, ParforError } from '../diagnostics/index.js';
import { printable } from '../diagnostics/terminal.js';
import { isFile, isOwn } from '../loader/files.js';
import { readSource } from '../loader/source.js';
import { Profile, type HotLoop } from '../profile/hot-loops.js';
import { duration, times } from '../report/figures.js';
import type { FallbackReason } from '../report/report.js';
import { markOf } from './markers.js';
import { differenceFrom, printedDifference, steadyPartOf, type Output } from './output.js';
import { Runs, type ParallelRun, type TunedProgram, type ObservedRun } from './runs.js';
import { search, type TunedLoop, type TuneFindings, type Trial, type Trials } from './search.js';

export interface Tuning extends TuneFindings {
  readonly serialMs: number;
  readonly cores: number;
  /** Why there are no loops. */
  readonly note?: string;
}

/** Shows that a step has begun, and returns the function that shows how it ended. */
export type ShowStep = (step: string) => (outcome: string) => void;

/** The whole command takes at most about this many serial runs' time. */
export const MOST_SERIAL_RUNS = 6;
/** Starting workers takes a good part of this, and a run's noise the rest. */
const SHORTEST_MS = 500;
/** A trial that takes this much longer than the serial run has lost. */
const LIMIT = { share: 1.15, ms: 300 };
/** How long a forced run gets to meet an obstacle: a share of the serial run, or the time to capture a large package. */
const DIAGNOSIS = { share: 0.5, leastMs: 3000 };
const STDERR_LINES_SHOWN = 12;

/** `folder` is for the runs' output. Throws a ParforError for a program that cannot be tuned. */
export async function tune(program: TunedProgram, folder: string, showStep: ShowStep): Promise<Tuning> {
  const runs = new Runs(program, folder);
  const cores = availableParallelism();
  const serialStep = async <Result extends ObservedRun>(step: string, run: () => Promise<Result>): Promise<Result> => {
    const showEnd = showStep(step);
    const result = await run();
    showEnd(duration(result.ms));
    return checked(result);
  };
  const nothing = (serialMs: number, note: string): Tuning => ({
    loops: [],
    speedup: undefined,
    serialMs,
    cores,
    note,
  });

  const profiled = await serialStep('profiling a serial run', () => runs.profiled());
  const plain = await serialStep('timing a serial run', () => runs.serial());
  const serialMs = Math.min(profiled.ms, plain.ms);
  const difference = await printedDifference(profiled.output, plain.output);
  if (difference)
    throw new ParforError({ code: 'output-varies', message: `Two serial runs differ: ${printable(difference)}.` });
  if (serialMs < SHORTEST_MS) {
    const note = `The program is too short to measure: it ran for ${duration(serialMs)}. Give it an input that takes a few seconds.`;
    return nothing(serialMs, note);
  }
  const hotLoops = hotLoopsOf(profiled.samples, profiled.ms);
  if (hotLoops.length === 0) {
    return nothing(
      serialMs,
      'No loop holds a tenth of the run. The time goes on start-up, waiting, recursion or many small parts.',
    );
  }

  const trials = new RealTrials(
    runs,
    { serialMs, output: steadyPartOf(plain.output, profiled.output) },
    cores,
    showStep,
  );
  const findings = await search(hotLoops, trials);
  if (trials.hasLeftWrongFiles) await serialStep('running serially, to leave the right files', () => runs.serial());
  return { ...findings, serialMs, cores };
}

function checked<Result extends ObservedRun>(run: Result): Result {
  if (run.hasReadStdin) {
    throw new ParforError({
      code: 'program-reads-stdin',
      message: 'The program reads stdin, and tune must run it several times.',
    });
  }
  if (run.status === 0) return run;
  const ending = typeof run.status === 'number' ? `exit code ${run.status}` : run.status;
  const lines = readFileSync(run.output.stderr, 'utf8')
    .trimEnd()
    .split(/\r?\n/)
    .filter((line) => !/^\s+at |^$/.test(line));
  const shown = lines.slice(-STDERR_LINES_SHOWN).map((line) => `\n  ${printable(line).slice(0, 200)}`);
  throw new ParforError({
    code: 'program-failed',
    message: `The program fails when run serially, with ${ending}.${shown.join('')}`,
  });
}

function hotLoopsOf(samples: readonly [stack: string, ms: number][], runMs: number): HotLoop[] {
  const profile = new Profile((file) => (isFile(file) && !isOwn(file) ? readSource(file) : undefined), 'columns');
  for (const sample of samples) profile.add(...sample);
  // Start-up came before the first sample.
  profile.add('', Math.max(0, runMs - profile.totalMs));
  return profile.hotLoops();
}

class RealTrials implements Trials {
  /** The last trial was cut short or went wrong, and the program writes files. */
  hasLeftWrongFiles = false;
  /** `--strict` ends a refused trial at once. It is of no use where one of the program's own markers is refused. */
  #isStrict = true;
  #count = 0;

  constructor(
    private readonly runs: Runs,
    private readonly serial: { readonly serialMs: number; readonly output: Output },
    readonly cores: number,
    private readonly showStep: ShowStep,
  ) {}

  hasTimeFor(run: 'trial' | 'diagnosis', lastSpeedup: number | undefined): boolean {
    return (
      this.#count === 0 || this.#msLeft(lastSpeedup) >= this.serial.serialMs * (run === 'trial' ? 1 : DIAGNOSIS.share)
    );
  }

  #msLeft(lastSpeedup: number = this.cores): number {
    const { serialMs, output } = this.serial;
    const lastMs = output.files.size > 0 ? serialMs : serialMs / lastSpeedup;
    return serialMs * MOST_SERIAL_RUNS - lastMs - performance.now();
  }

  async diagnose(choice: TunedLoop): Promise<FallbackReason | undefined> {
    if (!this.#isStrict) return undefined;
    const { serialMs, output } = this.serial;
    const showEnd = this.showStep('looking for what is in its way');
    // All the rest of the program may come before the loop.
    const wantedMs = serialMs * (1 - choice.loop.share) + Math.max(serialMs * DIAGNOSIS.share, DIAGNOSIS.leastMs);
    const limitMs = Math.min(wantedMs, Math.max(this.#msLeft(), LIMIT.ms));
    const run = await this.runs.parallel({ marks: [markOf(choice)], flags: ['--strict', '--force'], limitMs });
    const reason = figuresOf(choice, run)?.reason ?? undefined;
    this.hasLeftWrongFiles = output.files.size > 0;
    showEnd(reason?.code ?? 'nothing found');
    return reason;
  }

  async run(choices: readonly TunedLoop[]): Promise<Trial> {
    this.#count++;
    const names = choices.map((choice) => markOf(choice, displayPath(choice.loop.file)));
    const showEnd = this.showStep(`trying ${names.join(' and ')}`);
    const { serialMs, output } = this.serial;
    const options = { marks: choices.map((choice) => markOf(choice)), limitMs: serialMs * LIMIT.share + LIMIT.ms };
    let run = await this.runs.parallel({ ...options, flags: this.#isStrict ? ['--strict'] : [] });
    if (run.status === EXIT_STRICT && this.#isStrict && !figuresOf(choices[0]!, run)?.reason) {
      this.#isStrict = false;
      run = await this.runs.parallel({ ...options, flags: [] });
    }

    const figures = figuresOf(choices[0]!, run);
    const wasStopped = run.status === 'SIGKILL' || (run.status === EXIT_STRICT && this.#isStrict);
    let difference: string | undefined;
    if (run.status === 0) difference = await differenceFrom(output, run.output);
    else if (!wasStopped) difference = `the program ended with ${run.status}`;
    const speedup = run.status === 0 && !difference ? serialMs / run.ms : undefined;
    this.hasLeftWrongFiles = speedup === undefined && output.files.size > 0;
    const failure = difference ? 'another result' : (figures?.reason?.code ?? 'too slow');
    showEnd(speedup === undefined ? failure : times(speedup));
    return { speedup, figures, difference };
  }
}

function figuresOf({ loop }: TunedLoop, run: ParallelRun): Trial['figures'] {
  return run.loops.find(({ file, line }) => file === displayPath(loop.file) && line === loop.line);
}
