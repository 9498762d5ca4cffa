// The jobs that run on one payload. A lesson or a conflict ends the round, and they start again in the next.
import type { Range } from '../../protocol/work.js';
import type { ChunkItems, ChunkValue } from '../../tracking/messages.js';
import type { Broadcast, Job } from '../../runtime/pool/index.js';
import { endOf, plainValuesOf, type Batch } from './batch.js';
import type { Captured } from './captured.js';
import type { Request } from './request.js';

/**
 * `in one chunk` runs the rest of a list in order. `keeping writes` does that for any number of chunks, but tracks
 * nothing, so it is only for items that cannot be written.
 */
export type Mode = 'in parallel' | 'in one chunk' | 'keeping writes';

/** How often a chunk runs again. One that has timed out is likely to do so again. */
const RETRIES = 2;
const RETRIES_WITH_TIMEOUT = 1;

export class Round {
  isOver = false;
  committedItems = 0;
  readonly #broadcast: Broadcast;
  readonly #listeners = new Set<() => void>();

  constructor(
    private readonly request: Request,
    readonly captured: Captured,
    readonly mode: Mode,
  ) {
    const keepsWrites = mode === 'keeping writes';
    this.#broadcast = request.pool.broadcast('transaction', { ...captured.payload, keepsWrites });
  }

  /** Whether its worker has state that would be lost with it. */
  get hasPrivateState(): boolean {
    return this.mode === 'keeping writes' && this.committedItems > 0;
  }

  /** Throws a Refusal. */
  start(batch: Batch): Job<ChunkValue> {
    const { name, pool, schedule, maxWorkers, timeoutMs } = this.request;
    const { attempt, knowledge } = this.captured;
    const range = { start: batch.next, end: endOf(batch) };
    const packed = batch.packed?.finish();
    const objects = packed && { ...packed, first: batch.start, areWatched: knowledge.watchesItems };
    const { work } = attempt.payload;
    const areSent = !!objects || (work.kind === 'call' && work.items !== undefined);
    const before = this.committedItems - range.start;
    const inputFor = (chunk: Range): { input: ChunkItems } => ({
      input: { before: before + chunk.start, objects, values: areSent ? undefined : plainValuesOf(batch, chunk) },
    });
    const keepsWrites = this.mode === 'keeping writes';
    const retries = timeoutMs === undefined ? RETRIES : RETRIES_WITH_TIMEOUT;
    return pool.start<ChunkValue>({
      name,
      broadcast: this.#broadcast,
      range,
      schedule: schedule ?? { name: 'auto' },
      bounds: batch.isCut && this.mode !== 'in one chunk' ? undefined : [range.end],
      maxWorkers: keepsWrites ? 1 : maxWorkers,
      inputFor,
      retries: keepsWrites ? 0 : retries,
      timeoutMs,
      race: batch.isCut && this.mode === 'in parallel',
      sameEngine: true,
    });
  }

  /** Returns a function that removes the listener. */
  onEnd(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  end(): void {
    if (this.isOver) return;
    this.isOver = true;
    for (const listener of this.#listeners) listener();
    this.#broadcast.release();
  }
}
