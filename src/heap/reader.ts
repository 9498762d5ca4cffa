// Rebuilds a graph's objects: first an empty shell for each, so that they can refer to one another, then their contents.
import { compileFunction } from 'node:vm';
import { VIEW_CLASSES } from '../protocol/views.js';
import {
  ACCESSOR,
  CONFIGURABLE,
  ENUMERABLE,
  isIndex,
  Kind,
  LARGE_BUFFER_BYTES,
  ORDINARY,
  WITHHELD,
  WRITABLE,
} from './graph.js';
import type { Graph, Lock, Part, Shape } from './graph.js';
import { propertyKeysOf } from './properties.js';
import { HOLE, TapeReader } from './tape.js';

type Filler = (target: object, tape: TapeReader, keys: readonly PropertyKey[]) => void;

/** Shapes with more keys are dictionaries, which gain nothing from code of their own. */
const MOST_COMPILED_KEYS = 64;
/** Compiling a filler pays after about this many objects. */
const USES_BEFORE_COMPILING = 16;
const fillers = new Map<string, Filler>();

const { defineProperty, getPrototypeOf, setPrototypeOf, preventExtensions, seal, freeze } = Object;
const LOCKS: Record<Lock, (target: object) => void> = { preventExtensions, seal, freeze };
const { deleteProperty, set: setProperty } = Reflect;
const mapSet = Map.prototype.set;
const setAdd = Set.prototype.add;
const mapClear = Map.prototype.clear;
const setClear = Set.prototype.clear;
const { setTime } = Date.prototype;

/** How many words lie between a record's first and its shape, for the kinds where that is fixed and not 0. */
const HEAD_WORDS: Partial<Record<Kind, number>> = {
  [Kind.RegExp]: 2,
  [Kind.Boxed]: 1,
  [Kind.View]: 4,
  [Kind.ClassPrototype]: 1,
};

interface KnownShape {
  readonly shape: Shape;
  readonly keys: readonly PropertyKey[];
  uses: number;
  /** The prototype for which plain assignment has been found to define every key. */
  assignableOn?: object | null;
  filler?: Filler;
}

export abstract class GraphReader {
  readonly nodes: unknown[];
  protected tape: TapeReader;
  readonly #shapes: KnownShape[] = [];
  /** Where each node's contents start, once its shell is made. */
  readonly #contents: Uint32Array;

  constructor(
    protected graph: Graph,
    private readonly earlier: (id: number) => unknown,
  ) {
    this.nodes = new Array<unknown>(graph.kinds.length).fill(undefined);
    this.#contents = new Uint32Array(graph.kinds.length);
    this.tape = new TapeReader(graph.tape, (id) => this.nodeAt(id));
  }

  /** The shell of a node that is not plain data. It reads the whole record, or up to the shape if it has one. */
  protected abstract special(kind: Kind, id: number): unknown;
  protected abstract privateKey(field: string): PropertyKey;
  /** Called when an object has its contents, and before it is closed to new properties. */
  protected filled?(target: object, id: number): void;

  protected emptyObject(prototype: object | null): object {
    return prototype === Object.prototype ? {} : Object.create(prototype);
  }

  protected largeBuffer(buffer: ArrayBufferLike, _id: number): ArrayBufferLike {
    return buffer;
  }

  protected define(target: object, key: PropertyKey, descriptor: PropertyDescriptor): void {
    defineProperty(target, key, descriptor);
  }

  nodeAt(id: number): unknown {
    const index = id - this.graph.firstId;
    if (index < 0) return this.earlier(id);
    if (this.#contents[index] === 0) {
      if (this.graph.offsets[index] === WITHHELD) throw new Error(`Node ${id} is needed, but was withheld.`);
      const resumeAt = this.tape.at;
      this.tape.at = this.graph.offsets[index]!;
      this.nodes[index] = this.#shell(this.graph.kinds[index]!, id);
      this.#contents[index] = this.tape.at + 1;
      this.tape.at = resumeAt;
    }
    return this.nodes[index];
  }

  readAll(): void {
    const { offsets } = this.graph;
    const indices: number[] = [];
    for (let index = 0; index < offsets.length; index++) if (offsets[index] !== WITHHELD) indices.push(index);
    this.readNodes(indices);
  }

  /** After `readAll`. A node that has come before stays as it is. It writes into the graph's offsets. */
  readPart({ ids, offsets, ...contents }: Part): void {
    this.graph = { ...this.graph, ...contents };
    this.tape = new TapeReader(contents.tape, (id) => this.nodeAt(id));
    const indices: number[] = [];
    ids.forEach((id, at) => {
      const index = id - this.graph.firstId;
      if (this.graph.offsets[index] !== WITHHELD) return;
      this.graph.offsets[index] = offsets[at]!;
      indices.push(index);
    });
    this.readNodes(indices);
  }

