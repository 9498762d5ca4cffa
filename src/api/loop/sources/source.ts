// Where a `for…of` or `for…in` loop gets its items: one by one for the serial loop, or ahead for the workers.
import type { Variables } from '../../../heap/variables.js';
import type { Yields } from '../../../tracking/messages.js';
import type { Claim } from '../../../speculation/claims.js';

export interface Source {
  next(): IteratorResult<unknown>;
  close?(): unknown;
  remaining(): number | undefined;
  /** It takes nothing from `next`. It may throw a Refusal. */
  ahead(most: number, variables: Variables): Ahead;
  /** Throws a Refusal unless the next items are those that were shown ahead. */
  confirm?(count: number): void;
  /** For a source that may pass over items: whether its next one has this place in the list that was shown ahead. */
  isAt?(index: number): boolean;
  skip(count: number): void;
}

export interface Ahead {
  readonly list: ArrayLike<unknown> & object;
  readonly offset: number;
  readonly count: number;
  readonly yields: Yields;
  /** The list holds keys of this. */
  readonly keysOf?: object;
  readonly claims?: readonly Claim[];
}

export const DONE = { done: true, value: undefined } as const;
