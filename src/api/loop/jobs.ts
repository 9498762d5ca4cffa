// Shows which job of the microtask queue runs next.
import { AsyncResource, createHook, executionAsyncResource, type HookCallbacks } from 'node:async_hooks';
import { promiseHooks } from 'node:v8';

type Listener = (job: object) => void;

let listeners: Listener[] = [];
let isWatching = false;
let countsTicks = false;

/** The engine reports the end of an `await` only if there was a hook at its start, so this comes before a file's code. */
export function watchJobs(): void {
  if (isWatching) return;
  isWatching = true;
  promiseHooks.onBefore(announce);
  // After Node 20 the same goes for `queueMicrotask`, and an async hook of any kind.
  if (parseInt(process.versions.node) > 20) createHook({ trackPromises: false } as HookCallbacks).enable();
}

export function isWatchingJobs(): boolean {
  return isWatching;
}

/** Those of `queueMicrotask` and `process.nextTick` have no promise. */
const microtasks = createHook({
  before() {
    const resource = executionAsyncResource();
    if (resource instanceof AsyncResource || (countsTicks && !(resource instanceof Promise))) announce(resource);
  },
});

/** The job is given as the promise that it settles, if there is one. */
export function beforeNextJob(listener: Listener, withTicks: boolean): void {
  countsTicks = withTicks;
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
