// What the driver needs of each kind of loop.
import type { Subject } from '../../speculation/speculation.js';
import type { KernelRequest } from '../kernel/index.js';

export interface Iterations {
  /** How many are left; undefined if that cannot be told. It may throw a Refusal. */
  remaining(): number | undefined;
  /** The next iterations, `most` of them where their number is open. It may throw a Refusal. */
  batch(most: number): Batch;
  /** Undefined unless they count through numbers, or through an array. */
  forKernel(): KernelLoop | undefined;
}

export type KernelLoop = Pick<KernelRequest, 'source' | 'yields' | 'counters' | 'scope' | 'scopeOf'> &
  Pick<Batch, 'advance'>;

export interface Batch {
  readonly count: number;
  readonly subject: Subject;
  /** Called before the batch's next iterations are committed. It may throw a Refusal. */
  confirm?(count: number): void;
  result?(iteration: number, value: unknown): void;
  /** Moves the serial loop past so many more of the batch's iterations. */
  advance(count: number): void;
}
