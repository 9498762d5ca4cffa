// What threads tell each other through shared memory, because the receiver may be blocked or computing.

const RINGS = 0;
const BEAT = 1;

/** Wakes a main thread that waits without its event loop. Whoever posts it a message rings afterwards. */
export class Bell {
  readonly #slots: Int32Array;
  #heard = 0;

  constructor(readonly memory: SharedArrayBuffer = sharedSlots(2)) {
    this.#slots = new Int32Array(memory);
  }

  ring(): void {
    Atomics.add(this.#slots, RINGS, 1);
    Atomics.notify(this.#slots, RINGS);
  }

  /** Whether it has rung since this was last asked. */
  hasRung(): boolean {
    const before = this.#heard;
    this.#heard = Atomics.load(this.#slots, RINGS);
    return this.#heard !== before;
  }

  /** Returns at once if `hasRung` would be true. False means that the time ran out. */
  wait(timeoutMs: number): boolean {
    return Atomics.wait(this.#slots, RINGS, this.#heard, timeoutMs) !== 'timed-out';
  }

  /** A sign of life that wakes nobody. */
  beat(): void {
    Atomics.store(this.#slots, BEAT, 1);
  }

  /** Whether there has been a beat since this was last asked. */
  hasBeaten(): boolean {
    return Atomics.exchange(this.#slots, BEAT, 0) === 1;
  }
}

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
export class ChunkFlags {
  readonly #slots: Int32Array;

  constructor(readonly memory: SharedArrayBuffer = sharedSlots(FLAG_COUNT)) {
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

function sharedSlots(count: number): SharedArrayBuffer {
  return new SharedArrayBuffer(count * Int32Array.BYTES_PER_ELEMENT);
}
