// The program's objects that a chunk has shown to code without guards: a package or a variable under `perWorker`.
// Each counts as read in whole. Its properties are saved, and what that code has changed is then done again through the
// object's guard, so that it is logged and undone like any other write. Maps, Sets and Dates need none of this, as only
// built-in methods can change them.
import { types } from 'node:util';
import { isObject, viewFacts } from '../../heap/graph.js';
import { hostPathOf } from '../../heap/hosts.js';
import { originals } from '../builtins/wrap.js';
import { readBufferUnshared } from '../effects/deep-read.js';
import { isOwnSymbol, ownGuardOf, READ, WRITE, type Guard, type Guarded } from '../guard.js';
import { NO_SITE } from '../messages.js';
import { entriesOf, PROPERTIES } from '../stores.js';
import { copyBytes } from '../trackers/buffer.js';
import { isTracker, isTypedData } from './heap.js';
import type { Transaction } from './transaction.js';

const unwrapped = <Fn extends object>(fn: Fn): Fn => (originals.get(fn) ?? fn) as Fn;
const [ownKeys, descriptorOf, define] = [
  unwrapped(Reflect.ownKeys),
  unwrapped(Reflect.getOwnPropertyDescriptor),
  unwrapped(Reflect.defineProperty),
];
const { getPrototypeOf, is } = Object;

/** Saving and comparing so many takes a few milliseconds of each chunk. */
const MOST_VALUES_SAVED = 10_000;
const VALUES_PER_OBJECT = 8;

/** How an object was when its guard last knew all about it. */
interface Saved {
  readonly guard: Guard;
  readonly hasChanged: boolean;
  /** Tells the guard of the changes, and takes the present state for the saved one. */
  settle(): void;
  restore(): void;
}

type Properties = Map<string | symbol, unknown>;

function propertiesOf(object: object): Properties {
  const properties: Properties = new Map();
  for (const key of ownKeys(object)) if (!isOwnSymbol(key)) properties.set(key, descriptorOf(object, key)!.value);
  return properties;
}

/** It runs no getter. */
function valuesOf(object: object): readonly unknown[] {
  if (ArrayBuffer.isView(object)) return [];
  if (Array.isArray(object) && !ownGuardOf(object)) return object;
  const values: unknown[] = [];
  for (const key of ownKeys(object)) if (!isOwnSymbol(key)) values[values.length] = descriptorOf(object, key)!.value;
  const entries = getPrototypeOf(object) === Object.prototype ? undefined : entriesOf(object);
  for (const key of entries?.keys(object) ?? []) values.push(key, entries!.get(object, key));
  return values;
}

class SavedProperties implements Saved {
  properties: Properties;

  constructor(readonly guard: Guard) {
    this.properties = propertiesOf(guard.target);
    // A built-in may make the tracker save the elements after some have been changed.
    if (Array.isArray(guard.target) && isTracker(guard)) guard.rewrite(guard.target);
  }

  get hasChanged(): boolean {
    const [before, now] = [[...this.properties], [...propertiesOf(this.guard.target)]];
    return (
      before.length !== now.length ||
      now.some(([key, value], at) => key !== before[at]![0] || !is(value, before[at]![1]))
    );
  }

  settle(): void {
    const { guard } = this;
    const now = propertiesOf(guard.target);
    if (Array.isArray(guard.target)) guard.rewrite(guard.target);
    else {
      this.restore();
      this.#change(now, guard);
    }
    this.properties = now;
  }

  restore(): void {
    this.#change(this.properties, undefined);
  }

  /** Keys are removed and added again from the first that is out of order. */
  #change(wanted: Properties, guard: Guard | undefined): void {
    const { target } = this.guard;
    const present = propertiesOf(target);
    const [from, to] = [[...present.keys()], [...wanted.keys()]];
    const firstMoved = from.findIndex((key, at) => key !== to[at]);
    for (const key of firstMoved < 0 ? [] : from.slice(firstMoved)) {
      guard?.remove(target, key, NO_SITE);
      PROPERTIES.remove(target, key);
    }
    for (const [key, value] of wanted) {
      const own = descriptorOf(target, key);
      if (own && is(own.value, value)) continue;
      guard?.write(target, key, NO_SITE, value);
      define(target, key, own ? { value } : { value, writable: true, enumerable: true, configurable: true });
    }
  }
}

class SavedBytes implements Saved {
  readonly #live: Uint8Array;
  #bytes: Uint8Array;

  constructor(
    readonly guard: Guard,
    private readonly data: ArrayBufferView | ArrayBufferLike,
  ) {
    const { buffer, byteOffset, byteLength } = viewFacts(ArrayBuffer.isView(data) ? data : new Uint8Array(data));
    this.#live = new Uint8Array(buffer, byteOffset, byteLength);
    this.#bytes = this.#live.slice();
  }