  protected readNodes(indices: readonly number[]): void {
    const { kinds, firstId } = this.graph;
    for (const index of indices) this.nodeAt(firstId + index);
    for (const index of indices) {
      this.tape.at = this.#contents[index]! - 1;
      this.fill(kinds[index]!, this.nodes[index] as object, firstId + index);
    }
  }

  /** Gives an object that exists already the contents of the record at `offset`. Its shell is as that has it. */
  protected refill(kind: Kind, target: object, offset: number): void {
    const { tape } = this;
    tape.at = offset + 1;
    if (kind === Kind.Array || kind === Kind.Numbers) refillArray(target as unknown[], kind, tape);
    else if (kind === Kind.Date) setTime.call(target, tape.word());
    else if (kind === Kind.Map || kind === Kind.Set) {
      (kind === Kind.Map ? mapClear : setClear).call(target as never);
      this.#fillEntries(kind, target);
    } else if (kind === Kind.BoundFunction) tape.at += 2 + this.graph.tape.words[offset + 2]!;
    else tape.at += HEAD_WORDS[kind] ?? 0;
    const known = this.#shapeAt(tape.word());
    const { shape, keys } = known;
    const present = this.keysOf(target, kind);
    if (keys.length + present.length === 0) return;
    if (present.length !== keys.length || present.some((key, index) => key !== keys[index]))
      for (const key of keysToRemove(present, keys)) deleteProperty(target, key);
    for (const [index, key] of keys.entries()) this.define(target, key, descriptorOf(shape.attributes[index]!, tape));
  }

  /** Those of an object that its record would list. */
  protected keysOf(target: object, kind: Kind): readonly PropertyKey[] {
    return propertyKeysOf(target, kind);
  }

  #fillEntries(kind: Kind.Map | Kind.Set, target: object): void {
    const { tape } = this;
    for (let key = tape.value(); key !== HOLE; key = tape.value()) {
      if (kind === Kind.Map) mapSet.call(target, key, tape.value());
      else setAdd.call(target, key);
    }
  }

  #shell(kind: Kind, id: number): unknown {
    const { tape } = this;
    if (kind === Kind.Symbol) {
      const description = tape.value() as string | undefined;
      return tape.value() ? Symbol.for(description!) : Symbol(description);
    }
    if (kind > Kind.Symbol) return this.special(kind, id);
    const prototype = tape.value() as object | null;
    if (kind === Kind.Object) return this.emptyObject(prototype);
    const shell = this.#builtIn(kind, id);
    return getPrototypeOf(shell) === prototype || kind === Kind.Buffer ? shell : setPrototypeOf(shell, prototype);
  }

  #builtIn(kind: Kind, id: number): object {
    const { tape } = this;
    switch (kind) {
      case Kind.Numbers:
        return numberArray(tape.words(tape.word()));
      case Kind.Array:
        return [];
      case Kind.Map:
        return new Map();
      case Kind.Set:
        return new Set();
      case Kind.WeakMap:
        return new WeakMap();
      case Kind.WeakSet:
        return new WeakSet();
      case Kind.Date:
        return new Date(tape.word());
      case Kind.Boxed:
        return Object(tape.value());
      case Kind.RegExp:
        return new RegExp(tape.value() as string, tape.value() as string);
      case Kind.Buffer: {
        const [buffer, wasShared] = [this.#buffer(tape.word(), tape.word(), id), tape.value()];
        return wasShared ? asShared(buffer) : buffer;
      }
      case Kind.View: {
        const View = VIEW_CLASSES[tape.word()] as Uint8ArrayConstructor;
        return new View(tape.value() as ArrayBuffer, tape.word(), tape.word());
      }
      default: {
        const error = new Error();
        delete error.stack;
        return error;
      }
    }
  }

  #buffer(length: number, at: number, id: number): ArrayBufferLike {
    if (length < LARGE_BUFFER_BYTES) return this.graph.bytes.slice(at, at + length).buffer;
    const sent = this.graph.buffers[at]!;
    // One that was emptied gets its bytes in slices.
    return this.largeBuffer(sent.byteLength === 0 ? new ArrayBuffer(length) : sent, id);
  }

  protected fill(kind: Kind, target: object, id: number): void {
    const { tape } = this;
    if (kind >= Kind.Symbol) return;
    if (kind === Kind.Array) {
      const array = target as unknown[];
      const length = tape.word();
      for (let index = 0; index < length; index++) {
        const value = tape.value();
        if (value !== HOLE) array[index] = value;
      }
      array.length = length;
    } else if (kind === Kind.Map || kind === Kind.Set) this.#fillEntries(kind, target);
    this.fillProperties(target, id);
  }

  protected fillProperties(target: object, id: number): void {
    const { tape } = this;
    const known = this.#shapeAt(tape.word());
    const { shape, keys } = known;
    if (this.#isAssignable(known, target)) (known.filler ??= fillerFor(shape))(target, tape, keys);
    else
      for (const [index, key] of keys.entries()) this.define(target, key, descriptorOf(shape.attributes[index]!, tape));
    this.filled?.(target, id);
    if (shape.lock) LOCKS[shape.lock](target);
  }

  /** Assignment is ten times as quick as definition, and the same unless a prototype has the key. */
  #isAssignable(known: KnownShape, target: object): boolean {
    const { shape, keys } = known;
    if (++known.uses < USES_BEFORE_COMPILING || keys.length > MOST_COMPILED_KEYS || typeof target === 'function')
      return false;
    const prototype = getPrototypeOf(target);
    if (known.assignableOn === prototype) return true;
    const isPlain = shape.attributes.every((attributes) => attributes === ORDINARY);
    if (!isPlain || !this.canAssign(shape) || keys.some((key) => key in target)) return false;
    known.assignableOn = prototype;
    return true;
  }

  protected canAssign(_shape: Shape): boolean {
    return true;
  }

  #shapeAt(id: number): KnownShape {
    const known = this.#shapes[id];
    if (known) return known;
    const shape = this.graph.shapes[id]!;
    const keys = shape.keys.map((key) => {
      if (typeof key === 'string') return key;
      return 'field' in key ? this.privateKey(key.field) : (this.nodeAt(key.symbol) as symbol);
    });
    return (this.#shapes[id] = { shape, keys, uses: 0 });
  }
}

