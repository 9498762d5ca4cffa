// Cuts a snapshot's graph, so that what one element of an array alone leads to can travel with that element.
import { Kind, LARGE_BUFFER_BYTES, WITHHELD, type Graph, type Part } from './graph.js';
import { forEachReference, TapeWriter } from './tape.js';

/** A record starts with the prototype. Then an array's has the length and the elements, a buffer's the size and the place. */
const LENGTH = 1;
const ELEMENTS = 2;
const PLACE = 2;

const PLAIN_DATA = new Set([Kind.Object, Kind.Array, Kind.Numbers, Kind.Map, Kind.Set, Kind.Date, Kind.Buffer]);

export class GraphCutter {
  /** For each node, how many references there are to it. */
  readonly #references: Uint32Array;
  readonly #sortedOffsets: Uint32Array;
  readonly #isWithheld: Uint8Array;
  /** Arrays that travel without their elements, and buffers without their bytes. */
  readonly #emptied = new Set<number>();

  /** `named` are the nodes that are referred to from outside the graph. */
  constructor(
    private readonly graph: Graph,
    named: readonly number[],
  ) {
    const references = (this.#references = new Uint32Array(graph.kinds.length));
    forEachReference(graph.tape, 0, graph.tape.words.length, (id) => references[id]!++);
    for (const id of named) references[id]!++;
    this.#sortedOffsets = graph.offsets.toSorted();
    this.#isWithheld = new Uint8Array(graph.kinds.length);
  }

  hasOneHolder(id: number): boolean {
    return this.#references[id] === 1;
  }

  /** An array's, or the size of a buffer. */
  lengthOf(id: number): number {
    return this.#wordOf(id, LENGTH);
  }

  /** Whether an array or a view has no properties but its elements, and can take more. */
  isBare(id: number): boolean {
    const shapeAt = this.graph.kinds[id] === Kind.View ? 5 : ELEMENTS + this.lengthOf(id);
    const { keys, lock } = this.graph.shapes[this.#wordOf(id, shapeAt)]!;
    return !lock && keys.length === 0;
  }

  /** A large buffer's. */
  bytesOf(id: number): Uint8Array {
    return new Uint8Array(this.graph.buffers[this.#wordOf(id, PLACE)]!);
  }

  /** Takes out a large buffer's bytes; or an array's elements, with the data that nothing else leads to. */
  empty(id: number): void {
    this.#emptied.add(id);
    if (this.graph.kinds[id] === Kind.Buffer) return;
    const found = this.#heldBy(id, 0, this.lengthOf(id), (held) => this.#canTravelAlone(held));
    for (const held of found) this.#isWithheld[held] = 1;
  }

  /** What is left. */
  rest(): Graph {
    const writer = new PartWriter();
    const offsets = this.graph.offsets.map((_, id) => (this.#isWithheld[id] ? WITHHELD : this.#copy(id, writer)));
    return { ...this.graph, ...writer.finish(), offsets };
  }

  /** Its tape starts with the elements. */
  elements(id: number, start: number, end: number): Part {
    const writer = new PartWriter();
    const first = this.graph.offsets[id]! + ELEMENTS;
    writer.tape.copy(this.graph.tape, first + start, first + end);
    const ids = Uint32Array.from(this.#heldBy(id, start, end, (held) => this.#isWithheld[held] === 1));
    const offsets = ids.map((held) => this.#copy(held, writer));
    return { ids, offsets, ...writer.finish() };
  }

  /** A buffer is tracked by the narrowest of its views, so they all arrive together. */
  #canTravelAlone(id: number): boolean {
    const kind = this.graph.kinds[id]!;
    const isData = kind === Kind.View ? this.hasOneHolder(this.#wordOf(id, 2)) : PLAIN_DATA.has(kind);
    return isData && this.hasOneHolder(id);
  }

  /** The nodes that these elements lead to through nodes that pass the test. No such node has two holders. */
  #heldBy(array: number, start: number, end: number, passes: (id: number) => boolean): number[] {
    const { tape, offsets } = this.graph;
    const found: number[] = [];
    const visit = (id: number): unknown => passes(id) && found.push(id);
    forEachReference(tape, offsets[array]! + ELEMENTS + start, offsets[array]! + ELEMENTS + end, visit);
    for (const id of found) forEachReference(tape, offsets[id]!, this.#endOf(id), visit);
    return found;
  }

  /** Returns the record's new offset. */
  #copy(id: number, writer: PartWriter): number {
    const { tape, offsets, kinds, bytes, buffers } = this.graph;
    const offset = writer.tape.length;
    let at = offsets[id]!;
    if (kinds[id] === Kind.Buffer) {
      const [size, place] = [this.lengthOf(id), this.#wordOf(id, PLACE)];
      writer.tape.copy(tape, at, at + PLACE);
      if (size < LARGE_BUFFER_BYTES) writer.addSmall(bytes.subarray(place, place + size));
      else writer.addLarge(this.#emptied.has(id) ? new ArrayBuffer(0) : buffers[place]!);
      at += PLACE + 1;
    } else if (this.#emptied.has(id)) {
      writer.tape.copy(tape, at, at + LENGTH);
      writer.tape.word(0);
      at += ELEMENTS + this.lengthOf(id);
    }
    writer.tape.copy(tape, at, this.#endOf(id));
    return offset;
  }

  #wordOf(id: number, at: number): number {
    return this.graph.tape.words[this.graph.offsets[id]! + at]!;
  }

  /** Where the next record starts. That is the next node's, unless one of the two was written again. */
  #endOf(id: number): number {
    const sorted = this.#sortedOffsets;
    let [low, high] = [0, sorted.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (sorted[middle]! > this.graph.offsets[id]!) high = middle;
      else low = middle + 1;
    }
    return sorted[low] ?? this.graph.tape.words.length;
  }
}

class PartWriter {
  readonly tape = new TapeWriter(() => {
    throw new Error('A part has no nodes of its own.');
  });
  readonly #small: Uint8Array[] = [];
  readonly #large: ArrayBufferLike[] = [];
  #smallBytes = 0;

  addSmall(bytes: Uint8Array): void {
    this.tape.word(this.#smallBytes);
    this.#small.push(bytes);
    this.#smallBytes += bytes.length;
  }

  addLarge(buffer: ArrayBufferLike): void {
    this.tape.word(this.#large.push(buffer) - 1);
  }

  finish(): Pick<Graph, 'tape' | 'bytes' | 'buffers'> {
    // A copy, as a short Buffer lies in a pool, all of which would travel.
    return { tape: this.tape.finish(), bytes: new Uint8Array(Buffer.concat(this.#small)), buffers: this.#large };
  }
}
