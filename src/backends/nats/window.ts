// How many frames one link has in flight. Beats and results queue behind them in the same socket, and a frame that is
// very late is asked for again. So the window follows the delay: wide on a fast link, narrow on a slow or shared one.

const FIRST_FRAMES = 2;
/** Enough for 80 MB/s across a continent. */
const MAX_FRAMES = 16;
const WIDEN_BELOW_MS = 200;
const NARROW_ABOVE_MS = 500;

/** Runs at most `limit` actions at a time, in the order in which they came. */
export class Limiter {
  private running = 0;
  private readonly waiting: (() => void)[] = [];

  constructor(public limit: number) {}

  async run<Result>(action: () => Promise<Result>): Promise<Result> {
    await new Promise<void>((admit) => {
      this.waiting.push(admit);
      this.admitNext();
    });
    try {
      return await action();
    } finally {
      this.running--;
      this.admitNext();
    }
  }

  private admitNext(): void {
    while (this.running < this.limit && this.waiting.length > 0) {
      this.running++;
      this.waiting.shift()!();
    }
  }
}

export class Window {
  /** How long the latest frame took. */
  delayMs = 0;
  private readonly frames = new Limiter(FIRST_FRAMES);

  /** Calls `fetch` when there is room for its frame. */
  admit(fetch: () => Promise<Uint8Array>): Promise<Uint8Array> {
    const { frames } = this;
    return frames.run(() => {
      const startedAtMs = performance.now();
      return fetch().finally(() => {
        this.delayMs = performance.now() - startedAtMs;
        if (this.delayMs < WIDEN_BELOW_MS) frames.limit = Math.min(MAX_FRAMES, frames.limit + 1);
        if (this.delayMs > NARROW_ABOVE_MS) frames.limit = Math.max(1, frames.limit - 1);
      });
    });
  }
}

/** Calls `fetch` with each index below `count`, enough at a time for the widest window. Stops at the first failure. */
export async function fetchEach(count: number, fetch: (index: number) => Promise<void>): Promise<void> {
  let next = 0;
  const fetchInTurn = async (): Promise<void> => {
    try {
      while (next < count) await fetch(next++);
    } finally {
      next = count;
    }
  };
  await Promise.all(Array.from({ length: Math.min(count, MAX_FRAMES) }, fetchInTurn));
}
