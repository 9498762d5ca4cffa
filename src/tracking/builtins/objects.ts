// What the functions of Object, Reflect and JSON read and write, and the built-ins that read their arguments.
import { isObject } from '../../heap/graph.js';
import { readDeeply } from '../effects/deep-read.js';
import {
  chunk,
  isOwnSymbol,
  ownGuardOf,
  privateNameOf,
  READ,
  running,
  usesPrivateNames,
  type Guarded,
} from '../guard.js';
import { NO_SITE } from '../messages.js';
import { readNested } from './arrays.js';
import { TypedArray } from './binary.js';
import { noteConstruction } from './constructors.js';
import { before, guardOf, methodsOf, readArguments, readWhole, replace, whenGuarded, type Anything } from './wrap.js';

const { ownKeys } = Reflect;
const { assign: assignAll, getOwnPropertySymbols } = Object;
const { propertyIsEnumerable } = Object.prototype;

function isHidden(key: unknown): boolean {
  return typeof key === 'symbol' && (isOwnSymbol(key) || privateNameOf(key) !== undefined);
}

export function wrapObjectWriters(): void {
  for (const method of [
    'defineProperty',
    'defineProperties',
    'setPrototypeOf',
    'preventExtensions',
    'seal',
    'freeze',
  ]) {
    for (const holder of [Object, Reflect])
      before(holder, method, (_holder, target) => refuseReshaping(method, target));
  }
  for (const method of ['__defineGetter__', '__defineSetter__'])
    before(Object.prototype, method, (target) => refuseReshaping(method, target));
  before(Error, 'captureStackTrace', (_error, target) => refuseReshaping('captureStackTrace', target));
  before(Reflect, 'set', (_reflect, target, key, _value, receiver = target) =>
    guardOf(receiver)?.write(receiver, key, NO_SITE),
  );
  before(Reflect, 'deleteProperty', (_reflect, target, key) => {
    readKey(target, key);
    guardOf(target)?.remove(target, key, NO_SITE);
  });
  replace(
    Object,
    'assign',
    (original) =>
      (target: unknown, ...sources: unknown[]) =>
        running.chunk ? assign(original(target), sources) : original(target, ...sources),
  );
  replace(
    Reflect,
    'construct',
    (original) =>
      (Class: unknown, values: ArrayLike<unknown>, newTarget: unknown = Class) => {
        readWhole(values);
        const instance: object = original(Class, values, newTarget);
        noteConstruction(Class, instance, values[0]);
        return instance;
      },
  );
  hideOwnSymbols();
}

function refuseReshaping(method: string, target: unknown): void {
  const guard = running.chunk && ownGuardOf(target);
  const isDone = method === 'freeze' && guard && Object.isFrozen(target);
  if (guard && !isDone && !guard.isPrivate) chunk().refuse('untracked-effect', `calls ${method} on`, NO_SITE, guard.id);
}

function hasPrivateFields(source: object): boolean {
  return usesPrivateNames() && getOwnPropertySymbols(source).some((key) => privateNameOf(key) !== undefined);
}

function assign(target: Record<PropertyKey, unknown>, sources: readonly unknown[]): object {
  for (const source of sources) {
    if (source === null || source === undefined) continue;
    readWhole(source);
    if (!ownGuardOf(target) && !ArrayBuffer.isView(target) && !hasPrivateFields(source)) {
      assignAll(target, source);
      continue;
    }
    for (const key of ownKeys(Object(source))) {
      if (isHidden(key) || !propertyIsEnumerable.call(source, key)) continue;
      const value = (source as typeof target)[key];
      guardOf(target)?.write(target, key, NO_SITE);
      target[key] = value;
    }
  }
  return target;
}

function hideOwnSymbols(): void {
  const withoutHidden = (original: (target: unknown) => unknown[]) => (target: unknown) =>
    original(target).filter((key) => !isHidden(key));
  replace(Object, 'getOwnPropertySymbols', withoutHidden);
  replace(Reflect, 'ownKeys', withoutHidden);
  replace(Object, 'isFrozen', () => (target: object) => {
    const isFixed = (key: PropertyKey): boolean =>
      isHidden(key) || !Object.getOwnPropertyDescriptor(target, key)!.writable;
    return !isObject(target) || (Object.isSealed(target) && ownKeys(target).every(isFixed));
  });
  replace(Object, 'getOwnPropertyDescriptors', (original) => (target: unknown) => {
    const descriptors: Record<PropertyKey, unknown> = original(target);
    for (const key of ownKeys(descriptors)) if (isHidden(key)) delete descriptors[key];
    return descriptors;
  });
}

function readKey(owner: unknown, key: unknown): void {
  if (isObject(owner)) (owner as Guarded)[READ]?.read(owner, key, NO_SITE);
}

const LISTS_KEYS =
  /^(keys|values|entries|ownKeys|getOwnProperty(Names|Symbols|Descriptors)|groupBy|isFrozen|isSealed)$/;
const READS_KEY = /^(get|has|hasOwn|getOwnPropertyDescriptor)$/;

export function wrapObjectReaders(): void {
  for (const holder of [Object, Reflect]) {
    for (const method of methodsOf(holder)) {
      if (LISTS_KEYS.test(method)) before(holder, method, readArguments);
      if (READS_KEY.test(method)) before(holder, method, (_holder, owner, key) => readKey(owner, key));
    }
    before(holder, 'defineProperty', (_holder, _target, _key, descriptor) => readWhole(descriptor));
  }
  for (const method of ['create', 'defineProperties'])
    before(Object, method, (_object, _first, descriptors) => readDeeply(descriptors));
  for (const method of ['hasOwnProperty', 'propertyIsEnumerable'])
    whenGuarded(Object.prototype, method, READ, (_guard, owner, key) => readKey(owner, key));
  replace(Object, 'fromEntries', (original) => (source: Iterable<unknown>) => {
    readWhole(source);
    const pairs = Array.isArray(source) ? source : [...source];
    readNested(pairs, 1);
    return original(pairs);
  });
  before(Reflect, 'apply', (_reflect, _target, _receiver, values) => readWhole(values));
  before(TypedArray.prototype, 'set', readArguments);
  before(Buffer, 'concat', (_buffer, parts) => readNested(parts, 1));
  before(String, 'raw', (_string, template) => readDeeply(template));
  before(String.prototype, 'localeCompare', readArguments);
  for (const holder of [Number.prototype, Date.prototype]) {
    for (const method of methodsOf(holder)) if (method.startsWith('toLocale')) before(holder, method, readArguments);
  }
  const readers: [object, string[]][] = [
    [Array, ['from', 'fromAsync']],
    [TypedArray, ['from']],
    [Map, ['groupBy']],
    [Intl.ListFormat.prototype, ['format', 'formatToParts']],
    [Promise, ['all', 'allSettled', 'any', 'race']],
    [Buffer, ['compare', 'copyBytesFrom', 'alloc']],
  ];
  for (const [holder, methods] of readers) for (const method of methods) before(holder, method, readArguments);
  replace(JSON, 'stringify', (original) => (value: unknown, replacer: unknown, space: unknown) => {
    if (Array.isArray(replacer)) readDeeply([value, replacer]);
    return original(value, running.chunk && !Array.isArray(replacer) ? readingReplacer(replacer) : replacer, space);
  });
}

/** It sees each object just before it is listed, those that `toJSON` returns too. */
function readingReplacer(replacer: Anything): (this: unknown, key: string, value: unknown) => unknown {
  return function (key, value) {
    const result: unknown = typeof replacer === 'function' ? replacer.call(this, key, value) : value;
    readWhole(result);
    return result;
  };
}
