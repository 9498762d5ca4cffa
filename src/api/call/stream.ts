// Results in order from a source of any length. It is read only a few batches ahead of the consumer, and an item's
// effects are committed only when the consumer asks for its result.
import { clearImmediate, setImmediate } from 'node:timers';
import { viewFacts } from '../../heap/graph.js';
import { throwIfAborted, untilAborted } from '../../runtime/async-steps.js';
import { CALLS } from '../../runtime/cost-constants.js';
import type { JobResult } from '../../runtime/pool/index.js';
import { hasIdentity } from './items-copy.js';
import { now } from './items.js';
import type { Request } from './request.js';
import { LateBatch, Session } from './session.js';

type Source = Iterable<unknown> | AsyncIterable<unknown>;

/** Taken at once, since a test may replace them. */
const timers = { setImmediate, clearImmediate };

/** A stream that is never read to its end drops its snapshot when the program has dropped the stream. */
const unread = new FinalizationRegistry<Session>((session) => session.close());

/** Captures the callback at once, and reads the source from the first `next`. */
export function streamResults(request: Request, source: Source): AsyncGenerator<unknown, void> {
  const session = new Session(request);
  const stream = new ResultStream(request, session);
  unread.register(stream, session);
  return stream.of(source);
}

/** Something that is waited for again and again. */
class Wakeup {
  #next: { promise: Promise<void>; resolve(): void } | undefined;

  wait(): Promise<void> {
    if (!this.#next) {
      let resolve!: () => void;
      this.#next = { promise: new Promise((given) => (resolve = given)), resolve };
    }
    return this.#next.promise;
  }

  wake(): void {
    this.#next?.resolve();
    this.#next = undefined;
  }
}

class StreamBatch extends LateBatch {
  readonly results: unknown[] = [];
  textBytes = 0;
  /** Set once it has ended. */
  outcome: { readonly failed: boolean; readonly error?: unknown } | undefined;
  readonly asked = new Wakeup();

  constructor(
    private readonly stream: ResultStream,
    first: number,
  ) {
    super(stream.session, stream.request, first);
  }

  take(index: number, result: unknown): void {
    this.results[index - this.first] = result;
  }

  advanced(): void {
    this.stream.advanced(this.next);
  }

  override turn(): Promise<void> | undefined {
    return this.stream.wanted >= this.next ? undefined : this.asked.wait().then(() => this.turn());
  }

  received(result: JobResult): Promise<void> | undefined {
    const count = result.range.end - result.range.start;
    if (count === 0) return undefined;
    this.stream.noteChunk(count, result.workerMs);
    return this.turn();
  }

  protected call(): unknown {
    const { callback } = this.request;
    return callback(this.values[this.next - this.first], this.next);
  }

  protected takeOwn(result: unknown): void {
    this.take(this.next, result);
    this.stream.hasResult.wake();
  }
}

class ResultStream {
  readonly request: Request;
  /** The index of the last result that the consumer has asked for. */
  wanted = -1;
  readonly hasResult = new Wakeup();
  readonly #hasRoom = new Wakeup();
  readonly #closing = new AbortController();
  readonly #running: StreamBatch[] = [];
  #filling: StreamBatch | undefined;
  #drawn = 0;
  #batchSize = 1;
  #flushSoon: NodeJS.Immediate | undefined;
  #sourceEnd: StreamBatch['outcome'];
  #isDrawing = false;
  #lastItem: unknown;
  /** Whether the source may change an item to make the next, which it then must not be asked for too early. */
  #mayReuseItems = false;

