// What every back end offers. A back end owns workers and carries messages; it knows no job and no schedule.
//
// `processes` and `nats` are ordinary event-driven code. For a program they run on the supervisor thread, which
// relays these calls and events; an agent calls `startProcesses` on its own thread.

import type { Code, Diagnostic } from '../diagnostics/index.js';
import type { ErrorRecord } from '../protocol/errors.js';
import type { MasterReply } from '../protocol/master-call.js';
import type { BroadcastMessage, ChunkMessage, FromWorker } from '../protocol/messages.js';
import type { WorkKind } from '../protocol/work.js';

export { thisEngine } from './engine.js';

/** How long a cancelled chunk has to answer. Most chunks end by themselves in this time, and a new worker is cold. */
export const CANCEL_GRACE_MS = 300;
export const IGNORED_CANCEL = 'It was stopped, as it ignored a cancel.';
/** A local worker is no longer replaced when this many in a row have died before they had started. */
export const MAX_FAILED_STARTS = 3;

export interface WorkerInfo {
  /** Unique within the back end and never used again: a replacement has a new one. */
  readonly id: number;
  /** `local`, or the agent's name. */
  readonly node: string;
  /** As `thisEngine` gives it on the worker's machine. */
  readonly engine: string;
}

export type BackendEvent =
  | { readonly type: 'joined'; readonly worker: WorkerInfo }
  /**
   * The worker is gone, with the chunk that it held. Nothing more may be reported of it. One that has `drained` ran
   * nothing that it did not answer, so a chunk that was on its way there has not failed.
   */
  | { readonly type: 'left'; readonly worker: number; readonly error: ErrorRecord; readonly drained?: boolean }
  | { readonly type: 'message'; readonly worker: number; readonly message: FromWorker }
  /** Events that the pool takes in all at once, before it acts on any. */
  | { readonly type: 'together'; readonly events: readonly BackendEvent[] }
  /** A warning for the main thread to print. */
  | { readonly type: 'notice'; readonly diagnostic: Diagnostic<Code> }
  /** The back end cannot go on. Every job fails with this error, until a worker joins again. */
  | { readonly type: 'broken'; readonly error: ErrorRecord };

/** `transfer` names buffers inside the event that the back end no longer needs. */
export type ReportEvent = (event: BackendEvent, transfer?: readonly ArrayBuffer[]) => void;

/** Calls that name a worker that has left, or a chunk that has been answered, do nothing. */
export interface Backend {
  /** Keeps the broadcast, and gives it to each worker ahead of the first chunk that names it. */
  broadcast(message: BroadcastMessage): void;
  release(broadcast: number): void;
  /** The worker must be free: it has answered its last chunk. */
  run(worker: number, message: ChunkMessage, transfer?: readonly ArrayBuffer[]): void;
  /** The worker still answers, or else is killed after a grace, leaves and is replaced. */
  cancel(worker: number, chunk: number): void;
  /** Answers the chunk's `ask`. */
  reply?(worker: number, chunk: number, reply: MasterReply): void;
  /** A hint that work of this kind is coming. */
  preload(kind: WorkKind): void;
  /** Raises the number of local workers to keep. */
  grow?(workers: number): void;
  /** How many of the workers that have joined are up and running, where they join before that. */
  startedWorkers?(): number;
  /** A program that exits waits a moment for the promise. */
  close(): void | Promise<void>;
}

export interface BackendOptions {
  /** How many local workers to keep. */
  readonly workers: number;
  /** The environment of worker processes. Default: this process's. */
  readonly env?: NodeJS.ProcessEnv;
  /** The program's Node flags. Default: this thread's. */
  readonly execArgv?: readonly string[];
  /** The cluster's URL, or the path of a file that holds it. */
  readonly cluster?: string | undefined;
  readonly nodes?: readonly string[];
}

/** Returns at once, and reports nothing before it has returned. */
export type StartBackend = (options: BackendOptions, report: ReportEvent) => Backend;
