// The main thread's own writes to files are not tracked. So a chunk says how each file looked before it was read.
import { statSync } from 'node:fs';

/** File systems take their times from a clock that ticks this slowly, or every two seconds if they keep no fractions. */
const TICK_MS = 20;
const COARSE_TICK_MS = 2000;
const UNSURE = 'unsure';

// Programs replace `Date.now` in their tests.
const { timeOrigin } = performance;
const sinceStartMs = performance.now.bind(performance);

export function stampOf(path: string): string {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return 'absent';
    const { dev, ino, size, mtimeMs, ctimeMs } = stats;
    // A second write within one tick would leave the times as they are.
    const isRecent =
      Math.abs(timeOrigin + sinceStartMs() - ctimeMs) < (ctimeMs % 1000 === 0 ? COARSE_TICK_MS : TICK_MS);
    return isRecent ? UNSURE : `${dev} ${ino} ${size} ${mtimeMs} ${ctimeMs}`;
  } catch (error) {
    return String((error as NodeJS.ErrnoException).code);
  }
}

export function hasChanged(path: string, stamp: string): boolean {
  return stamp === UNSURE || stampOf(path) !== stamp;
}
