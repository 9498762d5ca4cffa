// Writes data as a graph, breadth first, so that depth costs no stack. The master and the workers each add what only
// they meet.
import { inspect, types } from 'node:util';
import {
  ACCESSOR,
  CONFIGURABLE,
  ENUMERABLE,
  isIndex,
  Kind,
  LARGE_BUFFER_BYTES,
  ORDINARY,
  viewFacts,
  WRITABLE,
} from './graph.js';
import type { Graph, ShapeKey } from './graph.js';
import { hostPathOf } from './hosts.js';
import { Shapes } from './shapes.js';
import { HOLE, TapeWriter } from './tape.js';

/** The edge to a prototype. */
export const PROTOTYPE_EDGE = '__proto__';

/** With more keys than this, an object is taken for a dictionary, whose keys name nothing in the source. */
const MOST_FIELDS = 48;
/** Up to this length it is quicker to list an array's keys than to ask for those that are not indices. */
const SHORT_ARRAY = 24;
const LONGEST_SPARSE_ARRAY = 2 ** 27;

const { getOwnPropertyDescriptor, getPrototypeOf, ownKeys } = Reflect;
const mapForEach = Map.prototype.forEach;
const setForEach = Set.prototype.forEach;
const { findIndex } = Array.prototype;
const timeOf = Date.prototype.getTime;

export abstract class GraphWriter {
  /** By number, less `firstId`. */
  readonly nodes: unknown[] = [];
  readonly kinds: Kind[] = [];
  readonly tape = new TapeWriter((value, edge) => this.idOf(value, edge));
  protected readonly ids = new Map<unknown, number>();
  protected bufferBytes = 0;
  /** The node whose record is being written. */
  protected current = -1;
  readonly #offsets: number[] = [];
  readonly #shapes = new Shapes();
  #small: Uint8Array[] = [];
  readonly #large: { buffer: ArrayBufferLike; id: number }[] = [];
  readonly #refusals = new Map<object | null, string | undefined>();
  #smallBytes = 0;
  #written = 0;

  constructor(readonly firstId: number) {}

  /** Writes the record of a node that cannot be copied, or throws. */
  protected abstract refuse(value: unknown, what: string): Kind;
  /** Writes the record of a node that is not plain data; undefined if it is. */
  protected abstract writeSpecial(value: object): Kind | undefined;
  /** Whether a key is left out, or stands for a private field. */
  protected abstract spell(key: symbol, owner: object): ShapeKey | undefined;
  protected privateFieldsOf?(owner: object): readonly (readonly [string, unknown])[];
  protected earlierIdOf?(value: unknown): number | undefined;
  /** What is kept of a buffer until the graph is finished. */
  protected keep?(buffer: ArrayBufferLike): ArrayBufferLike;
  /** Called with each new node. */
  protected found?(id: number, edge: unknown): void;

  idOf(value: object | symbol, edge?: unknown): number {
    let id = this.ids.get(value);
    if (id === undefined) {
      this.ids.set(value, (id = this.firstId + this.nodes.push(value) - 1));
      this.found?.(id, edge);
    }
    return id;
  }

