// The calls whose items are all known at the start.
import { callbackBody } from '../../compiler/body.js';
import { warn } from '../../diagnostics/index.js';
import { unitOf } from '../../heap/units.js';
import { startProgress } from '../../report/progress.js';
import { hasIdentity, type Batch } from './batch.js';
import type { AnyFunction, Request } from './request.js';
import { Session } from './session.js';

/** Copies the callback and the items before it first awaits. */
async function runList(
  request: Request,
  items: readonly unknown[],
  first: number,
  accumulator?: { total: unknown },
): Promise<unknown[]> {
  const keepsResults = request.method === 'map' || request.method === 'filter';
  // oxlint-disable-next-line unicorn/no-new-array -- It is filled by index, and Array.from is many times slower.
  const results = new Array<unknown>(keepsResults ? items.length : 0);
  if (first === items.length) return results;
  const total = items.length;
  // The list itself travels where it may have holes, or the callback takes it.
  const takesList = request.callback.length > (accumulator ? 3 : 2);
  const objects = takesList || items.includes(undefined) || items.some(hasIdentity) ? items : undefined;
  const session = new Session(request, { objects, accumulator, isEndless: false });
  const progress = startProgress(request.name, total);
  const batch: Batch = {
    start: 0,
    items,
    next: first,
    isCut: true,
    standsAlone: false,
    take(index, result) {
      if (keepsResults) results[index] = result;
    },
    advanced() {
      progress.update(batch.next);
      request.onProgress?.({ done: batch.next, total });
    },
  };
  try {
    await session.run(batch);
    return results;
  } finally {
    progress.finish();
    session.close();
  }
}

export function mapList(request: Request, items: readonly unknown[]): Promise<unknown[]> {
  return runList(request, items, 0);
}

/** `initial` is empty where the first item is to be the initial value. */
export async function reduceList(
  request: Request,
  items: readonly unknown[],
  initial: [unknown] | [],
): Promise<unknown> {
  const first = initial.length > 0 ? 0 : items.findIndex((_, index) => index in items) + 1;
  if (first + initial.length === 0) throw new TypeError('Reduce of empty array with no initial value');
  const accumulator = { total: initial.length > 0 ? initial[0] : items[first - 1] };
  const unit = unitOf(request.callback);
  if (items.length === first || (unit && callbackBody(unit, 'reduce'))) {
    await runList(request, items, first, accumulator);
    return accumulator.total;
  }
  const message = "The callback's use of its total cannot be told apart from the rest, so the items run in order.";
  const advice = 'Do the heavy part in `map`, and reduce its results.';
  warn({ code: 'dependent-items', place: request.origin, message, advice });
  const whole: Request = { ...request, method: 'map', onProgress: undefined, callback: foldWith(request.callback) };
  const [total] = await runList(whole, [{ items, first, initial: accumulator.total }], 0);
  request.onProgress?.({ done: items.length, total: items.length });
  return total;
}

/** What it returns runs on a worker. */
function foldWith(reducer: AnyFunction): AnyFunction {
  return async (fold) => {
    const { items, first, initial } = fold as { items: unknown[]; first: number; initial: unknown };
    let total = initial;
    for (let index = first; index < items.length; index++) {
      if (index in items) total = await reducer(total, items[index], index, items);
    }
    return total;
  };
}
