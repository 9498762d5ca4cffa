// Gives the iterations of one entry to a compiled kernel, for as long as that pays.
import type { Schedule } from '../../settings/schedule.js';
import { settings } from '../../settings/index.js';
import type { Pool } from '../../runtime/pool/index.js';
import type { Iterations } from './iterations.js';
import type { LoopState } from './state.js';

/** Loading the kernel engine; and the shortest rest that a kernel can help. */
const LOAD_MS = 25;
const SHORTEST_REST_MS = 0.2;
const LONG_REST_MS = 500;
/** An array method still visits every item afterwards, which is most of what a cheaper iteration costs. */
const CHEAPEST_CALLBACK_MS = 1e-4;
/** The serial loop runs the iterations around a bail-out and the kernel goes on, if that is rare and they are a small part. */
const MOST_BAIL_OUTS = 3;
const MOST_SUSPECT_SHARE = 1 / 16;

const withoutKernel = new WeakSet<LoopState>();

interface Context {
  readonly entry: { readonly state: LoopState; done: number };
  readonly pool: Pool;
  readonly schedule: Schedule;
  readonly maxWorkers: number | undefined;
}

export class KernelTurns {
  /** The estimate of the rest at which a kernel was last declined. */
  #declinedAtMs = 0;
  #bailOuts = 0;

  constructor(private readonly context: Context) {}

  /** Returns how many iterations the serial loop is to run before the next turn; undefined if no kernel has run. */
  run(iterations: Iterations, count: number): number | undefined {
    const { entry, pool, schedule, maxWorkers } = this.context;
    const { state, done } = entry;
    const { name, figures } = state;
    const { force } = settings();
    const { msPerIteration } = state.model;
    if (msPerIteration === undefined && !state.model.wantsRound(count, pool.size, false)) return undefined;
    const loop = this.#isWorthAsking(count, msPerIteration ?? Infinity) && iterations.forKernel();
    if (!loop) return undefined;
    // Workers start while the kernel loads. A rest this long needs them with or without one.
    const isLong = count * (msPerIteration ?? 0) > LONG_REST_MS;
    // A cluster has no size until it is joined.
    if (settings().cluster ? isLong || force : isLong && Math.min(pool.size, maxWorkers ?? 2) > 1) pool.warm();
    const { runKernel } = require('../kernel/index.js') as typeof import('../kernel/index.js');
    const run = runKernel({
      ...loop,
      site: state,
      name,
      count,
      done,
      pool,
      schedule,
      maxWorkers,
      force,
      msPerIteration,
    });
    const { committed, suspects = 0 } = run;
    if (run.never) withoutKernel.add(state);
    if (committed > 0) {
      loop.advance(committed);
      entry.done += committed;
      state.iterations += committed;
      figures.workerIterations += run.workerIterations;
      figures.engine = 'compiled';
      figures.addJob(run);
    }
    if (suspects > 0 && suspects <= (done + count) * MOST_SUSPECT_SHARE && ++this.#bailOuts <= MOST_BAIL_OUTS)
      return suspects;
    if (run.stopped)
      this.#declinedAtMs = force || committed + suspects > 0 ? Infinity : count * (msPerIteration ?? Infinity);
    return committed > 0 ? 0 : undefined;
  }

  #isWorthAsking(count: number, msPerIteration: number): boolean {
    const { state } = this.context.entry;
    const { awaits, kind } = state.descriptor;
    const { force, compile } = settings();
    if (!compile || awaits || withoutKernel.has(state) || this.#declinedAtMs === Infinity) return false;
    if (force) return true;
    if (kind !== 'for' && kind !== 'for-of' && msPerIteration < CHEAPEST_CALLBACK_MS) return false;
    const restMs = count * msPerIteration;
    return restMs > Math.max(SHORTEST_REST_MS, 4 * this.#declinedAtMs) && state.model.serialMs + restMs > LOAD_MS;
  }
}
