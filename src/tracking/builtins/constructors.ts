// What built-in constructors read, and the built-ins that have no place on a worker.
import { types } from 'node:util';
import { isNative } from '../../heap/hosts.js';
import { readDeeply } from '../effects/deep-read.js';
import { chunk, MADE, running } from '../guard.js';
import { readNested } from './arrays.js';
import { guardNewView, TypedArray } from './binary.js';
import { before, originals, readWhole, replace } from './wrap.js';

type Made = (instance: object, argument: unknown) => void;

/** Errors that the program made itself, as opposed to those of the engine. */
export const programErrors = new WeakSet<object>();

export function noteConstruction(Class: unknown, instance: object, argument: unknown): void {
  (Class as { [MADE]?: Made } | undefined)?.[MADE]?.(instance, argument);
}

function madeView(view: object, source: unknown): void {
  if (typeof source === 'number') return;
  guardNewView(view);
  if (!types.isAnyArrayBuffer(source)) readWhole(source);
}

function madeError(error: object): void {
  programErrors.add(error);
  withholdStack(error);
}

const WITHHELD_STACK: PropertyDescriptor = {
  get: refusing("uses an error's stack"),
  set(this: object, value: unknown) {
    Reflect.defineProperty(this, 'stack', { value, writable: true, configurable: true });
  },
  configurable: true,
};

/** A worker's frames are not the program's, however the stack is reached. */
function withholdStack(owner: object): void {
  if (running.chunk?.keepsErrors === false) Reflect.defineProperty(owner, 'stack', WITHHELD_STACK);
}

function refusing(what: string): () => void {
  return () => void running.chunk?.refuse('unsupported-loop', what);
}

export function wrapConstructors(): void {
  const asyncFunction = async (): Promise<void> => {};
  const table: [readonly object[], Made][] = [
    [[TypedArray, DataView, Buffer], madeView],
    [[Map, WeakMap, URLSearchParams], (_map, pairs) => readNested(pairs, 1)],
    [[Set, WeakSet, Date], (_made, source) => readWhole(source)],
    [[Error], madeError],
    [[Proxy], refusing('makes a Proxy')],
    [[Function, asyncFunction.constructor], refusing('makes code from text')],
  ];
  for (const [classes, made] of table) for (const Class of classes) Object.defineProperty(Class, MADE, { value: made });

  replace(Error, 'captureStackTrace', (original) => {
    return function capture(target: object, above: unknown = capture): void {
      original(target, above);
      withholdStack(target);
    };
  });
  before(Proxy, 'revocable', refusing('makes a Proxy'));
  before(RegExp.prototype, 'compile', refusing('recompiles a RegExp'));
  before(globalThis, 'structuredClone', (_global, value, options) => {
    if (options !== undefined) refusing('transfers with structuredClone')();
    readDeeply(value);
  });
  // The last match belongs to the thread, and the guards' own matches would disturb it.
  for (const [key, { get }] of Object.entries(Object.getOwnPropertyDescriptors(RegExp))) {
    if (!get) continue;
    const guarded = (): unknown => {
      refusing(`reads RegExp.${key}`)();
      return get.call(RegExp);
    };
    Object.defineProperty(RegExp, key, { get: guarded });
  }
  replace(Function.prototype, 'toString', (original) => {
    const { toString } = {
      toString(this: object): unknown {
        const fn = originals.get(this) ?? this;
        if (running.chunk && (types.isProxy(fn) || !isNative(fn)))
          chunk().refuse('unsupported-loop', "reads a function's text");
        return original.call(fn);
      },
    };
    return toString;
  });
}
