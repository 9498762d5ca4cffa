// Brings a worker's heap up to date between chunks, when no chunk has left a trace in it.
import { Kind, type ChangedBytes, type GraphDelta } from '../../heap/graph.js';
import type { Snapshot, SnapshotDelta } from '../../heap/snapshot.js';
import type { StandIns } from '../effects/stand-ins.js';
import { isOwnSymbol } from '../guard.js';
import { entriesOf } from '../stores.js';
import { Cell } from '../trackers/cell.js';
import type { Guarding } from './guarding-reader.js';
import type { Heap } from './heap.js';
import { SnapshotReader } from './snapshot-reader.js';

export class DeltaReader extends SnapshotReader {
  readonly #delta: GraphDelta;

  constructor(
    delta: SnapshotDelta,
    heap: Heap,
    guarding: Guarding,
    standIns: StandIns,
    { codes, weakEntries }: Snapshot,
  ) {
    for (const shape of delta.graph.shapes) heap.shapes.push(shape);
    super({ ...delta, codes, graph: { ...delta.graph, shapes: heap.shapes } }, heap, guarding, standIns);
    this.#delta = delta.graph;
    const weak = heap.nodes[weakEntries] as object[];
    for (let at = 0; at < weak.length; at += 3) entriesOf(weak[at]!)!.remove(weak[at]!, weak[at + 1]);
  }

  protected override beforeLinking(): void {
    const { rewritten, changedBytes, dropped } = this.#delta;
    rewritten.ids.forEach((id, index) => this.#rewrite(id, rewritten.kinds[index]!, rewritten.offsets[index]!));
    for (const change of changedBytes) this.#copy(change);
    for (const id of dropped) this.heap.drop(id);
  }

  protected override keysOf(target: object, kind: Kind): readonly PropertyKey[] {
    const isImplicit = (key: PropertyKey): boolean =>
      kind === Kind.Function && (key === 'caller' || key === 'arguments');
    return super.keysOf(target, kind).filter((key) => !isOwnSymbol(key) && !isImplicit(key));
  }

  #rewrite(id: number, kind: Kind, offset: number): void {
    const { nodes } = this.heap;
    const node = nodes[id] as object;
    if (kind === Kind.Variable) {
      this.tape.at = offset;
      if (node instanceof Cell) node.start(this.tape.value());
      else nodes[id] = this.tape.value();
      return;
    }
    this.refill(kind, node, offset);
  }

  #copy({ id, start, end, bytes }: ChangedBytes): void {
    const buffer = this.heap.nodes[id] as ArrayBufferLike;
    const shared = this.heap.sharedOriginals.get(id);
    // An unwatched buffer that is shared is the very memory that the main thread has changed.
    const source = bytes ?? (shared && new Uint8Array(shared, start, end - start));
    if (source) new Uint8Array(buffer).set(source, start);
  }
}
