// A marked array method. The built-in method itself still runs, so holes, species and flattening are its own; but
// its callback is one that pauses like a serial loop, and that knows the results of the iterations which ran elsewhere.
import { types } from 'node:util';
import type { ArrayMethod } from '../../compiler/site.js';
import { Entry } from './entry.js';
import { notAMethod } from './error-text.js';
import type { Iterations } from './iterations.js';
import type { MethodCall } from './method-call.js';
import type { LoopState } from './state.js';

type Method = (this: unknown, ...values: unknown[]) => unknown;

const BUILT_INS = new Set<unknown>(
  [Array, Object.getPrototypeOf(Uint8Array)].flatMap((Class) => [
    Class.from,
    ...['map', 'forEach', 'filter', 'flatMap', 'reduce'].map((name) => Class.prototype[name]),
  ]),
);

/** What stands in the receiver's place for the call. */
export function facadeFor(state: LoopState, method: ArrayMethod, receiver: unknown, isOptional: boolean): unknown {
  if (receiver === null || receiver === undefined) return receiver;
  const builtIn = (receiver as Record<string, unknown>)[method];
  if (isOptional && (builtIn === undefined || builtIn === null)) return { [method]: builtIn };
  const call = (...values: unknown[]): unknown => {
    if (typeof builtIn !== 'function') throw notAMethod(state.descriptor.source, method);
    const isBuiltIn = BUILT_INS.has(builtIn) && !types.isProxy(receiver);
    if (!isBuiltIn)
      state.fallBack({ code: 'unsupported-loop', message: `This ${method} is not that of an array or a typed array.` });
    const isPausable = isBuiltIn && typeof values[method === 'from' ? 1 : 0] === 'function';
    return isPausable
      ? run(state, method, builtIn as Method, receiver as object, values)
      : Reflect.apply(builtIn, receiver, values);
  };
  return { [method]: call };
}

function run(state: LoopState, method: ArrayMethod, builtIn: Method, receiver: object, values: unknown[]): unknown {
  const at = method === 'from' ? 1 : 0;
  const given = values[at] as Method;
  const callback = state.descriptor.perWorker ? recording(state, given) : given;
  const list = (method === 'from' ? values[0] : receiver) as ArrayLike<unknown>;
  const thisValue = method === 'reduce' ? undefined : values[at + 1];
  const length = method === 'from' ? undefined : list.length;
  const call: MethodCall = {
    method,
    callback: given,
    list,
    receiver,
    thisValue,
    length,
    next: 0,
    results: [],
    accumulator: undefined,
  };
  const entry = new Entry(state, 0);
  const iterations = (): Iterations =>
    new (require('./method.js') as typeof import('./method.js')).MethodIterations(state, call);
  let pauseAt = 0;
  /** False if the iteration has run on a worker. */
  const isLeftToRun = (index: number): boolean => {
    if (index >= pauseAt) {
      // Holes count as iterations, so that an iteration's number is its index.
      call.next = index;
      entry.turn(iterations, index - entry.done);
      pauseAt = call.next + entry.window;
    }
    if (index < call.next) return false;
    if (entry.seeded) entry.seeded.startIteration(index);
    state.iterations++;
    return true;
  };
  const callbacks: Record<string, Method> = {
    reduce(accumulator, item, index) {
      if ((index as number) >= call.next) call.accumulator = accumulator;
      return isLeftToRun(index as number) ? callback(call.accumulator, item, index, list) : call.accumulator;
    },
    from: (item, index) =>
      isLeftToRun(index as number) ? callback.call(thisValue, item, index) : call.results[index as number],
    other: (item, index) =>
      isLeftToRun(index as number) ? callback.call(thisValue, item, index, list) : call.results[index as number],
  };
  try {
    return builtIn.apply(receiver, values.with(at, callbacks[method] ?? callbacks.other!));
  } finally {
    entry.leave();
  }
}

function recording(state: LoopState, callback: Method): Method {
  return function (...values) {
    const result = callback.apply(this, values);
    state.perWorker?.recorder?.noteResult(result);
    return result;
  };
}
