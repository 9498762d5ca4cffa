// What the main thread sends to its supervisor thread.

import type { MessagePort } from 'node:worker_threads';
import type { Backend, BackendOptions } from '../backend.js';

/** How often the supervisor shows that it is alive. */
export const BEAT_MS = 1_000;

export type BackendName = 'threads' | 'processes' | 'nats';

export interface SupervisorData {
  readonly name: BackendName;
  readonly options: BackendOptions;
  readonly port: MessagePort;
  readonly bell: SharedArrayBuffer;
}

export interface ThreadRequest {
  readonly id: number;
  /** The worker's end of its channel to the main thread. */
  readonly port: MessagePort;
  readonly flags: SharedArrayBuffer;
  /** How many workers share the memory. */
  readonly poolSize: number;
}

export interface SupervisedCalls extends Required<Omit<Backend, 'reply' | 'startedWorkers'>> {
  startThread(request: ThreadRequest): void;
}

export interface SupervisorCall {
  readonly method: keyof SupervisedCalls;
  readonly args: readonly unknown[];
}
