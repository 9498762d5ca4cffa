// Decides, for an entry that is long enough to think about, how its next iterations run.
import { fail, ParforError } from '../../diagnostics/index.js';
import { parseSchedule, type Schedule } from '../../settings/schedule.js';
import { settings } from '../../settings/index.js';
import { Refusal, refuse } from '../../runtime/refusal.js';
import { poolFor, type Pool } from '../../runtime/pool/index.js';
import type { Entry } from './entry.js';
import type { Iterations } from './iterations.js';
import { KernelTurns } from './kernel-turns.js';
import type { Quiet } from './quiet.js';
import type { Jobs } from './jobs.js';
import { ENDLESS } from './state.js';

const now = performance.now.bind(performance);

/** With no more iterations than this for each worker, a probe could cost a good part of the gain. */
const FEW_ITERATIONS = 6;
/** With more than this for each worker, a second serial iteration costs little. */
const MANY_ITERATIONS = 20;
/** An iteration this long is not run serially just because the workers have yet to start. */
const LONG_ITERATION_MS = 40;
/** Nor is a rest this long, once the serial loop has had time to warm up: the snapshot is then taken while they start. */
const LONG_REST_MS = 1000;
const WARM_UP_MS = 40;
const MOST_RESTLESS_ITERATIONS = 32;

export class Driver {
  /** In here, rather than in the serial loop. */
  spentMs = 0;
  readonly pool: Pool;
  readonly schedule: Schedule;
  readonly maxWorkers: number | undefined;
  #speculation: Jobs | undefined;
  #quiet: Quiet | undefined;
  #restlessIterations = 0;
  readonly #kernel = new KernelTurns(this);

  constructor(readonly entry: Entry) {
    const { cluster, nodes, backend, workers, schedule } = settings();
    const { clauses } = entry.state.descriptor;
    this.pool = poolFor(cluster ? { cluster, nodes } : { backend, workers });
    this.schedule = parseSchedule(clauses.schedule ?? schedule ?? 'auto');
    const most = Math.min(clauses.workers ?? Infinity, workers ?? Infinity);
    this.maxWorkers = most === Infinity ? undefined : most;
  }

  /** Returns how many iterations the serial loop is to run next; undefined to leave that to the probe. */
  run(iterations: Iterations, hasRunSerially: boolean): number | undefined {
    const startedAtMs = now();
    try {
      return this.#decide(iterations, hasRunSerially);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      // A cluster that cannot be joined is a mistake to put right, not a reason to run serially.
      if (this.pool.error instanceof ParforError) fail(this.pool.error.diagnostic);
      this.#quiet?.stop();
      this.#speculation = undefined;
      this.entry.state.fallBack(error.diagnostic);
      return ENDLESS;
    } finally {
      this.spentMs += now() - startedAtMs;
    }
  }

  leave(): void {
    this.#quiet?.stop();
    const recurring = this.#speculation?.setbacks.recurring;
    if (recurring) this.entry.state.fallBack(recurring);
  }

  #decide(iterations: Iterations, hasRunSerially: boolean): number | undefined {
    const { entry } = this;
    const { pace, descriptor } = entry.state;
    const isQuiet = !descriptor.awaits || (hasRunSerially && !!this.#quiet?.look());
    for (;;) {
      const left = iterations.remaining();
      if (left === 0) return 1;
      const msPerIteration = entry.msPerIteration ?? pace.msPerIteration;
      const entryMs = now() - entry.startedAtMs;
      // Where the end is not known, the loop is taken to be half done.
      const openRestMs = Math.max(entryMs, pace.lastEntryMs);
      const restMs = msPerIteration && (left === undefined ? openRestMs : left * msPerIteration);
      const isFew = left !== undefined && left > 1 && left <= FEW_ITERATIONS * this.#workers;
      if (restMs === undefined && !isFew && !settings().force) return 1;
      const window = left === undefined ? undefined : this.#kernel.run(iterations, left, msPerIteration, entryMs);
      if (window === 0) continue;
      if (window !== undefined) return window;
      if (!settings().force && !this.#paysNow(left, restMs, msPerIteration, entryMs)) return undefined;
      if (!isQuiet) return this.#waitForQuiet();
      this.#speculation ??= new (require('./jobs.js') as typeof import('./jobs.js')).Jobs(this);
      if (this.#speculation.runJob(iterations, restMs, msPerIteration) === 'serially') return 1;
    }
  }

  get #workers(): number {
    return Math.min(this.maxWorkers ?? Infinity, settings().cluster ? Math.max(2, this.pool.size) : this.pool.size);
  }

  #paysNow(
    left: number | undefined,
    restMs: number | undefined,
    msPerIteration: number | undefined,
    entryMs: number,
  ): boolean {
    const { pool } = this;
    const { pace } = this.entry.state;
    if (this.#workers < 2 || left === 1) return false;
    if (restMs === undefined || msPerIteration === undefined) return true;
    // A first iteration also pays for compiling and for lazy set-up, so it says little about the rest.
    const isFirstOfMany =
      pace.msPerIteration === undefined && this.entry.done === 1 && (left ?? 0) > MANY_ITERATIONS * this.#workers;
    if (!pace.isWorthAJob(restMs, msPerIteration, entryMs, this.#workers)) return false;
    if (this.entry.committed === 0 && pace.wantsToTime(entryMs + restMs)) return false;
    if (pace.isHopeless) {
      pace.forgive();
      refuse('not-worth-it', 'Its last entries took longer on the workers than they do serially.');
    }
    pool.warm('transaction');
    // Loaded while the workers start, rather than while they wait.
    require('./jobs.js');
    if (isFirstOfMany) return false;
    if (restMs > LONG_REST_MS && entryMs > WARM_UP_MS && !settings().cluster) return true;
    return (
      msPerIteration > LONG_ITERATION_MS || pool.error !== undefined || pool.readyWorkers() >= Math.min(2, pool.size)
    );
  }

  #waitForQuiet(): number {
    if (!this.#quiet) {
      this.#quiet = new (require('./quiet.js') as typeof import('./quiet.js')).Quiet();
      this.pool.warm('transaction');
    }
    if (++this.#restlessIterations <= MOST_RESTLESS_ITERATIONS) return 1;
    const { pending } = this.#quiet;
    return refuse(
      'other-work-pending',
      `The body awaits, and ${pending ? `a ${pending} is pending` : 'other code runs'} meanwhile.`,
    );
  }
}
