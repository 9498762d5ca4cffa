// Carries out the driver's steps from the event loop, for library calls and declared tasks.
import { clearTimeout, setTimeout } from 'node:timers';
import { MAX_TIMER_MS } from './pool/clock.js';
import type { Job, JobResult, JobStep } from './pool/index.js';
import type { Steps } from './workload.js';

export interface AsyncStepOptions {
  /** Any one of them ends the steps. */
  readonly signals: readonly AbortSignal[];
  /** Runs the next iterations on this thread, and says how many that were. */
  run?(count: number): Promise<number> | number;
  /** Called with each chunk's result. The driver gets it once this has settled. */
  beforeCommit?(result: JobResult): Promise<void> | undefined;
}

/**
 * It rejects with what the steps throw, or with a signal's reason. Either way their job is cancelled. Nothing else runs
 * before the first step that has to wait.
 */
export async function followSteps(steps: Steps, { signals, run, beforeCommit }: AsyncStepOptions): Promise<void> {
  /** The step that a job has been asked for, which may outlast one wait. */
  let asked: { job: Job; step: Promise<JobStep> } | undefined;
  const waitFor = async (job: Job, timeoutMs: number): Promise<JobStep | undefined> => {
    if (asked?.job !== job) asked = { job, step: job.next() };
    const step = await within(asked.step, timeoutMs);
    if (step) asked = undefined;
    if (step?.type === 'result') await beforeCommit?.(step);
    return step;
  };
  try {
    for (let reply: unknown; ;) {
      throwIfAborted(signals);
      const { done, value: step } = steps.next(reply);
      if (done) return;
      throwIfAborted(signals);
      if (step.kind === 'await') reply = await step.promise;
      else reply = step.kind === 'run' ? run!(step.count) : waitFor(step.job, step.timeoutMs);
      if (reply instanceof Promise) reply = await untilAborted(reply, signals);
    }
  } finally {
    steps.return();
  }
}

export function throwIfAborted(signals: readonly AbortSignal[]): void {
  for (const signal of signals) signal.throwIfAborted();
}

/** A server's calls may share one signal, and Node warns of an eleventh listener. */
const listenersBySignal = new WeakMap<AbortSignal, Set<(reason: unknown) => void>>();

function listenersOf(signal: AbortSignal): Set<(reason: unknown) => void> {
  if (!listenersBySignal.has(signal)) listenersBySignal.set(signal, new Set());
  return listenersBySignal.get(signal)!;
}

function tellListeners(this: AbortSignal): void {
  for (const listener of listenersOf(this)) listener(this.reason);
}

/** As the promise, but it rejects as soon as one of the signals is aborted. */
export function untilAborted<Value>(promise: PromiseLike<Value>, signals: readonly AbortSignal[]): Promise<Value> {
  if (signals.length === 0) return Promise.resolve(promise);
  return new Promise((resolve, reject) => {
    const stopListening = (): void => {
      for (const signal of signals) {
        listenersOf(signal).delete(fail);
        if (listenersOf(signal).size === 0) signal.removeEventListener('abort', tellListeners);
      }
    };
    const fail = (reason: unknown): void => (stopListening(), reject(reason));
    for (const signal of signals) {
      if (listenersOf(signal).add(fail).size === 1) signal.addEventListener('abort', tellListeners);
    }
    const aborted = signals.find((signal) => signal.aborted);
    if (aborted) fail(aborted.reason);
    promise.then((value) => (stopListening(), resolve(value)), fail);
  });
}

/** Undefined once the time is up. */
export function within<Value>(promise: Promise<Value>, timeoutMs: number): Promise<Value | undefined> {
  if (timeoutMs > MAX_TIMER_MS) return promise;
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, timeoutMs, undefined);
    promise.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
