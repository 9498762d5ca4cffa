// What instrumented code calls. It is one object for all jobs, since their code is kept.
import { types } from 'node:util';
import { getHeapStatistics } from 'node:v8';
import type { Hooks } from '../../compiler/instrument/names.js';
import { isTemplateStrings } from '../../heap/elements.js';
import { VIEW_CLASSES } from '../../protocol/views.js';
import { isEngineError, noteCaught, noteConstruction } from '../builtins/constructors.js';
import { guardOf, readWhole } from '../builtins/wrap.js';
import { withoutClassSuffixes } from '../../heap/privates.js';
import { ownGuardOf, privateKeyOf, propertyNameOf, running } from '../guard.js';
import type { Transaction } from './transaction.js';

const { defineProperty, getOwnPropertyDescriptor } = Object;
export { isEngineError };

const now = performance.now.bind(performance);
/** How often code that spends fuel looks up, and the most fuel that it gets between two looks. */
const POLL_MS = 2;
const MOST_FUEL = 1 << 16;
/** A thread that fills its heap can take the whole process down. */
const FULL_HEAP = 0.85;

const BUILT_IN_LISTS = new Set<unknown>([Array, Map, Set, ...VIEW_CLASSES].map(({ prototype }) => prototype));

let tank = 64;
let refuelledAtMs = 0;
let heapSeenAtMs = 0;

function transaction(): Transaction {
  return running.chunk as Transaction;
}

/** Tells apart the classes that spell a private member alike, even two that come from one text. */
let lastBrand = 0;

/** It counts as a private name, so that the program never sees it. */
function brandKey(privateKey: symbol): symbol {
  return privateKeyOf(`brand of ${privateKey.description}`);
}

/** A private method cannot be assigned, and is named as the program writes it. */
function finishPrivateMethod(holder: object, key: symbol): void {
  const method: unknown = getOwnPropertyDescriptor(holder, key)?.value;
  if (typeof method !== 'function') return;
  defineProperty(method, 'name', { value: withoutClassSuffixes(key.description!) });
  defineProperty(holder, key, { writable: false });
}

const chunksFreeOfTemplates = new WeakSet<Transaction>();

/** A weak collection may have the main thread's strings for a key, though the snapshot does not show them. */
function mayHoldTemplate(node: unknown): boolean {
  return types.isWeakMap(node) || types.isWeakSet(node) ? !ownGuardOf(node)?.isPrivate : isTemplateStrings(node);
}

class PatternTarget {
  constructor(
    private readonly owner: object,
    private readonly key: PropertyKey,
    private readonly site: number,
  ) {}

  set value(value: unknown) {
    const { owner, key, site } = this;
    guardOf(owner)?.write(owner, key, site, value);
    (owner as Record<PropertyKey, unknown>)[key] = value;
  }
}

export const hooks: Hooks = {
  fuel: 0,
  poll() {
    const atMs = now();
    if (hooks.fuel < 0) {
      tank = atMs - refuelledAtMs < POLL_MS ? Math.min(2 * tank, MOST_FUEL) : Math.ceil(tank / 2);
      refuelledAtMs = atMs;
      hooks.fuel = tank;
    }
    transaction().poll();
    if (atMs - heapSeenAtMs < POLL_MS) return;
    heapSeenAtMs = atMs;
    const { used_heap_size: used, heap_size_limit: limit } = getHeapStatistics();
    if (used > FULL_HEAP * limit) transaction().refuse('unsupported-loop', 'needs more memory than a worker has');
  },
  refuse: (what, site) => transaction().refuse('unsupported-loop', what, site),
  caught(error) {
    transaction().throwIfStopped();
    noteCaught(error);
  },
  stackOf(owner, site) {
    if (owner instanceof Error && !ownGuardOf(owner))
      transaction().refuse('unsupported-loop', "uses an error's stack", site);
  },
  lastIndexOf: (owner) => transaction().heap.regexps.reveal(owner),
  privateKey: privateKeyOf,
  brandKey,
  hasOwn: Object.hasOwn,
  nameOf: propertyNameOf,
  leave: () => transaction().leave(),
  declares(Class, keys) {
    const value = ++lastBrand;
    for (const holder of [Class, Class.prototype]) {
      for (const key of keys) {
        defineProperty(holder, brandKey(key), { value });
        finishPrivateMethod(holder, key);
      }
    }
  },
  redefine: (holder, key, change) => void defineProperty(holder, key, change(getOwnPropertyDescriptor(holder, key)!)),
  template(site) {
    const chunk = transaction();
    if (chunksFreeOfTemplates.has(chunk)) return;
    if (chunk.heap.nodes.some(mayHoldTemplate))
      chunk.refuse('unsupported-loop', 'uses a tagged template, whose strings the program may know by identity', site);
    chunksFreeOfTemplates.add(chunk);
  },
  bind: (method, receiver) =>
    typeof method === 'function' ? (...values: unknown[]) => Reflect.apply(method, receiver, values) : method,
  made(instance, argument) {
    const isBuiltIn =
      ArrayBuffer.isView(instance) ||
      instance instanceof Date ||
      instance instanceof Map ||
      instance instanceof Set ||
      instance instanceof WeakMap ||
      instance instanceof WeakSet;
    if (isBuiltIn) noteConstruction(instance.constructor, instance, argument);
    return instance;
  },
  pairs(source) {
    const isListed = typeof source !== 'object' || source === null || Array.isArray(source) || types.isMap(source);
    if (isListed) return source;
    readWhole(source);
    return [...(source as Iterable<unknown>)];
  },
  place: (owner, key, site) => new PatternTarget(owner, key, site),
  ignored: undefined,
  global: globalThis,
  globalStandIn: () => transaction().standIns.at('global:globalThis'),
  Base: class {},
  entry: (statement) => transaction().entry(statement),
  number(value) {
    if (typeof value === 'number') transaction().log.word(value);
    else transaction().hole(value, false);
  },
  value(value) {
    if (typeof value === 'number') transaction().log.word(value);
    else transaction().hole(value, true);
  },
  logged: 0,
  builtInForEach(receiver) {
    const prototype = receiver === null || receiver === undefined ? null : Object.getPrototypeOf(receiver);
    const isBuiltIn = BUILT_IN_LISTS.has(prototype) && !Object.hasOwn(receiver as object, 'forEach');
    if (!isBuiltIn) transaction().refuse('unsupported-loop', 'changes shared state inside a forEach of its own');
    return receiver;
  },
};
