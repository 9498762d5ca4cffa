// What threads tell each other through shared memory, because the receiver may be blocked or computing.

const RINGS = 0;
const BEAT = 1;

/** Wakes a master that waits without its event loop. Whoever posts it a message rings afterwards. */
export class Bell {
  readonly #slots: Int32Array;
  #heard = 0;

  constructor(readonly memory: SharedArrayBuffer = twoSlots()) {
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

/** Values of the `HELD` slot besides a chunk's id. */
const NEVER_USED = 0;
const ANSWERED = -1;
const CONDEMNED = -2;

/** The state of one worker's chunk. */
export class ChunkFlags {
  readonly #slots: Int32Array;

  constructor(readonly memory: SharedArrayBuffer = twoSlots()) {
    this.#slots = new Int32Array(memory);
  }

  get used(): boolean {
    return Atomics.load(this.#slots, HELD) !== NEVER_USED;
  }

  hand(chunk: number): void {
    Atomics.store(this.#slots, HELD, chunk);
  }

  cancel(chunk: number): void {
    Atomics.store(this.#slots, CANCELLED, chunk);
  }

  isCancelled(chunk: number): boolean {
    return Atomics.load(this.#slots, CANCELLED) === chunk;
  }

  /** Only one of `answer` and `condemn` succeeds, so a worker is never killed in its next chunk for this one. */
  answer(chunk: number): boolean {
    return Atomics.compareExchange(this.#slots, HELD, chunk, ANSWERED) !== CONDEMNED;
  }

  condemn(chunk: number): boolean {
    return Atomics.compareExchange(this.#slots, HELD, chunk, CONDEMNED) === chunk;
  }
}

function twoSlots(): SharedArrayBuffer {
  return new SharedArrayBuffer(2 * Int32Array.BYTES_PER_ELEMENT);
}
