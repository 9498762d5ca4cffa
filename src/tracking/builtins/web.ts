// What the methods of the web's classes do. No object of theirs can be captured, so they change only what an
// iteration has made. They read their arguments where no guard sees it, and call the program back.
import { types } from 'node:util';
import { isObject } from '../../heap/graph.js';
import { hostAt, hostPathOf, setHostPath } from '../../heap/hosts.js';
import { nameOfKey, type Key } from '../../heap/originals.js';
import { fingerprintOfClass } from '../../heap/patches.js';
import { WEB_GLOBALS } from '../../heap/web-classes.js';
import { walkContents } from '../contents.js';
import { readBufferUnshared } from '../effects/deep-read.js';
import { callbackFor, callNode, listenerFor, webWork } from '../effects/web-work.js';
import { chunk, ownGuardOf, running } from '../guard.js';
import { NO_SITE } from '../messages.js';
import { guardObject, watchPrototype } from './holders.js';
import { isWrapped } from './index.js';
import {
  around,
  guardOf,
  method,
  readWhole,
  serial,
  wrapAll,
  type Anything,
  type BuiltIn,
  type Effect,
} from './wrap.js';

/** Each group leads to the objects of those before it. Those of `crypto` lead only to the first. */
const GROUPS = [
  /^(\w*Event|EventTarget|DOMException|Abort\w+)$/,
  /^(Blob|File)$|Stream|Strategy$/,
  /^(FormData|Headers|Re\w+)$/,
];
const CRYPTO = /crypto/i;

const READS = `abort any append arrayBuffer blob bytes cancel clone close composedPath delete
  dispatchEvent entries error forEach formData from get getAll getReader getSetCookie getWriter has initEvent json keys
  preventDefault randomUUID redirect releaseLock respond set slice stopImmediatePropagation stopPropagation stream
  terminate text textStream throwIfAborted write [Symbol.iterator]
  decapsulateBits decapsulateKey decrypt deriveBits deriveKey digest encapsulateBits encapsulateKey encrypt exportKey
  generateKey getPublicKey importKey sign supports unwrapKey verify wrapKey`;
const GETTERS = `aborted algorithm body bodyUsed bubbles byobRequest cache cancelable cancelBubble closed code composed
  credentials currentTarget defaultPrevented desiredSize destination detail duplex encoding eventPhase extractable fatal
  headers highWaterMark ignoreBOM integrity isHistoryNavigation isReloadNavigation isTrusted keepalive lastModified
  locked message method mode name ok onabort readable ready reason redirect redirected referrer referrerPolicy returnValue signal
  size srcElement status statusText subtle target timeStamp type url usages view writable [Symbol.toStringTag]`;

/** `prepare` may replace the arguments. */
function calling(prepare?: (values: Anything[], receiver: object) => void): Effect {
  return around('writers', (original) =>
    method((receiver, values) => {
      if (!running.chunk) return Reflect.apply(original, receiver, values);
      values.forEach(readArgument);
      prepare?.(values, receiver);
      return callNode(() => Reflect.apply(original, receiver, values));
    }),
  );
}

/** A stream's iterator has no class that could be wrapped. */
const ITERATING = around('writers', (original) =>
  method((receiver, values) => {
    values.forEach(readArgument);
    const iterator = callNode(() => Reflect.apply(original, receiver, values));
    for (const key of Symbol.asyncIterator in iterator ? ['next', 'return'] : []) {
      const step: BuiltIn = iterator[key];
      const value = method((self, given) => callNode(() => Reflect.apply(step, self, given)));
      Reflect.defineProperty(iterator, key, { value, writable: true, configurable: true });
    }
    return iterator;
  }),
);

const METHODS = new Map<string, Effect>();
for (const [names, effect] of [
  [READS, calling()],
  [
    'addEventListener removeEventListener',
    calling((values) => values.length > 1 && (values[1] = listenerFor(values[1]))),
  ],
  ['pipeThrough pipeTo tee', calling(() => (webWork.hasPipes = true))],
  ['enqueue read respondWithNewView', calling(refuseDetaching)],
  ['values [Symbol.asyncIterator]', ITERATING],
  ['getRandomValues', calling(([view]) => guardOf(view)?.rewrite(view))],
  ['timeout', serial('starts a timer with AbortSignal.timeout')],
] as const) {
  for (const name of names.split(/\s+/)) METHODS.set(name, effect);
}
const GETTER_NAMES = new Set(GETTERS.split(/\s+/));

function readArgument(value: unknown): void {
  if (typeof value !== 'object') return;
  walkContents(value, new Set(), (object) => {
    readWhole(object);
    readBufferUnshared(object);
    if (hostPathOf(Object.getPrototypeOf(object))?.startsWith('global:')) return false;
    if (
      isWrapped('binary') &&
      (types.isGeneratorObject(object) || Symbol.asyncIterator in object) &&
      !('locked' in object)
    )
      chunk().refuse('unsupported-loop', 'hands Node an iterator, whose items may be bytes that iterations change');
    return !types.isNativeError(object);
  });
}

/** A stream of bytes takes over the buffer of each view that it is given. */
function refuseDetaching([view]: unknown[], receiver: object): void {
  const guard = ownGuardOf(view);
  if (guard && ArrayBuffer.isView(view) && /Byte|BYOB/.test(hostPathOf(Object.getPrototypeOf(receiver)) ?? 'Byte'))
    chunk().refuse('untracked-effect', 'moves the buffer of', NO_SITE, guard.id < 0 ? undefined : guard.id);
}

