// On a cluster, an array of which a chunk can use only a part is left out of the broadcast. Each chunk brings its part.
import { VIEW_CLASSES } from '../../protocol/views.js';
import type { Range } from '../../protocol/work.js';
import { isObject, Kind, LARGE_BUFFER_BYTES, viewFacts } from '../../heap/graph.js';
import { GraphCutter } from '../../heap/parts.js';
import type { Payload, Slice } from '../../tracking/messages.js';
import type { Speculation } from '../speculation.js';
import { columnsOf, type SlicedArray } from './columns.js';

export interface Sliced {
  readonly payload: Payload;
  slicesFor(range: Range): Slice[];
  /** Call when the job has run to its end. */
  remember(): void;
}

interface Source extends SlicedArray {
  readonly array: object;
  /** The node that is emptied: the array's, or its buffer's. */
  readonly id: number;
  readonly length: number;
  slice(start: number, end: number): Slice[];
}

/** A smaller snapshot takes less than a round trip to send. */
const SMALLEST_SNAPSHOT_BYTES = 65_536;
/** Chunks overlap by about what one iteration uses. That may be this share of the array, or four times its fair share. */
const LARGEST_OVERLAP = 1 / 32;

/** Arrays that the last job to use them only read. A second time they are broadcast, and from then on agents have them. */
const standing = new WeakSet<object>();

/** Undefined where there is nothing to slice. */
export function sliceUp(speculation: Speculation, count: number): Sliced | undefined {
  const { payload, capture } = speculation;
  const columns = capture.size < SMALLEST_SNAPSHOT_BYTES ? [] : columnsOf(speculation);
  if (columns.length === 0) return undefined;
  const { snapshot, work } = payload;
  const homes = snapshot.functions.flatMap(({ home = -1 }) => (home < 0 ? [] : [home]));
  const cutter = new GraphCutter(snapshot.graph, work.kind === 'items' ? [...homes, work.items] : homes);
  const sources = columns.flatMap((column) => sourceOf(column, speculation, cutter) ?? []);
  const written = writtenNodes(speculation);
  const chosen = sources.filter(
    (source) => (written.has(source.id) || !standing.has(source.array)) && isNarrow(source, count),
  );
  for (const { id } of chosen) cutter.empty(id);
  const emptied = chosen.map(({ id }) => ({ id, length: cutter.lengthOf(id) }));
  return {
    payload: chosen.length > 0 ? { ...payload, snapshot: { ...snapshot, graph: cutter.rest() }, emptied } : payload,
    slicesFor: (range) => chosen.flatMap((source) => source.slice(...boundsOf(source, range))),
    remember: () =>
      sources.forEach(({ array, id }) => (written.has(id) ? standing.delete(array) : standing.add(array))),
  };
}

/** The watched nodes, and those that they were reached through. */
function writtenNodes({ capture, payload }: Speculation): Set<number> {
  const { parents } = capture.origins;
  const written = new Set<number>();
  for (let id of payload.tracking.watched) for (; id >= 0 && !written.has(id); id = parents[id]!) written.add(id);
  return written;
}

function sourceOf(
  { array, indicesFor }: SlicedArray,
  { capture }: Speculation,
  cutter: GraphCutter,
): Source | undefined {
  const id = isObject(array) ? capture.find(array) : undefined;
  if (!isObject(array) || id === undefined || !cutter.hasOneHolder(id) || capture.privateIds.has(id)) return undefined;
  const kind = capture.kinds[id];
  if (kind === Kind.Array || kind === Kind.Numbers) {
    if (Object.getPrototypeOf(array) !== Array.prototype || !cutter.isBare(id)) return undefined;
    const slice = (start: number, end: number): Slice[] => [{ id, start, end, part: cutter.elements(id, start, end) }];
    return { array, indicesFor, id, length: cutter.lengthOf(id), slice };
  }
  if (kind !== Kind.View || !cutter.isBare(id)) return undefined;
  const { type, buffer, byteOffset, byteLength, elementBytes } = viewFacts(array as ArrayBufferView);
  const bufferId = capture.find(buffer)!;
  const prototype = Object.getPrototypeOf(array);
  const isBuiltIn = prototype === VIEW_CLASSES[type]!.prototype || prototype === Buffer.prototype;
  const isOwn = capture.kinds[bufferId] === Kind.Buffer && cutter.hasOneHolder(bufferId);
  if (!isBuiltIn || !isOwn || byteLength < LARGE_BUFFER_BYTES) return undefined;
  const slice = (start: number, end: number): Slice[] => {
    const at = byteOffset + start * elementBytes;
    const bytes = cutter.bytesOf(bufferId).slice(at, byteOffset + end * elementBytes);
    // A worker starts with zeros, which is all that there is in a new array for results.
    return isZero(bytes) ? [] : [{ id: bufferId, start: at, bytes }];
  };
  return { array, indicesFor, id: bufferId, length: byteLength / elementBytes, slice };
}

function isZero(bytes: Uint8Array): boolean {
  return !bytes[0] && Buffer.compare(bytes.subarray(1), bytes.subarray(0, -1)) === 0;
}

function boundsOf({ indicesFor, length }: Source, range: Range): [number, number] {
  const [first, last] = indicesFor(range) ?? [0, length];
  const clamp = (index: number): number => Math.max(0, Math.min(index, length));
  return [clamp(Math.floor(first)), clamp(Math.floor(last) + 1)];
}

function isNarrow(source: Source, count: number): boolean {
  const most = source.length * Math.max(LARGEST_OVERLAP, Math.min(4 / count, 0.75));
  return [0, Math.floor(count / 2), count - 1].every((iteration) => {
    const [start, end] = boundsOf(source, { start: iteration, end: iteration + 1 });
    return end - start <= most;
  });
}
