// Builds a worker's heap from a job's payload, and adds to it what comes with the chunks.
import { Kind } from '../../heap/graph.js';
import { HOLE, TapeReader } from '../../heap/tape.js';
import { wrapBuiltIns } from '../builtins/index.js';
import type { StandIns } from '../effects/stand-ins.js';
import type { ChunkItems, Delta, Payload, Slice, Tracking } from '../messages.js';
import { DeltaReader } from './delta-reader.js';
import { Care, type GuardingReader } from './guarding-reader.js';
import { Heap, wrapReadersFor } from './heap.js';
import { SnapshotReader } from './snapshot-reader.js';

export function openHeap(payload: Payload, standIns: StandIns): { heap: Heap; reader: GuardingReader } {
  const { snapshot, tracking, emptied = [] } = payload;
  const { kinds } = snapshot.graph;
  const cares = caresOf(snapshot, tracking);

  const watchedKinds = new Set(tracking.readKinds);
  if (tracking.escapedWrites) for (const kind of [Kind.Array, Kind.Buffer, Kind.Map]) watchedKinds.add(kind);
  for (const kind of watchedKinds) wrapReadersFor(kind, tracking.borrowsMethods);

  const heap = new Heap();
  for (const shape of snapshot.graph.shapes) heap.shapes.push(shape);
  const guarding = {
    careOf: (id: number) => cares[id]!,
    byBytes: tracking.byBytes,
  };
  // Slices fill in the offsets, and a payload may be opened twice.
  const graph = emptied.length > 0 ? { ...snapshot.graph, offsets: snapshot.graph.offsets.slice() } : snapshot.graph;
  const reader = new SnapshotReader({ ...snapshot, graph }, heap, guarding, standIns);
  reader.readAll();
  for (const { id, length } of emptied) if (kinds[id] !== Kind.Buffer) (heap.nodes[id] as unknown[]).length = length;
  heap.regexps.start();
  return { heap, reader };
}

/** By the nodes' places in the graph. */
function caresOf(
  { graph, privateIds }: Pick<Payload['snapshot'], 'graph' | 'privateIds'>,
  { watched, pinned }: Pick<Tracking, 'watched' | 'pinned'>,
): Uint8Array {
  const cares = new Uint8Array(graph.kinds.length);
  for (const id of watched) cares[id - graph.firstId] = Care.Watched;
  for (const id of pinned) cares[id - graph.firstId] = Care.Pinned;
  for (const id of privateIds) cares[id - graph.firstId] = Care.Private;
  return cares;
}

/** Returns the payload as it is from now on. Only its lists and its work are new. */
export function applyDelta(heap: Heap, delta: Delta, payload: Payload, standIns: StandIns): Payload {
  const { snapshot, work, random } = delta;
  const cares = caresOf(snapshot, delta);
  const careOf = (id: number): Care => cares[id - snapshot.graph.firstId]!;
  const guarding = { careOf, byBytes: payload.tracking.byBytes };
  new DeltaReader(snapshot, heap, guarding, standIns, payload.snapshot).readAll();
  heap.regexps.start();
  const { patches, weakEntries } = snapshot;
  return { ...payload, work, random, snapshot: { ...payload.snapshot, patches, weakEntries } };
}

/** Between chunks, when the heap is as the snapshot has it. So what arrives twice changes nothing. */
export function addSlice(reader: GuardingReader, slice: Slice): void {
  if ('bytes' in slice) {
    new Uint8Array(reader.nodeAt(slice.id) as ArrayBufferLike).set(slice.bytes, slice.start);
    return;
  }
  reader.readPart(slice.part);
  const array = reader.nodeAt(slice.id) as unknown[];
  const elements = new TapeReader(slice.part.tape, (id) => reader.nodeAt(id));
  for (let index = slice.start; index < slice.end; index++) {
    const value = elements.value();
    if (value !== HOLE) array[index] = value;
  }
}

/** They stay on the heap for one chunk. */
export function addItems(
  heap: Heap,
  items: ChunkItems,
  standIns: StandIns,
): { list: readonly unknown[]; first: number } {
  const { first } = items;
  if ('values' in items) return { list: items.values, first };
  const { snapshot, list, areWatched } = items;
  if (areWatched) for (const family of ['objects', 'arrays', 'binary', 'collections'] as const) wrapBuiltIns(family);
  const careOf = (id: number): Care => (areWatched && id !== list ? Care.Watched : Care.Unwatched);
  const reader = new SnapshotReader(snapshot, heap, { careOf, byBytes: true, isLate: true }, standIns);
  reader.readAll();
  heap.regexps.start();
  return { list: reader.nodeAt(list) as unknown[], first };
}
