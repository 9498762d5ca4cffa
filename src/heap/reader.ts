// Rebuilds a graph's objects: first an empty shell for each, so that they can refer to one another, then their contents.
import { compileFunction } from 'node:vm';
import { VIEW_CLASSES } from '../protocol/views.js';
import { ACCESSOR, CONFIGURABLE, ENUMERABLE, Kind, LARGE_BUFFER_BYTES, ORDINARY, WITHHELD, WRITABLE } from './graph.js';
import type { Graph, Lock, Part, Shape } from './graph.js';
import { HOLE, TapeReader } from './tape.js';

type Filler = (target: object, tape: TapeReader, keys: readonly PropertyKey[]) => void;

/** Shapes with more keys are dictionaries, which gain nothing from code of their own. */
const MOST_COMPILED_KEYS = 64;
/** Compiling a filler pays after about this many objects. */
const USES_BEFORE_COMPILING = 16;
const fillers = new Map<string, Filler>();

const { defineProperty, getPrototypeOf, setPrototypeOf, preventExtensions, seal, freeze } = Object;
const LOCKS: Record<Lock, (target: object) => void> = { preventExtensions, seal, freeze };
const mapSet = Map.prototype.set;
const setAdd = Set.prototype.add;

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
    this.nodes = Array.from({ length: graph.kinds.length });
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
    } else if (kind === Kind.Map) {
      for (let key = tape.value(); key !== HOLE; key = tape.value()) mapSet.call(target, key, tape.value());
    } else if (kind === Kind.Set) {
      for (let item = tape.value(); item !== HOLE; item = tape.value()) setAdd.call(target, item);
    }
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
