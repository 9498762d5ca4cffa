// Decides which worker runs which iterations. It does no I/O and reads no clock: the caller reports events, then
// calls `advance` and follows the instructions, and calls it again at `wakeAtMs`.

import { isLeftBehind, raceAtMs, timeoutAtMs, type RunningChunk } from './deadlines.js';
import type { Piece } from './ledger.js';
import { ScheduledJob } from './scheduled-job.js';
import { Roster } from './roster.js';
import type { Attempt, Completion, Delivery, Failure, FailureReason, Instruction } from './types.js';
import type { JobSpec, Limits, WorkerSpec } from './types.js';

const MAX_CHUNK_ID = 2 ** 31 - 1;
/** How long a job waits when there are workers but none will run it: the one that would may be on its way back. */
const REJOIN_MS = 1_000;
/** With more running chunks than this, a spare copy costs little, and a search through them at every event much. */
const MANY_CHUNKS = 32;
const STALL_SEARCH_MS = 10;

export class Scheduler<Payload> {
  /** When `advance` has something to do even if nothing happens. */
  wakeAtMs = Infinity;
  readonly #roster = new Roster();
  readonly #jobs = new Map<number, ScheduledJob<Payload>>();
  /** The jobs that may want workers, the one served longest ago first. */
  readonly #queue = new Set<ScheduledJob<Payload>>();
  /** The attempts that are still wanted, by worker. A cancelled one keeps its worker busy until it is answered. */
  readonly #runs = new Map<number, RunningChunk<Payload>>();
  readonly #copies = new Map<Piece<Payload>, RunningChunk<Payload>[]>();
  #instructions: Instruction[] = [];
  #lastChunk = 0;
  /** No chunk times out before this. */
  #timeoutAtMs = Infinity;
  /** When to look again for jobs that no worker can run. */
  #strandedAtMs = Infinity;
  /** When to look again for stalled chunks, while there are many. */
  #stallSearchAtMs = -Infinity;

  constructor(private readonly limits: Limits) {}

  get freeWorkers(): number {
    return this.#roster.idle.size;
  }

  workerJoined(worker: WorkerSpec): void {
    this.#roster.join(worker);
    this.#strandedAtMs = -Infinity;
  }

