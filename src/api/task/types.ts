// The types that generated code gives to a task's master function and to its worker file.
import type { Range } from '../../protocol/work.js';
import type { CallOptions } from '../call-options.js';

export interface TaskOptions extends CallOptions {
  /** How many times a chunk runs again after it throws, times out or loses its worker. Default 3. */
  retries?: number | undefined;
  /** For the worker's `init`. An agent's config can give others for its machine. */
  initArgs?: readonly string[] | undefined;
  /** The call waits a bounded time for this many workers, then rejects. Default 1. */
  minWorkers?: number | undefined;
  /** The most workers to use. Default: all. */
  optimalWorkers?: number | undefined;
  /** Taken so that one options object can serve library calls too. A task captures nothing, so all is private. */
  private?: readonly string[] | undefined;
}

export interface Groups {
  /** The size of each chunk, in order. */
  groups: readonly number[] | Int32Array | Uint32Array;
}

export interface Merging<Part, Total> {
  initial: Total;
  /** Called once for each chunk, in order. Returns the new total. */
  merge(total: Total, part: Part, range: Range): Total | Promise<Total>;
}

/** What may be given for a value: plain arrays for typed ones, and read-only arrays. */
export type Accepted<Value> = Value extends BigInt64Array
  ? Value | readonly bigint[]
  : Value extends Int32Array | Uint8Array | Float32Array | Float64Array
    ? Value | readonly number[]
    : Value extends readonly (infer Element)[]
      ? readonly Accepted<Element>[]
      : Value extends object
        ? { readonly [Name in keyof Value]: Accepted<Value[Name]> }
        : Value;

export type Master<Input, Result> = (input: Accepted<Input>, options?: TaskOptions) => Promise<Result>;

export type GroupedMaster<Input, Result> = (input: Accepted<Input>, options: TaskOptions & Groups) => Promise<Result>;

export type IncrementalMaster<Input, Part, More = unknown> = <Total>(
  input: Accepted<Input>,
  options: TaskOptions & Merging<Part, Total> & More,
) => Promise<Total>;

export interface RunContext {
  /** Where this chunk lies in the `to_split` arrays. */
  readonly range: Range;
  /** True once nobody wants this chunk. One that runs on is killed with its worker. */
  cancelled(): boolean;
}

export interface Worker<Input, Result> {
  init?(args: string[]): unknown;
  run(input: Input, context: RunContext): Accepted<Result> | Promise<Accepted<Result>>;
}
