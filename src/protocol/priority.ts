import { constants, getPriority, setPriority } from 'node:os';

/** On a core that it must share, such a thread gets a quarter of the time. */
const NICENESS = 5;

let hasYielded = false;

/**
 * For a thread that only helps the main thread. V8 collects the main thread's garbage and optimises its code on other
 * cores, and the main thread waits for that, so those threads must come first. This cannot be taken back.
 */
export function yieldToMainThread(): void {
  // Elsewhere it would apply to the whole process.
  if (hasYielded || process.platform !== 'linux') return;
  hasYielded = true;
  try {
    setPriority(Math.min(getPriority() + NICENESS, constants.priority.PRIORITY_LOW));
  } catch {
    // A sandbox may forbid it.
  }
}
