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
