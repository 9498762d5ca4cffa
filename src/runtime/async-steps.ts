// Carries out the driver's steps from the event loop, for library calls and declared tasks.
import { clearTimeout, setTimeout } from 'node:timers';
import { MAX_TIMER_MS } from './pool/clock.js';
import type { Job, JobStep } from './pool/index.js';
import type { Steps } from './workload.js';

export interface AsyncStepOptions {
  readonly signal?: AbortSignal | undefined;
  /** Runs the next iterations on this thread, and says how many that were. */
  run?(count: number): Promise<number> | number;
}

/** It rejects with what the steps throw, or with the signal's reason. Either way their job is cancelled. */
export async function followSteps(steps: Steps, { signal, run }: AsyncStepOptions): Promise<void> {
  /** The step that a job has been asked for, which may outlast one wait. */
  let asked: { job: Job; step: Promise<JobStep> } | undefined;
  const cancel = (): void => asked?.job.cancel();
  const waitFor = async (job: Job, timeoutMs: number): Promise<JobStep | undefined> => {
    if (asked?.job !== job) asked = { job, step: job.next() };
    const step = await within(asked.step, timeoutMs);
    if (step) asked = undefined;
    return step;
  };
  signal?.addEventListener('abort', cancel);
  try {
    for (let reply: unknown; ;) {
      signal?.throwIfAborted();
      const { done, value: step } = steps.next(reply);
      if (done) return;
      signal?.throwIfAborted();
      if (step.kind === 'wait') reply = await waitFor(step.job, step.timeoutMs);
      else reply = await (step.kind === 'run' ? run!(step.count) : step.promise);
    }
  } finally {
    signal?.removeEventListener('abort', cancel);
    steps.return();
  }
}

function within<Value>(promise: Promise<Value>, timeoutMs: number): Promise<Value | undefined> {
  if (timeoutMs > MAX_TIMER_MS) return promise;
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, timeoutMs, undefined);
    void promise.then((value) => {
      clearTimeout(timer);
      resolve(value);
    });
  });
}
