import { parseSchedule } from '../../src/settings/schedule.js';
import { Scheduler } from '../../src/runtime/scheduler/scheduler.js';
import type { Attempt, Delivery, Instruction, JobSpec, Limits } from '../../src/runtime/scheduler/types.js';

export type JobDraft = Partial<Omit<JobSpec, 'schedule'>> & { schedule?: string; iterations?: number };

export function jobSpec({ schedule = 'dynamic', iterations = 4, id = 1, ...rest }: JobDraft): JobSpec {
  const range = { start: 0, end: iterations };
  return { id, broadcast: id, range, schedule: parseSchedule(schedule), retries: 1, race: false, ...rest };
}

/** A scheduler with a hand-turned clock. A chunk's payload is its range, as `start-end`. */
export class Rig {
  readonly scheduler: Scheduler<string>;
  readonly log: Instruction[] = [];
  nowMs = 0;

  /** Workers are numbered from 1, each on the given node. */
  constructor(nodes: readonly string[], limits: Partial<Limits> = {}) {
    this.scheduler = new Scheduler({ maxHeldBytes: Infinity, patienceMs: 30_000, ...limits });
    nodes.forEach((node, index) => this.scheduler.workerJoined({ id: index + 1, node, engine: 'this' }));
  }

  advance(ms = 0) {
    this.nowMs += ms;
    this.log.push(...this.scheduler.advance(this.nowMs));
    return this;
  }

  start(draft: JobDraft) {
    this.scheduler.jobStarted(jobSpec(draft));
    return this.advance();
  }

  finish(worker: number, how: { end?: number; final?: boolean; bytes?: number } = {}) {
    const { range, sentAtMs } = this.scheduler.attemptOn(worker)!;
    const { end = range.end, final = false, bytes = 0 } = how;
    const times = { openMs: 0, workerMs: this.nowMs - sentAtMs };
    this.scheduler.chunkDone(worker, { end, final, bytes, payload: `${range.start}-${end}`, ...times }, this.nowMs);
    return this.advance();
  }

  throwOn(worker: number, cause = 'oops') {
    this.scheduler.chunkFailed(worker, 'threw', cause);
    return this.advance();
  }

  kill(worker: number) {
    this.scheduler.workerLeft(worker, 'killed');
    return this.advance();
  }

  rangeOn(worker: number) {
    const range = this.scheduler.attemptOn(worker)?.range;
    return range && `${range.start}-${range.end}`;
  }

  attempts(type: 'run' | 'cancel'): Attempt[] {
    return this.log.flatMap((instruction) => (instruction.type === type ? [instruction.attempt] : []));
  }

  /** Everything that the job can deliver now. */
  take(job = 1) {
    const taken: (string | Delivery<string>)[] = [];
    for (let next = this.scheduler.take(job); next; next = this.scheduler.take(job)) {
      if (next.type !== 'result') return [...taken, next.type === 'end' ? 'end' : next];
      taken.push(next.payload);
    }
    this.advance();
    return taken;
  }
}
