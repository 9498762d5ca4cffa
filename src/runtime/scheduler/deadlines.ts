// When a running chunk is too late.

import type { Piece } from './ledger.js';
import type { ScheduledJob } from './scheduled-job.js';
import type { Roster } from './roster.js';
import type { Attempt } from './types.js';

/** A timeout counts from the chunk's start. Sending the broadcast and opening it get this long on top. */
const SET_UP_MS = 120_000;
/** A chunk has stalled after this many times its expected time, but never sooner than a busy machine may take. */
const STALL_FACTOR = 3;
const MIN_STALL_MS = 1_000;
/** The same for a worker that has the job set up, where a copy on another node takes nothing from the original. */
const MIN_WARM_STALL_MS = 250;
/** Stands in for the expected time while nothing has been measured. */
const BLIND_EXPECTATION_MS = 3_000;
/** When several copies are all slow, it is more likely the iterations that are, so each waits this much longer. */
const BACK_OFF = 4;
/** On a large cluster it does happen that a chunk's second node dies too. */
const MAX_UNLUCKY_COPIES = 2;

export interface RunningChunk<Payload> {
  readonly attempt: Attempt;
  readonly scheduled: ScheduledJob<Payload>;
  readonly piece: Piece<Payload>;
  startedAtMs?: number;
}

export function timeoutAtMs<Payload>({ attempt, scheduled, startedAtMs }: RunningChunk<Payload>): number {
  return (startedAtMs ?? attempt.sentAtMs + SET_UP_MS) + (scheduled.spec.timeoutMs ?? Infinity);
}

/** When a piece deserves one more copy, given those that are running, the oldest first. */
export function raceAtMs<Payload>(copies: readonly RunningChunk<Payload>[], roster: Roster): number {
  const newest = copies.at(-1);
  if (!newest?.scheduled.spec.race) return Infinity;
  const { worker, range, sentAtMs } = newest.attempt;
  const { paces } = newest.scheduled;
  const speed = paces.speed(worker.id);
  const runMs = speed === undefined ? BLIND_EXPECTATION_MS : (range.end - range.start) / speed;
  const leastMs = roster.spansNodes && paces.knows(worker.id) ? MIN_WARM_STALL_MS : MIN_STALL_MS;
  const stallMs = Math.max(leastMs, STALL_FACTOR * (runMs + roster.messageMs(worker.id)));
  if (roster.spansNodes && isLeftBehind(copies)) return sentAtMs + stallMs;
  return sentAtMs + stallMs * BACK_OFF ** (copies.length - 1);
}

/** Whether the piece after this one is done, so that it is more likely the worker that is slow than the iterations. */
export function isLeftBehind<Payload>(copies: readonly RunningChunk<Payload>[]): boolean {
  return copies.length <= MAX_UNLUCKY_COPIES && copies[0]!.piece.next?.finished !== undefined;
}
