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

const fill = Uint8Array.prototype.fill;

export class Marks {
  bytes: Uint8Array;
  writeSite = -1;
  #readSites: number[] | undefined;
  #low = Infinity;
  #high = 0;
  #unflushedLow = Infinity;
  #unflushedHigh = 0;
  #hasReads = false;

  constructor(length: number) {
    this.bytes = new Uint8Array(length);
  }

  grow(length: number): void {
    if (length <= this.bytes.length) return;
    const old = this.bytes;
    this.bytes = new Uint8Array(Math.max(length, 2 * old.length));
    this.bytes.set(old);
  }

  read(start: number, end: number, site: number): void {
    const { bytes } = this;
    const slot = site & (SITE_SLOTS - 1);
    (this.#readSites ??= [])[slot] = site;
    for (let at = start; at < end; at++) if (bytes[at] === 0) bytes[at] = READ_FIRST | (slot << SITE_SHIFT);
    this.#hasReads = true;
    if (start < this.#low) this.#low = start;
    if (end > this.#high) this.#high = end;
  }

  write(start: number, end: number, site: number): void {
    const { bytes } = this;
    for (let at = start; at < end; at++) bytes[at]! |= WRITTEN | UNFLUSHED;
    this.writeSite = site;
    if (start < this.#unflushedLow) this.#unflushedLow = start;
    if (end > this.#unflushedHigh) this.#unflushedHigh = end;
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
    if (this.#high > 0) fill.call(this.bytes, 0, this.#low, this.#high);
    this.#low = Infinity;
    this.#high = 0;
    this.#hasReads = false;
  }

  #absorbUnflushed(): void {
    this.#low = Math.min(this.#low, this.#unflushedLow);
    this.#high = Math.max(this.#high, this.#unflushedHigh);
    this.#unflushedLow = Infinity;
    this.#unflushedHigh = 0;
  }

  #runs(bit: number, low: number, high: number, visit: (start: number, end: number) => void): void {
    const { bytes } = this;
    for (let at = low; at < high; at++) {
      if ((bytes[at]! & bit) === 0) continue;
      const start = at;
      // A run of reads ends where another site takes over.
      const mask = bit === READ_FIRST ? ~(WRITTEN | UNFLUSHED) : bit;
      const mark = bytes[at]! & mask;
      while (at + 1 < high && (bytes[at + 1]! & mask) === mark) at++;
      visit(start, at + 1);
    }
  }
}

export function writeRange(tape: TapeWriter, id: number, site: number, start: number, end: number): void {
  writeAccess(tape, AccessKind.Range, id, site);
  tape.word(start);
  tape.word(end);
}
