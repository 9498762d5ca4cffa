// `map`, `forEach`, `filter` and `reduce`, whose items are all known at the start. A call that proves small ends here,
// without the driver having been loaded.
import { isObject, isThenable } from '../../heap/graph.js';
import { tracer } from '../../report/index.js';
import { CALLS } from '../../runtime/cost-constants.js';
import { settings } from '../../settings/index.js';
import type { CallMethod } from '../../tracking/messages.js';
import { seededEntry } from '../loop/seeding.js';
import type { CompiledCall } from './compiled.js';
import { windowAfter, type CallbackCosts } from './costs.js';
import { Items, now } from './items.js';
import { badArgument, requestFor, type Request } from './request.js';
import type { Options } from './types.js';

/** `arguments`, or a rest parameter. */
const TAKES_ALL_ARGUMENTS = /\barguments\b|\.\.\.\s*[\w$]+\s*\)\s*(=>|\{)/;

/** `entry` is the exported function that the program called. `initial` is empty where `reduce` was given none. */
export async function callOnList(
  method: CallMethod,
  entry: object,
  items: Iterable<unknown>,
  callback: unknown,
  options: Options | undefined,
  initial: readonly unknown[] = [],
): Promise<unknown> {
  const request = requestFor(method, entry, callback, options);
  if (!(Symbol.iterator in Object(items))) throw badArgument(method, 'an array or another iterable', items);
  const list = new ListItems(request, Array.isArray(items) ? items : [...items], initial);
  const startedAtMs = now();
  try {
    const rest = list.run();
    if (rest) await rest;
    return list.result;
  } finally {
    request.site.figures.totalMs += now() - startedAtMs;
  }
}

class ListItems extends Items {
  /** `reduce`'s running value. */
  total: unknown;
  readonly #results: unknown[];
  readonly #costs: CallbackCosts;
  /** The program's own array, and the items as they were when the program was first let run. */
  readonly #given: unknown[];
  #copy: unknown[] | undefined;
  #item: unknown;
  #reported = 0;

  constructor(request: Request, list: unknown[], initial: readonly unknown[]) {
    const startsFromItem = request.method === 'reduce' && initial.length === 0;
    if (startsFromItem && list.length === 0) throw new TypeError('Reduce of empty array with no initial value');
    super(request, seededEntry(), Number(startsFromItem), list.length);
    this.total = startsFromItem ? list[0] : initial[0];
    this.#given = list;
    this.#costs = request.site.costsOf(request.source);
    // oxlint-disable-next-line unicorn/no-new-array -- It is filled by index, and Array.from is many times slower.
    this.#results = new Array<unknown>(request.method === 'map' ? list.length : 0);
  }

  get result(): unknown {
    const { method } = this.request;
    if (method === 'map') this.#results.length = this.next;
    if (method === 'forEach') return undefined;
    return method === 'reduce' ? this.total : this.#results;
  }

  /** The program may reuse its array once the call has returned. Only a callback that can reach that must see it. */
  get list(): unknown[] {
    return this.#copy && !this.#costs.reachesList ? this.#copy : this.#given;
  }

  /** Undefined if all the items have run. Otherwise what they need has been copied, if it can be. */
  run(): Promise<unknown> | undefined {
    const { request } = this;
    const { callback, source, method, force, strict, timeoutMs, signals } = request;
    const costs = this.#costs;
    if (this.left === 0) return undefined;
    if (settings().off) return this.runHere(Infinity);
    // Nothing could stop an item on this thread, or tell whether it could have run on a worker.
    const needsWorkers = force || strict || timeoutMs !== undefined || signals.length > 0 || !!this.seeded;
    // A `perWorker` that names nothing is found out on the way to the workers.
    const isUnchecked = request.perWorker.length > 0 && costs.msPerItem === undefined;
    const isTimed = !needsWorkers && !isUnchecked && costs.mayTime(this.left);
    let pending = isTimed ? this.#runWhileSmall() : undefined;
    if (this.left === 0) return undefined;

    costs.reachesList ||= callback.length > (method === 'reduce' ? 3 : 2) || TAKES_ALL_ARGUMENTS.test(source);
    if (!strict && !costs.mayTryWorkers()) return this.#runRestHere(pending);
    const { ListOnWorkers } = require('./list-on-workers.js') as typeof import('./list-on-workers.js');
    const onWorkers = new ListOnWorkers(this, costs);
    const restMs = isTimed && !pending ? this.left * costs.msPerItem! : undefined;
    const compiled = needsWorkers || pending ? undefined : this.#startKernel();
    // The workers need the snapshot if a kernel stops half-way.
    if (!pending && !onWorkers.capture(compiled ? undefined : restMs) && !compiled)
      pending = this.#runWhileSmall({ isSmall: true });
    if (this.left === 0) return undefined;
    this.#copy = Array.prototype.concat.call([], this.#given);
    if (compiled) return compiled.finish().then((isDone) => (isDone ? onWorkers.close() : onWorkers.run()));
    return pending ? pending.then(() => onWorkers.run()) : onWorkers.run();
  }

  take(index: number, result: unknown): void {
    if (this.request.method === 'map') this.#results[index] = result;
    else this.#results.push(result);
  }

  advanced(): void {
    if (this.next === this.#reported) return;
    this.#reported = this.next;
    this.request.onProgress?.({ done: this.next, total: this.end });
  }

  protected call(): unknown {
    const { callback, method } = this.request;
    const { list, next } = this;
    const item = (this.#item = list[next]);
    return method === 'reduce' ? callback(this.total, item, next, list) : callback(item, next, list);
  }

  protected takeOwn(result: unknown): void {
    const { method } = this.request;
    if (method === 'map') this.#results[this.next] = result;
    else if (method === 'reduce') this.total = result;
    else if (method === 'filter' && result) this.#results.push(this.#item);
  }

  /** As in `for…of`, the items that the callback adds to the list are visited, and those that it removes are not. */
  override changing<Result>(change: () => Result): Result {
    const { list } = this;
    const { length } = list;
    const result = change();
    this.end += list.length - length;
    return result;
  }

  #startKernel(): CompiledCall | undefined {
    const { onCluster, perWorker } = this.request;
    const costs = this.#costs;
    if (onCluster || perWorker.length > 0 || this.left * (costs.msPerItem ?? 0) < CALLS.compilingMs) return undefined;
    return (require('./compiled.js') as typeof import('./compiled.js')).CompiledCall.start(this, costs);
  }

  #runRestHere(pending: Promise<void> | undefined): Promise<unknown> {
    this.#copy = Array.prototype.concat.call([], this.#given);
    return pending ? pending.then(() => this.runHere(Infinity)) : this.runHere(Infinity);
  }

  /** Runs items without a pause. Where one returns a promise, it stops, and returns the promise of that item's end. */
  #runWhileSmall({ isSmall } = { isSmall: false }): Promise<void> | undefined {
    const { site } = this.request;
    const costs = this.#costs;
    const { warmUpMs, optimising } = CALLS;
    const areObjects = isObject(this.#given[this.next]);
    const mayBeSmall = costs.isSmall(this.left, costs.msPerItem ?? 0, areObjects);
    const [startedAtMs, first] = [now(), this.next];
    let pending: PromiseLike<unknown> | undefined;
    try {
      for (let count = 1, atMs = startedAtMs, lastRate = Infinity; !pending && this.left > 0;) {
        const [before, sinceMs] = [this.next, atMs];
        pending = this.#runWindow(count);
        atMs = now();
        // The engine's warming up, or a pause for garbage, makes a window slow. Nothing makes one fast.
        const rate = (atMs - sinceMs) / Math.max(1, this.next - before);
        costs.msPerItem = Math.min(rate, lastRate);
        lastRate = rate;
        const isWarm =
          atMs - startedAtMs > (mayBeSmall && costs.msPerItem < optimising.itemMs ? optimising.ms : warmUpMs);
        if (isWarm && !isSmall && !costs.isSmall(this.left, costs.msPerItem, areObjects)) break;
        count = windowAfter(count, atMs - sinceMs, this.left);
      }
    } catch (thrown) {
      site.iterations++;
      throw thrown;
    } finally {
      site.iterations += this.next - first + Number(!!pending);
      site.figures.costs.serialMs += now() - startedAtMs;
      costs.totalMs += now() - startedAtMs;
      tracer()?.span('serial', { name: site.name, reason: 'probe' }, startedAtMs);
    }
    if (pending) return this.finishLater(pending, startedAtMs).then(() => this.advanced());
    return void this.advanced();
  }

  /** The same as `runOne` for each item, but as quick as the built-in methods. */
  #runWindow(count: number): PromiseLike<unknown> | undefined {
    const { callback, method } = this.request;
    const [list, results] = [this.#given, this.#results];
    const [isMap, isReduce, isFilter] = [method === 'map', method === 'reduce', method === 'filter'];
    const end = this.next + count;
    let { next: index, total } = this;
    try {
      for (; index < end && index < list.length; index++) {
        const item = list[index];
        const result = isReduce ? callback(total, item, index, list) : callback(item, index, list);
        if (isThenable(result)) {
          this.#item = item;
          return result;
        }
        if (isMap) results[index] = result;
        else if (isReduce) total = result;
        else if (isFilter && result) results.push(item);
      }
      return undefined;
    } finally {
      this.next = index;
      this.total = total;
      this.end = list.length;
    }
  }
}
