// A worker's copy of the program's objects, by node, each with its guard.
import { types } from 'node:util';
import { Kind, type Shape } from '../../heap/graph.js';
import { wrapBuiltIns, type Family } from '../builtins/index.js';
import { Guard, ownGuardOf } from '../guard.js';
import { entriesOf } from '../stores.js';
import { ArrayTracker } from '../trackers/array.js';
import { CollectionTracker, ObjectTracker } from '../trackers/object.js';
import { RegExps } from '../trackers/regexps.js';

export class Heap {
  readonly nodes: unknown[] = [];
  readonly regexps = new RegExps();
  /** The shapes of the snapshot and of its deltas. */
  readonly shapes: Shape[] = [];
  /** For each watched buffer that came as shared memory, that memory. The main thread keeps it up to date. */
  readonly sharedOriginals = new Map<number, SharedArrayBuffer>();
  /** Under `perWorker`: the nodes of which the worker's set-up has made copies, by those copies. */
  readonly originals = new Map<unknown, object>();
  /** The nodes that cannot carry a guard. */
  readonly #unguarded = new Map<unknown, number>();

  addUnguarded(value: unknown, id: number): void {
    if (!this.#unguarded.has(value)) this.#unguarded.set(value, id);
  }

  /** Undefined for what a chunk has made. */
  find(value: unknown): number | undefined {
    const id = this.#unguarded.get(value) ?? ownGuardOf(value)?.id;
    if (id === undefined && this.originals.size > 0 && this.originals.has(value))
      return this.find(this.originals.get(value));
    return id !== undefined && id >= 0 && this.nodes[id] === value ? id : undefined;
  }

  /** Forgets the nodes from `count` on. */
  truncate(count: number): void {
    for (let id = count; id < this.nodes.length; id++) this.drop(id);
    this.nodes.length = count;
  }

  drop(id: number): void {
    const node = this.nodes[id];
    this.nodes[id] = undefined;
    this.sharedOriginals.delete(id);
    if (this.#unguarded.get(node) !== id) return;
    this.#unguarded.delete(node);
    this.regexps.remove(node);
  }
}

/** For anything but typed data. */
export function trackerFor(target: object, id: number): ObjectTracker {
  if (Array.isArray(target)) return new ArrayTracker(target, id);
  const entries = Object.getPrototypeOf(target) === Object.prototype ? undefined : entriesOf(target);
  return entries ? new CollectionTracker(target, id, entries) : new ObjectTracker(target, id);
}

export function isTypedData(target: object): boolean {
  return ArrayBuffer.isView(target) || types.isAnyArrayBuffer(target);
}

export function isTracker(guard: Guard | undefined): boolean {
  return guard !== undefined && 'flush' in guard;
}

const FAMILIES: Partial<Record<Kind, Family>> = {
  [Kind.Array]: 'arrays',
  [Kind.Numbers]: 'arrays',
  [Kind.Buffer]: 'binary',
  [Kind.Date]: 'collections',
  [Kind.Map]: 'collections',
  [Kind.Set]: 'collections',
  [Kind.WeakMap]: 'collections',
  [Kind.WeakSet]: 'collections',
};

/** Array's methods are generic, so code that borrows them can read a watched object of any kind. */
export function wrapReadersFor(kind: Kind, borrowsMethods: boolean): void {
  wrapBuiltIns('objects');
  wrapBuiltIns(FAMILIES[kind] ?? 'objects');
  if (borrowsMethods) wrapBuiltIns('arrays');
}