  workerLeft(id: number, cause: unknown): void {
    const worker = this.#roster.workers.get(id);
    if (!worker) return;
    this.#roster.leave(worker);
    this.#strandedAtMs = -Infinity;
    const run = this.#runs.get(id);
    if (run) this.#fail(run, 'died', cause);
    for (const scheduled of this.#jobs.values()) scheduled.discharge(worker);
  }

  jobStarted(spec: JobSpec): void {
    const scheduled = new ScheduledJob<Payload>(spec, this.#roster, this.limits);
    this.#jobs.set(spec.id, scheduled);
    this.#enqueue(scheduled);
  }

  /** Forgets the job, whether it is complete or not. */
  jobEnded(job: number): void {
    const scheduled = this.#jobs.get(job);
    if (scheduled) this.#stop(scheduled);
    this.#jobs.delete(job);
  }

  broadcastReleased(broadcast: number): void {
    this.#roster.forget(broadcast);
  }

  /** The attempt that this worker is running, unless it was cancelled. */
  attemptOn(worker: number): Attempt | undefined {
    return this.#runs.get(worker)?.attempt;
  }

  chunkStarted(worker: number, nowMs: number): void {
    const run = this.#runs.get(worker);
    if (!run) return;
    run.startedAtMs = nowMs;
    this.#timeoutAtMs = Math.min(this.#timeoutAtMs, timeoutAtMs(run));
  }

  chunkDone(worker: number, completion: Completion<Payload>, nowMs: number): void {
    const run = this.#answered(worker);
    if (!run) return;
    const { scheduled, piece, attempt } = run;
    const { end, final, openMs, workerMs, bytes, payload } = completion;
    this.#retire(run);
    this.#cancelCopies(piece);
    this.#roster.recordMessage(worker, nowMs - attempt.sentAtMs - openMs - workerMs);
    scheduled.paces.record(worker, end - piece.start, workerMs);
    scheduled.recordLength(piece, end);
    if (end < piece.end) scheduled.ledger.shorten(piece, end);
    this.#finish(run, { type: 'result', payload }, bytes, final);
  }

  chunkFailed(worker: number, reason: 'threw' | 'open' | 'input', cause: unknown): void {
    const run = this.#answered(worker);
    if (run) this.#fail(run, reason, cause);
  }

  chunkDeclined(worker: number, refusal: string | undefined): void {
    const run = this.#answered(worker);
    if (!run) return;
    this.#retire(run);
    if (refusal !== undefined) {
      this.#roster.refuse(worker, run.scheduled.spec, refusal);
      for (const scheduled of this.#queue)
        if (!scheduled.admits(run.attempt.worker)) scheduled.discharge(run.attempt.worker);
      this.#strandedAtMs = -Infinity;
    }
    this.#giveBack(run);
  }

  /** Ends every job at once, as no worker will ever come. */
  backendBroke(cause: unknown): void {
    for (const scheduled of this.#jobs.values()) this.#abandon(scheduled, cause);
  }

  /** The job's next result in iteration order, its end or its failure. Undefined while that is not known. */
  take(job: number): Delivery<Payload> | undefined {
    const scheduled = this.#jobs.get(job);
    if (!scheduled) return { type: 'end' };
    return scheduled.aborted ?? scheduled.ledger.take() ?? (scheduled.delivered ? { type: 'end' } : undefined);
  }

  advance(nowMs: number): Instruction[] {
    if (nowMs >= this.#timeoutAtMs) this.#timeOut(nowMs);
    const many = this.#copies.size > MANY_CHUNKS;
    const searches = !many || nowMs >= this.#stallSearchAtMs;
    if (many && searches && this.#roster.idle.size > 0) {
      this.#stallSearchAtMs = nowMs + STALL_SEARCH_MS;
      // Ahead of new work, or a silent node's chunk would hold up every commit until the job's end.
      this.#race(nowMs, isLeftBehind);
    }
    this.#share(nowMs);
    const nextRaceAtMs = searches ? this.#race(nowMs) : this.#stallSearchAtMs;
    if (nowMs >= this.#strandedAtMs) this.#abandonStranded(nowMs);
    this.wakeAtMs = Math.min(nextRaceAtMs, this.#timeoutAtMs, this.#strandedAtMs);
    const instructions = this.#instructions;
    this.#instructions = [];
    return instructions;
  }

  /** Each free worker goes to the job that has the fewest, and among equals to the one that has waited longest. */
  #share(nowMs: number): void {
    for (const worker of this.#roster.idle) {
      if (this.#queue.size === 0) return;
      for (const scheduled of this.#byNeed()) {
        const piece = scheduled.pieceFor(worker, nowMs);
        if (!piece) continue;
        this.#start(scheduled, piece, worker, piece.failedOn.length > 0 ? 'retry' : 'first', nowMs);
        if (scheduled.wantsWorkers) this.#sendToBack(scheduled);
        break;
      }
    }
  }

  /** The one-worker jobs on a broadcast move together, so that they run in the order of their starts. */
  #sendToBack(scheduled: ScheduledJob<Payload>): void {
    const { maxWorkers, broadcast } = scheduled.spec;
    const line = maxWorkers === 1 ? [...this.#queue].filter(({ spec }) => spec.maxWorkers === 1) : [scheduled];
    for (const moved of line) {
      if (moved.spec.broadcast !== broadcast) continue;
      this.#queue.delete(moved);
      this.#queue.add(moved);
    }
  }

  /** Lazy, as thousands of jobs may wait while only a few have workers. */
  *#byNeed(): Generator<ScheduledJob<Payload>> {
    const served: ScheduledJob<Payload>[] = [];
    for (const scheduled of this.#queue) {
      if (!scheduled.wantsWorkers) this.#queue.delete(scheduled);
      else if (scheduled.running === 0) yield scheduled;
      else served.push(scheduled);
    }
    yield* served.sort((a, b) => a.running - b.running);
  }

  /** Gives free workers a copy of a stalled chunk. Returns when the next one will stall. */
  #race(nowMs: number, only?: (copies: readonly RunningChunk<Payload>[]) => boolean): number {
    let nextAtMs = Infinity;
    for (const [piece, copies] of this.#copies) {
      if (this.#roster.idle.size === 0) return Infinity;
      if (only && !only(copies)) continue;
      const { scheduled, attempt } = copies.at(-1)!;
      if (raceAtMs(copies, this.#roster) <= nowMs) {
        const free = [...this.#roster.idle].filter((worker) => scheduled.admits(worker));
        const rival = free.find(({ node }) => node !== attempt.worker.node) ?? free[0];
        if (!rival) continue;
        this.#start(scheduled, piece, rival, 'race', nowMs);
      }
      nextAtMs = Math.min(nextAtMs, raceAtMs(copies, this.#roster));
    }
    return nextAtMs;
  }

  #timeOut(nowMs: number): void {
    this.#timeoutAtMs = Infinity;
    for (const run of this.#runs.values()) {
      if (timeoutAtMs(run) > nowMs) {
        this.#timeoutAtMs = Math.min(this.#timeoutAtMs, timeoutAtMs(run));
        continue;
      }
      this.#fail(run, 'timeout', `it ran for more than ${run.scheduled.spec.timeoutMs} ms`);
      this.#instructions.push({ type: 'cancel', attempt: run.attempt });
    }
  }

  /** Fails the jobs that have had no worker to run on for too long. */
  #abandonStranded(nowMs: number): void {
    this.#strandedAtMs = Infinity;
    for (const scheduled of this.#queue) {
      if (!scheduled.wantsWorkers || this.#roster.countFor(scheduled.spec) > 0) {
        scheduled.strandedSinceMs = undefined;
        continue;
      }
      const { patienceMs } = this.limits;
      const unsuitable = this.#roster.workers.size > 0;
      const giveUpAtMs =
        (scheduled.strandedSinceMs ??= nowMs) + Math.min(patienceMs, unsuitable ? REJOIN_MS : Infinity);
      if (nowMs < giveUpAtMs) this.#strandedAtMs = Math.min(this.#strandedAtMs, giveUpAtMs);
      else if (unsuitable)
        this.#abandon(scheduled, this.#roster.refusal(scheduled.spec) ?? `none has ${scheduled.spec.engine}`);
      else this.#abandon(scheduled, `none joined within ${patienceMs / 1000} s`);
    }
  }

  #start(
    scheduled: ScheduledJob<Payload>,
    piece: Piece<Payload>,
    worker: WorkerSpec,
    cause: Attempt['cause'],
    nowMs: number,
  ): void {
    this.#lastChunk = (this.#lastChunk % MAX_CHUNK_ID) + 1;
    const range = { start: piece.start, end: piece.end };
    const attempt = { chunk: this.#lastChunk, job: scheduled.spec.id, worker, range, sentAtMs: nowMs, cause };
    const run = { attempt, scheduled, piece };
    const copies = this.#copies.get(piece) ?? [];
    copies.push(run);
    this.#copies.set(piece, copies);
    this.#runs.set(worker.id, run);
    this.#roster.idle.delete(worker);
    scheduled.enlist(worker);
    scheduled.paces.handOut(worker.id, piece.end - piece.start, nowMs);
    scheduled.running++;
    this.#timeoutAtMs = Math.min(this.#timeoutAtMs, timeoutAtMs(run));
    this.#instructions.push({ type: 'run', attempt });
  }

  /** Frees the worker. Returns its attempt if that is still wanted. */
  #answered(id: number): RunningChunk<Payload> | undefined {
    const worker = this.#roster.workers.get(id);
    if (worker) this.#roster.idle.add(worker);
    return this.#runs.get(id);
  }

  #retire(run: RunningChunk<Payload>): void {
    this.#runs.delete(run.attempt.worker.id);
    run.scheduled.running--;
    const others = this.#copies.get(run.piece)!.filter((copy) => copy !== run);
    if (others.length > 0) this.#copies.set(run.piece, others);
    else this.#copies.delete(run.piece);
  }

  #cancelCopies(piece: Piece<Payload>): void {
    for (const run of this.#copies.get(piece) ?? []) {
      this.#retire(run);
      this.#instructions.push({ type: 'cancel', attempt: run.attempt });
    }
  }

  #fail(run: RunningChunk<Payload>, reason: FailureReason, cause: unknown): void {
    const { scheduled, piece, attempt } = run;
    this.#retire(run);
    this.#instructions.push({ type: 'failed', attempt, reason, cause });
    piece.failedOn.push(attempt.worker.node);
    const failure = { type: 'failure', reason, range: attempt.range, nodes: piece.failedOn, cause } as const;
    if (reason === 'open' || reason === 'input') return this.#abort(scheduled, failure);
    if (piece.failedOn.length <= scheduled.spec.retries) return this.#giveBack(run);
    this.#cancelCopies(piece);
    this.#finish(run, failure, 0, true);
  }

  #giveBack({ scheduled, piece, attempt }: RunningChunk<Payload>): void {
    scheduled.discharge(attempt.worker);
    if (!this.#copies.has(piece)) scheduled.ledger.giveBack(piece);
    this.#enqueue(scheduled);
  }

  #finish(
    { scheduled, piece }: RunningChunk<Payload>,
    delivery: Delivery<Payload>,
    bytes: number,
    last: boolean,
  ): void {
    scheduled.ledger.finish(piece, delivery, bytes);
    if (last) for (const dropped of scheduled.ledger.dropAfter(piece)) this.#cancelCopies(dropped);
    if (scheduled.wantsWorkers) this.#enqueue(scheduled);
    if (piece === scheduled.ledger.first) this.#instructions.push({ type: 'deliver', job: scheduled.spec.id });
  }

  #enqueue(scheduled: ScheduledJob<Payload>): void {
    this.#queue.add(scheduled);
    if (this.#roster.countFor(scheduled.spec) === 0) this.#strandedAtMs = -Infinity;
  }

  #abandon(scheduled: ScheduledJob<Payload>, cause: unknown): void {
    const { start, end, failedOn } = scheduled.ledger.returned[0] ?? { ...scheduled.ledger.uncut, failedOn: [] };
    this.#abort(scheduled, { type: 'failure', reason: 'unavailable', range: { start, end }, nodes: failedOn, cause });
  }

  #abort(scheduled: ScheduledJob<Payload>, failure: Failure): void {
    scheduled.aborted ??= failure;
    this.#stop(scheduled);
    this.#instructions.push({ type: 'deliver', job: scheduled.spec.id });
  }

  #stop(scheduled: ScheduledJob<Payload>): void {
    this.#queue.delete(scheduled);
    for (let piece = scheduled.ledger.first; piece && scheduled.running > 0; piece = piece.next)
      this.#cancelCopies(piece);
  }
}