  /** Writes the records of the nodes found so far, and of all that they lead to. */
  drain(): void {
    while (this.#written < this.nodes.length) this.write(this.firstId + this.#written++);
  }

  get size(): number {
    return this.tape.size + this.bufferBytes;
  }

  /** `copy` makes what travels for a large buffer. */
  finish(copy: (buffer: ArrayBufferLike, id: number) => ArrayBufferLike): Graph {
    const bytes = new Uint8Array(this.#smallBytes);
    let at = 0;
    for (const part of this.#small) {
      bytes.set(part, at);
      at += part.length;
    }
    // A graph that is finished again must show the buffers as they were the first time.
    this.#small = [bytes];
    return {
      firstId: this.firstId,
      kinds: Uint8Array.from(this.kinds),
      offsets: Uint32Array.from(this.#offsets),
      tape: this.tape.finish(),
      shapes: this.#shapes.list,
      bytes,
      buffers: this.#large.map(({ buffer, id }) => copy(buffer, id)),
    };
  }

  /** A node may be written again; the last record counts. */
  protected write(id: number): void {
    const index = id - this.firstId;
    this.current = id;
    this.#offsets[index] = this.tape.length;
    this.kinds[index] = this.#writeRecord(this.nodes[index] as object | symbol);
  }

  #writeRecord(value: object | symbol): Kind {
    const { tape } = this;
    const earlier = this.earlierIdOf?.(value);
    if (earlier !== undefined) {
      tape.word(earlier);
      return Kind.Earlier;
    }
    const path = hostPathOf(value);
    if (path !== undefined) {
      tape.value(path);
      return Kind.Host;
    }
    if (typeof value === 'symbol') {
      tape.value(value.description);
      tape.value(Symbol.keyFor(value) !== undefined);
      return Kind.Symbol;
    }
    if (types.isProxy(value)) return this.refuse(value, 'a Proxy');
    const special = this.writeSpecial(value);
    if (special !== undefined) return special;
    const prototype = getPrototypeOf(value);
    const refusal =
      this.#refusalOf(prototype) ??
      (prototype === Object.prototype && !types.isArgumentsObject(value) ? undefined : whyUncopyable(value));
    if (refusal) return this.refuse(value, refusal);

    tape.value(prototype, PROTOTYPE_EDGE);
    if (Array.isArray(value)) return this.#writeArray(value);
    if (ArrayBuffer.isView(value)) return this.#writeView(value);
    const kind = prototype === Object.prototype ? Kind.Object : this.#writeSlots(value);
    const keys = ownKeys(value);
    // A String's characters and length come with it.
    const isOwn = (key: string | symbol): boolean => !Object.hasOwn(Object(unboxed(value)), key);
    this.writeProperties(value, kind === Kind.Boxed ? keys.filter(isOwn) : keys);
    return kind;
  }

  /** An instance of a built-in class that the graph has no kind for has state that cannot be seen. */
  #refusalOf(prototype: object | null): string | undefined {
    if (prototype === Object.prototype) return undefined;
    if (this.#refusals.has(prototype)) return this.#refusals.get(prototype);
    let base = prototype;
    while (base && !types.isProxy(base) && hostPathOf(base) === undefined) base = getPrototypeOf(base);
    const path = base ? hostPathOf(base) : 'Object.prototype';
    const isKnown =
      /^((Weak)?(Map|Set)|Object|Function|String|Number|Boolean|Date|RegExp|\w*Array|\w*Buffer|DataView|\w*Error|%\w+)(\.prototype)?$/.test(
        path ?? '',
      );
    const refusal = isKnown ? undefined : `an instance of ${path?.replace(/^\w+:|\.prototype$/g, '') ?? 'a Proxy'}`;
    this.#refusals.set(prototype, refusal);
    return refusal;
  }

  #writeArray(array: readonly unknown[]): Kind {
    const { tape } = this;
    const { length } = array;
    // A loop that indexed arrays of all kinds would, once optimised, box the numbers in the program's own.
    const isNumbers = findIndex.call(array, isNoNumber) < 0;
    tape.word(length);
    if (isNumbers) tape.words(array as number[]);
    else for (let index = 0; index < length; index++) tape.value(index in array ? array[index] : HOLE, index);
    this.writeProperties(
      array,
      namedKeysOf(array, length).filter((key) => key !== 'length'),
    );
    return isNumbers ? Kind.Numbers : Kind.Array;
  }

  #writeView(view: ArrayBufferView): Kind {
    const { type, buffer, byteOffset, byteLength, elementBytes } = viewFacts(view);
    this.tape.word(type);
    this.tape.value(buffer, -1);
    this.tape.word(byteOffset);
    this.tape.word(byteLength / elementBytes);
    this.writeProperties(view, namedKeysOf(view, types.isDataView(view) ? 0 : byteLength / elementBytes));
    return Kind.View;
  }

