// Takes a chunk from one iteration to the next.
import type { Range } from '../../protocol/work.js';
import { RandomStream } from '../random.js';
import type { PromiseWatch } from './promises.js';
import type { Transaction } from './transaction.js';

const now = performance.now.bind(performance);

/** Reading the clock takes as long as a cheap iteration, so it is read about this often, within so many iterations. */
const CLOCK_INTERVAL_MS = 0.02;
const LONGEST_STRIDE = 8;

export class Cursor {
  /** The iteration that is running; once the chunk has ended, the first that it did not run. */
  at: number;
  hasEnded = false;
  random: RandomStream | undefined;
  readonly #deadlineMs: number;
  #stride = 1;
  #untilClock = 1;
  #clockMs = 0;

  constructor(
    readonly range: Range,
    readonly transaction: Transaction,
    private readonly promises: PromiseWatch,
    private readonly seeding: { readonly seed: number; readonly offset: number } | undefined,
    limitMs = Infinity,
  ) {
    this.#deadlineMs = now() + limitMs;
    this.at = range.start - 1;
  }

  next(): boolean {
    const { transaction, range, seeding } = this;
    if (transaction.stop || transaction.needs) transaction.abandon();
    if (this.at >= range.start) this.promises.check();
    const at = ++this.at;
    this.hasEnded = at === range.end || (at > range.start && (transaction.hasHadEnough || this.#isLate()));
    if (seeding) this.random = new RandomStream(seeding.seed, seeding.offset + at);
    return !this.hasEnded;
  }

  /** Makes the iteration that has just run the chunk's last. */
  end(): void {
    this.promises.check();
    this.at++;
    this.hasEnded = true;
  }

  #isLate(): boolean {
    if (this.#deadlineMs === Infinity || --this.#untilClock > 0) return false;
    const nowMs = now();
    this.#stride = nowMs - this.#clockMs < CLOCK_INTERVAL_MS ? Math.min(2 * this.#stride, LONGEST_STRIDE) : 1;
    this.#untilClock = this.#stride;
    this.#clockMs = nowMs;
    return nowMs > this.#deadlineMs;
  }
}
