// Uniform access to properties and entries, through the built-ins as they were before anything wrapped them.
import { types } from 'node:util';
import { isOwnSymbol } from './guard.js';
import { Log } from './messages.js';
import type { Store } from './trackers/keys.js';

const { hasOwn, defineProperty, getOwnPropertyDescriptor, getOwnPropertyNames } = Object;
const { ownKeys, deleteProperty } = Reflect;

export const PROPERTIES: Store = {
  setCode: Log.Property,
  removeCode: Log.NoProperty,
  has: (target, key) => hasOwn(target, key as string),
  get: (target, key) =>
    hasOwn(target, key as string) ? (target as Record<string, unknown>)[key as string] : undefined,
  set(target, key, value) {
    if (!((key as string) in target) || hasOwn(target, key as string))
      (target as Record<string, unknown>)[key as string] = value;
    else defineProperty(target, key as string, { value, writable: true, enumerable: true, configurable: true });
  },
  remove: (target, key) => void deleteProperty(target, key as string),
  keys: (target) => ownKeys(target).filter((key) => !isOwnSymbol(key)),
  save(target) {
    const saved = getOwnPropertyNames(target).map((key) => [key, getOwnPropertyDescriptor(target, key)!] as const);
    return () => {
      for (const key of getOwnPropertyNames(target)) deleteProperty(target, key);
      for (const [key, descriptor] of saved) defineProperty(target, key, descriptor);
    };
  },
};

type EntriesMethod = (this: object, ...values: unknown[]) => unknown;

function entriesStore(prototype: object): Store {
  const { has, get, set, add, delete: remove, keys, clear } = prototype as Record<string, EntriesMethod | undefined>;
  const store: Store = {
    setCode: Log.Entry,
    removeCode: Log.NoEntry,
    isWeak: !keys,
    has: (target, key) => has!.call(target, key) as boolean,
    get: (target, key) => get?.call(target, key),
    set: (target, key, value) => void (set ?? add)!.call(target, key, value),
    remove: (target, key) => void remove!.call(target, key),
    keys: (target) => (keys?.call(target) as Iterable<unknown> | undefined) ?? [],
    save(target) {
      const saved = Array.from(store.keys(target), (key) => [key, store.get(target, key)]);
      return () => {
        clear?.call(target);
        for (const [key, value] of saved) store.set(target, key, value);
      };
    },
  };
  return store;
}

const [MAP, SET, WEAK_MAP, WEAK_SET] = [Map, Set, WeakMap, WeakSet].map(({ prototype }) => entriesStore(prototype));

/** A Date is tracked as a collection with this one entry. */
export const TIME = 'time';
const { getTime, setTime } = Date.prototype;
const DATE: Store = {
  setCode: Log.Entry,
  removeCode: Log.NoEntry,
  has: () => true,
  get: (target) => getTime.call(target),
  set: (target, _key, time) => void setTime.call(target, time as number),
  remove: () => {},
  keys: () => [TIME],
  save: () => () => {},
};

export function entriesOf(target: object): Store | undefined {
  if (types.isDate(target)) return DATE;
  if (types.isMap(target)) return MAP;
  if (types.isSet(target)) return SET;
  if (types.isWeakMap(target)) return WEAK_MAP;
  return types.isWeakSet(target) ? WEAK_SET : undefined;
}
