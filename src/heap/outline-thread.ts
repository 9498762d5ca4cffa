// The thread that makes outlines. It leaves when it is idle, since parsing leaves it with a large heap.
import { workerData } from 'node:worker_threads';
import { yieldToMainThread } from '../protocol/priority.js';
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

yieldToMainThread();

const { port, openRequests } = workerData as OutlineThreadData;

const idle = setTimeout(() => {
  if (Atomics.compareExchange(openRequests, 0, 0, THREAD_GONE) === 0) process.exit();
}, IDLE_MS);

port.on('message', ([id, source]: Question) => {
  port.postMessage([id, storedOutline(source) ?? outlineAsJson(source)] satisfies OutlineAnswer);
  Atomics.sub(openRequests, 0, 1);
  idle.refresh();
});
