// A marked array method, or function of lodash's. The method itself still runs, so holes, species and flattening are its own; but
// its callback is one that pauses like a serial loop, and that knows the results of the iterations which ran elsewhere.
import { types } from 'node:util';
import type { ArrayMethod, MarkableMethod } from '../../compiler/site.js';
import { Entry } from './entry.js';
import { notAMethod } from './error-text.js';
import type { Iterations } from './iterations.js';
import { LODASH_METHODS, type LodashCall, type MethodCall } from './method-call.js';
import type { LoopState } from './state.js';

type Method = (this: unknown, ...values: unknown[]) => unknown;

const BUILT_INS = new Set<unknown>(
  [Array, Object.getPrototypeOf(Uint8Array)].flatMap((Class) => [
    Class.from,
    ...['map', 'forEach', 'filter', 'flatMap', 'reduce'].map((name) => Class.prototype[name]),
  ]),
);

/** What stands in the receiver's place for the call. */
export function facadeFor(state: LoopState, method: MarkableMethod, receiver: unknown, isOptional: boolean): unknown {
  if (receiver === null || receiver === undefined) return receiver;
  const builtIn = (receiver as Record<string, unknown>)[method];
  if (isOptional && (builtIn === undefined || builtIn === null)) return { [method]: builtIn };
  const call = (...values: unknown[]): unknown => {
    if (typeof builtIn !== 'function') throw notAMethod(state.descriptor.source, method);
    const isBuiltIn = BUILT_INS.has(builtIn) && !types.isProxy(receiver);
    const { gathers } = state.descriptor;
    const ofLodash = isBuiltIn || gathers ? undefined : lodashCallOf(builtIn, values);
    if (ofLodash) return runLodash(state, ofLodash, receiver, values);
    if (!isBuiltIn || method === 'each' || method === 'times' || (gathers && !Array.isArray(receiver))) {
      const others = gathers ? '' : ", nor lodash's over an array, a plain object or a count";
      state.fallBack({ code: 'unsupported-loop', message: `This ${method} is not that of an array${others}.` });
      return Reflect.apply(builtIn, receiver, values);
    }
    if (typeof values[method === 'from' ? 1 : 0] !== 'function') return Reflect.apply(builtIn, receiver, values);
    if (!gathers) return run(state, method, builtIn as Method, receiver as object, values);
    const { gather } = require('./gather.js') as typeof import('./gather.js');
    return gather(state, { list: receiver as unknown[], callback: values[0] as Method, thisValue: values[1] }, call);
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
  const isLeftToRun = pausing(entry, call, iterations);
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

/** The result is asked before each iteration. It is false if that one has run on a worker. */
function pausing(entry: Entry, call: { next: number }, iterations: () => Iterations): (index: number) => boolean {
  let pauseAt = 0;
  return (index) => {
    if (index >= pauseAt) {
      // Holes count as iterations, so that an iteration's number is its index.
      call.next = index;
      entry.turn(iterations, index - entry.done);
      pauseAt = call.next + entry.window;
    }
    if (index < call.next) return false;
    if (entry.seeded) entry.seeded.startIteration(index);
    entry.state.iterations++;
    return true;
  };
}

function lodashCallOf(fn: object, [subject, callback]: unknown[]): LodashCall | undefined {
  if (typeof callback !== 'function' || types.isProxy(subject)) return undefined;
  const { lodashMethodOf } = require('./lodash-identity.js') as typeof import('./lodash-identity.js');
  const method = lodashMethodOf(fn, LODASH_METHODS);
  if (!method) return undefined;
  const call = { fn, method, callback, next: 0, results: [], collection: undefined, keys: undefined };
  if (method === 'times') return Number.isInteger(subject) ? { ...call, length: subject as number } : undefined;
  if (Array.isArray(subject) || types.isTypedArray(subject))
    return { ...call, collection: subject, length: subject.length };
  if (!isRecord(subject)) return undefined;
  const keys = Object.keys(subject);
  return { ...call, collection: subject, keys, length: keys.length };
}

/** lodash takes an object with a `length` for an array, and one with a `constructor` for a prototype. */
function isRecord(value: unknown): value is object {
  if (typeof value !== 'object' || !value || ![Object.prototype, null].includes(Object.getPrototypeOf(value)))
    return false;
  const isOrdinary = ([key, { get }]: [string, PropertyDescriptor]): boolean =>
    !get && key !== 'length' && key !== 'constructor';
  return Object.entries(Object.getOwnPropertyDescriptors(value)).every(isOrdinary);
}

function runLodash(state: LoopState, call: LodashCall, receiver: unknown, values: unknown[]): unknown {
  const given = call.callback as Method;
  const callback = state.descriptor.perWorker && call.method !== 'forEach' ? recording(state, given) : given;
  const entry = new Entry(state, 0);
  const iterations = (): Iterations =>
    new (require('./lodash.js') as typeof import('./lodash.js')).LodashIterations(call);
  const isLeftToRun = pausing(entry, call, iterations);
  let index = -1;
  const iteratee: Method = function (...given) {
    if (!isLeftToRun(++index)) return call.results[index];
    return callback.apply(this, given);
  };
  try {
    return Reflect.apply(call.fn as Method, receiver, values.with(1, iteratee));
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
