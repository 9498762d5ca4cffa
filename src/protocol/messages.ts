// The messages between the pool and one worker. Every one is structured-cloneable.

import type { ErrorRecord } from './errors.js';
import type { MasterCall } from './master-call.js';
import type { Range, WorkKind } from './work.js';

/** Raised whenever a message changes shape, so that machines of different releases refuse each other. */
export const PROTOCOL_VERSION = 2;

export interface BroadcastMessage {
  readonly type: 'broadcast';
  /** Unique within one back end. */
  readonly broadcast: number;
  readonly kind: WorkKind;
  readonly payload: unknown;
}

export interface ChunkMessage {
  readonly type: 'chunk';
  /** Names one attempt at a range: a positive 32-bit integer, unique within one back end. */
  readonly chunk: number;
  readonly broadcast: number;
  readonly range: Range;
  readonly input: unknown;
  /** Asks for a `started` message, from which the chunk's timeout counts. */
  readonly announce: boolean;
  /** Set by an agent: the master's files are on another machine, so the chunk gets `onMaster`. */
  readonly remote?: boolean;
}

export type ToWorker =
  | BroadcastMessage
  | ChunkMessage
  | { readonly type: 'release'; readonly broadcast: number }
  | { readonly type: 'preload'; readonly kind: WorkKind };

export type ToWorkerProcess = ToWorker | { readonly type: 'chdir'; readonly folder: string };

export interface ResultMessage {
  readonly type: 'result';
  readonly chunk: number;
  readonly end: number;
  readonly final: boolean;
  readonly value: unknown;
  /** Time spent opening the broadcast for this chunk; 0 if it was open already. */
  readonly openMs: number;
  readonly workerMs: number;
  /** By the worker's own clock, since 1970. Only traces use it. */
  readonly endedAtMs: number;
}

export interface FailedMessage {
  readonly type: 'failed';
  readonly chunk: number;
  readonly during: 'open' | 'run';
  readonly error: ErrorRecord;
}

/** The chunk was not run, or was cancelled, and that is nobody's failure. */
export interface DeclinedMessage {
  readonly type: 'declined';
  readonly chunk: number;
  /** Given when this worker will never run the broadcast. A job that every worker refuses fails with it. */
  readonly refusal?: string;
}

/** Each chunk, cancelled or not, gets exactly one answer, unless its worker leaves first. */
export type Answer = ResultMessage | FailedMessage | DeclinedMessage;

export type FromWorker =
  | Answer
  | { readonly type: 'started'; readonly chunk: number }
  /** The worker is blocked until `Backend.reply`. */
  | { readonly type: 'ask'; readonly chunk: number; readonly call: MasterCall }
  | { readonly type: 'output'; readonly stream: 'stdout' | 'stderr'; readonly bytes: Uint8Array };

/** What a worker tells the back end that started it, besides. `dying` gives the reason for the exit that follows. */
export type FromLocalWorker =
  FromWorker | { readonly type: 'ready' } | { readonly type: 'dying'; readonly error: ErrorRecord };

export function isAnswer(message: FromWorker): message is Answer {
  return message.type === 'result' || message.type === 'failed' || message.type === 'declined';
}
