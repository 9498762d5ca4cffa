// How threads tell the main thread of their messages through shared memory, because it may be blocked or computing.

const RINGS = 0;
const BEAT = 1;

/** Wakes a main thread that waits without its event loop. Whoever posts it a message rings afterwards. */
export class Bell {
  readonly #slots: Int32Array;
  #heard = 0;

  constructor(readonly memory: SharedArrayBuffer = new SharedArrayBuffer(2 * Int32Array.BYTES_PER_ELEMENT)) {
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
