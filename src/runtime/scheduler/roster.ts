// The workers, and which of them may run which job.

import type { JobSpec, WorkerSpec } from './types.js';

/** A busy main thread makes a message look slow, so the estimate falls at once but rises by at most this factor. */
const MAX_MESSAGE_RISE = 1.25;
const MIN_MESSAGE_MS = 0.01;

/** What the jobs on one broadcast have in common. */
interface BroadcastWorkers {
  /** The worker that runs its one-worker jobs. */
  soleWorker?: number;
  /** The workers that will never run it, each with its reason. */
  readonly refusals: Map<number, string>;
}

export class Roster {
  readonly workers = new Map<number, WorkerSpec>();
  /** In the order in which they became free. */
  readonly idle = new Set<WorkerSpec>();
  readonly #messageMs = new Map<number, number>();
  readonly #byBroadcast = new Map<number, BroadcastWorkers>();
  readonly #workersByEngine = new Map<string, number>();
  readonly #workersByNode = new Map<string, number>();

  get spansNodes(): boolean {
    return this.#workersByNode.size > 1;
  }

  join(worker: WorkerSpec): void {
    this.workers.set(worker.id, worker);
    this.idle.add(worker);
    this.#count(worker, 1);
  }

  leave(worker: WorkerSpec): void {
    this.workers.delete(worker.id);
    this.idle.delete(worker);
    this.#messageMs.delete(worker.id);
    this.#count(worker, -1);
    for (const ofBroadcast of this.#byBroadcast.values()) {
      ofBroadcast.refusals.delete(worker.id);
      if (ofBroadcast.soleWorker === worker.id) delete ofBroadcast.soleWorker;
    }
  }

  messageMs(worker: number): number {
    return this.#messageMs.get(worker) ?? 0;
  }

  recordMessage(worker: number, ms: number): void {
    const ceiling = (this.#messageMs.get(worker) ?? Infinity) * MAX_MESSAGE_RISE;
    this.#messageMs.set(worker, Math.max(MIN_MESSAGE_MS, Math.min(ms, ceiling)));
  }

  accepts(worker: WorkerSpec, job: JobSpec): boolean {
    if (job.engine !== undefined && job.engine !== worker.engine) return false;
    return !this.#byBroadcast.get(job.broadcast)?.refusals.has(worker.id);
  }

  /** How many workers accept the job. */
  countFor(job: JobSpec): number {
    if (this.refusal(job) !== undefined) {
      return [...this.workers.values()].filter((worker) => this.accepts(worker, job)).length;
    }
    return job.engine === undefined ? this.workers.size : (this.#workersByEngine.get(job.engine) ?? 0);
  }

  refuse(worker: number, job: JobSpec, reason: string): void {
    const ofBroadcast = this.#workersOf(job);
    ofBroadcast.refusals.set(worker, reason);
    if (ofBroadcast.soleWorker === worker) delete ofBroadcast.soleWorker;
  }

  refusal(job: JobSpec): string | undefined {
    return this.#byBroadcast.get(job.broadcast)?.refusals.values().next().value;
  }

  soleWorker(job: JobSpec): number | undefined {
    return this.#byBroadcast.get(job.broadcast)?.soleWorker;
  }

  setSoleWorker(worker: number, job: JobSpec): void {
    this.#workersOf(job).soleWorker = worker;
  }

  forget(broadcast: number): void {
    this.#byBroadcast.delete(broadcast);
  }

  #workersOf({ broadcast }: JobSpec): BroadcastWorkers {
    const ofBroadcast = this.#byBroadcast.get(broadcast) ?? { refusals: new Map() };
    this.#byBroadcast.set(broadcast, ofBroadcast);
    return ofBroadcast;
  }

  #count({ engine, node }: WorkerSpec, change: number): void {
    tally(this.#workersByEngine, engine, change);
    tally(this.#workersByNode, node, change);
  }
}

function tally(counts: Map<string, number>, key: string, change: number): void {
  const count = (counts.get(key) ?? 0) + change;
  if (count === 0) counts.delete(key);
  else counts.set(key, count);
}
