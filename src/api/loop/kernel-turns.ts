// Offers the rest of one entry to a compiled kernel at each pause of the serial loop, for as long as that pays.
import { CodeNotReady, withoutWaiting } from '../../heap/outlines.js';
import { KernelCosts, type LoopTimes } from '../../runtime/kernel-costs.js';
import type { Pool } from '../../runtime/pool/index.js';
import { settings } from '../../settings/index.js';
import type { Schedule } from '../../settings/schedule.js';
import type { KernelRequest, KernelRun } from '../kernel/index.js';
import type { Iterations } from './iterations.js';
import type { LoopState } from './state.js';

export interface EntryProgress {
  readonly state: LoopState;
  done: number;
}

interface Context {
  readonly entry: EntryProgress;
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
  /** The kernel calls into a package, which another thread is parsing. */
  #wait: CodeNotReady | undefined;

  constructor(
    private readonly context: Context,
    private readonly isRepeated = false,
  ) {}

  /** For a later entry of a loop whose kernel has run. */
  static again(entry: EntryProgress): KernelTurns {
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
    if (this.#wait?.hasPassed === false) return this.#goOnAlone(count);
    const costs = KernelCosts.of(state, force);
    const times = this.#timesFor(count);
    const effort = costs.effortFor(times);
    const mayHaveKernel = effort !== 'load' || figures.engine === 'compiled' || costs.isWorthLoading(times);
    const loop = mayHaveKernel && this.#isWorthAsking(costs, times) && iterations.forKernel();
    if (!loop) return this.#untilWarm(costs, times, count);
    costs.expectedMs = Math.max(times.pastMs + (times.restMs ?? 0), times.earlierRunMs ?? 0);
    // A cluster has no size until it is joined.
    if (cluster && costs.needsWorkersSoon()) pool.warm();
    const { source, yields = 'values', counters, scope, scopeOf } = loop;
    const { isRepeated } = this;
    const run = this.#offer({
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
    if (!run) return this.#goOnAlone(count);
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

  /** Undefined where it must be offered again. Few helpers of a package compile, so the loop does not wait to find out. */
  #offer(request: KernelRequest): KernelRun | undefined {
    const { runKernel } = (kernels ??= require('../kernel/index.js') as typeof import('../kernel/index.js'));
    this.#wait = undefined;
    if (request.force || request.msPerIteration === undefined) return runKernel(request);
    try {
      return withoutWaiting(() => runKernel(request));
    } catch (error) {
      if (!(error instanceof CodeNotReady)) throw error;
      this.#wait = error;
      return undefined;
    }
  }

  #untilWarm(costs: KernelCosts, times: LoopTimes, count: number): number | undefined {
    const mayCompile = settings().compile && !this.context.entry.state.descriptor.awaits && this.#declinedAtMs === 0;
    return mayCompile && costs.awaitsWarmUp(times) ? this.#goOnAlone(count) : undefined;
  }

  /** Workers that were started now would be in the way of a kernel. */
  #goOnAlone(count: number): number {
    return (this.#window = this.context.entry.state.model.window(this.#window, count));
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
