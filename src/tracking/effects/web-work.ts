// The work that the web's classes do for an iteration. Their own promises may outlive it, since nobody can see them.
// The program's code may not: in the serial program it would run among later iterations.
import { types } from 'node:util';
import { isObject } from '../../heap/graph.js';
import type { BuiltIn } from '../builtins/wrap.js';
import { running } from '../guard.js';

export const LEFT_RUNNING = 'starts asynchronous work that it does not wait for';

const { then } = Promise.prototype;

export const webWork = {
  /** Whether the code that is running is Node's. */
  isInside: false,
  /** Whether anything calls `endWebWork`. */
  isWatched: false,
  /** Whether this chunk has called Node. */
  isInUse: false,
  /** Goes up at the end of each iteration. */
  iteration: 0,
  /** The promises that this iteration has been given. */
  results: [] as Promise<unknown>[],
  /** This iteration's streams that call the program, and whether a pipe may be driving them. */
  streams: [] as object[],
  hasPipes: false,
};

/** For where nothing of the program's could catch the stop. The chunk stays stopped all the same. */
export function stopQuietly(what: string): void {
  try {
    running.chunk?.refuse('untracked-effect', what);
  } catch {
    // Its next look at the chunk throws again.
  }
}

function runAs<Result>(isInside: boolean, run: () => Result): Result {
  const wasInside = webWork.isInside;
  webWork.isInside = isInside;
  try {
    return run();
  } finally {
    webWork.isInside = wasInside;
  }
}

export function callNode<Result>(call: () => Result): Result {
  webWork.isInUse = true;
  const result = runAs(true, call);
  if (!webWork.isInside && webWork.isWatched && types.isPromise(result)) webWork.results.push(result);
  return result;
}

/** What Node is given in the place of one of the program's functions. */
export function callbackFor(call: (receiver: unknown, values: unknown[]) => unknown): BuiltIn {
  const { chunk } = running;
  const { iteration } = webWork;
  return function (this: unknown, ...values: unknown[]): unknown {
    if (running.chunk !== chunk) return undefined;
    if (webWork.iteration !== iteration) return stopQuietly(LEFT_RUNNING);
    return runAs(false, () => call(this, values));
  };
}

const listeners = new WeakMap<object, { chunk: unknown; iteration: number; listener: BuiltIn }>();

/** What a listener throws is an uncaught exception, which is for the main thread to have. */
export function listenerFor(given: unknown): unknown {
  if (!isObject(given) || webWork.isInside) return given;
  const known = listeners.get(given);
  if (known?.iteration === webWork.iteration && known.chunk === running.chunk) return known.listener;
  const fail = (): void => stopQuietly('has an event listener that throws');
  const listener = callbackFor((target, values) => {
    try {
      const result: unknown =
        typeof given === 'function'
          ? Reflect.apply(given, target, values)
          : (given as { handleEvent?: BuiltIn }).handleEvent?.(...values);
      if (types.isPromise(result)) then.call(result, undefined, fail);
    } catch {
      fail();
    }
  });
  listeners.set(given, { chunk: running.chunk, iteration: webWork.iteration, listener });
  return listener;
}

const [READABLE, WRITABLE] = [Symbol.for('nodejs.stream.readable'), Symbol.for('nodejs.stream.writable')];

function isOpen(stream: object): boolean {
  const end = (stream as { readable?: object }).readable ?? stream;
  return !!(Reflect.get(end, READABLE) || Reflect.get(end, WRITABLE));
}

/** Call at the end of an iteration. False if Node may yet do something for it that the program could see. */
export function endWebWork(hasSettled: (promise: Promise<unknown>) => boolean): boolean {
  const { results, streams, hasPipes } = webWork;
  webWork.iteration++;
  webWork.hasPipes = false;
  if (results.length === 0 && streams.length === 0) return true;
  webWork.results = [];
  webWork.streams = [];
  return results.every(hasSettled) && !(hasPipes && streams.some(isOpen));
}
