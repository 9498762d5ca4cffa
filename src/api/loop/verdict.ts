// Spares a loop the attempts that have just failed, or made it slower. An earlier run's verdict holds for the same code
// and arguments, and only for some runs, since the data may change. It can cost time, and never a result.
import { crc32 } from 'node:zlib';
import type { Code, Diagnostic } from '../../diagnostics/index.js';
import { compiledFiles } from '../../heap/compiled.js';
import { OTHER_DATA_FACTOR, SLOWER_FACTOR, UNTRIED_RUNS } from '../../runtime/cost-constants.js';
import { settings } from '../../settings/index.js';

export interface SerialVerdict {
  /** Why the loop is to run serially, and why it was not compiled. */
  readonly reason: Diagnostic<Code>;
  readonly notCompiled: string | undefined;
  /** How many runs in a row have tried in vain, and how many more are not to try. */
  readonly failures: number;
  readonly untriedRuns: number;
}

/** What the runs of one program have shown of a loop. */
export interface Experience {
  /** The last run in which the main thread ran every iteration. */
  readonly serialRun?: { readonly iterations: number; readonly ms: number } | undefined;
  readonly verdict?: SerialVerdict | undefined;
}

export interface Run {
  readonly iterations: number;
  readonly workerIterations: number;
  /** The main thread's time in its own iterations, and in the loop altogether. */
  readonly ownMs: number;
  readonly totalMs: number;
  readonly hasTried: boolean;
  /** Why it fell back, where trying has cost much. */
  readonly failure: Diagnostic<Code> | undefined;
  readonly notCompiled: string | undefined;
}

/** Of the arguments, the settings and all the code that has been loaded so far. */
export function checksumOfProgram(): number {
  const { workers, schedule, backend, cluster, nodes, compile } = settings();
  let checksum = crc32(`${process.argv} ${workers} ${schedule} ${backend} ${cluster} ${nodes} ${compile}`);
  // A sum, since modules load in any order. A package seldom changes, and not without changing its length.
  for (const [code, { file }] of compiledFiles)
    checksum += crc32(file.includes('node_modules') ? `${file} ${code.length}` : code);
  return checksum;
}

export function afterRun(earlier: Experience, run: Run): Experience {
  const { iterations, ownMs, notCompiled } = run;
  const serialRun = run.workerIterations === 0 ? { iterations, ms: ownMs } : earlier.serialRun;
  const { verdict } = earlier;
  if (verdict && !run.hasTried) {
    const earlierMs = earlier.serialRun?.ms ?? ownMs;
    const hasOtherData = Math.max(ownMs / earlierMs, earlierMs / ownMs) > OTHER_DATA_FACTOR;
    return { serialRun, verdict: hasOtherData ? undefined : { ...verdict, untriedRuns: verdict.untriedRuns - 1 } };
  }
  // Workers that were missing may be there next time.
  const failure = run.failure?.code === 'workers-failed' ? undefined : run.failure;
  const reason = failure ?? slowerThan(earlier.serialRun, run);
  const failures = Math.min((verdict?.failures ?? 0) + 1, UNTRIED_RUNS.length);
  return { serialRun, verdict: reason && { reason, notCompiled, failures, untriedRuns: UNTRIED_RUNS[failures - 1]! } };
}

/** Within one run this may not show: workers take the cores on which V8 would optimise the main thread's code. */
function slowerThan(serialRun: Experience['serialRun'], run: Run): Diagnostic<Code> | undefined {
  if (run.workerIterations === 0 || serialRun?.iterations !== run.iterations) return undefined;
  if (run.totalMs < serialRun.ms * SLOWER_FACTOR) return undefined;
  const message = `It took ${Math.round(run.totalMs)} ms with workers, and ${Math.round(serialRun.ms)} ms without.`;
  return { code: 'not-worth-it', message };
}

export function reasonToRepeat({ reason }: SerialVerdict): Diagnostic<Code> {
  return {
    ...reason,
    message: `${reason.message}\nAn earlier run of the same code found this, so this one has not tried.`,
  };
}
