// Users' compilers read this file, so it imports nothing that would need Node's types.
import type { CallOptions } from '../call-options.js';

export interface Options extends CallOptions {
  /**
   * As the `private` clause: each worker changes its own copy of these variables and of what they hold, or with
   * `package:name` of a package's own state. It is for caches and id counters, which no result depends on.
   */
  private?: readonly string[] | undefined;
}

export type Callback<Item, Result> = (item: Item, index: number, items: readonly Item[]) => Result;
export type Reducer<Item, Total> = (
  total: Total,
  item: Item,
  index: number,
  items: readonly Item[],
) => Total | PromiseLike<Total>;
