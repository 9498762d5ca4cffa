// What built-in constructors read, and what of errors and functions is different on a worker.
import { types } from 'node:util';
import { hostAt, isNative } from '../../heap/hosts.js';
import { chunk, MADE, ownGuardOf, running } from '../guard.js';
import { NO_SITE } from '../messages.js';
import { readNested } from './arrays.js';
import { guardNewView } from './binary.js';
import { around, method, originals, readWhole, refusing, serial, type BuiltIn, type EffectTable } from './wrap.js';

type Made = (instance: object, argument: unknown) => void;

const { defineProperty } = Reflect;
const CALLER = Reflect.getOwnPropertyDescriptor(Function.prototype, 'caller');

/** Errors that the program made itself, as opposed to those of the engine. */
const programErrors = new WeakSet<object>();

export const ERRORS_AND_FUNCTIONS: EffectTable = {
  Error: [['isError prepareStackTrace'], ['captureStackTrace', around('writers', withholdingStack)]],
  'Error.prototype': [['toString']],
  'Function.prototype': [
    // Code that calls `apply` tells the list's guard itself.
    ['apply bind call [Symbol.hasInstance]'],
    // In older engines these only throw.
    CALLER?.get === CALLER?.set ? ['arguments caller'] : ['arguments caller', serial("reads a function's caller")],
    ['toString', around('writers', refusingProgramText)],
  ],
  'Promise.prototype': [['catch finally'], ['then', around('writers', notingRejections)]],
  Proxy: [['revocable', serial('makes a Proxy')]],
};

export function noteConstruction(Class: unknown, instance: object, argument: unknown): void {
  (Class as { [MADE]?: Made } | undefined)?.[MADE]?.(instance, argument);
}

/** Instrumented code shows each new instance to the function that its class has, or inherits, under `MADE`. */
export function watchConstructors(): void {
  const table: [string, Made][] = [
    ['%TypedArray DataView Buffer', madeView],
    ['Map WeakMap URLSearchParams', (_map, pairs) => readNested(pairs, 1)],
    ['Set WeakSet Date', (_made, source) => readWhole(source)],
    ['Error', madeError],
    ['Proxy', refusing('makes a Proxy')],
    ['Function', refusing('makes code from text')],
  ];
  for (const [paths, made] of table) {
    for (const path of paths.split(' ')) defineProperty(hostAt(path) as object, MADE, { value: made });
  }
}

function madeView(view: object, source: unknown): void {
  if (typeof source === 'number') return;
  guardNewView(view);
  if (!types.isAnyArrayBuffer(source)) readWhole(source);
}

/** An AggregateError lists its first argument. */
function madeError(error: object, first: unknown): void {
  readWhole(first);
  programErrors.add(error);
  withholdStack(error);
}

const WITHHELD_STACK: PropertyDescriptor = {
  get: refusing("uses an error's stack"),
  set(this: object, value: unknown) {
    defineProperty(this, 'stack', { value, writable: true, configurable: true });
  },
  configurable: true,
};

/** A worker's frames are not the program's, however the stack is reached. */
function withholdStack(owner: object): void {
  if (running.chunk?.keepsErrors === false) defineProperty(owner, 'stack', WITHHELD_STACK);
}

/** Its message quotes code, or its cause is a limit, and both differ on a worker. */
export function isEngineError(error: unknown): boolean {
  if (!types.isNativeError(error) || programErrors.has(error) || ownGuardOf(error)) return false;
  const { code, message } = error as NodeJS.ErrnoException;
  if (code === 'ERR_INVALID_URL') return false;
  if (code === 'ERR_ASSERTION') return /falsy value|== true$/.test(message);
  return error instanceof TypeError || error instanceof ReferenceError || error instanceof RangeError;
}

/** Call where the program gets hold of something that was thrown. */
export function noteCaught(error: unknown): void {
  if (isEngineError(error)) {
    const what = `catches the engine's ${(error as Error).name}, which only the program's own thread can word exactly`;
    chunk().refuse('unsupported-loop', what);
  }
  // One of Node's, such as a missing file's.
  if (types.isNativeError(error) && !programErrors.has(error) && !ownGuardOf(error)) withholdStack(error);
}

function notingRejections(original: BuiltIn): BuiltIn {
  const { then } = {
    then(this: unknown, onValue: unknown, onError: unknown): unknown {
      if (typeof onError !== 'function' || !running.chunk) return original.call(this, onValue, onError);
      return original.call(this, onValue, (error: unknown): unknown => {
        try {
          if (running.chunk) noteCaught(error);
        } catch {
          // The chunk stays stopped. The handler must still run, as it may be what settles another promise.
        }
        return onError(error);
      });
    },
  };
  return then;
}

function withholdingStack(original: BuiltIn): BuiltIn {
  return function capture(target: object, above: unknown = capture): void {
    const guard = running.chunk && ownGuardOf(target);
    if (guard && !guard.isPrivate) chunk().refuse('untracked-effect', 'calls captureStackTrace on', NO_SITE, guard.id);
    original(target, above);
    withholdStack(target);
  };
}

function refusingProgramText(original: BuiltIn): BuiltIn {
  return method((receiver) => {
    const fn = originals.get(receiver) ?? receiver;
    if (running.chunk && (types.isProxy(fn) || !isNative(fn)))
      chunk().refuse('unsupported-loop', "reads a function's text");
    return original.call(fn);
  });
}
