// A started back end: who has joined it, and how to wait for its news, blocking or not.

import type { Backend, BackendEvent, BackendOptions, WorkerInfo } from '../../backends/backend.js';
import type { BackendName } from '../../backends/supervisor/calls.js';
import { relayTo, Supervisor } from '../../backends/supervisor/handle.js';
import { Threads } from '../../backends/threads/index.js';
import { reviveError } from '../../protocol/errors.js';
import { now } from './clock.js';

/** How long an exit waits for the back end to close. A frozen worker process cannot end itself, so it gets longer. */
const GOODBYE_MS = { nats: 100, processes: 2_000 };

export interface Subscriber {
  onEvent?(event: BackendEvent): void;
  /** Called after a batch of events. */
  act(): void;
}

export class Connection {
  readonly backend: Backend;
  readonly workers = new Map<number, WorkerInfo>();
  readonly subscribers = new Set<Subscriber>();
  error: unknown;
  readonly #supervisor: Supervisor;
  #holds = 0;

  constructor(
    readonly name: BackendName,
    options: BackendOptions,
  ) {
    this.#supervisor = new Supervisor(name, { ...options, execArgv: process.execArgv }, () => this.poll());
    const report = (event: BackendEvent): void => this.#receive(event);
    this.backend = name === 'threads' ? new Threads(this.#supervisor, report) : relayTo(this.#supervisor, report);
    // Threads end with the process. Other workers would find out by themselves, but later.
    if (name !== 'threads') process.once('exit', () => this.#close(GOODBYE_MS[name]));
  }

  /** Takes in whatever has arrived, and lets the subscribers act on it. */
  poll(): void {
    this.#supervisor.poll();
    for (const subscriber of this.subscribers) subscriber.act();
  }

  /** Blocks until `poll` may find something. */
  wait(timeoutMs: number): void {
    this.#supervisor.wait(timeoutMs);
  }

  /** Keeps the program alive until as many calls of `letGo`. */
  hold(): void {
    if (this.#holds++ === 0) this.#supervisor.keepAlive(true);
  }

  letGo(): void {
    if (--this.#holds === 0) this.#supervisor.keepAlive(false);
  }

  #close(timeoutMs: number): void {
    if (this.name === 'processes' && this.workers.size === 0) return;
    void this.backend.close();
    const untilMs = now() + timeoutMs;
    while (this.error === undefined && now() < untilMs) {
      this.wait(untilMs - now());
      this.#supervisor.poll();
    }
  }

  #receive(event: BackendEvent): void {
    if (event.type === 'together') return event.events.forEach((each) => this.#receive(each));
    if (event.type === 'joined') {
      this.workers.set(event.worker.id, event.worker);
      // A cluster may come back.
      this.error = undefined;
    } else if (event.type === 'left') this.workers.delete(event.worker);
    else if (event.type === 'broken') {
      this.error ??= reviveError(event.error);
      this.workers.clear();
    } else if (event.type === 'notice') {
      (require('../../diagnostics/index.js') as typeof import('../../diagnostics/index.js')).warn(event.diagnostic);
    } else if (event.message.type === 'output') process[event.message.stream].write(event.message.bytes);
    for (const subscriber of this.subscribers) subscriber.onEvent?.(event);
  }
}
