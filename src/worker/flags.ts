// What a worker and those who watch it tell each other through shared memory, since the worker may be computing.

const CANCELLED = 0;
const HELD = 1;
const BEGUN = 2;
const STARTED = 3;
const ENDED = 4;
const FLAG_COUNT = 5;

/** Values of the `HELD` slot besides a chunk's id. */
const NO_CHUNK = 0;
const ABANDONED = -1;

/** The state of one worker and its chunk. */
export class WorkerFlags {
  readonly #slots: Int32Array;

  constructor(readonly memory: SharedArrayBuffer = new SharedArrayBuffer(FLAG_COUNT * Int32Array.BYTES_PER_ELEMENT)) {
    this.#slots = new Int32Array(memory);
  }

  get hasStarted(): boolean {
    return Atomics.load(this.#slots, STARTED) === 1;
  }

  /** Whether it may be computing now, for a chunk that is wanted or not. */
  get isBusy(): boolean {
    return this.hasStarted && Atomics.load(this.#slots, HELD) !== NO_CHUNK && Atomics.load(this.#slots, ENDED) === 0;
  }

  markStarted(): void {
    Atomics.store(this.#slots, STARTED, 1);
  }

  markEnded(): void {
    Atomics.store(this.#slots, ENDED, 1);
    Atomics.notify(this.#slots, ENDED);
  }

  /** False means that the time ran out. */
  waitForEnd(timeoutMs: number): boolean {
    return Atomics.wait(this.#slots, ENDED, 0, timeoutMs) !== 'timed-out';
  }

  hand(chunk: number): void {
    Atomics.store(this.#slots, HELD, chunk);
  }

  holds(chunk: number): boolean {
    return Atomics.load(this.#slots, HELD) === chunk;
  }

  /** The worker has opened the chunk's broadcast, and goes on to run it. */
  begin(chunk: number): void {
    Atomics.store(this.#slots, BEGUN, chunk);
  }

  hasBegun(chunk: number): boolean {
    return Atomics.load(this.#slots, BEGUN) === chunk;
  }

  cancel(chunk: number): void {
    Atomics.store(this.#slots, CANCELLED, chunk);
  }

  isCancelled(chunk: number): boolean {
    return Atomics.load(this.#slots, CANCELLED) === chunk;
  }

  /** Only one of `answer` and `abandon` succeeds, so a worker is never killed in its next chunk for this one. */
  answer(chunk: number): boolean {
    return Atomics.compareExchange(this.#slots, HELD, chunk, NO_CHUNK) !== ABANDONED;
  }

  abandon(chunk: number): boolean {
    return Atomics.compareExchange(this.#slots, HELD, chunk, ABANDONED) === chunk;
  }
}
