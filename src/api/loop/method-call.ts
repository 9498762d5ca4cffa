// One call of a marked array method, while it runs.
import type { ArrayMethod } from '../../compiler/site.js';

export interface MethodCall {
  readonly method: ArrayMethod;
  readonly callback: object;
  /** For `from`, its first argument. */
  readonly list: ArrayLike<unknown>;
  readonly receiver: object;
  readonly thisValue: unknown;
  /** As it was at the start. `from` goes on while there are items. */
  readonly length: number | undefined;
  /** The index of the next iteration to run. */
  next: number;
  readonly results: unknown[];
  accumulator: unknown;
}

export const LODASH_METHODS = ['map', 'forEach', 'times'] as const;

/** One call of lodash's function `fn`. An object's items are those under its `keys`, and `times` has no collection. */
export interface LodashCall extends Pick<MethodCall, 'callback' | 'next' | 'results'> {
  readonly fn: object;
  readonly method: (typeof LODASH_METHODS)[number];
  readonly collection: object | undefined;
  readonly keys: readonly string[] | undefined;
  readonly length: number;
}
