// Runs a numeric callback as a compiled kernel, in parts so short that the event loop stays free. Nothing is taken from
// it until it has run every item, so the workers can still run them all if it stops.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { integers } from '../../kernels/range.js';
import { RangeFigures } from '../../runtime/figures.js';
import { KernelCosts, type Effort } from '../../runtime/kernel-costs.js';
import { settings } from '../../settings/index.js';
import { FixedData } from '../kernel/fixed-data.js';
import { runKernel } from '../kernel/index.js';
import type { SurveyedData } from '../kernel/survey.js';
import type { MethodCall } from '../loop/method-call.js';
import { kernelOfMethod } from '../loop/method-kernel.js';
import type { CallbackCosts } from './costs.js';
import { now } from './items.js';
import type { CallList } from './list-on-workers.js';

/** A part should take about this long, or a few times what the shortest has taken, since that is mostly copying. */
const PART_MS = 15;
const PART_GROWTH = 4;
/** Later items may cost far more than those that were timed. */
const FEWEST_PARTS = 32;
const MOST_ITEMS = 2 ** 16;
/** One item is never split, and may take as long compiled as it does in JavaScript. */
const LONGEST_ITEM_MS = 20;
/** Taken at once, since a test may replace it. */
const letOthersRun = nextTurn;

export class CompiledCall {
  readonly #call: MethodCall;
  readonly #data: FixedData<SurveyedData>;
  readonly #figures = new RangeFigures();
  readonly #first: number;
  /** How many items the next part is to have. */
  #count: number;
  #shortestMs = Infinity;
  /** `filter`'s items, as they were at the call. */
  readonly #candidates: readonly unknown[];

  private constructor(
    private readonly items: CallList,
    private readonly costs: CallbackCosts,
    private readonly msPerItem: number,
  ) {
    const { request, list, next, total } = items;
    const method = request.method as MethodCall['method'];
    const call = {
      method,
      callback: request.callback,
      list,
      receiver: list,
      thisValue: undefined,
      length: list.length,
    };
    this.#call = { ...call, next, results: [], accumulator: total };
    this.#first = next;
    // Rounded up, so that calls of about one size share a kernel.
    const size = 2 ** Math.ceil(Math.log2(items.end));
    this.#data = new FixedData({
      starts: integers(0, size),
      mostItems: Math.min(Math.max(size / FEWEST_PARTS, 16), MOST_ITEMS),
    });
    this.#count = PART_MS / msPerItem;
    this.#candidates = method === 'filter' ? [...list] : [];
  }

  /** Takes the data at the time of the call, and runs a first part if the kernel is at hand. Undefined if it declines. */
  static start(items: CallList, costs: CallbackCosts): CompiledCall | undefined {
    const { msPerItem } = costs;
    if (!settings().compile || msPerItem === undefined || msPerItem > LONGEST_ITEM_MS) return undefined;
    const compiled = new CompiledCall(items, costs, msPerItem);
    if (!compiled.#runPart(true)) return undefined;
    compiled.#data.fix();
    return compiled;
  }

  /** Returns whether it has run all the items. Otherwise it has run none. */
  async finish(): Promise<boolean> {
    const { items } = this;
    const { method, site } = items.request;
    const call = this.#call;
    while (call.next < items.end) {
      await letOthersRun();
      if (!this.#runPart(false)) return false;
    }
    for (let index = this.#first; index < items.end; index++) {
      if (method === 'map') items.take(index, call.results[index]);
      else if (method === 'filter' && call.results[index]) items.take(index, this.#candidates[index]);
    }
    const { tier, workerIterations, workers, chunks } = this.#figures;
    Object.assign(site.figures, { engine: 'compiled', tier, workers: Math.max(site.figures.workers, workers) });
    site.figures.workerIterations += workerIterations;
    site.figures.chunks += chunks;
    site.iterations += items.left;
    [items.total, items.next] = [call.accumulator, items.end];
    items.advanced();
    return true;
  }

  #runPart(isAtCall: boolean): boolean {
    const { items, msPerItem } = this;
    const { site, pool, schedule = { name: 'auto' }, maxWorkers } = items.request;
    const count = Math.max(
      1,
      Math.min(items.end - this.#call.next, Math.floor(this.#count), this.#data.parts.mostItems),
    );
    const [isFirst, startedAtMs] = [this.#call.next === this.#first, now()];
    const loop = kernelOfMethod(this.#call, count);
    if (!loop) return false;
    const request = { ...loop, site: this.costs, name: site.name, count, pool, schedule, maxWorkers, force: false };
    // The data must be found at the call. Compiling can wait for a turn of its own.
    const effort: Effort = isAtCall ? 'lower' : 'compile';
    const terms = { effort, msPerIteration: msPerItem, figures: this.#figures, fixedData: this.#data };
    const { committed, stopped } = runKernel({ ...request, ...terms });
    if (isAtCall && KernelCosts.of(this.costs, false).lacksKernel) return true;
    loop.advance(committed);
    const ms = now() - startedAtMs;
    this.#shortestMs = Math.min(this.#shortestMs, ms);
    if (!isFirst) this.#count = count * Math.min(PART_GROWTH, Math.max(PART_MS, 3 * this.#shortestMs) / ms);
    if (site.figures.engine !== 'compiled') site.figures.notCompiled = stopped;
    return committed > 0 && !stopped;
  }
}
