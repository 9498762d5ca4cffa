// A capture that stays while the program runs on. Walking it again rewrites the records of what has changed, adds
// what is new and drops what nothing leads to any more, which gives the delta for workers that have the old one.
import { types } from 'node:util';
import type { CaptureOptions } from './capture.js';
import { Comparer, isCode } from './compare.js';
import { hasSpecialElements } from './elements.js';
import { Kind, LARGE_BUFFER_BYTES, WITHHELD, type ChangedBytes, type Graph, type GraphDelta } from './graph.js';
import { noteLoadedModules } from './hosts.js';
import { PartialCapture } from './partial.js';
import { propertyKeysOf } from './properties.js';
import { forEachReference, Tag } from './tape.js';
import { Closure } from './units.js';
import type { Variable } from './variables.js';
import { PROTOTYPE_EDGE } from './writer.js';

/** The program has changed in a way that only a new capture can follow. */
export class Outdated extends Error {}

type CopyBuffer = (buffer: ArrayBufferLike, id: number) => ArrayBufferLike;

/** In a buffer's record: its size, and its place among the small or the large ones. */
const SIZE = 1;
const PLACE = 2;

export class ResidentCapture extends PartialCapture {
  readonly comparer = new Comparer(this, (id) => this.#recordedBytes(id));
  /** Arrays and buffers that the workers only store into. Their contents are neither sent nor compared. */
  readonly unread = new Set<number>();
  /** The nodes that have new records since the workers were last brought up to date. */
  readonly rewritten = new Set<number>();
  /** Whether a node that the workers have is now of another kind, or has another shell. */
  hasNewShells = false;
  dropped: number[] = [];
  /** Nodes from here on have not been sent. */
  sentNodes = 0;
  #mayBeUnread: ReadonlySet<unknown> = new Set();
  #toRevisit: number[] = [];
  #previous: readonly number[] = [];
  #changedBytes: ChangedBytes[] = [];
  #sent = { words: 0, shapes: 0, smallBytes: 0, largeBuffers: 0 };
  readonly #ends: number[] = [];
  /** The bytes of each node's record with its texts and buffer, and their sum. */
  readonly #sizes: number[] = [];
  #liveSize = 0;
  /** What the workers have of each large buffer. One that `isSent` belongs to a payload, and must not change. */
  readonly #copies = new Map<number, { buffer: ArrayBufferLike; isSent: boolean }>();
  readonly #variablesOf = new Map<number, readonly Variable[]>();

  /** The nodes and bytes that belong to nothing any more, as a multiple of the others. */
  waste(leastNodes: number, leastBytes: number): number {
    const nodes = (this.nodes.length - this.reached.length) / Math.max(this.reached.length, leastNodes);
    return Math.max(nodes, (this.size - this.#liveSize) / Math.max(this.#liveSize, leastBytes));
  }

  /** Roots are added next. Those arrays and buffers wait until `readAllBut` says which the workers can read. */
  startWalk(budget: CaptureOptions['budget'], mayBeUnread: ReadonlySet<unknown>): void {
    noteLoadedModules();
    this.allow(budget);
    this.walk += 2;
    this.#previous = this.reached;
    this.reached = [];
    this.#mayBeUnread = mayBeUnread;
    this.unread.clear();
    // The last round's body would seem to be other code that uses the same variables.
    if (this.nodes[this.functions[0]?.id ?? -1] instanceof Closure) this.functions.shift();
  }

  allow(budget: CaptureOptions['budget']): void {
    this.budget = budget;
    this.deadline = performance.now() + budget.ms;
  }

  /** Whether these nodes, and all the data that they lead to, are as recorded. It passes over `seen`, and adds to it. */
  isSameFrom(ids: readonly number[], seen: Set<number>): boolean {
    const waiting = [...ids];
    for (let id = waiting.pop(); id !== undefined; id = waiting.pop()) {
      if ((this.kinds[id]! >= Kind.Symbol && this.kinds[id] !== Kind.Opaque) || seen.has(id)) continue;
      if (!this.comparer.isSame(id)) return false;
      seen.add(id);
      forEachReference(this.tape.contents, this.offsets[id]!, this.#ends[id]!, (held) => waiting.push(held));
    }
    return true;
  }

  /** Returns whether there is more to drain. */
  readAllBut(outputs: ReadonlySet<number>): boolean {
    const read = [...this.unread].filter((id) => !outputs.has(id));
    this.#mayBeUnread = new Set([...outputs].map((id) => this.nodes[id]));
    for (const id of read) {
      this.unread.delete(id);
      this.#toRevisit.push(id);
    }
    return read.length > 0;
  }

  putFirst(body: number): void {
    const at = this.functions.findIndex(({ id }) => id === body);
    if (at > 0) this.functions.unshift(...this.functions.splice(at, 1));
  }

  /** Drops what this walk has not reached. */
  endWalk(): void {
    for (const id of this.unread) {
      const hasElements = this.kinds[id] !== Kind.Buffer && this.tape.contents.words[this.offsets[id]! + 1]! > 0;
      if (hasElements) this.write(id);
    }
    for (const id of this.#previous) {
      if (this.visits[id]! >= this.walk) continue;
      // Shapes name symbols, and records may name a host's prototype without a walk having passed through them.
      if (this.kinds[id] === Kind.Symbol || this.kinds[id] === Kind.Host) this.reached.push(id);
      else this.#drop(id);
    }
    this.functions = this.functions.filter(({ id }) => this.nodes[id] !== undefined);
  }

  override drain(): void {
    do {
      for (let count = 0; this.#toRevisit.length > 0; count++) {
        this.#revisit(this.#toRevisit.pop()!);
        if (count % 1024 === 1023) this.checkBudget();
      }
      super.drain();
    } while (this.#toRevisit.length > 0);
  }

  /** All of it, for workers that start anew. */
  override finish(copy: CopyBuffer): Graph {
    const graph = super.finish((buffer, id) => this.#copyToSend(buffer, id, copy));
    for (let id = 0; id < this.nodes.length; id++) if (this.nodes[id] === undefined) graph.offsets[id] = WITHHELD;
    this.#markSent();
    return graph;
  }

  finishDelta(copy: CopyBuffer): GraphDelta {
    const sent = this.#sent;
    const firstId = this.sentNodes;
    const tape = this.tape.finish(sent.words);
    const kinds = new Uint8Array(this.kinds.slice(firstId));
    const offsetOf = (id: number): number => (this.nodes[id] === undefined ? WITHHELD : this.offsets[id]! - sent.words);
    const offsets = new Uint32Array(kinds.length);
    for (let index = 0; index < kinds.length; index++) {
      const offset = (offsets[index] = offsetOf(firstId + index));
      if (kinds[index] !== Kind.Buffer || offset === WITHHELD) continue;
      const isLarge = tape.words[offset + SIZE]! >= LARGE_BUFFER_BYTES;
      tape.words[offset + PLACE]! -= isLarge ? sent.largeBuffers : sent.smallBytes;
    }
    const ids = new Uint32Array(this.rewritten);
    const delta: GraphDelta = {
      firstId,
      kinds,
      offsets,
      tape,
      shapes: this.shapes.list.slice(sent.shapes),
      bytes: this.smallBuffers.slice(sent.smallBytes, this.smallBytes),
      buffers: this.largeBuffers.slice(sent.largeBuffers).map(({ buffer, id }) => this.#copyToSend(buffer, id, copy)),
      rewritten: { ids, kinds: new Uint8Array(ids.map((id) => this.kinds[id]!)), offsets: ids.map(offsetOf) },
      changedBytes: this.#changedBytes,
      dropped: new Uint32Array(this.dropped),
    };
    this.#markSent();
    return delta;
  }

  protected override visit(id: number): void {
    if (this.visits[id]! >= this.walk) return super.visit(id);
    this.visits[id] = this.walk;
    this.reached.push(id);
    this.#toRevisit.push(id);
  }

  protected override write(id: number): void {
    const before = this.kinds[id];
    const functions = this.functions.length;
    const sizeBefore = this.size;
    if (this.#isUnread(id) && Array.isArray(this.nodes[id])) this.#writeEmptyArray(id);
    else if (before !== undefined && isCode(before)) this.#writeNewProperties(id);
    else super.write(id);
    this.#ends[id] = this.tape.length;
    this.#liveSize += this.size - sizeBefore - (before === undefined ? 0 : this.#sizes[id]!);
    this.#sizes[id] = this.size - sizeBefore;
    this.comparer.noteWritten(id);
    if (this.functions.length > functions) this.#variablesOf.set(id, [...this.functions.at(-1)!.variables.values()]);
    if (id >= this.sentNodes) return;
    this.rewritten.add(id);
    const isArray = (kind: Kind | undefined): boolean => kind === Kind.Array || kind === Kind.Numbers;
    this.hasNewShells ||=
      before === Kind.Require || (before !== this.kinds[id] && !(isArray(before) && isArray(this.kinds[id])));
  }

  #revisit(id: number): void {
    const { comparer } = this;
    const kind = this.kinds[id]!;
    if (this.#isUnread(id) && comparer.hasSameShell(id))
      return this.visit(this.tape.contents.words[this.offsets[id]!]!);
    if (!comparer.isSame(id)) {
      if (!comparer.hasSameShell(id)) {
        if (isCode(kind) || kind === Kind.Buffer) throw new Outdated();
        this.hasNewShells ||= id < this.sentNodes;
      } else if (kind === Kind.Buffer) this.#copyChanges(id);
      if (kind !== Kind.Buffer) this.write(id);
      else if (!comparer.isSame(id)) throw new Outdated();
      // Writing a record visits what it holds.
      if (kind !== Kind.Buffer && !isCode(kind)) return;
    }
    const { words, tags } = this.tape.contents;
    const end = kind === Kind.Numbers ? this.offsets[id]! + 1 : this.#ends[id]!;
    for (let at = this.offsets[id]!; at < end; at++) if (tags[at] === Tag.Reference) this.visit(words[at]!);
    if (kind === Kind.Numbers) {
      for (let at = this.shapeOffsets[id]!; at < this.#ends[id]!; at++)
        if (tags[at] === Tag.Reference) this.visit(words[at]!);
    } else if (kind === Kind.Function)
      for (const variable of this.#variablesOf.get(id)!) this.visit(this.find(variable)!);
  }

  #isUnread(id: number): boolean {
    const node = this.nodes[id] as object;
    if (!this.#mayBeUnread.has(node) || types.isProxy(node)) return false;
    const isBare =
      !Array.isArray(node) ||
      (Object.getPrototypeOf(node) === Array.prototype &&
        Object.isExtensible(node) &&
        !hasSpecialElements(node) &&
        propertyKeysOf(node, Kind.Array).length === 0);
    if (isBare) this.unread.add(id);
    return isBare;
  }

  #writeEmptyArray(id: number): void {
    this.current = id;
    this.offsets[id] = this.tape.length;
    this.kinds[id] = Kind.Numbers;
    this.tape.value(Array.prototype, PROTOTYPE_EDGE);
    this.tape.word(0);
    this.writeProperties([], []);
  }

  /** A function's code and variables stay as they are. */
  #writeNewProperties(id: number): void {
    const [start, end] = [this.offsets[id]!, this.shapeOffsets[id]!];
    this.current = id;
    this.offsets[id] = this.tape.length;
    this.tape.copy(this.tape.contents, start, end);
    this.writeProperties(this.nodes[id] as object, this.keysOf(this.nodes[id] as object, this.kinds[id]!));
  }

  #drop(id: number): void {
    const node = this.nodes[id];
    this.ids.delete(node);
    this.nodes[id] = undefined;
    this.#liveSize -= this.#sizes[id]!;
    if (id < this.sentNodes) this.dropped.push(id);
    const kind = this.kinds[id]!;
    if (this.rewritten.size > 0) this.rewritten.delete(id);
    if (kind > Kind.Host) this.#forget(id, node);
    else if (kind === Kind.Buffer && this.#isLarge(id)) {
      this.largeBuffers[this.#wordOf(id, PLACE)]!.buffer = new ArrayBuffer(0);
      this.#copies.delete(id);
      this.bufferBytes -= this.#wordOf(id, SIZE);
    }
    // Those who go through the kinds take it for something that was not copied.
    this.kinds[id] = Kind.Opaque;
  }

  #forget(id: number, node: unknown): void {
    this.assigned.delete(node as Variable);
    this.forgetPartial(id);
    for (const byId of [this.#variablesOf, this.holders, this.refused, this.valueless, this.required]) byId.delete(id);
    if (typeof node !== 'function') return;
    for (const ids of [...this.methods.values(), ...this.waiting.values()]) ids.delete(id);
  }

  #recordedBytes(id: number): Uint8Array {
    const place = this.#wordOf(id, PLACE);
    if (!this.#isLarge(id)) return this.smallBuffers.subarray(place, place + this.#wordOf(id, SIZE));
    return new Uint8Array(this.#copies.get(id)?.buffer ?? this.largeBuffers[place]!.buffer);
  }

  #copyChanges(id: number): void {
    const ranges = this.comparer.changedBytes(id);
    const copy = this.#copies.get(id);
    const isShared = types.isSharedArrayBuffer(copy?.buffer);
    if (copy?.isSent && !isShared) this.#copies.set(id, { buffer: copy.buffer.slice(0), isSent: false });
    const [now, record] = [new Uint8Array(this.nodes[id] as ArrayBuffer), this.#recordedBytes(id)];
    for (let at = 0; at < ranges.length; at += 2) {
      const [start, end] = [ranges[at]!, ranges[at + 1]!];
      record.set(now.subarray(start, end), start);
      if (id < this.sentNodes)
        this.#changedBytes.push({ id, start, end, bytes: isShared ? undefined : now.slice(start, end) });
    }
  }

  #copyToSend(buffer: ArrayBufferLike, id: number, copy: CopyBuffer): ArrayBufferLike {
    if (this.nodes[id] === undefined) return buffer;
    const made = this.#copies.get(id)?.buffer ?? copy(buffer, id);
    this.#copies.set(id, { buffer: made, isSent: true });
    return made;
  }

  #markSent(): void {
    const { smallBytes, largeBuffers, shapes, tape } = this;
    this.#sent = { words: tape.length, shapes: shapes.list.length, smallBytes, largeBuffers: largeBuffers.length };
    this.sentNodes = this.nodes.length;
    this.rewritten.clear();
    this.hasNewShells = false;
    this.dropped = [];
    this.#changedBytes = [];
  }

  #isLarge(id: number): boolean {
    return this.#wordOf(id, SIZE) >= LARGE_BUFFER_BYTES;
  }

  #wordOf(id: number, at: number): number {
    return this.tape.contents.words[this.offsets[id]! + at]!;
  }
}
