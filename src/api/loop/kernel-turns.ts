// Offers the rest of one entry to a compiled kernel at each pause of the serial loop, for as long as that pays.
import { KernelCosts } from '../../runtime/kernel-costs.js';
import type { Pool } from '../../runtime/pool/index.js';
import { settings } from '../../settings/index.js';
import type { Schedule } from '../../settings/schedule.js';
import type { Iterations } from './iterations.js';
import type { LoopState } from './state.js';

interface Context {
  readonly entry: { readonly state: LoopState; done: number };
  readonly pool: Pool;
  readonly schedule: Schedule;
  readonly maxWorkers: number | undefined;
}

let kernels: typeof import('../kernel/index.js') | undefined;

export class KernelTurns {
  /** The estimate of the rest at which a kernel was last declined. */
  #declinedAtMs = 0;
  #bailOuts = 0;

  constructor(private readonly context: Context) {}

  /** Returns how many iterations the serial loop is to run before the next turn; undefined if no kernel has run. */
  run(iterations: Iterations, count: number): number | undefined {
    const { entry, pool, schedule, maxWorkers } = this.context;
    const { state, done } = entry;
    const { name, figures, model } = state;
    const { force, cluster } = settings();
    const { msPerIteration } = model;
    const costs = KernelCosts.of(state, force);
    const loop = this.#isWorthAsking(costs, count) && iterations.forKernel();
    if (!loop) return undefined;
    // A cluster has no size until it is joined.
    if (cluster && costs.needsCluster(model.restMs(count))) pool.warm();
    kernels ??= require('../kernel/index.js') as typeof import('../kernel/index.js');
    const { source, yields = 'values', counters, scope, scopeOf } = loop;
    const {
      committed,
      stopped,
      suspects = 0,
    } = kernels.runKernel({
      site: state,
      name,
      source,
      yields,
      counters,
      count,
      done,
      scope,
      scopeOf,
      pool,
      schedule,
      maxWorkers,
      force,
      figures,
      msPerIteration,
    });
    if (committed > 0) {
      loop.advance(committed);
      entry.done += committed;
      state.iterations += committed;
    }
    figures.notCompiled = figures.engine === 'compiled' ? undefined : stopped;
    if (suspects > 0 && costs.goesOnAfter(++this.#bailOuts, suspects, done + count)) return suspects;
    if (stopped) this.#declinedAtMs = force || committed + suspects > 0 ? Infinity : (model.restMs(count) ?? Infinity);
    return committed > 0 ? 0 : undefined;
  }

  #isWorthAsking(costs: KernelCosts, count: number): boolean {
    const { entry, pool } = this.context;
    const { model, descriptor } = entry.state;
    if (!settings().compile || descriptor.awaits) return false;
    if (model.msPerIteration === undefined && !model.wantsRound(count, pool.size, false)) return false;
    const isMethod = descriptor.kind !== 'for' && descriptor.kind !== 'for-of';
    if (isMethod && !costs.isWorthReplacingCallback(model.msPerIteration ?? Infinity)) return false;
    return costs.isWorthAsking(model.restMs(count) ?? Infinity, this.#declinedAtMs, model.serialMs);
  }
}
