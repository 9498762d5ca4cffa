// Results in order from a source of any length. It is read only a few batches ahead of the consumer.
import { hasIdentity, type Batch } from './batch.js';
import type { PackedItems } from './packed-items.js';
import type { Request } from './request.js';
import { Session } from './session.js';

const BATCHES_PER_WORKER = 2;
/** A batch should take about this long, within these limits. */
const BATCH_MS = 10;
const MOST_ITEMS = 256;
const MOST_BYTES = 1_000_000;

type Source = Iterable<unknown> | AsyncIterable<unknown>;

interface Running {
  readonly results: unknown[];
  readonly done: Promise<void>;
}

/** Captures the callback at once, and reads the source from the first `next`. */
export function streamResults(request: Request, source: Source): AsyncGenerator<unknown, void> {
  return new ResultStream(request, new Session(request, { isEndless: true })).of(source);
}

class ResultStream {
  readonly #running: Running[] = [];
  #items: unknown[] = [];
  #packed: PackedItems | undefined;
  #hasObjects = false;
  #textBytes = 0;
  #sent = 0;
  #batchSize = 1;
  #flushSoon: NodeJS.Immediate | undefined;
  #isRead = false;
  #isClosed = false;
  #wakeReader: (() => void) | undefined;
  #wakeConsumer: (() => void) | undefined;

  constructor(
    private readonly request: Request,
    private readonly session: Session,
  ) {}

  async *of(source: Source): AsyncGenerator<unknown, void> {
    const { signal } = this.request;
    const wake = (): void => this.#wakeConsumer?.();
    signal?.addEventListener('abort', wake);
    void this.#read(source);
    try {
      for (;;) {
        signal?.throwIfAborted();
        const [oldest] = this.#running;
        if (!oldest && this.#isRead) return;
        if (oldest) yield* this.#resultsOf(oldest);
        else await new Promise<void>((resolve) => (this.#wakeConsumer = resolve));
      }
    } finally {
      signal?.removeEventListener('abort', wake);
      this.#isClosed = true;
      this.session.close();
      this.#wakeReader?.();
      // A reader that waits for room closes the source now. One that waits for the source does when that answers.
      await new Promise(setImmediate);
    }
  }

  async *#resultsOf({ results, done }: Running): AsyncGenerator<unknown, void> {
    // The results before an item that throws come first.
    await done.catch(() => {});
    for (const result of results) {
      this.request.signal?.throwIfAborted();
      yield result;
    }
    await done;
    this.#running.shift();
    this.#wakeReader?.();
  }

  async #read(source: Source): Promise<void> {
    const { pool, maxWorkers = Infinity } = this.request;
    const isFull = (): boolean => this.#running.length > BATCHES_PER_WORKER * Math.min(pool.size, maxWorkers);
    try {
      for await (const item of source) {
        if (!this.#isClosed) this.#add(item);
        while (isFull() && !this.#isClosed) await new Promise<void>((resolve) => (this.#wakeReader = resolve));
        if (this.#isClosed) break;
      }
      this.#flush();
    } catch (error) {
      this.#flush();
      this.#enqueue([], Promise.reject(error));
    }
    this.#isRead = true;
    this.#wakeConsumer?.();
  }

  #add(item: unknown): void {
    if (hasIdentity(item) && (!this.#hasObjects || this.#packed?.holds(item))) {
      this.#flush();
      this.#hasObjects = true;
      this.#packed = this.session.pack();
    }
    this.#packed?.add(item);
    this.#items.push(item);
    if (typeof item === 'string') this.#textBytes += item.length;
    const bytes = this.#packed?.capture.size ?? this.#textBytes;
    if (this.#items.length >= this.#batchSize || bytes > MOST_BYTES) this.#flush();
    // A slow source must not hold back the items that it has given.
    else this.#flushSoon ??= setImmediate(() => this.#flush());
  }

  #flush(): void {
    clearImmediate(this.#flushSoon);
    this.#flushSoon = undefined;
    if (this.#items.length === 0 || this.#isClosed) return;
    const [start, items] = [this.#sent, this.#items];
    const results: unknown[] = [];
    const batch: Batch = {
      start,
      items,
      next: start,
      packed: this.#packed,
      isCut: false,
      standsAlone: false,
      take: (index, result) => void (results[index - start] = result),
      advanced: (ms) => {
        const fitting = Math.floor((BATCH_MS * items.length) / Math.max(ms, 0.01));
        this.#batchSize = Math.max(1, Math.min(fitting, 4 * items.length, MOST_ITEMS));
        this.request.onProgress?.({ done: batch.next, total: this.#isRead ? this.#sent : Infinity });
      },
    };
    this.#enqueue(results, this.session.run(batch, this.#hasObjects));
    this.#sent += items.length;
    this.#items = [];
    this.#packed = undefined;
    this.#hasObjects = false;
    this.#textBytes = 0;
  }

  #enqueue(results: unknown[], done: Promise<void>): void {
    // The consumer meets a failure in its turn, or never.
    done.catch(() => {});
    this.#running.push({ results, done });
    this.#wakeConsumer?.();
  }
}
