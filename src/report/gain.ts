// How much faster a run was than the serial program, and how much faster it could have been.
import { duration, plural, sum, times } from './figures.js';
import type { LoopCosts } from './report.js';

/** One loop, call or task. */
export interface Timed {
  readonly wallMs: number;
  readonly costs: LoopCosts;
  /** Whether any of its iterations ran elsewhere than in the original code. */
  readonly isParallel: boolean;
  readonly isCompiled: boolean;
}

export interface Gain {
  /**
   * `estimated` rests on the main thread's own rate. Where it ran too little for that, the workers' time stands in.
   * They run guarded and colder code, so that gives an `upper bound`. Compiled code says nothing about the original.
   */
  readonly basis: 'measured' | 'estimated' | 'upper bound' | 'unknown';
  readonly serialMs: number;
  readonly speedup: number;
  /** By Amdahl's law, if all that parfor was given had been shared out perfectly. */
  readonly ceiling: number;
  readonly cores: number;
  readonly hasCompiled: boolean;
}

export interface RunTimes {
  readonly totalMs: number;
  /** Reading and rewriting sources, which the serial program does not do. */
  readonly parsingMs: number;
  readonly cores: number;
  readonly measuredSerialMs?: number | undefined;
}

export function serialTimeOf({ wallMs, costs, isParallel, isCompiled }: Timed): number {
  if (costs.serialEstimateMs !== undefined) return costs.serialEstimateMs;
  if (isCompiled) return Math.max(wallMs, costs.serialMs + costs.workerMs);
  return isParallel ? costs.serialMs + costs.workerMs : Math.max(0, wallMs - overheadOf(costs));
}

/** What the main thread spent on other things than iterations. */
function overheadOf({ captureMs, compareMs, commitMs, waitMs }: LoopCosts): number {
  return captureMs + compareMs + commitMs + waitMs;
}

export function gainOf(parts: readonly Timed[], { totalMs, parsingMs, cores, measuredSerialMs }: RunTimes): Gain {
  const savedMs = sum(parts.map((part) => serialTimeOf(part) - part.wallMs));
  const serialMs = measuredSerialMs ?? Math.max(0, totalMs - parsingMs + savedMs);
  // Whatever a measurement adds to the estimate was saved in the loops, as the rest of the program is the same.
  const outsideMs = Math.max(0, totalMs - parsingMs - sum(parts.map(({ wallMs }) => wallMs)));
  const unsharedMs = Math.min(serialMs, outsideMs);
  const speedup = serialMs / totalMs;
  const ceiling = serialMs > 0 ? serialMs / (unsharedMs + (serialMs - unsharedMs) / cores) : 1;
  const basis = measuredSerialMs === undefined ? basisOf(parts, totalMs) : 'measured';
  return { basis, serialMs, speedup, ceiling, cores, hasCompiled: parts.some(({ isCompiled }) => isCompiled) };
}

/** A part below this share of the run does not decide how far the whole can be trusted. */
const TELLING_SHARE = 0.1;

function basisOf(parts: readonly Timed[], totalMs: number): Gain['basis'] {
  const unmeasured = parts.filter(
    ({ isParallel, costs, wallMs }) =>
      isParallel && costs.serialEstimateMs === undefined && wallMs > totalMs * TELLING_SHARE,
  );
  if (unmeasured.some(({ isCompiled }) => isCompiled)) return 'unknown';
  return unmeasured.length > 0 ? 'upper bound' : 'estimated';
}

export function describeGain({ basis, serialMs, speedup }: Gain): string {
  if (basis === 'unknown') return 'gain unknown, as only compiled code ran (parfor verify measures it)';
  if (basis === 'upper bound') return `at most ${times(speedup)} the serial speed (estimated from the workers' time)`;
  return `${times(speedup)} the serial speed (${basis}: ${duration(serialMs)} serially)`;
}

export function describeCeiling({ basis, ceiling, cores, hasCompiled }: Gain): string {
  const most = `${plural(cores, 'core')} could give at most ${times(basis === 'unknown' ? cores : ceiling)}`;
  return hasCompiled ? `${most} without compiling` : most;
}
