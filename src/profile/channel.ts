// What the main thread and the thread that samples it share.
import type { MessagePort } from 'node:worker_threads';

/** The global function that sends the main thread's stack to the sampling thread. */
export const SEND_STACK = '__parfor_sendStack';

export const SamplerState = { Idle: 0, Connected: 1, Stopped: 2 } as const;

export interface SamplerData<Job> {
  /** Carries stacks to the sampling thread, and its findings back. */
  readonly port: MessagePort;
  /** One SamplerState. */
  readonly state: Int32Array;
  readonly job: Job;
}

/** One line for each frame, innermost first: its line, its column from 1 and its file, with a space between them. */
export type Stack = string;
