// Users' compilers read this file, so it imports nothing that would need Node's types.
import type { CallOptions } from '../call-options.js';

export interface Options extends CallOptions {
  /**
   * As the `private` clause: each worker changes its own copy of these variables and of what they hold, or with
   * `package:name` of a package's own state. It is for caches and id counters, which no result depends on.
   */
  private?: readonly string[] | undefined;
  /** As the `perWorker` clause: each worker makes these variables itself, or with `package:name` loads that package. */
  perWorker?: readonly string[] | undefined;
  /** Rejects where the callback cannot run on workers, rather than run it on the calling thread. */
  strict?: boolean | undefined;
  /** Uses the workers even for a call that is too small to gain. */
  force?: boolean | undefined;
}

export interface PrepareOptions extends Options {
  /** How many calls may wait for a worker. One more is rejected at once, with the code `queue-full`. */
  maxQueue?: number | undefined;
}

export interface Prepared<Values extends unknown[], Result> {
  (...values: Values): Promise<Awaited<Result>>;
  /** The same function, with a further signal or another timeout for the calls that are made through it. */
  with(options: Pick<Options, 'signal' | 'timeout'>): (...values: Values) => Promise<Awaited<Result>>;
  stats(): PreparedStats;
  /** Rejects later calls. Settles when the earlier ones have, and the workers' copies are dropped. */
  close(): Promise<void>;
}

export interface PreparedStats {
  /** The calls that are waiting for a worker, and those that have one. */
  queued: number;
  running: number;
  /** The calls that have been fulfilled, and rejected. */
  completed: number;
  failed: number;
  /** From a call to its start, and from there to its end, over the calls that have come so far. */
  waitMs: { mean: number; max: number };
  runMs: { mean: number; max: number };
}

export type Callback<Item, Result> = (item: Item, index: number, items: readonly Item[]) => Result;
export type Reducer<Item, Total> = (
  total: Total,
  item: Item,
  index: number,
  items: readonly Item[],
) => Total | PromiseLike<Total>;
