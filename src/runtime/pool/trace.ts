// What a pool adds to the trace.

import type { WorkerInfo } from '../../backends/backend.js';
import type { ResultMessage } from '../../protocol/messages.js';
import { formatSchedule } from '../../settings/schedule.js';
import type { Attempt, FailureReason } from '../scheduler/types.js';
import type { ChunkArgs, JobArgs } from '../../report/events.js';
import { MAIN_LANE, type Lane, type Recorder } from '../../report/recorder.js';
import { now } from './clock.js';
import { describeCause } from './failure.js';
import type { JobOutcome, PoolJob } from './job.js';

export class PoolTrace {
  readonly #workers = new Map<number, { readonly lane: Lane; readonly node: string }>();
  /** The attempts that have been sent and whose span has not been written. */
  readonly #open = new WeakMap<Attempt, ChunkArgs>();

  constructor(
    private readonly recorder: Recorder,
    private readonly backend: string,
  ) {}

  workerJoined({ id, node }: WorkerInfo): void {
    const lane = this.recorder.newLane(node, id);
    this.#workers.set(id, { lane, node });
    this.recorder.instantOn(lane, 'worker connected', { worker: id, node }, now());
  }

  workerLeft(worker: number): void {
    const known = this.#workers.get(worker);
    if (known) this.recorder.instantOn(known.lane, 'worker lost', { worker, node: known.node }, now());
  }

  jobStarted(job: PoolJob): void {
    const schedule = formatSchedule(job.options.schedule);
    this.recorder.instantOn(MAIN_LANE, 'job start', { ...jobArgs(job), schedule, backend: this.backend }, now());
  }

  jobEnded(job: PoolJob, outcome: JobOutcome): void {
    this.recorder.instantOn(MAIN_LANE, 'job end', { ...jobArgs(job), outcome, ...job.figures }, now());
  }

  chunkSent(job: PoolJob, attempt: Attempt): void {
    const { range, worker, cause, sentAtMs } = attempt;
    const args = { ...jobArgs(job), ...range, worker: worker.id, node: worker.node };
    this.#open.set(attempt, args);
    if (cause === 'first') return;
    this.recorder.instantOn(this.#laneOf(attempt), 're-execution', { ...args, reason: cause }, sentAtMs);
  }

  chunkDone(attempt: Attempt, { end, openMs, workerMs, endedAtMs }: ResultMessage, bytes: number): void {
    const args = { ...this.#open.get(attempt)!, end };
    const lane = this.#laneOf(attempt);
    const nowMs = now();
    const earliestEndMs = attempt.sentAtMs + openMs + workerMs;
    const claimedEndMs = endedAtMs - performance.timeOrigin;
    // Another machine's clock may be off. Then the two transfers are taken to be equally long.
    const plausible = claimedEndMs >= earliestEndMs && claimedEndMs <= nowMs;
    const endMs = plausible ? claimedEndMs : Math.min(nowMs, (earliestEndMs + nowMs) / 2);
    const startMs = Math.max(attempt.sentAtMs, endMs - workerMs);
    this.recorder.spanOn(lane, 'input received', { ...args, openMs }, attempt.sentAtMs, startMs);
    this.recorder.spanOn(lane, 'chunk', { ...args, outcome: 'done' }, startMs, endMs);
    this.recorder.spanOn(lane, 'result sent', { ...args, bytes }, endMs, nowMs);
  }

  chunkFailed(attempt: Attempt, reason: FailureReason, cause: unknown): void {
    const args = this.#close(attempt, 'failed');
    if (!args) return;
    this.recorder.instantOn(
      this.#laneOf(attempt),
      'failure',
      { ...args, reason, message: describeCause(cause) },
      now(),
    );
  }

  chunkCancelled(attempt: Attempt): void {
    this.#close(attempt, 'cancelled');
  }

  #close(attempt: Attempt, outcome: 'failed' | 'cancelled'): ChunkArgs | undefined {
    const args = this.#open.get(attempt);
    this.#open.delete(attempt);
    if (args) this.recorder.spanOn(this.#laneOf(attempt), 'chunk', { ...args, outcome }, attempt.sentAtMs, now());
    return args;
  }

  #laneOf({ worker }: Attempt): Lane {
    return this.#workers.get(worker.id)!.lane;
  }
}

function jobArgs({ id, options: { name, range } }: PoolJob): JobArgs {
  return { job: id, name, start: range.start, end: range.end };
}