  constructor(
    request: Request,
    readonly session: Session,
  ) {
    this.request = { ...request, signals: [...request.signals, this.#closing.signal] };
  }

  async *of(source: Source): AsyncGenerator<unknown, void> {
    const { signals, site } = this.request;
    const startedAtMs = now();
    const reading = this.#read(source);
    try {
      for (;;) {
        const index = ++this.wanted;
        this.#running[0]?.asked.wake();
        let batch: StreamBatch | undefined;
        while (!(batch = this.#batchWith(index))) {
          if (this.#running.length === 0 && this.#sourceEnd?.failed) throw this.#sourceEnd.error;
          if (this.#running.length === 0 && this.#sourceEnd) return;
          this.#hasRoom.wake();
          await untilAborted(this.hasResult.wait(), signals);
        }
        throwIfAborted(signals);
        yield batch.results[index - batch.first];
      }
    } finally {
      site.figures.totalMs += now() - startedAtMs;
      this.#closing.abort();
      this.session.close();
      this.#hasRoom.wake();
      // A reader that waits for room closes the source now. One that waits for the source does when that answers.
      await (this.#isDrawing ? undefined : reading);
    }
  }

  advanced(done: number): void {
    this.hasResult.wake();
    this.request.onProgress?.({ done, total: this.#sourceEnd ? this.#drawn : Infinity });
  }

  noteChunk(count: number, workerMs: number): void {
    const fitting = Math.floor((CALLS.batch.ms * count) / Math.max(workerMs, 0.01));
    this.#batchSize = Math.max(1, Math.min(fitting, 4 * this.#batchSize, CALLS.batch.mostItems));
  }

  /** Undefined while that result is not there. It throws what the item has thrown. */
  #batchWith(index: number): StreamBatch | undefined {
    const running = this.#running;
    while (running[0]?.outcome?.failed === false && running[0].end <= index) {
      running.shift();
      running[0]?.asked.wake();
      this.#hasRoom.wake();
    }
    const [oldest] = running;
    if (oldest && index < oldest.next) return oldest;
    if (oldest?.outcome?.failed) throw oldest.outcome.error;
    return undefined;
  }

  async #read(source: Source): Promise<void> {
    const { signal } = this.#closing;
    try {
      this.#isDrawing = true;
      for await (const item of source) {
        this.#isDrawing = false;
        if (!signal.aborted) this.#add(item);
        while (this.#isFull() && !signal.aborted) await this.#hasRoom.wait();
        if (signal.aborted) break;
        this.#isDrawing = true;
      }
      this.#sourceEnd = { failed: false };
    } catch (error) {
      this.#sourceEnd = { failed: true, error };
    }
    this.#flush();
    this.hasResult.wake();
  }

  get #readsAhead(): boolean {
    return !this.session.isSerial && !this.#mayReuseItems;
  }

  #isFull(): boolean {
    const { pool, maxWorkers = Infinity } = this.request;
    if (!this.#readsAhead) return this.wanted < this.#drawn;
    return this.#running.length > CALLS.batch.perWorker * Math.min(pool.size, maxWorkers);
  }

  #add(item: unknown): void {
    // The second item shows whether the source reuses the first.
    this.#mayReuseItems =
      hasIdentity(item) && (this.#drawn === 0 || (this.#mayReuseItems && isSamePlace(item, this.#lastItem)));
    this.#lastItem = item;
    if (!this.#filling?.add(item)) {
      this.#flush();
      this.#filling = new StreamBatch(this, this.#drawn);
      this.#filling.add(item);
    }
    this.#drawn++;
    const batch = this.#filling!;
    if (typeof item === 'string') batch.textBytes += item.length;
    const isLarge = (batch.copy?.items.size ?? batch.textBytes) > CALLS.batch.mostBytes;
    if (batch.left >= this.#batchSize || isLarge || !this.#readsAhead) this.#flush();
    // A slow source must not hold back the items that it has given.
    else this.#flushSoon ??= timers.setImmediate(() => this.#flush());
  }

  #flush(): void {
    const batch = this.#filling;
    timers.clearImmediate(this.#flushSoon);
    this.#flushSoon = this.#filling = undefined;
    if (!batch || this.#closing.signal.aborted) return;
    this.#running.push(batch);
    const end = (outcome: StreamBatch['outcome']): void => {
      batch.outcome = outcome;
      this.hasResult.wake();
    };
    this.session.run(batch).then(
      () => end({ failed: false }),
      (error: unknown) => end({ failed: true, error }),
    );
  }
}

function isSamePlace(item: unknown, other: unknown): boolean {
  if (!ArrayBuffer.isView(item) || !ArrayBuffer.isView(other)) return item === other;
  const [one, two] = [viewFacts(item), viewFacts(other)];
  return one.buffer === two.buffer && one.byteOffset === two.byteOffset;
}
