// What the driver needs of each kind of loop.
import type { Variables } from '../../heap/variables.js';
import type { Batch } from '../../speculation/transactions.js';
import type { KernelRequest } from '../kernel/index.js';

export interface Iterations {
  /** Whether the items come from an asynchronous iterator. */
  readonly waitsForItems?: boolean;
  /** How many are left; undefined if that cannot be told. It may throw a Refusal. */
  remaining(): number | undefined;
  /** The next iterations, `most` of them where their number is open. It may throw a Refusal. */
  batch(most: number, variables: Variables): Batch;
  /** Undefined unless they count through numbers, or through an array. */
  forKernel(): KernelLoop | undefined;
}

export type KernelLoop = Pick<KernelRequest, 'source' | 'yields' | 'counters' | 'scope' | 'scopeOf'> & {
  /** Moves the serial loop past so many more iterations. */
  advance(count: number): void;
};
