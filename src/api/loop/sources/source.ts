// Where a `for…of`, `for await` or `for…in` loop gets its items: one by one for the serial loop, or ahead for the workers.
import type { Variables } from '../../../heap/variables.js';
import type { Yields } from '../../../tracking/messages.js';
import type { Claim } from '../../../speculation/claims.js';

export interface Source<Step = IteratorResult<unknown>> {
  next(): Step;
  close?(): unknown;
  remaining(): number | undefined;
  /** It takes nothing from `next`. It may throw a Refusal. */
  ahead(most: number, variables: Variables): Ahead;
  /** For an asynchronous source: a promise that the next items have been drawn, unless they have. */
  awaitItems?(count: number): Promise<void> | undefined;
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
  /** The items depend on files, of which it is not known which. */
  readonly readsFiles?: boolean | undefined;
  /** What drawing the items may change, before the iterations that should come first have been committed. */
  readonly changed?: readonly object[] | undefined;
}

export const DONE = { done: true, value: undefined } as const;
