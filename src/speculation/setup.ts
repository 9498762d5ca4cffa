// How the workers track one snapshot: which nodes are watched, and which names and variables are guarded.
import { isDeepStrictEqual } from 'node:util';
import { COMPUTED_KEY } from '../compiler/instrument/names.js';
import type { Capture } from '../heap/capture.js';
import { Kind } from '../heap/graph.js';
import { Variable } from '../heap/variables.js';
import type { Reservation } from '../tracking/commit/validator.js';
import { FILES, type Tracking } from '../tracking/messages.js';
import type { Knowledge } from './knowledge.js';
import type { OrderedUse } from './ordered-use.js';
import { canBeWatched } from './watching.js';

/** Their entries are read through methods, and so need no guards on computed keys. */
const COLLECTIONS = new Set([Kind.Map, Kind.Set, Kind.WeakMap, Kind.WeakSet]);
const ALWAYS_TRACKED = new Set([Kind.Variable, Kind.RegExp]);

export interface SetupFacts {
  readonly capture: Capture;
  readonly knowledge: Knowledge;
  readonly use: OrderedUse;
  readonly reservations: ReadonlyMap<number, readonly Reservation[]>;
  /** The nodes that the body is expected to write, and those of them that it cannot read. */
  readonly watched: Set<number>;
  readonly outputs: Set<number>;
  /** Iterations that take turns can see a write that leaves a place as the snapshot has it. */
  readonly pinsAll: boolean;
}

export class Setup {
  readonly watched: Set<number>;
  readonly outputs: Set<number>;
  readonly pinned = new Set<number>();
  readonly guarded: Set<string>;
  /** The variables that ordered statements assign. */
  readonly cells = new Set<Variable>();
  readonly readKinds = new Set<Kind>();
  /** Whether objects that are not in the snapshot may come to be watched. */
  readonly watchesUnknown: boolean;
  readonly mode: Pick<Tracking, 'byBytes' | 'interleaved' | 'onlyStores' | 'escapedWrites'>;

  constructor({ capture, knowledge, use, reservations, watched, outputs, pinsAll }: SetupFacts) {
    const { escapedWrites } = use;
    const guarded = (this.guarded = new Set([...knowledge.guarded, ...(escapedWrites?.names ?? [])]));
    this.watched = watched;
    this.outputs = outputs;
    const isTracked = (id: number): boolean => watched.has(id) || ALWAYS_TRACKED.has(capture.kinds[id]!);
    // An ordered statement that writes by key may write any name that the body reads.
    let changesAnyName =
      !!escapedWrites && (escapedWrites.anyObject || [...escapedWrites.holders.values()].includes('anyObject'));
    for (const [id, ofNode] of reservations) {
      const written = ofNode.filter(({ isWritten }) => isWritten);
      const node = capture.nodes[id];
      if (node instanceof Variable && written.length > 0) this.cells.add(node);
      if (written.length > 0 && id !== FILES && canBeWatched(capture.kinds[id]!)) watched.add(id);
      if (isTracked(id)) this.pinned.add(id);
      for (const { part } of written)
        if (typeof part === 'object') for (const name of part) guarded.add(name as string);
      changesAnyName ||= capture.kinds[id] === Kind.Object && written.some(({ part }) => part === 'whole');
    }
    if (pinsAll) capture.kinds.forEach((_, id) => isTracked(id) && this.pinned.add(id));
    if (changesAnyName) for (const name of capture.names) guarded.add(name);
    for (const id of watched) if (!outputs.has(id)) this.readKinds.add(capture.kinds[id]!);
    this.watchesUnknown = !!escapedWrites || knowledge.watchesItems;
    const reads = (...kinds: Kind[]): boolean => this.watchesUnknown || kinds.some((kind) => this.readKinds.has(kind));
    if (reads(Kind.Array, Kind.Numbers)) guarded.add('length');
    if (reads(Kind.Map, Kind.Set)) guarded.add('size');
    if (this.watchesUnknown || [...this.readKinds].some((kind) => !COLLECTIONS.has(kind))) guarded.add(COMPUTED_KEY);
    const interleaved = knowledge.interleaves || !use.isPlain;
    this.mode = { byBytes: knowledge.byBytes, interleaved, onlyStores: use.isPlain, escapedWrites };
  }

  get guardsReads(): boolean {
    return this.readKinds.size > 0 || this.watchesUnknown;
  }

  /** Whether workers that were set up like this can do what `later` needs, given that nodes from `firstNew` on are new. */
  covers(later: Setup, firstNew: number): boolean {
    const has = (own: ReadonlySet<number>, ids: ReadonlySet<number>): boolean => {
      for (const id of ids) if (id < firstNew && !own.has(id)) return false;
      return true;
    };
    const isArray = (kind: Kind): boolean => kind === Kind.Array || kind === Kind.Numbers;
    const reads = (kind: Kind): boolean =>
      this.readKinds.has(kind) || (isArray(kind) && [...this.readKinds].some(isArray));
    const { escapedWrites, ...flags } = later.mode;
    return (
      has(this.watched, later.watched) &&
      has(this.pinned, later.pinned) &&
      [...later.readKinds].every(reads) &&
      [...later.guarded].every((name) => this.guarded.has(name)) &&
      Object.entries(flags).every(([name, flag]) => this.mode[name as keyof typeof flags] === flag) &&
      (escapedWrites === this.mode.escapedWrites || isDeepStrictEqual(escapedWrites, this.mode.escapedWrites))
    );
  }

  /** Takes over what `later` says of the nodes from `firstNew` on, and returns that. */
  extend(later: Setup, firstNew: number, dropped: Iterable<number>): Pick<Tracking, 'watched' | 'pinned'> {
    for (const id of dropped) if (this.watched.delete(id) || this.pinned.size > 0) this.pinned.delete(id);
    this.outputs.clear();
    for (const id of later.outputs) this.outputs.add(id);
    this.cells.clear();
    for (const variable of later.cells) this.cells.add(variable);
    const take = (own: Set<number>, ids: ReadonlySet<number>): Uint32Array => {
      const fresh = [...ids].filter((id) => id >= firstNew);
      for (const id of fresh) own.add(id);
      return new Uint32Array(fresh);
    };
    return { watched: take(this.watched, later.watched), pinned: take(this.pinned, later.pinned) };
  }

  tracking(capture: Capture, privateNames: readonly string[]): Tracking {
    return {
      ...this.mode,
      watched: new Uint32Array(this.watched),
      pinned: new Uint32Array(this.pinned),
      readKinds: [...this.readKinds],
      unguardedNames: [...capture.names].filter((name) => !this.guarded.has(name)),
      borrowsMethods: capture.names.has('call') || capture.names.has('apply'),
      privateNames,
    };
  }
}
