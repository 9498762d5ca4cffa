// The tracker of a watched Array: its elements one by one, and its length.
import { isIndex } from '../../heap/graph.js';
import { HOLE, type TapeWriter } from '../../heap/tape.js';
import type { LogWriter } from '../guard.js';
import { Log, NO_SITE } from '../messages.js';
import { writeKeyAccess } from './keys.js';
import { Marks, UNFLUSHED, writeRange } from './marks.js';
import { ObjectTracker } from './object.js';

/** Marks take a byte for each index, even in a sparse array. */
const HIGHEST_INDEX = 2 ** 28;

export class ArrayTracker extends ObjectTracker {
  declare readonly target: unknown[];
  readonly #marks: Marks;
  #bytes: Uint8Array;
  #original: unknown[] | undefined;
  #lengthSite: number | undefined;
  #hasReadAll = false;
  /** The chunk has emptied it, or read it all and then moved its elements. Now it travels whole. */
  #isOwned = false;
  /** A new length is known only after the guard. It is looked at when the array is next used. */
  #hasSetLength = false;
  #hasWritten = false;

  constructor(target: unknown[], id: number) {
    super(target, id);
    this.#marks = new Marks(target.length);
    this.#bytes = this.#marks.bytes;
  }

  /** Between chunks: an element of the snapshot has arrived late. */
  supply(index: number, value: unknown): void {
    if (this.#original) this.#original[index] = value;
  }

  override read(owner: object, key: unknown, site: number): void {
    if (typeof key === 'number' && this.#bytes[key]! > 0 && !this.#hasSetLength) return;
    if (key === 'length' && this.#lengthSite !== undefined) return;
    this.#settleLength();
    const index = indexOf(key);
    if (index < 0 && key !== 'length') return super.read(owner, key, site);
    if (this.#isOwned) return;
    this.touch();
    if (index < 0) this.#lengthSite ??= site;
    else this.#marksUpTo(index + 1, site).read(index, index + 1, site);
  }

  override readRange(start: number, end: number): void {
    this.read(this.target, 'length', NO_SITE);
    if (!this.#isOwned) this.#marksUpTo(end, NO_SITE).read(start, end, NO_SITE);
  }

  override readAll(site: number): void {
    this.#settleLength();
    if (this.#hasReadAll || this.#isOwned) return;
    this.#readEverything(site);
    super.readAll(site);
  }

  override write(owner: object, key: unknown, site: number): void {
    if (owner !== this.target) return;
    if (typeof key === 'number' && (this.#bytes[key]! & UNFLUSHED) !== 0 && !this.#hasSetLength) return;
    const index = indexOf(key);
    if (index >= 0) return this.#writeElements(index, index + 1, site);
    if (key !== 'length') return super.write(owner, key, site);
    this.#prepare(site);
    this.#marks.writeSite = site;
    this.#hasSetLength = !this.#isOwned;
  }

  override remove(owner: object, key: unknown, site: number): void {
    if (owner !== this.target) return;
    if (indexOf(key) < 0) this.refuse('deletes a named property of', site);
    this.read(owner, 'length', site);
    if (indexOf(key) < this.target.length) this.write(owner, key, site);
  }

  override writeRange(owner: object, start: number, end: number): void {
    this.read(owner, 'length', NO_SITE);
    this.#writeElements(start, end, NO_SITE);
  }

  override rewrite(owner: object): void {
    if (owner !== this.target) return;
    this.#prepare(NO_SITE);
    if (!this.#isOwned) this.#readEverything(NO_SITE);
    this.#isOwned = true;
  }

  override flush(log: LogWriter): void {
    this.#settleLength();
    super.flush(log);
    const { tape } = log;
    const writeElements = (start: number, end: number): void => {
      for (const word of [Log.Elements, this.id, start, end - start]) tape.word(word);
      for (let index = start; index < end; index++) tape.value(elementOf(this.target, index));
    };
    this.#marks.flush(this.#isOwned ? () => {} : writeElements);
    if (!this.#isOwned) return;
    for (const word of [Log.Length, this.id, this.target.length]) tape.word(word);
    writeElements(0, this.target.length);
  }

  override report(reads: TapeWriter, changes: TapeWriter): void {
    super.report(reads, changes);
    const { id, target, isPinned } = this;
    const original = this.#original!;
    const site = this.#marks.writeSite;
    this.#marks.reportReads(reads, id);
    if (this.#lengthSite !== undefined) writeKeyAccess(reads, id, this.#lengthSite, 'length');
    if (!this.#hasWritten) return;
    if (target.length !== original.length || (isPinned && this.#isOwned)) writeKeyAccess(changes, id, site, 'length');
    this.#eachWritten((start, end) => {
      let same = start;
      while (same < end && Object.is(elementOf(target, same), elementOf(original, same))) same++;
      if (same < end || isPinned) writeRange(changes, id, site, isPinned ? start : same, end);
    });
  }

  override rollBack(): void {
    const { target } = this;
    const original = this.#original!;
    if (this.#hasWritten) {
      this.#isOwned ||= this.#hasSetLength;
      this.#eachWritten((start, end) => {
        for (let index = start; index < Math.min(end, original.length); index++) {
          if (index in original) target[index] = original[index];
          else delete target[index];
        }
      });
      target.length = original.length;
    }
    this.#marks.reset();
    this.#lengthSite = undefined;
    this.#hasReadAll = this.#isOwned = this.#hasSetLength = this.#hasWritten = false;
    super.rollBack();
  }

  #eachWritten(visit: (start: number, end: number) => void): void {
    if (this.#isOwned) visit(0, Math.max(this.target.length, this.#original!.length));
    else this.#marks.written(visit);
  }

  #writeElements(start: number, end: number, site: number): void {
    this.#prepare(site);
    if (!this.#isOwned) this.#marksUpTo(end, site).write(start, end, site);
  }

  #prepare(site: number): void {
    this.#settleLength();
    if (!this.#hasWritten) {
      const { target } = this;
      if (!Object.isExtensible(target)) this.refuse('writes to the sealed array', site);
      if (!this.#original) {
        this.#original = [];
        for (let index = 0; index < target.length; index++) if (index in target) this.#original[index] = target[index];
        this.#original.length = target.length;
      }
      this.#hasWritten = true;
      this.touch();
    }
    this.markDirty();
  }

  #settleLength(): void {
    if (!this.#hasSetLength) return;
    this.#hasSetLength = false;
    if (this.target.length > 0) this.#readEverything(this.#marks.writeSite);
    this.#isOwned = true;
  }

  #readEverything(site: number): void {
    this.touch();
    this.#hasReadAll = true;
    this.#lengthSite ??= site;
    this.#marksUpTo(this.target.length, site).read(0, this.target.length, site);
  }

  #marksUpTo(end: number, site: number): Marks {
    if (end > HIGHEST_INDEX) this.refuse('uses a huge index of', site);
    this.#marks.grow(end);
    this.#bytes = this.#marks.bytes;
    return this.#marks;
  }
}

function indexOf(key: unknown): number {
  if (typeof key === 'number') return key >>> 0 === key ? key >>> 0 : -1;
  return (typeof key === 'string' || typeof key === 'bigint') && isIndex(String(key)) ? Number(key) : -1;
}

function elementOf(array: readonly unknown[], index: number): unknown {
  return index in array ? array[index] : HOLE;
}
