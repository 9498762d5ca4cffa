// Joins the scheduler to a back end: events go in, and instructions are carried out.

import { clearTimeout, setTimeout } from 'node:timers';
import type { BackendEvent } from '../../backends/backend.js';
import { reviveError } from '../../protocol/errors.js';
import type { FromWorker, ResultMessage } from '../../protocol/messages.js';
import type { WorkKind } from '../../protocol/work.js';
import { Scheduler } from '../scheduler/scheduler.js';
import type { Attempt, Delivery, Instruction, Limits } from '../scheduler/types.js';
import { tracer } from '../../report/index.js';
import { Broadcasts } from './broadcasts.js';
import { MAX_TIMER_MS, now } from './clock.js';
import type { Connection, Subscriber } from './connection.js';
import { EngineWatch } from './engines.js';
import { PoolJob, type JobHost, type JobOutcome } from './job.js';
import type { PoolTrace } from './trace.js';
import type { Broadcast, JobOptions, JobResult } from './types.js';
import { weigh } from './weigh.js';

const LIMITS: Limits = {
  // Enough for every worker of a large machine to be several full chunks ahead of a slow one.
  maxHeldBytes: 256 * 2 ** 20,
  // Long enough for a worker to be replaced on a busy machine, or for a cluster's server to restart.
  patienceMs: 30_000,
};

/** Unique across pools, as they share one trace. */
let lastJob = 0;

export class Dispatcher implements Subscriber, JobHost {
  readonly #scheduler = new Scheduler<JobResult>(LIMITS);
  readonly #engines = new EngineWatch();
  readonly #broadcasts: Broadcasts;
  readonly #trace: PoolTrace | undefined;
  readonly #jobs = new Map<number, PoolJob>();
  /** By worker, cancelled chunks included: it is the answer to one that frees its worker. */
  readonly #lastChunks = new Map<number, number>();
  /** A field, as `inputFor` runs the caller's code, which may use the pool before the rest have been carried out. */
  readonly #instructions: Instruction[] = [];
  #alarm: { readonly atMs: number; readonly timer: NodeJS.Timeout } | undefined;

  constructor(private readonly connection: Connection) {
    this.#broadcasts = new Broadcasts(connection.backend, (id) => this.#scheduler.broadcastReleased(id));
    const recorder = tracer();
    if (recorder)
      this.#trace = new (require('./trace.js') as typeof import('./trace.js')).PoolTrace(recorder, connection.name);
    for (const worker of connection.workers.values()) this.onEvent({ type: 'joined', worker });
    connection.subscribers.add(this);
  }

  get freeWorkers(): number {
    return this.#scheduler.freeWorkers;
  }

  broadcast(kind: WorkKind, payload: unknown): Broadcast {
    return this.#broadcasts.add(kind, payload);
  }

  start(options: JobOptions, expectedWorkers: number): PoolJob {
    const { broadcast, sameEngine } = options;
    this.#broadcasts.hold(broadcast.id);
    const job = new PoolJob(++lastJob, options, this);
    this.#jobs.set(job.id, job);
    this.#trace?.jobStarted(job);
    if (sameEngine) this.#engines.tell();
    const engine = sameEngine ? this.#engines.engine : undefined;
    this.#scheduler.jobStarted({ ...options, id: job.id, broadcast: broadcast.id, engine, expectedWorkers });
    if (this.connection.error !== undefined) this.#scheduler.backendBroke(this.connection.error);
    this.connection.poll();
    return job;
  }

  take(job: number): Delivery<JobResult> | undefined {
    this.connection.poll();
    const delivery = this.#scheduler.take(job);
    // Workers may have been waiting for the room that this result took.
    if (delivery?.type === 'result') this.act();
    return delivery;
  }

