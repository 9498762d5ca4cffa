// One job: which piece a given worker should run next.

import { Paces } from './auto.js';
import { Ledger, type Piece } from './ledger.js';
import type { Roster } from './roster.js';
import { clampSize, fixedSizes } from './sizes.js';
import type { Failure, JobSpec, Limits, WorkerSpec } from './types.js';

/** After a chunk stopped early, the size limit that it set rises by this factor with each chunk that reaches it. */
const LIMIT_RECOVERY = 1.5;

export class ScheduledJob<Payload> {
  readonly ledger: Ledger<Payload>;
  readonly paces: Paces;
  /** How many workers are running its chunks. */
  running = 0;
  /** Set when the job has ended at once, ahead of any results. */
  aborted: Failure | undefined;
  /** Since when there has been no worker that could run it. */
  strandedSinceMs: number | undefined;
  /** The workers that it has used, as it may use only so many. */
  readonly #enlisted = new Set<number>();
  #nextFixedSize: ((remaining: number) => number) | undefined;
  #boundsCut = 0;
  /** What a worker last managed before it stopped early. */
  #sizeLimit = Infinity;

  constructor(
    readonly spec: JobSpec,
    private readonly roster: Roster,
    private readonly limits: Limits,
  ) {
    this.ledger = new Ledger(spec.range);
    this.paces = new Paces(spec.range.end - spec.range.start, spec.msPerIteration);
  }

  get wantsWorkers(): boolean {
    return !this.aborted && (this.ledger.returned.length > 0 || this.#hasUncut());
  }

  get delivered(): boolean {
    return !this.ledger.first && !this.#hasUncut();
  }

  admits(worker: WorkerSpec): boolean {
    const { maxWorkers = Infinity } = this.spec;
    if (!this.roster.accepts(worker, this.spec)) return false;
    if (maxWorkers === 1) return (this.roster.soleWorker(this.spec) ?? worker.id) === worker.id;
    return this.#enlisted.size < maxWorkers || this.#enlisted.has(worker.id);
  }

  enlist(worker: WorkerSpec): void {
    if (this.spec.maxWorkers === 1) this.roster.setSoleWorker(worker.id, this.spec);
    else this.#enlisted.add(worker.id);
  }

  /** Makes room for another worker, and forgets this one's speed. */
  discharge(worker: WorkerSpec): void {
    this.#enlisted.delete(worker.id);
    this.paces.forget(worker.id);
  }

  /** Takes the worker's next piece out of those that wait, if there is one for it. */
  pieceFor(worker: WorkerSpec, nowMs: number): Piece<Payload> | undefined {
    if (!this.admits(worker)) return undefined;
    const { ledger } = this;
    const full = ledger.heldBytes > this.limits.maxHeldBytes;
    const piece = ledger.returned.find((next) => (!full || next === ledger.first) && this.#suits(next, worker));
    if (!piece) return this.#hasUncut() && !full ? ledger.cut(this.#nextEnd(worker, nowMs)) : undefined;

    ledger.withdraw(piece);
    const divisible = !this.spec.bounds && piece.failedOn.length === 0;
    const size = clampSize(this.spec.schedule, this.#sizeLimit, piece.end - piece.start);
    if (divisible && piece.start + size < piece.end) ledger.shorten(piece, piece.start + size);
    return piece;
  }

  /** Learns how much one chunk can hold, so that the rest of a chunk that stopped early is shared out. */
  recordLength(piece: Piece<Payload>, end: number): void {
    const done = end - piece.start;
    if (end < piece.end) this.#sizeLimit = Math.max(1, done);
    else if (done >= this.#sizeLimit) this.#sizeLimit = Math.ceil(done * LIMIT_RECOVERY);
  }

  /** A retry goes to the node where the piece has failed least, even if it must wait for it. */
  #suits({ failedOn }: Piece<Payload>, worker: WorkerSpec): boolean {
    const failuresOn = ({ node }: WorkerSpec): number => failedOn.filter((failed) => failed === node).length;
    const failuresHere = failuresOn(worker);
    if (failuresHere === 0) return true;
    return ![...this.roster.workers.values()].some((other) => failuresOn(other) < failuresHere && this.admits(other));
  }

  #hasUncut(): boolean {
    if (this.ledger.closed) return false;
    const { start, end } = this.ledger.uncut;
    // Bounds may end with empty chunks.
    return this.spec.bounds ? this.#boundsCut < this.spec.bounds.length : start < end;
  }

  #nextEnd(worker: WorkerSpec, nowMs: number): number {
    const { bounds, schedule, range, maxWorkers = Infinity, expectedWorkers = 0 } = this.spec;
    if (bounds) return bounds[this.#boundsCut++]!;
    const { start, end } = this.ledger.uncut;
    const remaining = end - start;
    const workers = Math.min(maxWorkers, Math.max(expectedWorkers, this.roster.countFor(this.spec)));
    if (schedule.name !== 'auto') {
      this.#nextFixedSize ??= fixedSizes(schedule, range.end - range.start, workers);
      return start + this.#nextFixedSize(remaining);
    }
    const messageMs = this.roster.messageMs(worker.id);
    const size = this.paces.size({ worker: worker.id, messageMs, workers, remaining, nowMs });
    return start + clampSize(schedule, Math.min(size, this.#sizeLimit), remaining);
  }
}
