// Items that follow one another, and are handed to the workers as one job.
import type { Range } from '../../protocol/work.js';
import { isObject } from '../../heap/graph.js';
import type { PackedItems } from './packed-items.js';

export interface Batch {
  /** The index of its first item among all those of the call. */
  readonly start: number;
  readonly items: readonly unknown[];
  /** The index of the first item that has no result yet. */
  next: number;
  /** A copy of the items, where they hold objects and came after the callback was captured. */
  packed?: PackedItems | undefined;
  /** Whether the schedule cuts it into chunks. Otherwise it is one. */
  readonly isCut: boolean;
  /** Whether it is a call of its own, which need not wait for earlier ones, and fails alone. */
  readonly standsAlone: boolean;
  take(index: number, result: unknown): void;
  /** Called when `next` has moved, with the time that those items took. */
  advanced(ms: number): void;
}

export function endOf({ start, items }: Batch): number {
  return start + items.length;
}

export function hasIdentity(value: unknown): boolean {
  return isObject(value) || typeof value === 'symbol';
}

/** Small integers travel as a typed array, which is quicker, and which keeps them small integers. */
export function plainValuesOf({ start, items }: Batch, range: Range): ArrayLike<unknown> {
  const [first, end] = [range.start - start, range.end - start];
  const integers = new Int32Array(end - first);
  for (let at = first; at < end; at++) {
    const item = items[at];
    if (typeof item !== 'number' || !Object.is(item, item | 0)) return items.slice(first, end);
    integers[at - first] = item;
  }
  return integers;
}
