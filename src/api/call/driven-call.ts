// Some items of a library call as the driver's workload, and what becomes of them when the driver gives up.
import type { Code, Diagnostic } from '../../diagnostics/index.js';
import { followSteps, throwIfAborted } from '../../runtime/async-steps.js';
import { reasonOf } from '../../runtime/fallback.js';
import { JobFailure, type JobResult } from '../../runtime/pool/index.js';
import { Refusal } from '../../runtime/refusal.js';
import { RangeDriver } from '../../runtime/run-range.js';
import { ProgramError, type Round, type Setback, type Workload } from '../../runtime/workload.js';
import type { RoundStart } from '../../speculation/transactions.js';
import type { ChunkValue } from '../../tracking/messages.js';
import type { CallModel } from './costs.js';
import { now, type Items } from './items.js';
import { CallRound, type LateItems } from './round.js';
import type { CallSnapshot } from './snapshot.js';

export interface CallTerms {
  readonly snapshot: CallSnapshot;
  readonly model: CallModel;
  /** For a stream or a prepared function: its items, as they travel to this snapshot. Undefined if it is behind them. */
  lateItems?(start: RoundStart): LateItems | undefined;
  /** Whether the items are no longer to be tried on the workers. */
  isSerial?(): boolean;
  /** Called with each chunk's result, which is committed once this has settled. */
  beforeCommit?(result: JobResult<ChunkValue>): Promise<void> | undefined;
}

export class DrivenCall implements Workload<ChunkValue> {
  readonly kind = 'transaction';
  readonly name: string;
  readonly #driver: RangeDriver<ChunkValue>;
  #round: CallRound | undefined;
  #conflict: Setback | undefined;
  /** An obstacle that has cost the callback its view of the program as it was, and so is reported even if it passes. */
  #lasting: Setback | undefined;

  constructor(
    private readonly items: Items,
    private readonly terms: CallTerms,
  ) {
    const { site, pool, schedule = { name: 'auto' }, maxWorkers, onCluster } = items.request;
    this.name = site.name;
    this.#driver = new RangeDriver(this, {
      model: terms.model,
      figures: site.figures,
      placement: { poolOf: () => pool, schedule, maxWorkers, isCluster: onCluster },
      mayShare: false,
      showsProgress: !terms.lateItems,
      done: items.next,
    });
  }

  /** Why the calling thread has run items, where the driver has not given up. */
  get obstacle(): Diagnostic<Code> | undefined {
    return this.#driver.obstacle ?? (this.#lasting ?? this.#round?.obstacle)?.explain();
  }

  /** The last conflict that made items run again. */
  get conflict(): Diagnostic<Code> | undefined {
    return this.#conflict?.explain();
  }

  /** Returns why the rest must run on the calling thread, if they must. It throws what the call is to reject with. */
  async run(): Promise<Diagnostic<Code> | undefined> {
    const { signals, pool, onCluster } = this.items.request;
    try {
      await followSteps(this.#driver.run(), {
        signals,
        run: (count) => this.#runHere(count),
        beforeCommit: (result) => this.terms.beforeCommit?.(result as JobResult<ChunkValue>),
      });
      return undefined;
    } catch (error) {
      if (error instanceof ProgramError) throw error.thrown;
      throwIfAborted(signals);
      if (error instanceof JobFailure && error.reason === 'timeout') throw error;
      // A cluster that cannot be joined is a mistake to put right, not a reason to run serially.
      if (onCluster && pool.error) throw pool.error;
      return reasonOf(error);
    }
  }

  remaining(): number {
    return this.terms.isSerial?.() ? 0 : this.items.left;
  }

  prepare(): Round<ChunkValue> | undefined {
    const { snapshot, lateItems } = this.terms;
    this.#conflict = this.#round?.conflict ?? this.#conflict;
    for (let start = snapshot.ready(); start; start = snapshot.ready()) {
      const late = lateItems?.(start);
      if (late || !lateItems) return (this.#round = new CallRound(snapshot, start, this.items, late));
      snapshot.outdate();
    }
    return undefined;
  }

  #runHere(count: number): Promise<number> | number {
    const { items } = this;
    const { snapshot, model } = this.terms;
    const { strict } = items.request;
    const obstacle = this.#round?.obstacle;
    if (this.#round?.showsLaterState) this.#lasting ??= obstacle;
    // A first refusal is often the callback's set-up, which the next items find done.
    if (strict && obstacle && (items.left === 1 || this.#lasting)) throw new Refusal(obstacle.explain());
    const recorder = snapshot.perWorker?.recorder;
    const startedAtMs = now();
    const ended = (ran: number): number => {
      snapshot.noteOwnItem();
      model.noteOwnIterations(ran, now() - startedAtMs);
      return ran;
    };
    const failed = (thrown: unknown): never => {
      // An item that has thrown on a worker too, without writing anything there, leaves the snapshot as good as it was.
      if (!this.#round?.hasThrown || snapshot.mayWrite) snapshot.noteOwnItem();
      throw new ProgramError(thrown);
    };
    if (!recorder) return items.runHere(count).then(ended, failed);
    // The workers repeat this item. Unless it waits, the next snapshot is taken before the program runs on.
    try {
      const keepsResult = items.request.method === 'map' || items.request.method === 'filter';
      const pending = items.runOne((result) => keepsResult && recorder.noteResult(result));
      if (pending) return pending.then(() => (items.advanced(), ended(1))).catch(failed);
      items.advanced();
      return ended(1);
    } catch (thrown) {
      return failed(thrown);
    }
  }
}
