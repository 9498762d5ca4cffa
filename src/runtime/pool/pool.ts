import { clearTimeout, setTimeout } from 'node:timers';
import type { WorkerInfo } from '../../backends/backend.js';
import type { WorkKind } from '../../protocol/work.js';
import { MAX_TIMER_MS, now } from './clock.js';
import type { Connection } from './connection.js';
import type { Runtime } from './runtime.js';
import type { Broadcast, Job, JobOptions, Pool } from './types.js';

/** At most `limit` of a runtime's workers. */
export class PoolView implements Pool {
  readonly sharesMemory: boolean;

  constructor(
    private readonly runtime: Runtime,
    private readonly limit: number,
  ) {
    this.sharesMemory = runtime.name === 'threads';
  }

  get size(): number {
    return this.runtime.isLocal ? this.limit : Math.max(1, this.readyWorkers());
  }

  get error(): unknown {
    return this.#polled()?.error;
  }

  warm(kind?: WorkKind): void {
    this.runtime.connect(this.limit, kind);
  }

  readyWorkers(): number {
    return Math.min(this.limit, this.#polled()?.workers.size ?? 0);
  }

  freeWorkers(): number {
    this.#polled();
    return this.runtime.dispatcher(this.limit).freeWorkers;
  }

  workers(): readonly WorkerInfo[] {
    return [...(this.#polled()?.workers.values() ?? [])];
  }

  waitForWorkersSync(count: number, timeoutMs: number): number {
    const connection = this.runtime.connect(this.limit);
    const untilMs = now() + timeoutMs;
    for (connection.poll(); !this.#isSettled(connection, count) && now() < untilMs; connection.poll()) {
      connection.wait(untilMs - now());
    }
    return this.readyWorkers();
  }

  async waitForWorkers(count: number, timeoutMs: number, signal?: AbortSignal): Promise<number> {
    const connection = this.runtime.connect(this.limit);
    connection.poll();
    if (this.#isSettled(connection, count) || signal?.aborted) return this.readyWorkers();

    let stop!: () => void;
    const stopped = new Promise<void>((resolve) => (stop = resolve));
    const subscriber = {
      act: (): void => {
        if (this.#isSettled(connection, count)) stop();
      },
    };
    const timer = setTimeout(stop, Math.min(timeoutMs, MAX_TIMER_MS));
    signal?.addEventListener('abort', stop);
    connection.subscribers.add(subscriber);
    await stopped;
    connection.subscribers.delete(subscriber);
    signal?.removeEventListener('abort', stop);
    clearTimeout(timer);
    return this.readyWorkers();
  }

  broadcast(kind: WorkKind, payload: unknown): Broadcast {
    return this.runtime.dispatcher(this.limit, kind).broadcast(kind, payload);
  }

  start<Value>(options: JobOptions): Job<Value> {
    const dispatcher = this.runtime.dispatcher(this.limit);
    const maxWorkers = Math.min(this.limit, options.maxWorkers ?? Infinity);
    return dispatcher.start({ ...options, maxWorkers }, this.runtime.size) as Job<Value>;
  }

  #polled(): Connection | undefined {
    this.runtime.connection?.poll();
    return this.runtime.connection;
  }

  /** Whether there is no point in waiting longer for this many workers. */
  #isSettled({ workers, error }: Connection, count: number): boolean {
    return error !== undefined || workers.size >= Math.min(count, this.limit);
  }
}
