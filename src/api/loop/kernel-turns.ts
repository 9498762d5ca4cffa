// Offers the rest of one entry to a compiled kernel at each pause of the serial loop, for as long as that pays.
import { KernelCosts, type LoopTimes } from '../../runtime/kernel-costs.js';
import type { Pool } from '../../runtime/pool/index.js';
import { settings } from '../../settings/index.js';
import type { Schedule } from '../../settings/schedule.js';
import type { Iterations } from './iterations.js';
import type { LoopState } from './state.js';

export interface KernelEntry {
  readonly state: LoopState;
  done: number;
}

interface Context {
  readonly entry: KernelEntry;
  readonly pool: Pool;
  readonly schedule: Schedule;
  readonly maxWorkers: number | undefined;
}

let kernels: typeof import('../kernel/index.js') | undefined;
/** Where the kernel of each loop has run. */
const placements = new WeakMap<LoopState, Omit<Context, 'entry'>>();

export class KernelTurns {
  /** The estimate of the rest at which a kernel was last declined. */
  #declinedAtMs = 0;
  #bailOuts = 0;
  #window = 1;

  constructor(
    private readonly context: Context,
    private readonly isRepeated = false,
  ) {}

  /** For a later entry of a loop whose kernel has run. */
  static again(entry: KernelEntry): KernelTurns {
    const { pool, schedule, maxWorkers } = placements.get(entry.state)!;
    return new KernelTurns({ entry, pool, schedule, maxWorkers }, true);
  }

  /** Returns how many iterations the serial loop is to run before the next turn; undefined if no kernel has run. */
  run(iterations: Pick<Iterations, 'forKernel'>, count: number): number | undefined {
    const { entry, pool, schedule, maxWorkers } = this.context;
    const { state, done } = entry;
    const { name, figures, model } = state;
    const { force, cluster } = settings();
    const { msPerIteration } = model;
    const costs = KernelCosts.of(state, force);
    const times = this.#timesFor(count);
    const effort = costs.effortFor(times);
    const mayHaveKernel = effort !== 'load' || figures.engine === 'compiled' || costs.isWorthLoading(times);
    const loop = mayHaveKernel && this.#isWorthAsking(costs, times) && iterations.forKernel();
    if (!loop) return this.#untilWarm(costs, times, count);
    costs.expectedMs = Math.max(times.pastMs + (times.restMs ?? 0), times.earlierRunMs ?? 0);
    // A cluster has no size until it is joined.
    if (cluster && costs.needsWorkersSoon()) pool.warm();
    kernels ??= require('../kernel/index.js') as typeof import('../kernel/index.js');
    const { source, yields = 'values', counters, scope, scopeOf } = loop;
    const { isRepeated } = this;
    const run = kernels.runKernel({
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
      effort,
      isRepeated,
      figures,
      msPerIteration,
    });
    const { committed, stopped, suspects = 0 } = run;
    if (committed > 0) {
      loop.advance(committed);
      entry.done += committed;
      state.iterations += committed;
      // Else a loop that has only ever run compiled could pass for one whose entries are too short to look at.
      model.msPerIteration ??= run.leastSerialMs! / committed;
      model.noteOtherIterations(committed, run.leastSerialMs!);
      if (!isRepeated) placements.set(state, { pool, schedule, maxWorkers });
    }
    figures.notCompiled = figures.engine === 'compiled' ? undefined : stopped;
    if (suspects > 0 && costs.goesOnAfter(++this.#bailOuts, suspects, done + count)) return suspects;
    if (effort === 'lower' && costs.lacksKernel) return 1;
    // It is asked again as soon as it may compile.
    if (stopped && (effort === 'compile' || !costs.lacksKernel))
      this.#declinedAtMs = force || committed + suspects > 0 ? Infinity : (times.restMs ?? Infinity);
    return committed > 0 ? 0 : this.#untilWarm(costs, times, count);
  }

  /** The serial loop goes on alone, since workers that were started now would be in the way of a kernel. */
  #untilWarm(costs: KernelCosts, times: LoopTimes, count: number): number | undefined {
    const { model, descriptor } = this.context.entry.state;
    if (!settings().compile || descriptor.awaits || this.#declinedAtMs > 0 || !costs.awaitsWarmUp(times))
      return undefined;
    return (this.#window = model.window(this.#window, count));
  }

  #timesFor(count: number): LoopTimes {
    const { entry, pool } = this.context;
    const { model } = entry.state;
    const restMs = model.restMs(count);
    const hasFewIterations = restMs === undefined && model.wantsRound(count, pool.size, false);
    return { pastMs: model.serialMs, restMs, earlierRunMs: model.earlierRun?.totalMs, hasFewIterations };
  }

  #isWorthAsking(costs: KernelCosts, { restMs = Infinity }: LoopTimes): boolean {
    const { model, descriptor } = this.context.entry.state;
    if (!settings().compile || descriptor.awaits) return false;
    const isMethod = descriptor.kind !== 'for' && descriptor.kind !== 'for-of';
    if (isMethod && !costs.isWorthReplacingCallback(model.msPerIteration ?? Infinity)) return false;
    return costs.isWorthAnEntry(restMs, this.#declinedAtMs);
  }
}
