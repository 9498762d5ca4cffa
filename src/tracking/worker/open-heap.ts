// Builds a worker's heap from a job's payload, and adds to it what comes with the chunks.
import type { Range } from '../../protocol/work.js';
import { WITHHELD, Kind } from '../../heap/graph.js';
import { HOLE, TapeReader } from '../../heap/tape.js';
import { wrapBuiltIns } from '../builtins/index.js';
import { applyLog, skipStatements } from '../commit/apply.js';
import type { StandIns } from '../effects/stand-ins.js';
import { privateKeyOf } from '../guard.js';
import type { ChunkItems, Delta, PastOutcome, Payload, Slice, Tracking } from '../messages.js';
import { PROPERTIES } from '../stores.js';
import type { Cell } from '../trackers/cell.js';
import { DeltaReader } from './delta-reader.js';
import { Care, GuardingReader } from './guarding-reader.js';
import { Heap, wrapReadersFor } from './heap.js';
import { SnapshotReader } from './snapshot-reader.js';

export function openHeap(payload: Payload, standIns: StandIns): { heap: Heap; reader: GuardingReader } {
  const { snapshot, tracking, history = [], keepsWrites, emptied = [] } = payload;
  const { kinds } = snapshot.graph;
  const cares = caresOf(snapshot, tracking);
  if (keepsWrites) cares.fill(Care.Private);

  const watchedKinds = new Set(tracking.readKinds);
  for (const { outcome } of history) for (const kind of outcome.graph.kinds) watchedKinds.add(kind);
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
  for (const past of history) relive(heap, past, keepsWrites ? Care.Private : Care.Watched, tracking.byBytes);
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

/** Makes the writes of an earlier chunk part of the state that chunks start from. */
function relive(heap: Heap, { outcome, holes, sharedNodes }: PastOutcome, care: Care, byBytes: boolean): void {
  const reader = new GuardingReader(outcome.graph, heap, { careOf: () => care, byBytes, isLate: true });
  reader.readAll();
  const { offsets, firstId } = outcome.graph;
  applyLog(outcome, {
    nodeAt: (id) => (offsets[id - firstId] === WITHHELD ? undefined : reader.nodeAt(id)),
    takesWrites: (id) => id < sharedNodes || id >= firstId,
    replay: skipStatements(holes),
    setVariable: (cell, value) => (cell as Cell).start(value, true),
    setPrivate: (owner, name, value) => PROPERTIES.set(owner, privateKeyOf(name), value),
  });
}

export function addItems(
  heap: Heap,
  { start }: Range,
  { values, objects }: ChunkItems,
  { tracking }: Payload,
  standIns: StandIns,
): ArrayLike<unknown> {
  if (!objects) return values ?? [];
  const { snapshot, list, first, areWatched } = objects;
  if (areWatched) for (const family of ['objects', 'arrays', 'binary', 'collections'] as const) wrapBuiltIns(family);
  const careOf = (id: number): Care => (areWatched && id !== list ? Care.Watched : Care.Unwatched);
  const reader = new SnapshotReader(snapshot, heap, { careOf, byBytes: tracking.byBytes, isLate: true }, standIns);
  reader.readAll();
  heap.regexps.start();
  return (reader.nodeAt(list) as unknown[]).slice(start - first);
}
