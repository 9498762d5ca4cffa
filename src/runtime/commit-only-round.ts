// A round in which the workers run every iteration, and the main thread commits their chunks in order.
import { LIMITS } from './cost-model.js';
import type { Job } from './pool/index.js';
import { now, RoundRun, type RoundEnd } from './round-run.js';
import type { Setback, Steps } from './workload.js';

/** Committing takes as long as running the iterations would. */
export const SLOW_COMMITS: Setback = {
  cause: 'slow',
  extent: 'round',
  explain: () => ({ code: 'not-worth-it', message: 'Committing its iterations takes as long as running them.' }),
};

export class CommitOnlyRound<Value> extends RoundRun<Value> {
  #chunks = 0;
  readonly #startedAtMs = now();

  /** It has if its workers together did more than one of them could have in the time. */
  get hasPaid(): boolean {
    const wallMs = now() - this.#startedAtMs + this.times.fixedMs;
    return this.#chunks > 2 * this.context.pool.size || (this.#chunks > 1 && this.times.workerMs > 1.2 * wallMs);
  }

  *run(): Steps<RoundEnd> {
    const { round } = this;
    const { name, pool, placement, model } = this.context;
    const job = pool.start<Value>({
      ...round.job,
      name,
      range: { start: 0, end: round.count },
      schedule: placement.schedule,
      maxWorkers: placement.maxWorkers,
      // Until then chunks start small, since a worker's first iterations are slow, and a dependence shows soonest.
      msPerIteration: round.isFresh ? undefined : model.msPerIteration,
      inputFor: (range, worker) => round.inputFor(range, worker),
    });
    try {
      round.started?.();
      return yield* this.#follow(job);
    } finally {
      this.endJob(job);
    }
  }

  *#follow(job: Job<Value>): Steps<RoundEnd> {
    const { round } = this;
    for (;;) {
      const step = yield* this.wait(job, round.suspect ? this.#patienceMs() : Infinity);
      if (!step && round.suspect?.()) return { setback: this.#overdue() };
      if (!step) continue;
      if (step.type === 'end') return {};
      if (step.type === 'failure') throw step.failure;
      const stop = round.receive?.(step);
      this.context.figures.costs.warmUpMs += step.openMs;
      const isEmpty = !!stop && step.range.end === step.range.start;
      const setback = (isEmpty ? undefined : yield* this.commit(step, job.id)) ?? stop;
      if (!isEmpty && setback === stop) this.#chunks++;
      if (setback) return { setback };
      if (this.#isSlow()) return { setback: SLOW_COMMITS, times: Infinity };
    }
  }

  #isSlow(): boolean {
    const { commitMs, workerMs, committed } = this.times;
    const { isForced, msPerIteration = Infinity } = this.context.model;
    const isSlow = commitMs > Math.max(LIMITS.judgedCommitMs, workerMs, 0.9 * committed * msPerIteration);
    return isSlow && !isForced && this.position < this.round.count;
  }

  /** No honest chunk outlasts all that is left to do. */
  #patienceMs(): number {
    const { committed, workerMs } = this.times;
    const elapsedMs = now() - this.#startedAtMs;
    const restMs = ((this.round.count - committed) * workerMs) / Math.max(1, committed);
    const leastMs = LIMITS.patienceMs * 2 ** this.context.model.overdueChunks;
    return Math.max(leastMs, 4 * elapsedMs, Math.min(restMs, LIMITS.chunkGrowth * elapsedMs));
  }

  /** The next round starts from the present state, and is given longer in case the chunk was only slow. */
  #overdue(): Setback {
    const { model } = this.context;
    return {
      cause: 'overdue',
      extent: 'round',
      learn: () => ++model.overdueChunks > 0,
      explain: () => ({ code: 'workers-failed', message: 'A chunk did not end.' }),
    };
  }
}
