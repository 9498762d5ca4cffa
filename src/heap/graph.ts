// The form in which objects travel, to a worker and back. A graph is a list of nodes; each has a kind and a record
// on the tape. An object's record is its prototype, what its kind needs, then its shape and its properties' values.
import { VIEW_CLASSES } from '../protocol/views.js';
import type { Tape } from './tape.js';

export const enum Kind {
  Object,
  Array,
  /** An array with nothing but numbers, which is rebuilt unboxed. */
  Numbers,
  Map,
  Set,
  WeakMap,
  WeakSet,
  Date,
  RegExp,
  Error,
  /** A String, Number or Boolean object. */
  Boxed,
  Buffer,
  View,
  Symbol,
  /** Something that every thread has of its own, by its path: `Math.max`, `fs.readFileSync`. */
  Host,
  // Only a snapshot has the rest.
  Function,
  BoundFunction,
  /** The `prototype` of a class, which comes into being with the class. */
  ClassPrototype,
  /** An immutable built-in object, made again from its constructor's arguments. */
  Constructed,
  Require,
  Variable,
  /** In a snapshot of one chunk's input: a node of the job's snapshot. */
  Earlier,
  /** Stands for what was not copied. Any use of it stops the chunk. */
  Opaque,
}

export const WRITABLE = 1;
export const ENUMERABLE = 2;
export const CONFIGURABLE = 4;
export const ACCESSOR = 8;
export const ORDINARY = WRITABLE | ENUMERABLE | CONFIGURABLE;

/** A string, a symbol's node, or a private field's name. */
export type ShapeKey = string | { readonly symbol: number } | { readonly field: string };

export interface Shape {
  readonly keys: readonly ShapeKey[];
  readonly attributes: readonly number[];
  readonly lock: Lock | undefined;
}

/** The function of Object that closes it to new properties. For an array, that also says what its elements allow. */
export type Lock = 'preventExtensions' | 'seal' | 'freeze';

export interface Graph {
  /** The number of its first node. Lower numbers are those of the snapshot. */
  readonly firstId: number;
  readonly kinds: Uint8Array;
  readonly offsets: Uint32Array;
  readonly tape: Tape;
  readonly shapes: readonly Shape[];
  /** The small buffers, end to end. */
  readonly bytes: Uint8Array;
  readonly buffers: readonly ArrayBufferLike[];
}

/** The offset of a node whose record comes later, in a part, or never. */
export const WITHHELD = 2 ** 32 - 1;

/** Records that were withheld from a graph, with an offset for each of `ids`. */
export interface Part extends Pick<Graph, 'offsets' | 'tape' | 'bytes' | 'buffers'> {
  readonly ids: Uint32Array;
}

/** What has become of a graph since it, or the last delta, was sent. Its own nodes are new; its shapes follow the old. */
export interface GraphDelta extends Graph {
  /** Old nodes that have new records, with the offsets of those. */
  readonly rewritten: { readonly ids: Uint32Array; readonly kinds: Uint8Array; readonly offsets: Uint32Array };
  readonly changedBytes: readonly ChangedBytes[];
  /** Old nodes that nothing leads to any more. */
  readonly dropped: Uint32Array;
}

/** Part of a buffer. The bytes are left out where the workers share the main thread's copy, which has them already. */
export interface ChangedBytes {
  readonly id: number;
  readonly start: number;
  readonly end: number;
  readonly bytes?: Uint8Array | undefined;
}

/** From this size a buffer travels by itself. */
export const LARGE_BUFFER_BYTES = 16_384;

export interface ViewFacts {
  /** Its place in `VIEW_CLASSES`. */
  readonly type: number;
  readonly buffer: ArrayBufferLike;
  readonly byteOffset: number;
  readonly byteLength: number;
  readonly elementBytes: number;
}

const TYPED_ARRAY: object = Object.getPrototypeOf(Uint8Array.prototype);
const VIEW_TYPES = new Map(VIEW_CLASSES.map(({ name }, type) => [name, type]));

/** Through the built-in getters, which a subclass may have replaced. */
export function viewFacts(view: ArrayBufferView): ViewFacts {
  const name: string | undefined = Reflect.get(TYPED_ARRAY, Symbol.toStringTag, view);
  const getters = name === undefined ? DataView.prototype : TYPED_ARRAY;
  const type = VIEW_TYPES.get(name ?? 'DataView') ?? -1;
  return {
    type,
    buffer: Reflect.get(getters, 'buffer', view),
    byteOffset: Reflect.get(getters, 'byteOffset', view),
    byteLength: Reflect.get(getters, 'byteLength', view),
    elementBytes:
      name === undefined ? 1 : ((VIEW_CLASSES[type] as Uint8ArrayConstructor | undefined)?.BYTES_PER_ELEMENT ?? 1),
  };
}

export function isObject(value: unknown): value is object {
  return typeof value === 'function' || (typeof value === 'object' && value !== null);
}

export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return isObject(value) && typeof (value as PromiseLike<unknown>).then === 'function';
}

export function isIndex(key: string): boolean {
  return key.charCodeAt(0) <= 57 && /^(0|[1-9]\d{0,9})$/.test(key) && Number(key) < 2 ** 32 - 1;
}
