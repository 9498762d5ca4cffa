// Checks that a chunk read nothing that an earlier one changed, and kept away from what is reserved.
import { TapeReader, type Tape } from '../../heap/tape.js';
import { hasChanged } from '../file-stamps.js';
import { FILES, NO_SITE, AccessKind, type Outcome } from '../messages.js';

/** One record of an outcome's reads or changes. */
export interface Access {
  readonly place: AccessKind;
  readonly id: number;
  readonly site: number;
  readonly key: unknown;
  readonly start: number;
  readonly end: number;
}

export interface Conflict {
  readonly access: Access;
  /** For a range, the first index at fault. */
  readonly index?: number | undefined;
  /** Of the earlier write. */
  readonly writeSite: number;
  /** Set where the chunk met a reservation rather than an earlier chunk. */
  readonly reservation?: Reservation;
}

/** A part of a node that something other than the chunks uses. */
export interface Reservation {
  /** `order` is which keys there are. */
  readonly part: 'whole' | 'order' | ReadonlySet<unknown>;
  /** If it is only read, chunks may read it too. */
  readonly isWritten: boolean;
  /** The root of the ordered statements that use it; undefined for the loop's own items. */
  readonly root: string | undefined;
}

/** What the committed chunks have changed in one node. Each part keeps the site of a write. */
class Changed {
  whole: number | undefined;
  order: number | undefined;
  readonly keys = new Map<unknown, number>();
  rangeSite = NO_SITE;
  /** Starts and ends. They become marks only when the node is read, which an output never is. */
  readonly ranges: number[] = [];
  #marks = new Uint8Array(0);

  firstIn(start: number, end: number): number | undefined {
    const { ranges } = this;
    for (let at = 0; at < ranges.length; at += 2) {
      if (ranges[at + 1]! > this.#marks.length) {
        const old = this.#marks;
        this.#marks = new Uint8Array(2 * ranges[at + 1]!);
        this.#marks.set(old);
      }
      this.#marks.fill(1, ranges[at], ranges[at + 1]);
    }
    ranges.length = 0;
    const marks = this.#marks;
    for (let index = start; index < end && index < marks.length; index++) if (marks[index] === 1) return index;
    return undefined;
  }
}

type NodeAt = (id: number) => unknown;

export class Validator {
  /** By the main thread's object, since a library call's chunks number their items each in their own way. */
  readonly #changed = new Map<unknown, Changed>();

  constructor(private readonly reservations: ReadonlyMap<number, readonly Reservation[]>) {}

  check(
    { reads, changes, fileStamps }: Pick<Outcome, 'reads' | 'changes' | 'fileStamps'>,
    nodeAt: NodeAt,
  ): Conflict | undefined {
    for (const [path, stamp] of fileStamps ?? []) {
      const access = { place: AccessKind.Key, id: FILES, site: NO_SITE, key: path, start: 0, end: 0 };
      if (hasChanged(path, stamp)) return { access, writeSite: NO_SITE };
    }
    if (this.#changed.size + this.reservations.size === 0) return undefined;
    for (const access of accessesOf(reads, nodeAt)) {
      const conflict =
        this.#reserved(access, false) ?? conflictWith(this.#changed.get(ownerOf(access, nodeAt)), access);
      if (conflict) return conflict;
    }
    if (this.reservations.size === 0) return undefined;
    for (const access of accessesOf(changes, nodeAt)) {
      const conflict = this.#reserved(access, true);
      if (conflict) return conflict;
    }
    return undefined;
  }

  add({ changes }: Outcome, nodeAt: NodeAt): void {
    for (const access of accessesOf(changes, nodeAt)) this.#addChange(ownerOf(access, nodeAt), access);
  }

  /** A change that the main thread has made. It conflicts only with what the loop draws its items from. */
  addOwnChange(owner: unknown, access: Access): Conflict | undefined {
    this.#addChange(owner, access);
    return this.#reserved(access, true, (reservation) => reservation.root === undefined);
  }

  #addChange(owner: unknown, access: Access): void {
    let changed = this.#changed.get(owner);
    if (!changed) this.#changed.set(owner, (changed = new Changed()));
    if (access.place === AccessKind.Whole) changed.whole = access.site;
    else if (access.place === AccessKind.Keys) changed.order = access.site;
    else if (access.place === AccessKind.Key) changed.keys.set(access.key, access.site);
    else {
      changed.ranges.push(access.start, access.end);
      changed.rangeSite = access.site;
    }
  }

  #reserved(access: Access, isChange: boolean, counts?: (reservation: Reservation) => boolean): Conflict | undefined {
    const reservation = this.reservations.get(access.id)?.find((each) => {
      const { part, isWritten } = each;
      if ((!isChange && !isWritten) || counts?.(each) === false) return false;
      if (part === 'whole' || access.place === AccessKind.Whole) return true;
      if (part === 'order') return access.place === AccessKind.Keys;
      // A reserved key may be one that is yet to be added, which a listing would show.
      return access.place === AccessKind.Keys ? isWritten : access.place === AccessKind.Key && part.has(access.key);
    });
    return reservation && { access, reservation, writeSite: NO_SITE };
  }
}

function ownerOf({ id }: Access, nodeAt: NodeAt): unknown {
  return id === FILES ? FILES : nodeAt(id);
}

function conflictWith(changed: Changed | undefined, access: Access): Conflict | undefined {
  if (!changed) return undefined;
  let writeSite = changed.whole;
  if (access.place === AccessKind.Keys) writeSite ??= changed.order;
  if (access.place === AccessKind.Key) writeSite ??= changed.keys.get(access.key);
  if (writeSite !== undefined) return { access, writeSite };
  const index = access.place === AccessKind.Range ? changed.firstIn(access.start, access.end) : undefined;
  return index === undefined ? undefined : { access, index, writeSite: changed.rangeSite };
}

export function* accessesOf(tape: Tape, nodeAt: NodeAt): Generator<Access> {
  const reader = new TapeReader(tape, nodeAt);
  while (reader.at < tape.words.length) {
    const place: AccessKind = reader.word();
    const id = reader.word();
    const site = reader.word();
    const key = place === AccessKind.Key ? reader.value() : undefined;
    const start = place === AccessKind.Range ? reader.word() : 0;
    const end = place === AccessKind.Range ? reader.word() : 0;
    yield { place, id, site, key, start, end };
  }
}
