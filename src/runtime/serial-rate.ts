// How long the main thread takes for one iteration.
import { RATE_BLOCKS, WINDOW_MS } from './cost-constants.js';

export class SerialRate {
  /** It follows a change within a few windows, and so suits the sizes of windows and chunks. */
  recentMs: number | undefined;
  /** The rates of the last few stretches of time. An iteration may have changed what arrays do, so this is not one. */
  readonly #blocks = new Float64Array(RATE_BLOCKS.count);
  #blockCount = 0;
  #block = { count: 0, ms: 0 };
  #totalMs = 0;

  /** The quickest of late. One pause of the garbage collector would make a loop seem worth many times the risk. */
  get steadyMs(): number | undefined {
    if (this.#blockCount === 0) return this.recentMs;
    let least = Infinity;
    for (let at = 0; at < this.#blockCount && at < RATE_BLOCKS.count; at++) least = Math.min(least, this.#blocks[at]!);
    return least;
  }

  note(count: number, ms: number): void {
    // A short window says little against a long history, and a long one much.
    const weight = this.recentMs === undefined ? 1 : Math.min(0.7, ms / (4 * WINDOW_MS) + 0.05);
    this.recentMs = weight * (ms / count) + (1 - weight) * (this.recentMs ?? 0);
    const block = this.#block;
    block.count += count;
    block.ms += ms;
    this.#totalMs += ms;
    if (block.ms < Math.min(RATE_BLOCKS.share * this.#totalMs, RATE_BLOCKS.longestMs)) return;
    this.#blocks[this.#blockCount++ % RATE_BLOCKS.count] = block.ms / block.count;
    this.#block = { count: 0, ms: 0 };
  }
}
