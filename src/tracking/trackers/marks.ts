// One byte for each element of a watched array or buffer: whether it has been read first, written, and flushed.
import type { TapeWriter } from '../../heap/tape.js';
import { AccessKind } from '../messages.js';
import { writeAccess } from './keys.js';

const READ_FIRST = 1;
const WRITTEN = 2;
export const UNFLUSHED = 4;
/** The rest of a mark says which site read it, by the low bits of that site's number. */
const SITE_SHIFT = 3;
const SITE_SLOTS = 32;

/** Elements are saved for the rollback, and skipped when a chunk's marks are searched, a page at a time. */
const PAGE_SHIFT = 7;
export const PAGE_LENGTH = 1 << PAGE_SHIFT;

const enum Page {
  Unmarked,
  Marked,
  Saved,
}

const { fill, set } = Uint8Array.prototype;
export const NO_MARKS: Uint8Array = new Uint8Array(0);

export interface Restorable {
  /** The chunk is about to write for the first time in the page that starts at this element. */
  savePage(start: number): void;
}

export class Marks {
  bytes = NO_MARKS;
  writeSite = -1;
  #pages = NO_MARKS;
  #readSites: number[] | undefined;
  #low = Infinity;
  #high = 0;
  #unflushedLow = Infinity;
  #unflushedHigh = 0;
  #hasReads = false;

  constructor(private readonly contents: Restorable) {}

  grow(length: number): void {
    if (length <= this.bytes.length) return;
    this.bytes = grown(this.bytes, Math.max(length, 2 * this.bytes.length));
    this.#pages = grown(this.#pages, Math.ceil(this.bytes.length / PAGE_LENGTH));
  }

  /** Has the pages of these elements saved, unless they are already. */
  save(start: number, end: number): void {
    const pages = this.#pages;
    for (let page = start >>> PAGE_SHIFT; page * PAGE_LENGTH < end; page++) {
      if (pages[page] === Page.Saved) continue;
      pages[page] = Page.Saved;
      this.contents.savePage(page * PAGE_LENGTH);
      this.#include(Math.max(start, page * PAGE_LENGTH), end);
    }
  }

  read(start: number, end: number, site: number): void {
    const { bytes } = this;
    const slot = site & (SITE_SLOTS - 1);
    (this.#readSites ??= [])[slot] = site;
    for (let at = start; at < end; at++) if (bytes[at] === 0) bytes[at] = READ_FIRST | (slot << SITE_SHIFT);
    for (let page = start >>> PAGE_SHIFT; page * PAGE_LENGTH < end; page++) this.#pages[page] ||= Page.Marked;
    this.#hasReads = true;
    this.#include(start, end);
  }

  write(start: number, end: number, site: number): void {
    const { bytes } = this;
    this.save(start, end);
    for (let at = start; at < end; at++) bytes[at]! |= WRITTEN | UNFLUSHED;
    this.writeSite = site;
    if (start < this.#unflushedLow) this.#unflushedLow = start;
    if (end > this.#unflushedHigh) this.#unflushedHigh = end;
  }

  /** As `write`, for the commonest case. */
  writeOne(at: number, site: number): void {
    if (this.#pages[at >>> PAGE_SHIFT] !== Page.Saved) this.save(at, at + 1);
    this.bytes[at]! |= WRITTEN | UNFLUSHED;
    this.writeSite = site;
    if (at < this.#unflushedLow) this.#unflushedLow = at;
    if (at >= this.#unflushedHigh) this.#unflushedHigh = at + 1;
  }

  flush(visit: (start: number, end: number) => void): void {
    const { bytes } = this;
    this.#runs(UNFLUSHED, this.#unflushedLow, this.#unflushedHigh, (start, end) => {
      for (let at = start; at < end; at++) bytes[at]! &= ~UNFLUSHED;
      visit(start, end);
    });
    this.#absorbUnflushed();
  }

  written(visit: (start: number, end: number) => void): void {
    this.#runs(WRITTEN, Math.min(this.#low, this.#unflushedLow), Math.max(this.#high, this.#unflushedHigh), visit);
  }

  reportReads(reads: TapeWriter, id: number): void {
    if (!this.#hasReads) return;
    this.#runs(READ_FIRST, this.#low, this.#high, (start, end) => {
      writeRange(reads, id, this.#readSites![this.bytes[start]! >> SITE_SHIFT]!, start, end);
    });
  }

  reset(): void {
    this.#absorbUnflushed();
    const pages = this.#pages;
    for (let page = Math.floor(this.#low / PAGE_LENGTH); page * PAGE_LENGTH < this.#high; page++) {
      const first = page;
      while (page < pages.length && pages[page] !== Page.Unmarked) pages[page++] = Page.Unmarked;
      if (page > first) fill.call(this.bytes, 0, first * PAGE_LENGTH, page * PAGE_LENGTH);
    }
    this.#low = Infinity;
    this.#high = 0;
    this.#hasReads = false;
  }

  #include(start: number, end: number): void {
    if (start < this.#low) this.#low = start;
    if (end > this.#high) this.#high = end;
  }

  #absorbUnflushed(): void {
    this.#include(this.#unflushedLow, this.#unflushedHigh);
    this.#unflushedLow = Infinity;
    this.#unflushedHigh = 0;
  }

  #runs(bit: number, low: number, high: number, visit: (start: number, end: number) => void): void {
    const { bytes } = this;
    for (let at = low; at < high; at++) {
      if (this.#pages[at >>> PAGE_SHIFT] === Page.Unmarked) at += PAGE_LENGTH - 1 - (at % PAGE_LENGTH);
      if (at >= high || (bytes[at]! & bit) === 0) continue;
      const start = at;
      // A run of reads ends where another site takes over.
      const mask = bit === READ_FIRST ? ~(WRITTEN | UNFLUSHED) : bit;
      const mark = bytes[at]! & mask;
      while (at + 1 < high && (bytes[at + 1]! & mask) === mark) at++;
      visit(start, at + 1);
    }
  }
}

function grown(old: Uint8Array, length: number): Uint8Array {
  const bytes = new Uint8Array(length);
  if (old.length > 0) set.call(bytes, old);
  return bytes;
}

export function writeRange(tape: TapeWriter, id: number, site: number, start: number, end: number): void {
  writeAccess(tape, AccessKind.Range, id, site);
  tape.word(start);
  tape.word(end);
}
