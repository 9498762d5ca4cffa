// One job's iterations, as a list of pieces in iteration order. Every iteration is in exactly one piece, or is not
// yet cut, and pieces leave only from the front: that is why each is delivered once and in order.

import type { Range } from '../../protocol/work.js';
import type { Delivery } from './types.js';

export interface Piece<Payload> {
  readonly start: number;
  end: number;
  /** The node of each failed attempt. */
  readonly failedOn: string[];
  finished?: { readonly delivery: Delivery<Payload>; readonly bytes: number };
  next?: Piece<Payload> | undefined;
}

export class Ledger<Payload> {
  /** Pieces that were cut and now wait for a worker, the earliest first. */
  readonly returned: Piece<Payload>[] = [];
  /** What finished pieces hold. */
  heldBytes = 0;
  /** Whether the job ends before its range does. */
  closed = false;
  #first: Piece<Payload> | undefined;
  #last: Piece<Payload> | undefined;
  #cutUpTo: number;
  readonly #end: number;

  constructor(range: Range) {
    this.#cutUpTo = range.start;
    this.#end = range.end;
  }

  /** The piece that is delivered next. */
  get first(): Piece<Payload> | undefined {
    return this.#first;
  }

  get uncut(): Range {
    return { start: this.#cutUpTo, end: this.#end };
  }

  cut(end: number): Piece<Payload> {
    const piece: Piece<Payload> = { start: this.#cutUpTo, end, failedOn: [] };
    if (this.#last) this.#last.next = piece;
    this.#first ??= piece;
    this.#last = piece;
    this.#cutUpTo = end;
    return piece;
  }

  /** Ends the piece at `end`. Its other iterations wait for a worker. */
  shorten(piece: Piece<Payload>, end: number): void {
    const rest: Piece<Payload> = { start: end, end: piece.end, failedOn: [], next: piece.next };
    piece.end = end;
    piece.next = rest;
    if (this.#last === piece) this.#last = rest;
    this.giveBack(rest);
  }

  giveBack(piece: Piece<Payload>): void {
    const before = this.returned.findLastIndex((other) => other.start <= piece.start);
    this.returned.splice(before + 1, 0, piece);
  }

  withdraw(piece: Piece<Payload>): void {
    const index = this.returned.indexOf(piece);
    if (index >= 0) this.returned.splice(index, 1);
  }

  finish(piece: Piece<Payload>, delivery: Delivery<Payload>, bytes: number): void {
    piece.finished = { delivery, bytes };
    this.heldBytes += bytes;
  }

  /** Nothing after this piece is wanted. Returns the pieces that were there. */
  dropAfter(piece: Piece<Payload>): Piece<Payload>[] {
    const dropped: Piece<Payload>[] = [];
    for (let later = piece.next; later; later = later.next) {
      dropped.push(later);
      this.withdraw(later);
      this.heldBytes -= later.finished?.bytes ?? 0;
    }
    piece.next = undefined;
    this.#last = piece;
    this.closed = true;
    return dropped;
  }

  take(): Delivery<Payload> | undefined {
    const finished = this.#first?.finished;
    if (!finished) return undefined;
    this.heldBytes -= finished.bytes;
    this.#first = this.#first?.next;
    if (!this.#first) this.#last = undefined;
    return finished.delivery;
  }
}
