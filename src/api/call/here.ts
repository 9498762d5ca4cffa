// Runs items on the program's own thread.
import { endOf, type Batch } from './batch.js';
import type { Given } from './captured.js';
import type { Request } from './request.js';

/** Other work is let in after so long. */
const SLICE_MS = 10;

/** Runs at least one item, and at most `most`. */
export async function runHere(
  request: Request,
  { accumulator, isEndless }: Given,
  batch: Batch,
  most: number,
): Promise<void> {
  const { callback, spreads, signal } = request;
  const { items, start } = batch;
  const startedAtMs = performance.now();
  const end = Math.min(endOf(batch), batch.next + most);
  for (let hasTime = true; hasTime && batch.next < end; batch.next++) {
    if (!(batch.next - start in items)) continue;
    const item = items[batch.next - start];
    const values = spreads ? (item as unknown[]) : [item, batch.next, ...(isEndless ? [] : [items])];
    const result = await (accumulator ? callback(accumulator.total, ...values) : callback(...values));
    if (accumulator) accumulator.total = result;
    batch.take(batch.next, result);
    signal?.throwIfAborted();
    hasTime = performance.now() - startedAtMs < SLICE_MS;
  }
  batch.advanced(performance.now() - startedAtMs);
}
