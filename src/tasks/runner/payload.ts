// What a task's master and its workers send each other.
import type { TaskModel } from '../model.js';
import type { Seal } from '../values/seal.js';
import type { Table } from '../values/table.js';

export type WorkerCode =
  /** A JavaScript file on the worker's own machine. */
  | { readonly file: string }
  /** One ES module, which `name` stands for in stack traces. */
  | { readonly bundle: string; readonly name: string }
  /** Why there is none. An agent that has the task deployed runs it all the same. */
  | { readonly problem: string };

export interface TaskPayload {
  readonly name: string;
  /** An agent's config may replace these. */
  readonly initArgs: readonly string[];
  /** Set only by an agent: a worker file on its machine. `code` is then never run. */
  readonly deployed?: string;
  readonly code: WorkerCode;
  readonly model: TaskModel;
  readonly toAll: readonly Table[];
}

export interface TaskChunk {
  /** One for each `to_split` field. */
  readonly tables: readonly Table[];
  /** Present where the tables are the master's only copy. The worker makes it before `run` sees them. */
  readonly seal?: Seal;
}

/** A result that does not fit its type would not fit on a second try either, so it is an answer, not a failure. */
export type TaskOutcome = { readonly tables: readonly Table[] } | { readonly mismatch: string };
