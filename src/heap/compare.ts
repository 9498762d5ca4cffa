// Compares the program's live objects with their records in a capture. It runs none of the program's code.
import { hasSpecialElements } from './elements.js';
import { ACCESSOR, Kind, ORDINARY } from './graph.js';
import { hostPathOf } from './hosts.js';
import type { PartialCapture } from './partial.js';
import { exportsOf } from './modules.js';
import { attributesOf, descriptorOf, isNamespace } from './properties.js';
import { recipeOf } from './recipes.js';
import { lockOf } from './shapes.js';
import { HOLE, Tag, TapeReader, type Tape } from './tape.js';
import { Closure } from './units.js';
import type { Variable } from './variables.js';
import { NO_SHAPE } from './writer.js';

/** How one node differs from its record. */
export interface Difference {
  readonly id: number;
  /** Properties and entries that have other values, or have come or gone. */
  readonly keys: unknown[];
  /** Starts and ends of an array's elements, or of a buffer's bytes. */
  readonly ranges: number[];
  /** Whether it has other keys, or has them in another order. */
  hasOtherKeys: boolean;
  /** A change that no read's guard would meet: to a prototype, to attributes, to whether a variable exists. */
  isStructural: boolean;
}

/** The key of a Date's one entry. */
export const TIME = 'time';

/** Equal stretches of a buffer are passed over in blocks of this size. */
const BLOCK_BYTES = 4096;

const { getPrototypeOf, is } = Object;
const { findIndex } = Array.prototype;
const timeOf = Date.prototype.getTime;
const FOR_EACH = { [Kind.Map]: Map.prototype.forEach, [Kind.Set]: Set.prototype.forEach };

type Visit = (value: unknown, key: unknown) => void;
type RecordedBytes = (id: number) => Uint8Array;

export class Comparer {
  #tape: Tape;
  /** The place on the tape that is compared next. */
  #at = 0;
  /** The prototypes of functions and classes, whose records have stand-ins for some. */
  readonly #prototypes = new Map<number, unknown>();

  constructor(
    private readonly capture: PartialCapture,
    private readonly recordedBytes: RecordedBytes,
  ) {
    this.#tape = capture.tape.contents;
  }

