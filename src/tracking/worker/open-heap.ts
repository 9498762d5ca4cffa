// Builds a worker's heap from a job's payload, and adds each chunk's items to it.
import type { Range } from '../../protocol/work.js';
import { WITHHELD, Kind } from '../../heap/graph.js';
import { HOLE, TapeReader } from '../../heap/tape.js';
import { wrapBuiltIns } from '../builtins/index.js';
import { applyLog, skipStatements } from '../commit/apply.js';
import type { StandIns } from '../effects/stand-ins.js';
import { ownGuardOf, privateKeyOf } from '../guard.js';
import type { ChunkItems, PastOutcome, Payload, Slice } from '../messages.js';
import { PROPERTIES } from '../stores.js';
import { ArrayTracker } from '../trackers/array.js';
import type { Cell } from '../trackers/cell.js';
import { Care, GuardingReader } from './guarding-reader.js';
import { Heap, wrapReadersFor } from './heap.js';
import { SnapshotReader } from './snapshot-reader.js';

export function openHeap(payload: Payload, standIns: StandIns): { heap: Heap; reader: GuardingReader } {
  const { snapshot, tracking, history = [], keepsWrites, emptied = [] } = payload;
  const { kinds } = snapshot.graph;
  const cares = new Uint8Array(kinds.length);
  for (const id of tracking.watched) cares[id] = Care.Watched;
  for (const id of tracking.pinned) cares[id] = Care.Pinned;
  for (const id of snapshot.privateIds) cares[id] = Care.Private;
  if (keepsWrites) cares.fill(Care.Private);

  const watchedKinds = new Set(tracking.readKinds);
  for (const { outcome } of history) for (const kind of outcome.graph.kinds) watchedKinds.add(kind);
  if (tracking.escapedWrites) for (const kind of [Kind.Array, Kind.Buffer, Kind.Map]) watchedKinds.add(kind);
  for (const kind of watchedKinds) wrapReadersFor(kind, tracking.borrowsMethods);

  const heap = new Heap();
  const guarding = {
    careOf: (id: number) => cares[id]!,
    byBytes: tracking.byBytes,
    startsAsSent: history.length === 0,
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

/** Between chunks, when the heap is as the snapshot has it. So what arrives twice changes nothing. */
export function addSlice(reader: GuardingReader, slice: Slice): void {
  if ('bytes' in slice) {
    for (const copy of reader.copiesOf(slice.id)) new Uint8Array(copy).set(slice.bytes, slice.start);
    return;
  }
  reader.readPart(slice.part);
  const array = reader.nodeAt(slice.id) as unknown[];
  const guard = ownGuardOf(array);
  const elements = new TapeReader(slice.part.tape, (id) => reader.nodeAt(id));
  for (let index = slice.start; index < slice.end; index++) {
    const value = elements.value();
    if (value === HOLE) continue;
    array[index] = value;
    if (guard instanceof ArrayTracker) guard.supply(index, value);
  }
}

/** Makes the writes of an earlier chunk part of the state that chunks start from. */
function relive(heap: Heap, { outcome, holes, sharedNodes }: PastOutcome, care: Care, byBytes: boolean): void {
  const reader = new GuardingReader(outcome.graph, heap, { careOf: () => care, byBytes, startsAsSent: false });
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
  const reader = new SnapshotReader(
    snapshot,
    heap,
    { careOf, byBytes: tracking.byBytes, startsAsSent: true },
    standIns,
  );
  reader.readAll();
  heap.regexps.start();
  return (reader.nodeAt(list) as unknown[]).slice(start - first);
}
