// What the ways in see of the runtime.

import type { WorkerInfo } from '../../backends/backend.js';
import type { Range, WorkKind } from '../../protocol/work.js';
import type { Schedule } from '../../settings/schedule.js';
import type { JobFailure } from './failure.js';

export interface PoolOptions {
  /** Default `threads`. Ignored when there is a `cluster`. */
  readonly backend?: 'threads' | 'processes' | undefined;
  /** The most that one job uses. Default: what this process's CPU and memory limits allow, or all of a cluster's. */
  readonly workers?: number | undefined;
  readonly cluster?: string | undefined;
  readonly nodes?: readonly string[] | undefined;
}

export interface Pool {
  /** The workers that a local pool keeps; on a cluster, those that have joined, and at least 1. */
  readonly size: number;
  /** Whether a SharedArrayBuffer reaches the workers as the same memory. */
  readonly sharesMemory: boolean;
  /** Starts the workers without waiting for them, and has them load the code for `kind`. */
  warm(kind?: WorkKind): void;
  /** How many workers have joined, busy or not. It neither blocks nor needs the event loop. */
  readyWorkers(): number;
  /** How many of those have no chunk. */
  freeWorkers(): number;
  /** The workers that have joined. Those whose `engine` is not `thisEngine()` are left out of `sameEngine` jobs. */
  workers(): readonly WorkerInfo[];
  /** Why the back end cannot work (a wrong token, say), once that is known. */
  readonly error: unknown;
  /** Both return how many workers there are: fewer than `count` after the timeout, or when `error` is set. */
  waitForWorkersSync(count: number, timeoutMs: number): number;
  waitForWorkers(count: number, timeoutMs: number, signal?: AbortSignal): Promise<number>;
  /** The payload is read again for each worker that needs it, so it must not change until it is released. */
  broadcast(kind: WorkKind, payload: unknown): Broadcast;
  /** Free workers get their first chunks before this returns. Read the job to its end or failure, or cancel it. */
  start<Value = unknown>(options: JobOptions): Job<Value>;
}

export interface Broadcast {
  readonly id: number;
  /** Workers drop it once the jobs that use it have ended. */
  release(): void;
}

export interface ChunkInput {
  readonly input: unknown;
  /** Buffers inside `input` that the back end may take away instead of copying. */
  readonly transfer?: readonly ArrayBuffer[];
}

export interface JobOptions {
  /** For traces and errors: `matmul.ts:2`, `example.pwc`. */
  readonly name: string;
  readonly broadcast: Broadcast;
  readonly range: Range;
  readonly schedule: Schedule;
  /** The end of each chunk, never falling, the last being `range.end`. It replaces the schedule; see `boundsFor`. */
  readonly bounds?: readonly number[] | undefined;
  /** With 1, this job and later ones on its broadcast stay on one worker while that lives. */
  readonly maxWorkers?: number | undefined;
  /** Called on the main thread's thread for every attempt at a range, so maybe more than once for the same iterations. */
  readonly inputFor?: ((range: Range, worker: number) => ChunkInput) | undefined;
  /** How many times a range runs again after it threw, timed out or lost its worker. */
  readonly retries: number;
  /** For each chunk, from its start. */
  readonly timeoutMs?: number | undefined;
  /** Whether an idle worker may run a second copy of a stalled chunk. */
  readonly race: boolean;
  /** Lets `auto` skip its small first chunks. */
  readonly msPerIteration?: number | undefined;
  /** Use only workers whose V8 version and architecture are the main thread's. */
  readonly sameEngine?: boolean | undefined;
}

export interface JobResult<Value = unknown> {
  readonly type: 'result';
  /** The iterations that ran: fewer than were handed out if the chunk stopped early. */
  readonly range: Range;
  readonly value: Value;
  readonly final: boolean;
  readonly worker: number;
  readonly node: string;
  readonly workerMs: number;
  /** The worker's time to open the broadcast, if it had to. */
  readonly openMs: number;
  /** Roughly, the memory that `value` takes. */
  readonly bytes: number;
}

/**
 * Results come in iteration order, each once; then `end` or `failure`, which repeats if asked for again.
 * A chunk's failure comes after every result before that chunk, so the earliest of two failures wins.
 */
export type JobStep<Value = unknown> =
  JobResult<Value> | { readonly type: 'end' } | { readonly type: 'failure'; readonly failure: JobFailure };

export interface JobFigures {
  /** Results delivered. */
  readonly chunks: number;
  /** Chunks that ran again after a failure, or were raced. */
  readonly retries: number;
  /** Workers whose results were delivered. */
  readonly workers: number;
  /** The main thread's time spent handing out this job's chunks. */
  readonly schedulingMs: number;
  /** For each node, the main thread's time for its chunks less the node's own. */
  readonly networkMs: Readonly<Record<string, number>>;
}

export interface Job<Value = unknown> {
  readonly id: number;
  readonly figures: JobFigures;
  /** Blocks the thread. Undefined means that the time ran out; the job goes on. With 0 it only polls. */
  nextSync(timeoutMs: number): JobStep<Value> | undefined;
  next(): Promise<JobStep<Value>>;
  /** Stops the running chunks and drops undelivered results. The next step, awaited already or not, is `end`. */
  cancel(): void;
}
