// The thread that makes outlines. It leaves when it is idle, since parsing leaves it with a large heap.
import { constants, getPriority, setPriority } from 'node:os';
import { workerData } from 'node:worker_threads';
import {
  outlineAsJson,
  storedOutline,
  THREAD_GONE,
  type OutlineAnswer,
  type OutlineThreadData,
  type Question,
} from './outlines.js';

/** A capture finds scripts one import at a time, so more questions tend to follow soon. */
const IDLE_MS = 500;

// The main thread and the workers come first. Elsewhere than on Linux, this would apply to the whole process.
try {
  if (process.platform === 'linux') setPriority(Math.min(getPriority() + 5, constants.priority.PRIORITY_LOW));
} catch {
  // A sandbox may forbid it.
}

const { port, openRequests } = workerData as OutlineThreadData;

const idle = setTimeout(() => {
  if (Atomics.compareExchange(openRequests, 0, 0, THREAD_GONE) === 0) process.exit();
}, IDLE_MS);

port.on('message', ([id, source]: Question) => {
  port.postMessage([id, storedOutline(source) ?? outlineAsJson(source)] satisfies OutlineAnswer);
  Atomics.sub(openRequests, 0, 1);
  idle.refresh();
});
