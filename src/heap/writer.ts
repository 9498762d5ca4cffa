// Writes data as a graph, breadth first, so that depth costs no stack. The main thread and the workers each add what only
// they meet.
import { types } from 'node:util';
import { hasSpecialElements } from './elements.js';
import {
  ACCESSOR,
  isObject,
  Kind,
  LARGE_BUFFER_BYTES,
  ORDINARY,
  viewFacts,
  type Graph,
  type ShapeKey,
} from './graph.js';
import { hostPathOf } from './hosts.js';
import { Layouts, type Layout } from './layouts.js';
import { attributesOf, descriptorOf, isNamespace, propertyKeysOf, unboxed, type OwnKey } from './properties.js';
import { Shapes } from './shapes.js';
import { HOLE, TapeWriter } from './tape.js';

/** The edge to a prototype. */
export const PROTOTYPE_EDGE = '__proto__';

export const REVOKED_PROXY = 'a revoked Proxy';

/** The shape's offset in a record that has no properties. */
export const NO_SHAPE = -1;

/** With more keys than this, an object is taken for a dictionary, whose keys name nothing in the source. */
const MOST_FIELDS = 48;
const LONG_LIST = 4096;
const LONGEST_SPARSE_ARRAY = 2 ** 27;

const { getOwnPropertyDescriptor, getPrototypeOf } = Reflect;
const mapForEach = Map.prototype.forEach;
const mapValues = Map.prototype.values;
const setForEach = Set.prototype.forEach;
const { findIndex } = Array.prototype;
const { isRawJSON } = JSON as { isRawJSON?: (value: object) => boolean };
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
  /** Where each node's record starts on the tape, and where its shape is, if it has one. */
  readonly offsets: number[] = [];
  readonly shapeOffsets: number[] = [];
  readonly shapes = new Shapes();
  readonly layouts = new Layouts();
  /** The small buffers, end to end, with room for more. */
  protected smallBuffers = new Uint8Array(0);
  protected smallBytes = 0;
  protected readonly largeBuffers: { buffer: ArrayBufferLike; id: number }[] = [];
  readonly #refusals = new Map<object | null, string | undefined>();
  #written = 0;

  constructor(readonly firstId: number) {}

  /** Writes the record of a node that cannot be copied, or throws. */
  protected abstract refuse(value: unknown, what: string): Kind;
  /** Writes the record of a node that is not plain data; undefined if it is. */
  protected abstract writeSpecial(value: object): Kind | undefined;
  /** Whether a key is left out, or stands for a private field. */
  protected abstract spell(key: symbol, owner: object): ShapeKey | undefined;
  privateFieldsOf?(owner: object): readonly (readonly [string, unknown])[];
  protected earlierIdOf?(value: unknown): number | undefined;
  /** What is kept of a buffer until the graph is finished. */
  protected keep?(buffer: ArrayBufferLike): ArrayBufferLike;
  /** Called before so many objects, new as far as a sample shows, are added. */
  protected expect?(objects: number): void;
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
    this.layouts.clear();
  }

  get size(): number {
    return this.tape.size + this.bufferBytes;
  }

  /** `copy` makes what travels for a large buffer. */
  finish(copy: (buffer: ArrayBufferLike, id: number) => ArrayBufferLike): Graph {
    return {
      firstId: this.firstId,
      kinds: new Uint8Array(this.kinds),
      offsets: new Uint32Array(this.offsets),
      tape: this.tape.finish(),
      shapes: this.shapes.list.slice(),
      bytes: this.smallBuffers.slice(0, this.smallBytes),
      buffers: this.largeBuffers.map(({ buffer, id }) => copy(buffer, id)),
    };
  }

  /** A node may be written again; the last record counts. */
  protected write(id: number): void {
    const index = id - this.firstId;
    this.current = id;
    this.offsets[index] = this.tape.length;
    this.shapeOffsets[index] = NO_SHAPE;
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
    if (types.isProxy(value)) return this.refuse(value, isRevoked(value) ? REVOKED_PROXY : 'a Proxy');
    const special = this.writeSpecial(value);
    if (special !== undefined) return special;
    const layout = this.layouts.layoutOf(value);
    if (layout) return this.#writeByLayout(value, layout);
    const kind = this.#writeData(value);
    const hasLayout = kind <= Kind.Numbers || kind === Kind.View;
    const shape = tape.contents.words[this.shapeOffsets[this.current - this.firstId]!]!;
    if (hasLayout && this.shapes.list[shape]!.keys.length <= MOST_FIELDS)
      this.layouts.add(value, shape, this.shapes.list[shape]!);
    return kind;
  }

  #writeByLayout(value: object, { prototype, shape, keys, isIndexed }: Layout): Kind {
    const { tape } = this;
    // The layout does not show what a view's buffer is like.
    const refusal = isIndexed && !Array.isArray(value) ? whyUncopyable(value) : undefined;
    if (refusal) return this.refuse(value, refusal);
    tape.value(prototype, PROTOTYPE_EDGE);
    const kind = isIndexed ? this.#writeIndexed(value) : Kind.Object;
    this.shapeOffsets[this.current - this.firstId] = tape.length;
    tape.word(shape);
    for (let at = 0; at < keys.length; at++) tape.value((value as Record<string, unknown>)[keys[at]!], keys[at]);
    return kind;
  }

  #writeIndexed(value: object): Kind {
    return Array.isArray(value) ? this.#writeElements(value) : this.#writeView(value as ArrayBufferView);
  }

  #writeData(value: object): Kind {
    const { tape } = this;
    const prototype = getPrototypeOf(value);
    const isPlain =
      !Array.isArray(value) &&
      !ArrayBuffer.isView(value) &&
      prototype === Object.prototype &&
      !types.isArgumentsObject(value);
    const refusal = isPlain ? undefined : (this.#refusalOf(prototype) ?? whyUncopyable(value));
    if (refusal) return this.refuse(value, refusal);

    tape.value(prototype, PROTOTYPE_EDGE);
    let kind = Kind.Object;
    if (Array.isArray(value) || ArrayBuffer.isView(value)) kind = this.#writeIndexed(value);
    else if (!isPlain) kind = this.#writeSlots(value);
    this.writeProperties(value, propertyKeysOf(value, kind));
    return kind;
  }

  /** An instance of a built-in class that the graph has no kind for has state that cannot be seen. */
  #refusalOf(prototype: object | null): string | undefined {
    if (prototype === Object.prototype) return undefined;
    if (this.#refusals.has(prototype)) return this.#refusals.get(prototype);
    const base = builtInBaseOf(prototype);
    const path = base ? hostPathOf(base) : 'Object.prototype';
    const isKnown =
      /^((Weak)?(Map|Set)|Object|Function|String|Number|Boolean|Date|RegExp|\w*Array|\w*Buffer|DataView|\w*Error|%\w+)(\.prototype)?$/.test(
        path ?? '',
      );
    const refusal = isKnown ? undefined : `an instance of ${path?.replace(/^\w+:|\.prototype$/g, '') ?? 'a Proxy'}`;
    this.#refusals.set(prototype, refusal);
    return refusal;
  }

  #writeElements(array: readonly unknown[]): Kind {
    const { tape } = this;
    const { length } = array;
    // A loop that indexed arrays of all kinds would, once optimised, box the numbers in the program's own.
    const isNumbers = findIndex.call(array, isNoNumber) < 0;
    if (!isNumbers) this.#expectLike(array[length >> 1], length);
    tape.word(length);
    if (isNumbers) tape.words(array as number[]);
    else for (let index = 0; index < length; index++) tape.value(index in array ? array[index] : HOLE, index);
    return isNumbers ? Kind.Numbers : Kind.Array;
  }

  #expectLike(sample: unknown, count: number): void {
    if (count > LONG_LIST && isObject(sample) && !this.ids.has(sample)) this.expect?.(count);
  }

  #writeView(view: ArrayBufferView): Kind {
    const { type, buffer, byteOffset, byteLength, elementBytes } = viewFacts(view);
    this.tape.word(type);
    this.tape.value(buffer, -1);
    this.tape.word(byteOffset);
    this.tape.word(byteLength / elementBytes);
    return Kind.View;
  }

  /** What a built-in keeps outside its properties. */
  #writeSlots(value: object): Kind {
    const { tape } = this;
    if (types.isMap(value)) {
      this.#expectLike(mapValues.call(value).next().value, Reflect.get(Map.prototype, 'size', value));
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
    if (byteLength >= LARGE_BUFFER_BYTES) this.tape.word(this.largeBuffers.push({ buffer, id: this.current }) - 1);
    else this.tape.word(this.#addSmallBuffer(buffer));
    this.tape.value(types.isSharedArrayBuffer(original));
    return Kind.Buffer;
  }

  #addSmallBuffer(buffer: ArrayBufferLike): number {
    const at = this.smallBytes;
    this.smallBytes += buffer.byteLength;
    if (this.smallBytes > this.smallBuffers.length) {
      const old = this.smallBuffers;
      this.smallBuffers = new Uint8Array(2 * this.smallBytes);
      this.smallBuffers.set(old);
    }
    if (buffer.byteLength > 0) this.smallBuffers.set(new Uint8Array(buffer), at);
    return at;
  }

  protected writeProperties(owner: object, keys: readonly OwnKey[]): void {
    const { tape } = this;
    const isOfModule = keys.length > 0 && isNamespace(owner);
    const shapeAt = (this.shapeOffsets[this.current - this.firstId] = tape.length);
    tape.word(0);
    let step = this.shapes.start(owner);
    for (const key of keys) {
      const spelt = typeof key === 'string' ? key : this.spell(key, owner);
      if (spelt === undefined) continue;
      const descriptor = descriptorOf(owner, key, isOfModule);
      const attributes = attributesOf(descriptor);
      const edge = keys.length > MOST_FIELDS && typeof descriptor.value === 'object' ? [key] : key;
      step = step.followedBy(key, attributes, spelt);
      tape.value(attributes & ACCESSOR ? descriptor.get : descriptor.value, edge);
      if (attributes & ACCESSOR) tape.value(descriptor.set, edge);
    }
    for (const [field, value] of this.privateFieldsOf?.(owner) ?? []) {
      step = step.followedBy(Symbol.for(field), ORDINARY, { field });
      tape.value(value, field);
    }
    tape.replaceWord(shapeAt, this.shapes.idOf(step));
  }
}