  get hasChanged(): boolean {
    return Buffer.compare(this.#live, this.#bytes) !== 0;
  }

  settle(): void {
    const now = this.#live.slice();
    this.restore();
    ownGuardOf(this.data)!.rewrite(this.data);
    this.#bytes = now;
    this.restore();
  }

  restore(): void {
    copyBytes(this.#bytes, 0, this.#bytes.length, this.#live, 0);
  }
}

export class Handed {
  readonly #seen = new WeakSet<object>();
  readonly #saved: Saved[] = [];
  /** For each value that has been handed over, the watched objects that were first found through it. */
  readonly #watchedUnder = new WeakMap<object, Saved[]>();
  /** Those that the calls which are now running were given. */
  readonly #inUse: Saved[] = [];
  #hasSavedAll = false;

  constructor(readonly chunk: Transaction) {
    chunk.beforeFinishing.push(() => this.#settleAll());
    chunk.defer(() => {
      for (const saved of this.#saved) if (saved.hasChanged) saved.restore();
    });
  }

  /**
   * Where the heap is small and nothing that the code can read is watched, saving all of it is quicker than looking
   * into every value that is handed over.
   */
  saveAllIfFew(): void {
    const guards: Guard[] = [];
    let values = 0;
    for (const node of this.chunk.heap.nodes) {
      const guard = typeof node === 'object' && !types.isProxy(node) ? ownGuardOf(node) : undefined;
      values += guard && Array.isArray(node) && !isTracker(guard) ? node.length : VALUES_PER_OBJECT;
      if (values > MOST_VALUES_SAVED || (guard && isTypedData(node as object))) return;
      if (guard && !guard.isPrivate && !isTracker(guard)) guards.push(guard);
    }
    for (const guard of guards) this.#save(guard.target, guard);
    this.#hasSavedAll = true;
  }

  add(root: object): void {
    if (this.#hasSavedAll) return;
    const watched = this.#seen.has(root) ? this.#watchedUnder.get(root) : this.#walk(root);
    if (watched) for (const saved of watched) this.#inUse.push(saved);
  }

  mark(): number {
    return this.#inUse.length;
  }

  /** Call when the call that began at this mark has returned. */
  settle(mark: number): void {
    while (this.#inUse.length > mark) {
      const saved = this.#inUse.pop()!;
      if (saved.hasChanged) saved.settle();
    }
  }

  /** The package may have kept an object, and changed it in a later call. */
  #settleAll(): void {
    for (const saved of this.#saved) {
      if (!saved.hasChanged) continue;
      if (isTracker(saved.guard)) saved.settle();
      else this.chunk.need().watch.push(saved.guard.id);
    }
  }

  #walk(root: object): Saved[] | undefined {
    let watched: Saved[] | undefined;
    const stack = [root];
    for (let object = stack.pop(); object; object = stack.pop()) {
      if (types.isProxy(object) || this.#seen.has(object)) continue;
      const guard = ownGuardOf(object);
      if (guard ? guard.isPrivate : this.#isForeign(object)) continue;
      const saved = guard && this.#save(object, guard);
      if (saved && isTracker(saved.guard)) (watched ??= []).push(saved);
      const values = valuesOf(object);
      const before = stack.length;
      for (const value of values) if (typeof value === 'object' && value !== null) stack.push(value);
      // Most objects are new and small, and take less time to look at again than to remember.
      if (guard || stack.length > before || values.length > 2 * VALUES_PER_OBJECT) this.#seen.add(object);
    }
    if (watched) this.#watchedUnder.set(root, watched);
    return watched;
  }

  #save(object: object, guard: Guard): Saved {
    (object as Guarded)[READ]?.readAll(NO_SITE);
    let saved: Saved;
    if (isTypedData(object)) {
      readBufferUnshared(object);
      if (this.chunk.needs) this.chunk.abandon();
      const buffer = ArrayBuffer.isView(object) ? viewFacts(object).buffer : object;
      saved = new SavedBytes(ownGuardOf(buffer) ?? guard, object as ArrayBufferView);
    } else saved = new SavedProperties(guard);
    this.#saved.push(saved);
    return saved;
  }

  /** The package's own exports, or an instance of one of its classes. */
  #isForeign(object: object): boolean {
    const prototype: unknown = getPrototypeOf(object);
    const isPlain = prototype === null || prototype === Object.prototype || prototype === Array.prototype;
    const isKnown = isPlain || hostPathOf(prototype) !== undefined || !!ownGuardOf(prototype);
    return !isKnown || this.chunk.heap.find(object) !== undefined;
  }
}

const foreignPrototypes = new WeakMap<object, boolean>();

/** Whether it is one of the program's objects, with methods that have no guards. */
export function inheritsForeignCode(value: unknown): boolean {
  if (!isObject(value) || !(value as Guarded)[WRITE]) return false;
  const first: object | null = getPrototypeOf(value);
  if (first === null) return false;
  if (!foreignPrototypes.has(first)) {
    let prototype: object | null = first;
    while (prototype && hostPathOf(prototype) === undefined && ownGuardOf(prototype))
      prototype = getPrototypeOf(prototype);
    foreignPrototypes.set(first, !!prototype && hostPathOf(prototype) === undefined);
  }
  return foreignPrototypes.get(first)!;
}
