/** Bound early, as a program's tests may put a fake clock in its place. */
export const now: () => number = performance.now.bind(performance);

/** Node fires a longer timer at once. */
export const MAX_TIMER_MS = 2 ** 31 - 1;