function isRevoked(proxy: object): boolean {
  try {
    Array.isArray(proxy);
    return false;
  } catch {
    return true;
  }
}

function builtInBaseOf(prototype: object | null): object | null {
  let base = prototype;
  while (base && !types.isProxy(base) && hostPathOf(base) === undefined) base = getPrototypeOf(base);
  return base;
}

function isNoNumber(value: unknown): boolean {
  return typeof value !== 'number';
}

function whyUncopyable(value: object): string | undefined {
  if (Array.isArray(value)) {
    if (value.length > LONGEST_SPARSE_ARRAY) return 'a huge sparse array';
    return hasSpecialElements(value) ? 'an array with a getter or a read-only element' : undefined;
  }
  if (ArrayBuffer.isView(value))
    return viewFacts(value).type < 0 ? 'a typed array of an unknown kind' : whyUncopyable(viewFacts(value).buffer);
  if (types.isAnyArrayBuffer(value))
    return Reflect.get(value, 'resizable') || Reflect.get(value, 'growable') ? 'a resizable buffer' : undefined;
  if (types.isGeneratorObject(value) || types.isMapIterator(value) || types.isSetIterator(value)) return 'an iterator';
  if (types.isSymbolObject(value) || types.isBigIntObject(value)) return 'a boxed primitive';
  if (types.isArgumentsObject(value)) return 'an arguments object';
  if (isRawJSON?.(value)) return 'a piece of raw JSON';
  const tag = getOwnPropertyDescriptor(getPrototypeOf(value) ?? value, Symbol.toStringTag)?.value;
  return typeof tag === 'string' && tag.endsWith(' Iterator') ? 'an iterator' : undefined;
}