const STREAM_CALLBACKS = ['start', 'pull', 'cancel', 'write', 'close', 'abort', 'transform', 'flush', 'size'];

/** A source, a sink, a transformer or a strategy, as Node gets it. */
function withCallbacks(given: unknown): unknown {
  if (!isObject(given)) return given;
  const read = (_target: object, key: string | symbol): unknown => {
    const member: unknown = Reflect.get(given, key);
    if (typeof member !== 'function' || !STREAM_CALLBACKS.includes(key as string)) return member;
    return callbackFor((_proxy, values) => Reflect.apply(member, key === 'size' ? undefined : given, values));
  };
  return new Proxy({}, { get: read });
}

function constructorFor(name: string, Class: BuiltIn): BuiltIn {
  const takesCallbacks = /^(Readable|Writable|Transform)Stream$/.test(name);
  const wrapper: BuiltIn = new Proxy(Class, {
    construct(_Class, values, newTarget): object {
      const construct = (list: unknown[]): object =>
        Reflect.construct(Class, list, newTarget === wrapper ? Class : newTarget);
      if (!running.chunk) return construct(values);
      values.forEach(readArgument);
      const instance = callNode(() => construct(takesCallbacks ? values.map(withCallbacks) : values));
      if (takesCallbacks && values.length > 0 && webWork.isWatched) webWork.streams.push(instance);
      return instance;
    },
  });
  return wrapper;
}

/** The members of a class or a prototype, but for those that only Node can name. `effect` is missing for a getter. */
export function listWebMembers(holder: object): { key: Key; effect: Effect | undefined; isKnown: boolean }[] {
  return Reflect.ownKeys(holder).flatMap((key) => {
    const { value, get } = Reflect.getOwnPropertyDescriptor(holder, key)!;
    const name = nameOfKey(key);
    const isPublic = typeof key === 'string' ? key !== 'constructor' : name.startsWith('[Symbol.');
    if (!isPublic || (!get && typeof value !== 'function')) return [];
    const effect = get ? undefined : METHODS.get(name);
    return [{ key, effect, isKnown: get ? GETTER_NAMES.has(name) : !!effect }];
  });
}

function wrapHolder(holder: object, path: string): void {
  setHostPath(holder, path);
  const due = listWebMembers(holder).flatMap(({ key, effect, isKnown }) => {
    const { value, get } = Reflect.getOwnPropertyDescriptor(holder, key)!;
    const chosen = isKnown ? effect : serial(`uses ${nameOfKey(key)} of ${path}, whose effects parfor does not know`);
    return chosen ? [{ key, part: get ? 'get' : 'value', original: (get ?? value) as BuiltIn, effect: chosen }] : [];
  });
  wrapAll(due.map(({ original, effect }) => [original, effect])).forEach((wrapper, at) => {
    const { key, part } = due[at]!;
    Reflect.defineProperty(holder, key, { [part]: wrapper });
    if (typeof key === 'string' && part === 'value') setHostPath(wrapper, `${path}.${key}`);
  });
}

/** Of the classes that have been opened, as they were before. */
const fingerprints = new Map<string, string>();

function openGlobal(name: string): void {
  const value = Reflect.get(globalThis, name) as BuiltIn;
  const path = `global:${name}`;
  fingerprints.set(name, fingerprintOfClass(value));
  if (name === 'crypto') {
    for (const each of [path, `${path}.subtle`]) guardObject(hostAt(each) as object, each);
    return;
  }
  const wrapper = constructorFor(name, value);
  wrapHolder(value, path);
  setHostPath(wrapper, path);
  Reflect.defineProperty(value.prototype, 'constructor', { value: wrapper });
  wrapHolder(value.prototype, `${path}.prototype`);
  watchPrototype(value.prototype);
}

const WEB_PATH = /^(?:global:|node:buffer\.|node:stream\/web\.)(\w+)(\..*)?$/;

/** The path under which a member of one of the web's classes is known here, if that is what the path leads to. */
export function webPathOf(path: string): string | undefined {
  const global = path.replace(
    /^node:crypto\.(webcrypto|(?=subtle))/,
    (_all, whole) => `global:crypto${whole ? '' : '.'}`,
  );
  const [, name = '', rest = ''] = WEB_PATH.exec(global) ?? [];
  return WEB_GLOBALS.has(name) ? `global:${name}${rest}` : undefined;
}

/**
 * Wraps a class, and all whose objects it can lead to. `expected` has the main thread's fingerprints. Returns the name
 * of a class that the program has changed there, if any.
 */
export function openWebClasses(path: string, expected: Readonly<Record<string, string>>): string | undefined {
  const name = WEB_PATH.exec(path)![1]!;
  const last = CRYPTO.test(name) ? 0 : GROUPS.findIndex((group) => group.test(name));
  const isNeeded = (each: string): boolean =>
    CRYPTO.test(each) ? CRYPTO.test(name) : GROUPS.findIndex((group) => group.test(each)) <= last;
  const needed = [...WEB_GLOBALS].filter(isNeeded);
  // Loading them is no doing of the chunk's.
  const { chunk: interrupted } = running;
  running.chunk = undefined;
  try {
    for (const each of needed) if (!fingerprints.has(each)) openGlobal(each);
  } finally {
    running.chunk = interrupted;
  }
  return needed.find((each) => (expected[`class ${each}`] ?? fingerprints.get(each)) !== fingerprints.get(each));
}
