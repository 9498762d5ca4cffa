// Runs a batch as a job, and commits its chunks until one cannot be.
import { tracer } from '../../report/index.js';
import type { Conflict } from '../../tracking/commit/validator.js';
import type { ChunkValue, Stop } from '../../tracking/messages.js';
import { refuse } from '../../runtime/refusal.js';
import type { Job, JobFailure, JobResult, JobStep } from '../../runtime/pool/index.js';
import type { Batch } from './batch.js';
import type { Request } from './request.js';
import type { Round } from './round.js';
import { withCallersStack } from './wording.js';

export type Setback =
  | Stop
  | { readonly kind: 'conflict'; readonly conflict: Conflict }
  /** The oldest chunk may be going round for ever on stale data. */
  | { readonly kind: 'overdue' };

/** What the callback throws comes as a result, so these failures are not its doing. */
const OF_PARFOR = new Set<JobFailure['reason']>(['open', 'threw']);

export interface Waiting {
  /** Settles when all earlier batches have. */
  readonly turn: Promise<unknown>;
  readonly patienceMs: number;
}

/** It throws what the callback throws. With no setback, the batch is done or must simply start again. */
export async function follow(
  request: Request,
  round: Round,
  batch: Batch,
  waiting: Waiting,
): Promise<Setback | undefined> {
  const { signal } = request;
  const job = round.start(batch);
  const startedAtMs = performance.now();
  let interrupt!: () => void;
  const interrupted = new Promise<void>((resolve) => (interrupt = resolve)).then(() => job.cancel());
  const forget = round.onEnd(interrupt);
  signal?.addEventListener('abort', interrupt);
  const turn = Promise.race([waiting.turn, interrupted]);
  try {
    for (;;) {
      const mayBeStale = round.captured.hasChanges && !round.captured.history.isIncomplete && !batch.standsAlone;
      const patienceMs = Math.max(waiting.patienceMs, 4 * (performance.now() - startedAtMs));
      const step = await (mayBeStale ? nextWithin(job, turn, patienceMs) : job.next());
      if (!step || !mayPassOthers(step, round, batch)) await turn;
      signal?.throwIfAborted();
      if (round.isOver || step?.type === 'end') return undefined;
      if (!step) return { kind: 'overdue' };
      if (step.type === 'failure' && OF_PARFOR.has(step.failure.reason)) refuse('workers-failed', step.failure.message);
      if (step.type === 'failure') throw request.pool.error ?? step.failure;
      if (batch.packed && round.captured.isStale(batch.packed)) return undefined;
      const setback = commit(request, step, round, batch, job.id);
      if (setback) return setback;
    }
  } finally {
    forget();
    signal?.removeEventListener('abort', interrupt);
    job.cancel();
  }
}

/** The time counts from the batch's turn. */
async function nextWithin(
  job: Job<ChunkValue>,
  turn: Promise<unknown>,
  ms: number,
): Promise<JobStep<ChunkValue> | undefined> {
  await turn;
  let timer: NodeJS.Timeout | undefined;
  const expiry = new Promise<undefined>((resolve) => (timer = setTimeout(() => resolve(undefined), ms)));
  return Promise.race([job.next(), expiry]).finally(() => clearTimeout(timer));
}

/** A slow call of a prepared function holds up only those that both read and change its captures. */
function mayPassOthers(step: JobStep<ChunkValue>, round: Round, batch: Batch): boolean {
  if (!batch.standsAlone) return false;
  if (step.type !== 'result') return true;
  const { outcome } = step.value;
  if (!outcome || (outcome.reads.words.length > 0 && outcome.changes.words.length > 0)) return false;
  return !round.captured.conflictOf(outcome);
}

function commit(
  request: Request,
  chunk: JobResult<ChunkValue>,
  round: Round,
  batch: Batch,
  job: number,
): Setback | undefined {
  const { range, value, workerMs } = chunk;
  const { outcome, numbers = [], stop } = value;
  if (!outcome) return stop;
  const startedAtMs = performance.now();
  const conflict = round.captured.conflictOf(outcome);
  if (conflict) return { kind: 'conflict', conflict };
  const thrownAt = stop?.kind === 'exit' && stop.isResult ? range.end - 1 : undefined;
  let thrown: unknown;
  const refusal = round.captured.commit(outcome, batch.packed, (index, result) => {
    if (index === thrownAt) thrown = result;
    else batch.take(index, result);
  });
  if (refusal) return refusal;
  for (let at = 0; at < numbers.length; at++) batch.take(range.start + at, numbers[at]);
  round.committedItems += range.end - range.start;
  round.captured.committedItems += range.end - range.start;
  batch.next = thrownAt ?? range.end;
  tracer()?.span('commit', { name: request.name, job, ...range }, startedAtMs);
  if (thrownAt !== undefined) throw withCallersStack(thrown, request);
  batch.advanced(workerMs);
  return stop;
}
