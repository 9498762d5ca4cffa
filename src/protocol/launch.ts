// What a local worker is given when it starts.

/** The descriptors of a worker process. */
export const PIPES = {
  /** Frames for the worker, which its event loop reads. */
  orders: 3,
  /** Frames from the worker, and the replies to its calls. The worker blocks on it, so it needs no event loop. */
  answers: 4,
  /** A line for each cancelled chunk. When it closes, the parent is gone. */
  lifeline: 5,
} as const;

/** Holds NODE_OPTIONS while a worker starts, so that it does not load the program's loaders. */
export const PARKED_NODE_OPTIONS = 'PARFOR_PARKED_NODE_OPTIONS';
