// A marked `Promise.all(items.map(callback))`, or `allSettled`. Its callbacks take turns at their awaits, so the main
// thread cannot run some of them first. Either the workers run them all, or the main thread does.
import { AsyncResource } from 'node:async_hooks';
import { types } from 'node:util';
import { settings } from '../../settings/index.js';
import { isInsideLoop } from './nesting.js';
import { historyOf } from './history.js';
import { beforeNextJob } from './jobs.js';
import { hasTickThatMayCallProgram, pendingResource } from './pending-work.js';
import type { LoopState } from './state.js';

export interface GatherCall {
  readonly list: unknown[];
  readonly callback: (...values: unknown[]) => unknown;
  readonly thisValue: unknown;
}

type Handlers = [fulfil: (value: unknown) => void, reject: (reason: unknown) => void];

const now = performance.now.bind(performance);
const { map } = Array.prototype;
const { then } = Promise.prototype;
const OriginalPromise = Promise;

/** Returns what `map` would, as far as `Promise.all` can tell. `caller` is the function that the program has called. */
export function gather(state: LoopState, call: GatherCall, caller: object): unknown[] {
  state.iterations += call.list.length;
  if (!isWorthTrying(state, call.list.length)) return runHere(state, call);
  const { obstacleToGathering } = require('./gather-rules.js') as typeof import('./gather-rules.js');
  const obstacle = obstacleToGathering(call, caller, globalThis.Promise === OriginalPromise);
  if (!obstacle) return runLater(state, call);
  state.fallBack(obstacle);
  return runHere(state, call);
}

/** A first entry cannot be timed, so it goes by its text and by the program's last run. */
function isWorthTrying(state: LoopState, count: number): boolean {
  const { model, descriptor, entries, serialUntil } = state;
  if (count === 0 || entries < serialUntil || isInsideLoop(state)) return false;
  historyOf(state);
  if (!model.wantsWholeEntry(count, descriptor.mayBeLong && descriptor.clauses.auto !== 'guessed')) return false;
  const { placementOf } = require('./placement.js') as typeof import('./placement.js');
  const { poolOf, isCluster, maxWorkers = Infinity } = placementOf(state);
  // The main thread only waits, so one worker would gain nothing.
  return model.isForced || isCluster || Math.min(maxWorkers, poolOf().size) > 1;
}

function runHere(state: LoopState, { list, callback, thisValue }: GatherCall): unknown[] {
  const startedAtMs = now();
  const promises = mapWithSeeds(state, list, callback, thisValue);
  const noteEnd = (): void => {
    state.model.noteOwnIterations(list.length, now() - startedAtMs);
    state.model.noteEntryEnd();
    state.figures.totalMs += now() - startedAtMs;
  };
  const last = promises.at(-1);
  if (types.isPromise(last) && last.constructor === OriginalPromise) then.call(last, noteEnd, noteEnd);
  return promises;
}

function mapWithSeeds(
  state: LoopState,
  list: unknown[],
  callback: GatherCall['callback'],
  thisValue: unknown,
): unknown[] {
  if (settings().seed === undefined || isInsideLoop(state)) return map.call(list, callback, thisValue);
  const seeded = new (require('./seeding.js') as typeof import('./seeding.js')).SeededEntry();
  try {
    return map.call(list, (item, index) => {
      seeded.startIteration(index);
      return callback.call(thisValue, item, index, list);
    });
  } finally {
    seeded.leave();
  }
}

/**
 * Whether other promise jobs are queued shows only when the first of them starts. So the callbacks are put off to a job
 * of their own. If another job comes first, they start on the main thread just before it, which is their serial place.
 */
function runLater(state: LoopState, call: GatherCall): unknown[] {
  const { list, callback, thisValue } = call;
  const handlers: Handlers[] = [];
  const follow = (index: number, result: unknown): void =>
    void OriginalPromise.resolve(result).then(...handlers[index]!);
  const hasTicks = hasTickThatMayCallProgram();
  let hasStarted = false;
  const start = AsyncResource.bind((isAlone: boolean): void => {
    hasStarted = true;
    const { runGathered } = require('./gather-workload.js') as typeof import('./gather-workload.js');
    if (!isAlone)
      state.fallBack({ code: 'other-work-pending', message: 'Other code is waiting to run between the callbacks.' });
    const results = isAlone
      ? runGathered(state, call, hasTicks ? 'callback of process.nextTick' : pendingResource(false))
      : undefined;
    if (!results) return runHere(state, call).forEach((result, index) => follow(index, result));
    // A callback that was rejected has changed nothing, and runs again here to make its error.
    for (let index = 0; index < list.length; index++) {
      if (index in results) handlers[index]![0](results[index]);
      else follow(index, callback.call(thisValue, list[index], index, list));
    }
  });
  const ownJob = then.call(OriginalPromise.resolve(), () => hasStarted || start(true));
  beforeNextJob((job) => job !== ownJob && start(false), hasTicks);
  // `Promise.all` calls `then` on each, and its handlers are later given to the real promises.
  return map.call(list, (_, index) =>
    Object.assign(new OriginalPromise(() => {}), { then: (...given: Handlers) => void (handlers[index] = given) }),
  );
}
