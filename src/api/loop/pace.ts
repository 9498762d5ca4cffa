// The cost model: what a loop's iterations take, what a job on the workers costs, and so whether one pays.

/** Tracking and committing an iteration costs about this much, however little it does. */
const CHEAPEST_ITERATION_MS = 1e-4;
/** Loading the analysis, and starting workers. */
const ANALYSIS_MS = 3;
const START_MS = 100;
/** An entry shorter than this cannot be helped, however often it comes. */
export const TINY_ENTRY_MS = 0.2;
/** A job must save this many times what it costs. */
const MARGIN = 1.5;
/** Jobs in a row that were slower than the serial loop, after which it is left to that. */
const MOST_LOSSES = 3;
/** An entry may run serially, to be timed, if it is at most this part of the loop's time so far. The next, less. */
const TIMING_SHARE = 0.2;
/** The first timed entry also warms the serial loop up. */
const MOST_TIMINGS = 2;
/** Tracking seldom slows code by this much, so a job that keeps so many workers busy needs no comparison. */
const SURE_GAIN = 4;

export interface JobTimes {
  readonly iterations: number;
  readonly workers: number;
  readonly wallMs: number;
  readonly workerMs: number;
}

export class Pace {
  /** Of the serial loop, as last measured. */
  msPerIteration: number | undefined;
  lastEntryMs = 0;
  /** The time of the entries so far that were not tiny. */
  #spentMs = 0;
  /** A whole entry that ran serially, which is the only fair measure of a loop with uneven iterations. */
  #serialEntry: { iterations: number; ms: number } | undefined;
  /** How many of those have run since the first job. */
  #timings = 0;
  #isGainInDoubt = false;
  #jobMs = 1;
  #jobs = 0;
  #losses = 0;

  get isHopeless(): boolean {
    return this.#losses >= MOST_LOSSES;
  }

  /** Until then chunks start small, since a worker's first iterations are slow, and a dependence shows soonest. */
  get hasFinishedAJob(): boolean {
    return this.#jobs > 0;
  }

  noteEntry(iterations: number, ms: number, wasSerial: boolean): void {
    if (ms > TINY_ENTRY_MS) this.#spentMs += ms;
    this.lastEntryMs = wasSerial ? ms : Math.max(ms, iterations * (this.msPerIteration ?? 0));
    if (!wasSerial || iterations === 0) return;
    this.msPerIteration = ms / iterations;
    this.#serialEntry = { iterations, ms };
    if (this.#isGainInDoubt) this.#timings++;
    // An estimate that keeps every job away would never be corrected.
    this.#jobMs *= 0.98;
  }

  noteJob({ iterations, workers, wallMs, workerMs }: JobTimes): void {
    // The first job pays for loading and compiling too.
    if (this.#jobs++ === 0 || iterations === 0) return;
    this.#jobMs = (this.#jobMs + Math.max(0, wallMs - workerMs / Math.max(1, workers))) / 2;
    const isLoss = wallMs > 1.1 * Math.min(this.#serialMsFor(iterations), workerMs);
    this.#losses = isLoss ? this.#losses + 1 : 0;
    this.#isGainInDoubt = workerMs < SURE_GAIN * wallMs;
    this.msPerIteration ??= workerMs / iterations;
  }

  /** Gives the workers one more job to win. */
  forgive(): void {
    this.#losses = MOST_LOSSES - 1;
  }

  /** The workers' own times cannot show how much tracking slows them. Only a whole serial entry does. */
  wantsToTime(entryMs: number): boolean {
    const share = TIMING_SHARE ** (1 + this.#timings);
    const isAffordable = Math.max(entryMs, this.lastEntryMs) < share * this.#spentMs;
    return this.#isGainInDoubt && this.#timings < MOST_TIMINGS && isAffordable;
  }

  isWorthAnalysing(entryMs: number): boolean {
    return Math.max(entryMs, this.lastEntryMs) > TINY_ENTRY_MS && this.#spentMs + entryMs > ANALYSIS_MS;
  }

  /** Whether the loop has cost, or is about to cost, as much as something that is paid once. */
  outweighs(onceMs: number, entryMs: number): boolean {
    return this.#spentMs + entryMs > onceMs;
  }

  isWorthAJob(restMs: number, msPerIteration: number, entryMs: number, workers: number): boolean {
    const savedMs = restMs * (1 - 1 / workers);
    return (
      msPerIteration > CHEAPEST_ITERATION_MS &&
      savedMs > MARGIN * this.#jobMs &&
      this.outweighs(START_MS, entryMs + restMs)
    );
  }

  /** Infinity unless an entry of about that length has been timed. */
  #serialMsFor(iterations: number): number {
    if (!this.#serialEntry) return Infinity;
    const scale = iterations / this.#serialEntry.iterations;
    return scale > 0.9 && scale < 2 ? scale * this.#serialEntry.ms : Infinity;
  }
}