  /** The differences of these nodes, for those that have any. */
  differencesOf(ids: readonly number[], isWanted: (id: number) => boolean): Difference[] {
    const differences: Difference[] = [];
    for (const id of ids) if (isWanted(id) && !this.isSame(id)) differences.push(this.#differenceOf(id));
    this.capture.layouts.clear();
    return differences;
  }

  /** Call when a record has been written. */
  noteWritten(id: number): void {
    const { kinds, nodes, tape } = this.capture;
    if (isCode(kinds[id]!)) this.#prototypes.set(id, getPrototypeOf(nodes[id]));
    if (tape.hasOutgrown(this.#tape)) this.#tape = tape.contents;
  }

  /** It notes layouts, which must be cleared before the program runs. */
  isSame(id: number): boolean {
    const { kinds, nodes, offsets, shapeOffsets, shapes, layouts } = this.capture;
    const kind = kinds[id]!;
    const node = nodes[id] as Record<string, unknown>;
    const mayHaveLayout = kind <= Kind.Numbers || kind === Kind.View;
    const layout = mayHaveLayout ? layouts.layoutOf(node) : undefined;
    const shapeAt = shapeOffsets[id]!;
    if (layout) {
      const { keys } = layout;
      if (layout.shape !== this.#tape.words[shapeAt] || !this.#holds(offsets[id]!, layout.prototype)) return false;
      for (let at = 0; at < keys.length; at++) if (!this.#holds(shapeAt + 1 + at, node[keys[at]!])) return false;
      return kind === Kind.Object || this.#hasSameContents(id);
    }
    if (!this.hasSameShell(id)) return false;
    const likeness = this.#compareProperties(id);
    if (likeness !== 'other keys' && mayHaveLayout && !this.capture.standsForPlain(node)) {
      const shape = this.#tape.words[shapeAt]!;
      layouts.add(node, shape, shapes.list[shape]!);
    }
    return likeness === 'same' && this.#hasSameContents(id);
  }

  /** Whether a worker's copy could be made the same by changing its contents and its properties' values. */
  hasSameShell(id: number): boolean {
    const { capture } = this;
    const kind = capture.kinds[id]!;
    const node = capture.nodes[id] as object;
    const offset = capture.offsets[id]!;
    const layout = kind <= Kind.Numbers ? capture.layouts.layoutOf(node) : undefined;
    if (layout) return this.#holds(offset, layout.prototype) && !this.#shapeOf(id).lock;
    if (kind < Kind.Symbol) {
      const isSamePrototype = this.#holds(offset, getPrototypeOf(node)) || capture.standsForPlain(node);
      if (!isSamePrototype || lockOf(node) !== this.#shapeOf(id).lock) return false;
    }
    if (isCode(kind) && !(node instanceof Closure))
      return this.#prototypes.get(id) === getPrototypeOf(node) && lockOf(node) === this.#shapeOf(id).lock;
    switch (kind) {
      case Kind.Array:
      case Kind.Numbers:
        return !hasSpecialElements(node as unknown[]);
      case Kind.Buffer:
        return this.#holds(offset + 1, (node as ArrayBuffer).byteLength);
      case Kind.RegExp:
        return ['source', 'flags'].every((key, at) =>
          this.#holds(offset + 1 + at, Reflect.get(RegExp.prototype, key, node)),
        );
      case Kind.Constructed:
        return this.#holds(offset + 1, JSON.stringify(recipeOf(node, hostPathOf(getPrototypeOf(node)))?.values));
      case Kind.Opaque:
        return capture.hasSameFields(id);
      case Kind.Require:
        return [...capture.required.get(id)!].every(([file, exports]) => exportsOf(file) === exports);
      default:
        return true;
    }
  }

  #differenceOf(id: number): Difference {
    const { kinds, nodes, offsets, valueless } = this.capture;
    const [kind, node] = [kinds[id]!, nodes[id] as object];
    const isStructural = !this.hasSameShell(id) || valueless.has(id);
    const difference: Difference = { id, keys: [], ranges: [], hasOtherKeys: false, isStructural };
    if (isStructural || kind === Kind.Variable) return difference;
    const record = this.#readerAt(offsets[id]! + 1);
    if (kind === Kind.Array || kind === Kind.Numbers) this.#addElements(difference, node as unknown[], record.word());
    else if (kind === Kind.Buffer) for (const at of this.changedBytes(id)) difference.ranges.push(at);
    else if (kind === Kind.Date && !is(record.word(), timeOf.call(node))) difference.keys.push(TIME);
    else if (kind === Kind.Map || kind === Kind.Set) {
      const [before, now] = [new Map<unknown, unknown>(), new Map<unknown, unknown>()];
      for (let key = record.value(); key !== HOLE; key = record.value())
        before.set(key, kind === Kind.Map ? record.value() : key);
      forEachEntry(node, kind, (value, key) => now.set(key, value));
      addKeys(difference, before, now);
    }
    if (!this.#addValues(difference) && this.#compareProperties(id) !== 'same') this.#addProperties(difference);
    return difference;
  }

  /** Starts and ends. Within one block, all between the first and the last byte that differ counts. */
  changedBytes(id: number): number[] {
    const before = this.recordedBytes(id);
    const now = new Uint8Array(this.capture.nodes[id] as ArrayBuffer, 0, before.length);
    const ranges: number[] = [];
    for (let block = 0; block < now.length; block += BLOCK_BYTES) {
      let [start, end] = [block, Math.min(block + BLOCK_BYTES, now.length)];
      if (Buffer.compare(now.subarray(start, end), before.subarray(start, end)) === 0) continue;
      while (start < end && now[start] === before[start]) start++;
      while (start < end && now[end - 1] === before[end - 1]) end--;
      if (ranges.at(-1) === start) ranges[ranges.length - 1] = end;
      else ranges.push(start, end);
    }
    return ranges;
  }

  #hasSameContents(id: number): boolean {
    const { kinds, nodes, offsets, valueless } = this.capture;
    const node = nodes[id];
    const kind = kinds[id]!;
    const first = offsets[id]! + 1;
    switch (kind) {
      case Kind.Numbers:
        this.#at = first + 1;
        // As the writer does, since indexing arrays of all kinds in one place would box the program's numbers.
        return this.#holds(first, (node as unknown[]).length) && findIndex.call(node, this.#isOtherNumber) < 0;
      case Kind.Array: {
        const array = node as unknown[];
        if (!this.#holds(first, array.length)) return false;
        for (let index = 0; index < array.length; index++)
          if (!this.#holds(first + 1 + index, index in array ? array[index] : HOLE)) return false;
        return true;
      }
      case Kind.Map:
      case Kind.Set: {
        let [at, isSame] = [first, true];
        forEachEntry(node as object, kind, (value, key) => {
          isSame &&= this.#holds(at++, key) && (kind === Kind.Set || this.#holds(at++, value));
        });
        return isSame && this.#holds(at, HOLE);
      }
      case Kind.Date:
        return this.#holds(first, timeOf.call(node));
      case Kind.Buffer: {
        const before = this.recordedBytes(id);
        return before.length === 0 || Buffer.compare(before, new Uint8Array(node as ArrayBuffer)) === 0;
      }
      case Kind.Variable: {
        const value = (node as Variable).read();
        return valueless.has(id) ? valueless.get(id) === value : this.#holds(first - 1, value);
      }
      default:
        return true;
    }
  }

  readonly #isOtherNumber = (value: unknown, index: number): boolean =>
    typeof value !== 'number' || !is(value, this.#tape.words[this.#at + index]);

  #compareProperties(id: number): 'same' | 'other values' | 'other keys' {
    const { capture } = this;
    const owner = capture.nodes[id] as object;
    let at = capture.shapeOffsets[id]!;
    if (at === NO_SHAPE || (capture.kinds[id] === Kind.Function && owner instanceof Closure)) return 'same';
    const shape = this.#tape.words[at++]!;
    const identities = capture.shapes.identities[shape]!;
    const { attributes, lock } = capture.shapes.list[shape]!;
    const keys = capture.keysOf(owner, capture.kinds[id]!);
    const fields = capture.privateFieldsOf(owner);
    if (keys.length + fields.length !== identities.length) return 'other keys';
    const isOfModule = lock !== undefined && isNamespace(owner);
    let isSame = true;
    for (let index = 0; index < keys.length; index++) {
      const descriptor = descriptorOf(owner, keys[index]!, isOfModule);
      if (keys[index] !== identities[index] || attributesOf(descriptor) !== attributes[index]) return 'other keys';
      const isAccessor = (attributes[index]! & ACCESSOR) !== 0;
      if (!this.#holds(at++, isAccessor ? descriptor.get : descriptor.value)) isSame = false;
      if (isAccessor && !this.#holds(at++, descriptor.set)) isSame = false;
    }
    for (const [, value] of fields) if (!this.#holds(at++, value)) isSame = false;
    return isSame ? 'same' : 'other values';
  }

  #addElements(difference: Difference, array: readonly unknown[], recordedLength: number): void {
    const { ranges, keys, id } = difference;
    const first = this.capture.offsets[id]! + 2;
    const common = Math.min(array.length, recordedLength);
    const add = (start: number, end: number): void => {
      if (ranges.at(-1) === start) ranges[ranges.length - 1] = end;
      else ranges.push(start, end);
    };
    for (let index = 0; index < common; index++) {
      const value: unknown = Reflect.has(array, index) ? Reflect.get(array, index) : HOLE;
      if (!this.#holds(first + index, value)) add(index, index + 1);
    }
    if (array.length === recordedLength) return;
    add(common, Math.max(array.length, recordedLength));
    keys.push('length');
  }

  /** The usual case: the keys are as they were. Returns false where that cannot be seen at a glance. */
  #addValues({ id, keys }: Difference): boolean {
    const { kinds, nodes, shapeOffsets, layouts } = this.capture;
    const node = nodes[id] as Record<string, unknown>;
    const layout = kinds[id]! <= Kind.Numbers ? layouts.layoutOf(node) : undefined;
    if (!layout || layout.shape !== this.#tape.words[shapeOffsets[id]!]) return false;
    layout.keys.forEach((key, at) => this.#holds(shapeOffsets[id]! + 1 + at, node[key]) || keys.push(key));
    return true;
  }

  #addProperties(difference: Difference): void {
    const { capture } = this;
    const { id } = difference;
    const owner = capture.nodes[id] as object;
    const record = this.#readerAt(capture.shapeOffsets[id]!);
    const shape = record.word();
    const [before, now] = [new Map<unknown, unknown>(), new Map<unknown, unknown>()];
    /** The attributes of the properties that assignment would not make, and their setters. */
    const [oddBefore, oddNow]: unknown[][] = [[], []];
    const { keys, attributes } = capture.shapes.list[shape]!;
    keys.forEach((spelt, index) => {
      const key =
        typeof spelt === 'object' && 'field' in spelt ? spelt.field : capture.shapes.identities[shape]![index];
      const value = record.value();
      before.set(key, value);
      if (attributes[index] === ORDINARY) return;
      oddBefore!.push(key, attributes[index]);
      if (attributes[index]! & ACCESSOR) oddBefore!.push(value, record.value());
    });
    for (const key of capture.keysOf(owner, capture.kinds[id]!)) {
      const descriptor = descriptorOf(owner, key, isNamespace(owner));
      const kind = attributesOf(descriptor);
      now.set(key, kind & ACCESSOR ? descriptor.get : descriptor.value);
      if (kind !== ORDINARY) oddNow!.push(key, kind);
      if (kind & ACCESSOR) oddNow!.push(descriptor.get, descriptor.set);
    }
    for (const [field, value] of capture.privateFieldsOf(owner)) now.set(field, value);
    addKeys(difference, before, now);
    difference.isStructural ||= !isSameList(oddBefore!, oddNow!);
  }

  #shapeOf(id: number): PartialCapture['shapes']['list'][number] {
    return this.capture.shapes.list[this.#tape.words[this.capture.shapeOffsets[id]!]!]!;
  }

  #readerAt(at: number): TapeReader {
    const reader = new TapeReader(this.#tape, (id) => this.capture.nodes[id]);
    reader.at = at;
    return reader;
  }

  #holds(at: number, value: unknown): boolean {
    const { words, tags, texts } = this.#tape;
    switch (tags[at]) {
      case Tag.Number:
        return typeof value === 'number' && is(value, words[at]);
      case Tag.Reference:
        return value !== undefined && value === this.capture.nodes[words[at]!];
      case Tag.String:
      case Tag.BigInt:
        return value === texts[words[at]!];
      case Tag.Null:
        return value === null;
      case Tag.True:
      case Tag.False:
        return value === (tags[at] === Tag.True);
      default:
        return value === (tags[at] === Tag.Hole ? HOLE : undefined);
    }
  }
}

export function isCode(kind: Kind): boolean {
  return kind === Kind.Function || kind === Kind.BoundFunction || kind === Kind.ClassPrototype;
}

export function isSameList(a: readonly unknown[], b: readonly unknown[]): boolean {
  return a.length === b.length && a.every((value, index) => is(value, b[index]));
}

function forEachEntry(collection: object, kind: Kind.Map | Kind.Set, visit: Visit): void {
  Reflect.apply(FOR_EACH[kind], collection, [visit]);
}

function addKeys(difference: Difference, before: Map<unknown, unknown>, now: Map<unknown, unknown>): void {
  for (const [key, value] of before) if (!now.has(key) || !is(now.get(key), value)) difference.keys.push(key);
  for (const key of now.keys()) if (!before.has(key)) difference.keys.push(key);
  difference.hasOtherKeys ||= !isSameList([...before.keys()], [...now.keys()]);
}