  wait(timeoutMs: number): void {
    this.connection.wait(Math.min(timeoutMs, this.#scheduler.wakeAtMs - now()));
  }

  hold(): void {
    this.connection.hold();
  }

  letGo(): void {
    this.connection.letGo();
  }

  end(job: PoolJob, outcome: JobOutcome): void {
    this.#scheduler.jobEnded(job.id);
    this.act();
    this.#jobs.delete(job.id);
    this.#broadcasts.letGo(job.options.broadcast.id);
    this.#trace?.jobEnded(job, outcome);
  }

  onEvent(event: BackendEvent): void {
    switch (event.type) {
      case 'joined':
        this.#engines.workerJoined(event.worker);
        this.#trace?.workerJoined(event.worker);
        return this.#scheduler.workerJoined(event.worker);
      case 'left':
        this.#lastChunks.delete(event.worker);
        this.#trace?.workerLeft(event.worker);
        if (event.drained) this.#scheduler.chunkDeclined(event.worker, undefined);
        return this.#scheduler.workerLeft(event.worker, reviveError(event.error));
      case 'message':
        return this.#onMessage(event.worker, event.message);
      case 'broken':
        return this.#scheduler.backendBroke(this.connection.error);
    }
  }

  act(): void {
    const instructions = this.#instructions;
    for (;;) {
      const startedAtMs = now();
      for (const instruction of this.#scheduler.advance(startedAtMs)) instructions.push(instruction);
      if (instructions.length === 0) break;
      const decidingMs = (now() - startedAtMs) / instructions.length;
      while (instructions.length > 0) this.#obey(instructions.shift()!, decidingMs);
    }
    this.#setAlarm();
  }

  #onMessage(worker: number, message: FromWorker): void {
    // A second answer to an earlier chunk must not pass for the answer to this one.
    if ('chunk' in message && message.chunk !== this.#lastChunks.get(worker)) return;
    switch (message.type) {
      case 'started':
        return this.#scheduler.chunkStarted(worker, now());
      case 'result':
        return this.#onResult(worker, message);
      case 'failed':
        return this.#scheduler.chunkFailed(
          worker,
          message.during === 'run' ? 'threw' : 'open',
          reviveError(message.error),
        );
      case 'declined':
        return this.#scheduler.chunkDeclined(worker, message.refusal);
    }
  }

  #onResult(worker: number, message: ResultMessage): void {
    const attempt = this.#scheduler.attemptOn(worker);
    if (!attempt) return this.#scheduler.chunkDeclined(worker, undefined);
    const { end, final, value, openMs, workerMs } = message;
    const { node } = attempt.worker;
    const nowMs = now();
    const bytes = weigh(value);
    const range = { start: attempt.range.start, end };
    const payload: JobResult = { type: 'result', range, value, final, worker, node, workerMs, openMs, bytes };
    this.#jobs.get(attempt.job)!.countNetwork(node, nowMs - attempt.sentAtMs - openMs - workerMs);
    this.#trace?.chunkDone(attempt, message, bytes);
    this.#scheduler.chunkDone(worker, { end, final, openMs, workerMs, bytes, payload }, nowMs);
  }

  #obey(instruction: Instruction, decidingMs: number): void {
    switch (instruction.type) {
      case 'run':
        return this.#run(instruction.attempt, decidingMs);
      case 'cancel':
        this.#trace?.chunkCancelled(instruction.attempt);
        return this.connection.backend.cancel(instruction.attempt.worker.id, instruction.attempt.chunk);
      case 'failed':
        return this.#trace?.chunkFailed(instruction.attempt, instruction.reason, instruction.cause);
      case 'deliver':
        return this.#jobs.get(instruction.job)?.wake();
    }
  }

  #run(attempt: Attempt, decidingMs: number): void {
    const { chunk, range, worker } = attempt;
    const startedAtMs = now();
    const isWanted = (): boolean => this.#scheduler.attemptOn(worker.id) === attempt;
    const job = this.#jobs.get(attempt.job);
    this.#lastChunks.set(worker.id, chunk);
    try {
      const given = isWanted() ? job!.options.inputFor?.(range, worker.id) : undefined;
      if (!job || !isWanted()) return this.#scheduler.chunkDeclined(worker.id, undefined);
      const { broadcast, timeoutMs } = job.options;
      const details = { broadcast: broadcast.id, range, input: given?.input, announce: timeoutMs !== undefined };
      this.connection.backend.run(worker.id, { type: 'chunk', chunk, ...details }, given?.transfer);
      job.countAttempt(attempt);
      job.schedulingMs += decidingMs + now() - startedAtMs;
      this.#trace?.chunkSent(job, attempt);
    } catch (error) {
      this.#scheduler.chunkFailed(worker.id, 'input', error);
    }
  }

  /** An alarm that comes too early does no harm, so one is replaced only by an earlier one. */
  #setAlarm(): void {
    const atMs = this.#scheduler.wakeAtMs;
    if (atMs >= (this.#alarm?.atMs ?? Infinity)) return;
    clearTimeout(this.#alarm?.timer);
    const ring = (): void => {
      this.#alarm = undefined;
      this.connection.poll();
    };
    this.#alarm = { atMs, timer: setTimeout(ring, Math.min(Math.max(1, atMs - now()), MAX_TIMER_MS)).unref() };
  }
}
