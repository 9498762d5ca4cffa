// The jobs of one entry: each takes a snapshot, and runs from there until something stops it.
import { settings } from '../../settings/index.js';
import type { Schedule } from '../../settings/schedule.js';
import { tracer } from '../../report/index.js';
import { Speculation, type Subject, type Terms } from '../../speculation/speculation.js';
import { Knowledge } from '../../speculation/knowledge.js';
import { Refusal } from '../../runtime/refusal.js';
import type { Pool } from '../../runtime/pool/index.js';
import type { Entry } from './entry.js';
import type { Iterations } from './iterations.js';
import { LoopJob } from './job.js';
import { Setbacks } from './setbacks.js';
import type { LoopState } from './state.js';

interface Setting {
  readonly entry: Entry;
  readonly pool: Pool;
  readonly schedule: Schedule;
  readonly maxWorkers: number | undefined;
}

const now = performance.now.bind(performance);

/** A snapshot may take this share of what the rest of the loop would, within these bounds. */
const SNAPSHOT_SHARE = 0.4;
const SHORTEST_BUDGET_MS = 500;
const LONGEST_BUDGET_MS = 60_000;
/** For a loop of a few iterations, none of which has been timed. */
const PRESUMED_REST_MS = 2500;
/** Where the number of iterations is open, each job takes this many times as many as the last. */
const FIRST_BATCH = 256;
const BATCH_GROWTH = 4;
const LARGEST_BATCH = 1 << 20;

const knowledgeByLoop = new WeakMap<LoopState, Knowledge>();

export class Jobs {
  readonly setbacks: Setbacks;
  readonly #knowledge: Knowledge;
  #batchSize = FIRST_BATCH;
  #patienceMs = 1000;

  constructor(private readonly setting: Setting) {
    const { state } = setting.entry;
    if (!knowledgeByLoop.has(state)) knowledgeByLoop.set(state, new Knowledge());
    this.#knowledge = knowledgeByLoop.get(state)!;
    this.setbacks = new Setbacks(this.#knowledge);
  }

  /** Says how the next iteration is to run. Throws a Refusal to give up, and what an ordered statement throws. */
  runJob(
    iterations: Iterations,
    restMs: number | undefined,
    msPerIteration: number | undefined,
  ): 'serially' | 'as it pays' {
    const { entry, pool, schedule, maxWorkers } = this.setting;
    const { state } = entry;
    const startedAtMs = now();
    pool.warm('transaction');
    const batch = iterations.batch(Math.max(this.#batchSize, 4 * pool.size));
    if (batch.count === 0) return 'serially';
    const attempt = this.#attempt(batch.subject, restMs);
    if (!attempt) return 'serially';
    tracer()?.span('snapshot', { name: state.name, bytes: attempt.capture.size }, startedAtMs);
    const terms = {
      pool,
      schedule,
      maxWorkers,
      msPerIteration,
      patienceMs: this.#patienceMs,
      mustPay: !settings().force,
    };
    const job = new LoopJob(entry, batch, attempt, terms);
    let ending: ReturnType<LoopJob['run']>;
    try {
      ending = job.run();
    } finally {
      attempt.release();
    }
    const wallMs = now() - startedAtMs;
    if (ending.kind === 'done') {
      this.#batchSize = Math.min(this.#batchSize * BATCH_GROWTH, LARGEST_BATCH);
      state.pace.noteJob({ ...job, wallMs });
    }
    if (ending.kind === 'overdue') this.#patienceMs *= 2;
    // A job paid if its workers together committed more than one of them could have in the time.
    const wasPoor = job.chunks <= 1 || job.workerMs < 1.2 * wallMs;
    const isSerial = this.setbacks.take(ending, attempt, entry.done, wasPoor && job.chunks <= 2 * pool.size);
    return isSerial ? 'serially' : 'as it pays';
  }

  /** Undefined where the snapshot is too dear for a loop whose length is not known yet. One iteration will tell. */
  #attempt(subject: Subject, restMs: number | undefined): Speculation | undefined {
    try {
      return new Speculation(subject, this.#knowledge, this.#terms(restMs));
    } catch (error) {
      const isOverBudget = error instanceof Refusal && error.diagnostic.code === 'snapshot-too-large';
      if (isOverBudget && restMs === undefined && !settings().force) return undefined;
      throw error;
    }
  }

  #terms(restMs: number | undefined): Terms {
    const { entry, pool } = this.setting;
    const { file, line, clauses, awaits } = entry.state.descriptor;
    const shareMs = settings().force ? Infinity : SNAPSHOT_SHARE * (restMs ?? PRESUMED_REST_MS);
    return {
      origin: { file, line },
      private: clauses.private ?? [],
      unchecked: !!clauses.unchecked,
      awaits,
      sharesMemory: pool.sharesMemory,
      budgetMs: Math.min(Math.max(shareMs, SHORTEST_BUDGET_MS), LONGEST_BUDGET_MS),
      random: entry.seeded && { seed: entry.seeded.seed, offset: entry.done },
    };
  }
}
