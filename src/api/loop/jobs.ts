// Shows which job of the microtask queue runs next.
import { AsyncResource, createHook, executionAsyncResource } from 'node:async_hooks';
import { promiseHooks } from 'node:v8';

type Listener = (job: object) => void;

let listeners: Listener[] = [];
let isWatching = false;

/** The engine reports the end of an `await` only if there was a hook at its start, so this comes before a file's code. */
export function watchJobs(): void {
  if (!isWatching) promiseHooks.onBefore(announce);
  isWatching = true;
}

export function isWatchingJobs(): boolean {
  return isWatching;
}

/** Those of `queueMicrotask` have no promise. */
const microtasks = createHook({
  before() {
    const resource = executionAsyncResource();
    if (resource instanceof AsyncResource) announce(resource);
  },
});

/** The job is given as the promise that it settles, if there is one. */
export function beforeNextJob(listener: Listener): void {
  listeners.push(listener);
  microtasks.enable();
}

function announce(job: object): void {
  if (listeners.length === 0) return;
  const due = listeners;
  listeners = [];
  microtasks.disable();
  for (const listener of due) listener(job);
}