  /** What a built-in keeps outside its properties. */
  #writeSlots(value: object): Kind {
    const { tape } = this;
    if (types.isMap(value)) {
      let index = 0;
      mapForEach.call(value, (item, key) => {
        tape.value(key, index);
        tape.value(item, index++);
      });
      tape.value(HOLE);
      return Kind.Map;
    }
    if (types.isSet(value)) {
      let index = 0;
      setForEach.call(value, (item) => tape.value(item, index++));
      tape.value(HOLE);
      return Kind.Set;
    }
    if (types.isDate(value)) {
      tape.word(timeOf.call(value));
      return Kind.Date;
    }
    if (types.isRegExp(value)) {
      tape.value(Reflect.get(RegExp.prototype, 'source', value));
      tape.value(Reflect.get(RegExp.prototype, 'flags', value));
      return Kind.RegExp;
    }
    if (types.isAnyArrayBuffer(value)) return this.#writeBuffer(value);
    if (types.isBoxedPrimitive(value)) {
      tape.value(unboxed(value));
      return Kind.Boxed;
    }
    if (types.isWeakMap(value)) return Kind.WeakMap;
    if (types.isWeakSet(value)) return Kind.WeakSet;
    return types.isNativeError(value) ? Kind.Error : Kind.Object;
  }

  #writeBuffer(original: ArrayBufferLike): Kind {
    const buffer = this.keep?.(original) ?? original;
    const { byteLength } = buffer;
    this.bufferBytes += byteLength;
    this.tape.word(byteLength);
    if (byteLength >= LARGE_BUFFER_BYTES) this.tape.word(this.#large.push({ buffer, id: this.current }) - 1);
    else {
      this.tape.word(this.#smallBytes);
      if (byteLength > 0) this.#small.push(new Uint8Array(buffer));
      this.#smallBytes += byteLength;
    }
    this.tape.value(types.isSharedArrayBuffer(original));
    return Kind.Buffer;
  }

  protected writeProperties(owner: object, keys: readonly (string | symbol)[]): void {
    const { tape } = this;
    const isNamespace = types.isModuleNamespaceObject(owner);
    const values: unknown[] = [];
    const edges: unknown[] = [];
    let step = this.#shapes.start(owner);
    for (const key of keys) {
      const spelt = typeof key === 'string' ? key : this.spell(key, owner);
      if (spelt === undefined) continue;
      let descriptor = getOwnPropertyDescriptor(owner, key)!;
      if (isNamespace) descriptor.writable = false;
      // Newer engines show an error's stack as a native accessor.
      if (key === 'stack' && descriptor.get && types.isNativeError(owner))
        descriptor = { value: owner.stack, writable: true, configurable: true };
      const attributes = attributesOf(descriptor);
      const edge = keys.length > MOST_FIELDS && typeof descriptor.value === 'object' ? [key] : key;
      step = step.followedBy(key, attributes, spelt);
      values.push(attributes & ACCESSOR ? descriptor.get : descriptor.value);
      edges.push(edge);
      if (attributes & ACCESSOR) {
        values.push(descriptor.set);
        edges.push(edge);
      }
    }
    for (const [field, value] of this.privateFieldsOf?.(owner) ?? []) {
      step = step.followedBy(Symbol.for(field), ORDINARY, { field });
      values.push(value);
      edges.push(field);
    }
    tape.word(this.#shapes.idOf(step));
    for (let index = 0; index < values.length; index++) tape.value(values[index], edges[index]);
  }
}

function unboxed(box: object): unknown {
  if (types.isStringObject(box)) return String.prototype.valueOf.call(box);
  const Class = types.isNumberObject(box) ? Number : Boolean;
  return Reflect.apply(Class.prototype.valueOf, box, []);
}

function isNoNumber(value: unknown): boolean {
  return typeof value !== 'number';
}

function attributesOf({ writable, enumerable, configurable }: PropertyDescriptor): number {
  const dataKind = writable ? WRITABLE : 0;
  const kind = writable === undefined ? ACCESSOR : dataKind;
  return kind | (enumerable ? ENUMERABLE : 0) | (configurable ? CONFIGURABLE : 0);
}

function whyUncopyable(value: object): string | undefined {
  if (Array.isArray(value)) return value.length > LONGEST_SPARSE_ARRAY ? 'a huge sparse array' : undefined;
  if (ArrayBuffer.isView(value))
    return viewFacts(value).type < 0 ? 'a typed array of an unknown kind' : whyUncopyable(viewFacts(value).buffer);
  if (types.isAnyArrayBuffer(value))
    return Reflect.get(value, 'resizable') || Reflect.get(value, 'growable') ? 'a resizable buffer' : undefined;
  if (types.isGeneratorObject(value) || types.isMapIterator(value) || types.isSetIterator(value)) return 'an iterator';
  if (types.isSymbolObject(value) || types.isBigIntObject(value)) return 'a boxed primitive';
  if (types.isArgumentsObject(value)) return 'an arguments object';
  const tag = getOwnPropertyDescriptor(getPrototypeOf(value) ?? value, Symbol.toStringTag)?.value;
  return typeof tag === 'string' && tag.endsWith(' Iterator') ? 'an iterator' : undefined;
}

const BARE = { maxArrayLength: 0, depth: 0, customInspect: false, breakLength: Infinity, colors: false };

/** Listing a long array's keys makes a string of each index. `inspect` shows whether there are others without that. */
function namedKeysOf(array: object, length: number): (string | symbol)[] {
  if (length > SHORT_ARRAY) {
    const shown = inspect(array, { ...BARE, showHidden: Array.isArray(array) });
    if (/^[^,]*more items(, \[length\]: \d+)? \]$/.test(shown)) return [];
  }
  const keys = ownKeys(array);
  let first = keys.length;
  while (first > 0 && !(typeof keys[first - 1] === 'string' && isIndex(keys[first - 1] as string))) first--;
  return keys.slice(first);
}
