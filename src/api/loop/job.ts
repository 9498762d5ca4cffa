// Runs one batch on the workers, and commits its chunks until one cannot be.
import { settings } from '../../settings/index.js';
import { tracer } from '../../report/index.js';
import { startProgress } from '../../report/progress.js';
import { OutcomeReader } from '../../tracking/commit/outcome-reader.js';
import type { Conflict } from '../../tracking/commit/validator.js';
import type { ChunkValue, Stop } from '../../tracking/messages.js';
import type { Speculation } from '../../speculation/speculation.js';
import { Committer } from '../../speculation/committer.js';
import type { Job, JobFailure, JobOptions, JobResult, Pool } from '../../runtime/pool/index.js';
import type { Entry } from './entry.js';
import type { Batch } from './iterations.js';

export type Ending =
  | { readonly kind: 'done' }
  | Stop
  | { readonly kind: 'conflict'; readonly conflict: Conflict }
  | { readonly kind: 'failure'; readonly failure: JobFailure }
  /** The oldest chunk may be going round for ever on stale data. */
  | { readonly kind: 'overdue' }
  /** Committing takes as long as the serial loop would. */
  | { readonly kind: 'slow' };

export interface JobTerms extends Pick<JobOptions, 'schedule' | 'maxWorkers' | 'msPerIteration'> {
  readonly pool: Pool;
  readonly patienceMs: number;
  /** Whether the job is to end where it is slower than the serial loop. */
  readonly mustPay: boolean;
}

const now = performance.now.bind(performance);
/** Commits are judged only once they have taken this long. */
const JUDGED_COMMIT_MS = 100;
/** A chunk may take this many times as long as the job has so far, since the first ones are often the smallest. */
const LARGEST_CHUNK_GROWTH = 32;

const loadSlicing = (): typeof import('../../speculation/slices/index.js') =>
  require('../../speculation/slices/index.js');

export class LoopJob {
  iterations = 0;
  chunks = 0;
  workerMs = 0;
  commitMs = 0;
  workers = 0;
  readonly #committer: Committer;

  constructor(
    private readonly entry: Entry,
    private readonly batch: Batch,
    private readonly attempt: Speculation,
    private readonly terms: JobTerms,
  ) {
    this.#committer = new Committer(attempt);
  }

  /** It throws what an ordered statement throws. */
  run(): Ending {
    const { entry, batch, attempt } = this;
    const { pool, schedule, maxWorkers, msPerIteration } = this.terms;
    const { name, figures } = entry.state;
    const sliced = settings().cluster ? loadSlicing().sliceUp(attempt, batch.count) : undefined;
    const broadcast = pool.broadcast('transaction', sliced?.payload ?? attempt.payload);
    const range = { start: 0, end: batch.count };
    const race = !attempt.terms.unchecked;
    const job = pool.start<ChunkValue>({
      name,
      broadcast,
      range,
      schedule,
      maxWorkers,
      msPerIteration: entry.state.pace.hasFinishedAJob ? msPerIteration : undefined,
      inputFor: sliced?.inputFor,
      retries: 1,
      race,
      sameEngine: true,
    });
    const progress = startProgress(name, entry.done + batch.count);
    try {
      const ending = this.#follow(job, () => progress.update(entry.done));
      if (ending.kind === 'done') sliced?.remember();
      return ending;
    } finally {
      progress.finish();
      job.cancel();
      broadcast.release();
      this.workers = job.figures.workers;
      figures.addJob({ ...job.figures, chunks: this.chunks });
    }
  }

  #follow(job: Job<ChunkValue>, onCommit: () => void): Ending {
    const { mustPay, msPerIteration = Infinity } = this.terms;
    const startedAtMs = now();
    for (;;) {
      const step = job.nextSync(this.#patienceMs(now() - startedAtMs));
      if (!step && this.#committer.validator.hasChanges) return { kind: 'overdue' };
      if (!step) continue;
      if (step.type !== 'result')
        return step.type === 'end' ? { kind: 'done' } : { kind: 'failure', failure: step.failure };
      const ending = this.#commit(step, job.id);
      if (ending) return ending;
      onCommit();
      const isSlow = this.commitMs > Math.max(JUDGED_COMMIT_MS, this.workerMs, 0.9 * this.iterations * msPerIteration);
      if (mustPay && isSlow && step.range.end < this.batch.count) return { kind: 'slow' };
    }
  }

  /** How long the oldest chunk may take before it is suspected. No honest one outlasts all that is left to do. */
  #patienceMs(elapsedMs: number): number {
    const restMs = ((this.batch.count - this.iterations) * this.workerMs) / Math.max(1, this.iterations);
    return Math.max(this.terms.patienceMs, 4 * elapsedMs, Math.min(restMs, LARGEST_CHUNK_GROWTH * elapsedMs));
  }

  #commit({ range, value: { outcome, stop }, workerMs }: JobResult<ChunkValue>, job: number): Ending | undefined {
    if (!outcome) return stop;
    const { entry, batch } = this;
    const { state } = entry;
    const startedAtMs = now();
    const conflict = this.#committer.conflictOf(outcome);
    if (conflict) return { kind: 'conflict', conflict };
    const reader = this.#committer.read(outcome);
    if (!(reader instanceof OutcomeReader)) return reader;
    const count = range.end - range.start;
    batch.confirm?.(count);
    this.#committer.apply(outcome, reader, { result: (iteration, value) => batch.result?.(iteration, value) });
    batch.advance(count);
    tracer()?.span('commit', { name: state.name, job, ...range }, startedAtMs);
    entry.done += count;
    entry.committed += count;
    state.iterations += count;
    state.figures.workerIterations += count;
    this.iterations += count;
    this.chunks++;
    this.workerMs += workerMs;
    this.commitMs += now() - startedAtMs;
    return stop;
  }
}
