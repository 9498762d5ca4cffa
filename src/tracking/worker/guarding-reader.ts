// Reads a graph into a worker's heap, and gives each object its guard.
import { types } from 'node:util';
import { Kind, viewFacts, type Graph } from '../../heap/graph.js';
import { hostAt, hostPathOf } from '../../heap/hosts.js';
import { GraphReader } from '../../heap/reader.js';
import { Guard, ownGuardOf, PrivateGuard, privateKeyOf, setGuard } from '../guard.js';
import { BufferTracker, UnwatchedBuffer, UnwatchedView, ViewTracker } from '../trackers/buffer.js';
import { trackerFor, type Heap } from './heap.js';

export const enum Care {
  /** A write stops the chunk, and asks for the node to be watched. */
  Unwatched,
  Watched,
  /** Watched, and every write is reported, even one that changes nothing. */
  Pinned,
  Private,
}

export interface Guarding {
  /** By the graph's own numbers. */
  careOf(id: number): Care;
  readonly byBytes: boolean;
  /** Whether the graph's nodes last for only one chunk. */
  readonly isLate?: boolean;
}

export class GuardingReader extends GraphReader {
  /** What the graph's numbers are short of the heap's. */
  protected readonly shift: number;
  readonly #buffers = new Map<unknown, { id: number; granule: number | undefined; guard?: Guard }>();

  constructor(
    graph: Graph,
    protected readonly heap: Heap,
    protected readonly guarding: Guarding,
  ) {
    super(graph, (id) => heap.nodes[id]);
    this.shift = heap.nodes.length - graph.firstId;
  }

  protected override readNodes(indices: readonly number[]): void {
    const { kinds, firstId } = this.graph;
    const { nodes } = this.heap;
    while (nodes.length < firstId + this.shift + kinds.length) nodes.push(undefined);
    for (const index of indices) {
      const node = this.nodeAt(firstId + index);
      nodes[firstId + index + this.shift] = node;
      if (kinds[index] === Kind.Buffer) this.#buffers.set(node, { id: firstId + index, granule: undefined });
      const isUnguarded =
        kinds[index] === Kind.Symbol ||
        kinds[index] === Kind.Host ||
        kinds[index] === Kind.RegExp ||
        kinds[index] === Kind.Opaque;
      // A later graph is soon gone, and what it names of the language is better written by its path.
      const isLateHost = this.guarding.isLate && kinds[index] === Kind.Host && hostPathOf(node) !== undefined;
      if (isUnguarded && !isLateHost) this.heap.addUnguarded(node, firstId + index + this.shift);
    }
    for (const index of indices) {
      if (kinds[index] !== Kind.View) continue;
      const { buffer, elementBytes } = viewFacts(this.nodes[index] as ArrayBufferView);
      const known = this.#buffers.get(buffer);
      if (known) known.granule = Math.min(known.granule ?? Infinity, elementBytes);
    }
    super.readNodes(indices);
  }

  protected special(_kind: Kind, _id: number): unknown {
    return hostAt(this.tape.value() as string);
  }

  protected privateKey(field: string): PropertyKey {
    return privateKeyOf(field);
  }

  protected override largeBuffer(buffer: ArrayBufferLike, id: number): ArrayBufferLike {
    if (this.guarding.careOf(id) === Care.Unwatched) return buffer;
    if (types.isSharedArrayBuffer(buffer)) this.heap.sharedOriginals.set(id + this.shift, buffer);
    return new Uint8Array(buffer).slice().buffer;
  }

  protected override filled(target: object, id: number): void {
    const kind = this.graph.kinds[id - this.graph.firstId];
    const care = this.guarding.careOf(id);
    const heapId = id + this.shift;
    if (kind === Kind.RegExp) {
      if (care !== Care.Private) this.heap.regexps.add(target as RegExp, heapId, care === Care.Pinned);
    } else if (kind === Kind.Buffer) {
      const guard = this.#guardOfBuffer(target);
      setGuard(target, guard, guard instanceof BufferTracker);
    } else if (kind === Kind.View) this.#guardView(target as ArrayBufferView, heapId);
    else if (care === Care.Unwatched) setGuard(target, new Guard(target, heapId), false);
    else if (care === Care.Private) setGuard(target, new PrivateGuard(target, heapId), false);
    else setGuard(target, Object.assign(trackerFor(target, heapId), { isPinned: care === Care.Pinned }), true);
  }

  #guardView(view: ArrayBufferView, id: number): void {
    const buffer = this.#guardOfBuffer(viewFacts(view).buffer);
    if (buffer instanceof BufferTracker) setGuard(view, new ViewTracker(view, id, buffer), true);
    else setGuard(view, buffer.isPrivate ? new PrivateGuard(view, id) : new UnwatchedView(view, id, buffer), false);
  }

  #guardOfBuffer(buffer: object): Guard {
    const known = this.#buffers.get(buffer);
    if (!known) return ownGuardOf(buffer)!;
    return (known.guard ??= this.#newBufferGuard(buffer as ArrayBufferLike, known.id, known.granule));
  }

  #newBufferGuard(buffer: ArrayBufferLike, id: number, narrowest = 1): Guard {
    const { careOf, byBytes } = this.guarding;
    const care = careOf(id);
    if (care === Care.Unwatched) return new UnwatchedBuffer(buffer, id + this.shift);
    if (care === Care.Private) return new PrivateGuard(buffer, id + this.shift);
    const granule = byBytes || buffer.byteLength % narrowest !== 0 ? 1 : narrowest;
    const tracker = new BufferTracker(buffer, id + this.shift, granule);
    tracker.isPinned = care === Care.Pinned;
    return tracker;
  }
}
