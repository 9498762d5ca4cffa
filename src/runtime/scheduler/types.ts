// What the scheduler is told, and what it answers. `Payload` is whatever the caller keeps with a finished chunk.

import type { Range } from '../../protocol/work.js';
import type { Schedule } from '../../settings/schedule.js';

export interface WorkerSpec {
  readonly id: number;
  readonly node: string;
  readonly engine: string;
}

export interface JobSpec {
  readonly id: number;
  readonly broadcast: number;
  readonly range: Range;
  readonly schedule: Schedule;
  readonly bounds?: readonly number[] | undefined;
  readonly maxWorkers?: number | undefined;
  readonly retries: number;
  readonly timeoutMs?: number | undefined;
  readonly race: boolean;
  readonly msPerIteration?: number | undefined;
  /** How many workers there will soon be, so that the job is cut for them before they join. */
  readonly expectedWorkers?: number;
  /** Only workers of this engine may run the job. */
  readonly engine?: string | undefined;
}

export interface Limits {
  /** While a job's finished chunks hold more than this, only the chunk that they wait for is handed out. */
  readonly maxHeldBytes: number;
  /** How long a job waits when there is no worker at all. */
  readonly patienceMs: number;
}

/** One try at a range, on one worker. */
export interface Attempt {
  readonly chunk: number;
  readonly job: number;
  readonly worker: WorkerSpec;
  readonly range: Range;
  readonly sentAtMs: number;
  readonly cause: 'first' | 'retry' | 'race';
}

export interface Completion<Payload> {
  readonly end: number;
  readonly final: boolean;
  readonly openMs: number;
  readonly workerMs: number;
  readonly bytes: number;
  readonly payload: Payload;
}

/** A range runs again after the first three. The others end the job at once. */
export type FailureReason = 'threw' | 'died' | 'timeout' | 'open' | 'input' | 'unavailable';

export interface Failure {
  readonly type: 'failure';
  readonly reason: FailureReason;
  readonly range: Range;
  /** The node of each failed attempt, in order. */
  readonly nodes: readonly string[];
  readonly cause: unknown;
}

export type Delivery<Payload> =
  { readonly type: 'result'; readonly payload: Payload } | { readonly type: 'end' } | Failure;

export type Instruction =
  | { readonly type: 'run' | 'cancel'; readonly attempt: Attempt }
  /** For the record. The scheduler has already decided what follows. */
  | { readonly type: 'failed'; readonly attempt: Attempt; readonly reason: FailureReason; readonly cause: unknown }
  /** `take` may now have something for this job. */
  | { readonly type: 'deliver'; readonly job: number };