function refillArray(array: unknown[], kind: Kind, tape: TapeReader): void {
  const length = tape.word();
  // A store that had met arrays of both kinds would box the numbers.
  if (kind === Kind.Numbers) for (let index = 0; index < length; index++) setProperty(array, index, tape.value());
  else {
    for (let index = 0; index < length; index++) {
      const value = tape.value();
      if (value === HOLE) deleteProperty(array, index);
      else setProperty(array, index, value);
    }
  }
  if (array.length !== length) array.length = length;
}

/** Those that must go so that defining `wanted` leaves them in that order. Indices sort themselves. */
function keysToRemove(present: readonly PropertyKey[], wanted: readonly PropertyKey[]): PropertyKey[] {
  const isIndexKey = (key: PropertyKey): boolean => typeof key === 'string' && isIndex(key);
  const wantedIndices = new Set(wanted.filter(isIndexKey));
  const removed = present.filter((key) => isIndexKey(key) && !wantedIndices.has(key));
  for (const type of ['string', 'symbol']) {
    const isOfType = (key: PropertyKey): boolean => typeof key === type && !isIndexKey(key);
    const order = wanted.filter(isOfType);
    let kept = 0;
    for (const key of present.filter(isOfType)) {
      if (key === order[kept]) kept++;
      else removed.push(key);
    }
  }
  return removed;
}

function asShared(buffer: ArrayBufferLike): SharedArrayBuffer {
  if (buffer instanceof SharedArrayBuffer) return buffer;
  const shared = new SharedArrayBuffer(buffer.byteLength);
  new Uint8Array(shared).set(new Uint8Array(buffer));
  return shared;
}

function descriptorOf(attributes: number, tape: TapeReader): PropertyDescriptor {
  const flags = { enumerable: !!(attributes & ENUMERABLE), configurable: !!(attributes & CONFIGURABLE) };
  if (!(attributes & ACCESSOR)) return { value: tape.value(), writable: !!(attributes & WRITABLE), ...flags };
  return { get: tape.value() as () => unknown, set: tape.value() as () => void, ...flags };
}

/** With code of its own for each shape, the objects get the compact layout that a constructor would give them. */
function fillerFor({ keys }: Shape): Filler {
  const stores = keys.map(
    (key, index) => `target[${typeof key === 'string' ? JSON.stringify(key) : `keys[${index}]`}]=tape.value();`,
  );
  const code = stores.join('');
  if (!fillers.has(code)) fillers.set(code, compileFunction(code, ['target', 'tape', 'keys']) as Filler);
  return fillers.get(code)!;
}

/** A structured clone boxes each double, which makes a matrix product 2.7 times slower. */
function numberArray(words: Float64Array): number[] {
  let integers = 0;
  while (integers < words.length && Object.is(words[integers]! | 0, words[integers])) integers++;
  if (integers === words.length) {
    const small: number[] = [];
    for (let index = 0; index < words.length; index++) small[index] = words[index]! | 0;
    return small.slice();
  }
  const doubles: number[] = [];
  for (let index = 0; index < words.length; index++) doubles[index] = words[index]!;
  // A copy has no spare room, so the rows of a matrix lie close together.
  return doubles.slice();
}
