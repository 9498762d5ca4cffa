// A job as its caller holds it.

import type { Attempt, Delivery } from '../scheduler/types.js';
import { now } from './clock.js';
import { JobFailure } from './failure.js';
import type { Job, JobFigures, JobOptions, JobResult, JobStep } from './types.js';

export type JobOutcome = 'done' | 'failed' | 'cancelled';

/** What a job needs of its dispatcher. */
export interface JobHost {
  /** Takes in what has arrived, and then returns the job's next step if that is known. */
  take(job: number): Delivery<JobResult> | undefined;
  /** Blocks until `take` may have something, or for less. */
  wait(timeoutMs: number): void;
  hold(): void;
  letGo(): void;
  end(job: PoolJob, outcome: JobOutcome): void;
}

export class PoolJob implements Job {
  schedulingMs = 0;
  readonly #networkMs = new Map<string, number>();
  readonly #workers = new Set<number>();
  readonly #waiting: ((step: JobStep) => void)[] = [];
  #chunks = 0;
  #retries = 0;
  #lastStep: JobStep | undefined;
  #waking = false;

  constructor(
    readonly id: number,
    readonly options: JobOptions,
    private readonly host: JobHost,
  ) {}

  get figures(): JobFigures {
    return {
      chunks: this.#chunks,
      retries: this.#retries,
      workers: this.#workers.size,
      schedulingMs: this.schedulingMs,
      networkMs: Object.fromEntries(this.#networkMs),
    };
  }

  nextSync(timeoutMs: number): JobStep | undefined {
    const untilMs = now() + timeoutMs;
    for (;;) {
      const step = this.#take();
      if (step || now() >= untilMs) return step;
      this.host.wait(untilMs - now());
    }
  }

  next(): Promise<JobStep> {
    const step = this.#waiting.length === 0 ? this.#take() : undefined;
    if (step) return Promise.resolve(step);
    this.host.hold();
    return new Promise((resolve) => this.#waiting.push(resolve));
  }

  cancel(): void {
    this.#end({ type: 'end' }, 'cancelled');
    this.wake();
  }

  /** Gives those who await a step the ones that are known. */
  wake(): void {
    // Taking a step may bring in more news for this very job.
    if (this.#waking) return;
    this.#waking = true;
    try {
      for (let step; this.#waiting.length > 0 && (step = this.#take());) {
        this.#waiting.shift()!(step);
        this.host.letGo();
      }
    } finally {
      this.#waking = false;
    }
  }

  countAttempt({ cause }: Attempt): void {
    if (cause !== 'first') this.#retries++;
  }

  countNetwork(node: string, ms: number): void {
    this.#networkMs.set(node, (this.#networkMs.get(node) ?? 0) + Math.max(0, ms));
  }

  #take(): JobStep | undefined {
    if (this.#lastStep) return this.#lastStep;
    const delivery = this.host.take(this.id);
    if (delivery?.type === 'result') {
      this.#chunks++;
      this.#workers.add(delivery.payload.worker);
      return delivery.payload;
    }
    if (delivery?.type === 'end') this.#end(delivery, 'done');
    else if (delivery) {
      const { reason, range, nodes, cause } = delivery;
      this.#end({ type: 'failure', failure: new JobFailure(this.options.name, reason, range, nodes, cause) }, 'failed');
    }
    return this.#lastStep;
  }

  #end(step: JobStep, outcome: JobOutcome): void {
    if (this.#lastStep) return;
    this.#lastStep = step;
    this.host.end(this, outcome);
  }
}
