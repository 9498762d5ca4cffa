// What is to be speculated on, and on what terms.
import { spareBytes } from '../backends/capacity.js';
import type { Body } from '../compiler/body.js';
import type { Strictness } from '../compiler/instrument/index.js';
import { OverBudget, type Capture, type CaptureOptions } from '../heap/capture.js';
import type { Holders } from '../heap/partial.js';
import type { PerWorker } from '../heap/per-worker.js';
import type { Scope, Variables } from '../heap/variables.js';
import { Refusal } from '../runtime/refusal.js';
import type { Payload, Work } from '../tracking/messages.js';
import type { Claim } from './claims.js';
import type { Origin } from './plan.js';

export interface Subject {
  readonly variables: Variables;
  /** Code whose statements can be ordered, or else a function to call as it is. */
  readonly code: { readonly body: Body; readonly scope: Scope; readonly strict: Strictness } | { readonly fn: object };
  /** Adds the items to the capture. */
  work(capture: Capture, body: number): Work;
  /** The objects of which the code can reach only the properties that it names. */
  readonly holders?: Holders | undefined;
  /** What the items are drawn from, which no iteration may change. */
  readonly claims?: readonly Claim[];
}

export interface SnapshotTerms {
  readonly origin: Origin;
  readonly private: readonly string[];
  /** The same object for every round of a loop or a call. */
  readonly perWorker?: PerWorker | undefined;
  readonly unchecked: boolean;
  readonly awaits: boolean;
  readonly sharesMemory: boolean;
  readonly budgetMs: number;
  readonly budgetBytes?: number | undefined;
  readonly random?: Payload['random'];
  /** For a library call. The program runs on, so a method that is fetched later may no longer be as it was. */
  readonly takesOwnMethods?: boolean;
  /** For a stream or a prepared function. Its items may lead to any object, in ways that no code shows. */
  readonly hasLateItems?: boolean;
}

export function budgetOf(ms: number, bytes = spareBytes()): CaptureOptions['budget'] {
  return { ms, bytes };
}

export function withinBudget<Result>(capture: () => Result): Result {
  try {
    return capture();
  } catch (error) {
    if (!(error instanceof OverBudget)) throw error;
    const { message, advice } = error;
    throw new Refusal({
      code: 'snapshot-too-large',
      message: `What the code can reach ${message}.`,
      ...(advice && { advice }),
    });
  }
}
