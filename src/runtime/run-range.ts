// The one driver. It takes a range of iterations to its end, whether they are a marked loop's, a library call's or a
// declared task's. At each turn the cost model picks one of these:
//
// - The main thread runs a window of iterations itself, in the original code, which also times them.
// - Compiled code runs them in place.
// - A shared round: the main thread goes on running them, and workers help it from the far end.
// - A commit-only round: workers run them all, and the main thread commits their chunks in order.
//
// A round that ends early goes to recovery, which learns from it, pauses, or throws a Refusal: the rest is then serial.
import { spareBytes } from '../backends/capacity.js';
import { tracer } from '../report/index.js';
import { startProgress, type Progress } from '../report/progress.js';
import { CommitOnlyRound } from './commit-only-round.js';
import { LIMITS, type CostModel } from './cost-model.js';
import type { RangeFigures } from './figures.js';
import type { Pool } from './pool/index.js';
import { Recovery } from './recovery.js';
import { Refusal } from './refusal.js';
import { now } from './round-run.js';
import { SharedRound } from './shared-round.js';
import type { Placement, Round, Steps, Workload } from './workload.js';

export interface RangeOptions {
  readonly model: CostModel;
  readonly figures: RangeFigures;
  readonly placement: Placement;
  /** Whether the main thread may run iterations while workers do. A library call must keep the event loop free. */
  readonly mayShare: boolean;
  readonly showsProgress: boolean;
  /** How many iterations have run already. */
  readonly done: number;
}

let memory = { spare: 0, used: 0, untilMs: 0 };

export class RangeDriver<Value> {
  readonly recovery: Recovery;
  #done: number;
  #batch: number = LIMITS.firstBatch;
  #progress: Progress | undefined;
  /** A capture has run out of its budget. It is the reason to give if no later one succeeds. */
  #overBudget: Refusal | undefined;

  constructor(
    private readonly workload: Workload<Value>,
    private readonly options: RangeOptions,
  ) {
    this.recovery = new Recovery(options.model);
    this.#done = options.done;
  }

  /** Why workers were kept from a loop that ended before it was given up. */
  get obstacle(): Refusal['diagnostic'] | undefined {
    return this.recovery.recurring ?? this.#overBudget?.diagnostic;
  }

  /** It throws a Refusal, a JobFailure or a ProgramError. End it with `return` where the program leaves the loop. */
  *run(): Steps {
    const { workload } = this;
    const { model } = this.options;
    try {
      for (let window = 1, left = workload.remaining(); left !== 0; left = workload.remaining()) {
        let count = left === undefined ? undefined : workload.runInPlace?.(left);
        count ??= yield* this.#runRound(left);
        count ??= window = model.window(window, left ?? this.#done);
        if (count > 0) this.#done += (yield { kind: 'run', count }) as number;
      }
    } finally {
      this.#progress?.finish();
    }
  }

  /** Returns how many iterations the main thread must run next; undefined if there was no round. */
  *#runRound(left: number | undefined): Steps<number | undefined> {
    const { workload } = this;
    const { model, figures, placement, mayShare } = this.options;
    const isChosen = model.isForced || placement.isCluster || placement.schedule.name !== 'auto';
    const isShared = mayShare && !isChosen && !model.prefersToCommitOnly;
    const threads = this.#threads();
    if (!model.wantsRound(left, threads, isShared)) return undefined;
    const pool = placement.poolOf(isShared ? Math.max(1, threads - 1) : undefined);
    const untilReady = model.isForced ? 1 : undefined;
    if (workload.isReady?.() === false) return untilReady;
    if (!this.#hasWorkers(pool, isShared)) return undefined;

    const startedAtMs = now();
    const round = this.#prepare(pool, isShared, left);
    if (!round) return untilReady;
    const { name } = workload;
    const fixedMs = now() - startedAtMs;
    if (round.isFresh) model.noteFreshSnapshot(fixedMs);
    figures.costs[round.isFresh ? 'captureMs' : 'compareMs'] += fixedMs;
    tracer()?.span(round.isFresh ? 'snapshot' : 'compare', { name }, startedAtMs);
    const before = this.#done;
    if (this.options.showsProgress) this.#progress ??= startProgress(name, before + (left ?? Infinity));
    const context = { name, model, figures, placement, pool, before, progress: this.#progress ?? { update() {} } };
    const run = new (isShared ? SharedRound : CommitOnlyRound)(round, context, fixedMs);
    try {
      const { setback, times } = yield* run.run();
      if (run.hasPaid) this.recovery.noteProgress();
      if (!setback) this.#batch = Math.min(this.#batch * LIMITS.batchGrowth, LIMITS.largestBatch);
      return setback && this.recovery.take(setback, times) ? 1 : 0;
    } finally {
      this.#done += run.position;
      model.noteRound(run.times, threads, isShared);
      round.close?.(run.position === round.count);
    }
  }

  /** How many may run iterations at once. A cluster has no size until it is joined. */
  #threads(): number {
    const { poolOf, isCluster, maxWorkers = Infinity } = this.options.placement;
    return Math.min(maxWorkers, Math.max(isCluster ? 2 : 1, poolOf().size));
  }

  /** Starts them, if they have not been. Short iterations go on here meanwhile. */
  #hasWorkers(pool: Pool, isShared: boolean): boolean {
    const { model } = this.options;
    pool.warm(this.workload.kind);
    if (model.isForced || !model.needsFreeWorker || pool.error !== undefined) return true;
    const isLong = (model.msPerIteration ?? Infinity) > LIMITS.longIterationMs;
    if (!isShared) return isLong || pool.readyWorkers() >= Math.min(2, pool.size);
    if (isLong && model.msPerIteration !== undefined) pool.waitForWorkersSync(1, LIMITS.workerStartMs);
    // The first snapshot is taken while they start.
    return pool.freeWorkers() > 0 || !model.hasSnapshot;
  }

  /** Asking the system takes as long as a short round may. */
  #budgetBytes(isShared: boolean): number {
    const { model } = this.options;
    if (now() > memory.untilMs)
      memory = { spare: spareBytes(), used: process.memoryUsage.rss(), untilMs: now() + LIMITS.memoryLookMs };
    return Math.min(memory.spare, model.budgetBytes(memory.used, isShared));
  }

  #prepare(pool: Pool, isShared: boolean, left: number | undefined): Round<Value> | undefined {
    const { model } = this.options;
    const startedAtMs = now();
    const budgetMs = model.budgetMs(left, isShared);
    const budgetBytes = this.#budgetBytes(isShared);
    try {
      const most = Math.max(this.#batch, 4 * pool.size);
      const round = this.workload.prepare({
        pool,
        isShared,
        mayWait: !isShared || !model.needsFreeWorker,
        most,
        budgetMs,
        budgetBytes,
      });
      if (round) this.#overBudget = undefined;
      else model.noteVainCapture(now() - startedAtMs);
      return round;
    } catch (error) {
      const isOverBudget = error instanceof Refusal && error.diagnostic.code === 'snapshot-too-large';
      model.noteVainCapture(now() - startedAtMs, isOverBudget ? budgetMs : 0);
      this.options.figures.costs.captureMs += now() - startedAtMs;
      // The budget grows if the loop turns out to be longer than it seemed.
      if (!isOverBudget || model.isForced) throw error;
      if (model.msPerIteration !== undefined) this.#overBudget = error;
      return undefined;
    }
  }
}
