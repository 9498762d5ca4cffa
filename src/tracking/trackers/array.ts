// The tracker of a watched Array: its elements one by one, and its length.
import { isIndex } from '../../heap/graph.js';
import { HOLE, type TapeWriter } from '../../heap/tape.js';
import type { LogWriter } from '../guard.js';
import { Log, NO_SITE } from '../messages.js';
import { writeKeyAccess } from './keys.js';
import { Marks, NO_MARKS, PAGE_LENGTH, UNFLUSHED, writeRange, type Restorable } from './marks.js';
import { ObjectTracker } from './object.js';

/** Marks take a byte for each index, even in a sparse array. */
const HIGHEST_INDEX = 2 ** 28;

const { get, getPrototypeOf, has } = Reflect;
const { slice } = Array.prototype;

export class ArrayTracker extends ObjectTracker implements Restorable {
  declare readonly target: unknown[];
  readonly #marks = new Marks(this);
  #bytes = NO_MARKS;
  /** The length, and by their first indices the pages that have been written, as the chunk found them. */
  #originalLength = 0;
  #originalPages: Map<number, unknown[]> | undefined;
  #lengthSite: number | undefined;
  #hasReadAll = false;
  /** The chunk has emptied it, or read it all and then moved its elements. Now it travels whole. */
  #isOwned = false;
  /** A new length is known only after the guard. It is looked at when the array is next used. */
  #hasSetLength = false;
  #hasWritten = false;

  savePage(start: number): void {
    const end = Math.min(start + PAGE_LENGTH, this.#originalLength);
    if (start < end) (this.#originalPages ??= new Map()).set(start, copyOf(this.target, start, end));
  }

  override read(owner: object, key: unknown, site: number): void {
    if (typeof key === 'number' && key < this.#bytes.length && this.#bytes[key]! > 0 && !this.#hasSetLength) return;
    this.#readSlowly(owner, key, site);
  }

  #readSlowly(owner: object, key: unknown, site: number): void {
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
    const mark = typeof key === 'number' && key < this.#bytes.length ? this.#bytes[key]! : 0;
    if ((mark & UNFLUSHED) !== 0 && !this.#hasSetLength) return;
    this.#writeSlowly(owner, key, site);
  }

  #writeSlowly(owner: object, key: unknown, site: number): void {
    const index = indexOf(key);
    const isUnderWay = this.isDirty && this.#hasWritten && !this.#hasSetLength && !this.#isOwned;
    if (isUnderWay && index >= 0 && index < this.#bytes.length) return this.#marks.writeOne(index, site);
    if (index >= 0) return this.#writeElements(index, index + 1, site);
    if (key !== 'length') return super.write(owner, key, site);
    this.#prepareAll(site);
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
    this.#prepareAll(NO_SITE);
    if (!this.#isOwned) this.#readEverything(NO_SITE);
    this.#isOwned = true;
  }

  override flush(log: LogWriter): void {
    this.#settleLength();
    super.flush(log);
    const { tape } = log;
    const writeElements = (start: number, end: number): void => {
      for (const word of [Log.Elements, this.id, start, end - start]) tape.word(word);
      const elements = copyOf(this.target, start, end);
      for (let at = 0; at < end - start; at++) tape.value(elementOf(elements, at));
    };
    this.#marks.flush(this.#isOwned ? () => {} : writeElements);
    if (!this.#isOwned) return;
    for (const word of [Log.Length, this.id, this.target.length]) tape.word(word);
    writeElements(0, this.target.length);
  }

  override report(reads: TapeWriter, changes: TapeWriter): void {
    super.report(reads, changes);
    const { id, target, isPinned } = this;
    const site = this.#marks.writeSite;
    this.#marks.reportReads(reads, id);
    if (this.#lengthSite !== undefined) writeKeyAccess(reads, id, this.#lengthSite, 'length');
    if (!this.#hasWritten) return;
    if (target.length !== this.#originalLength || (isPinned && this.#isOwned))
      writeKeyAccess(changes, id, site, 'length');
    this.#eachWritten((start, end) => {
      const elements = copyOf(target, start, end);
      let same = start;
      while (same < end && Object.is(elementOf(elements, same - start), this.#originalAt(same))) same++;
      if (same < end || isPinned) writeRange(changes, id, site, isPinned ? start : same, end);
    });
  }

  override rollBack(): void {
    if (this.#hasWritten) {
      this.#isOwned ||= this.#hasSetLength;
      this.#eachWritten((start, end) => {
        const last = Math.min(end, this.#originalLength);
        for (let index = start; index < last;) {
          const first = index - (index % PAGE_LENGTH);
          const page = this.#originalPages!.get(first)!;
          const pageEnd = Math.min(last, first + PAGE_LENGTH);
          for (; index < pageEnd; index++) putBack(this.target, index, elementOf(page, index - first));
        }
      });
      if (this.target.length !== this.#originalLength) this.target.length = this.#originalLength;
    }
    this.#originalPages = undefined;
    this.#marks.reset();
    this.#lengthSite = undefined;
    this.#hasReadAll = this.#isOwned = this.#hasSetLength = this.#hasWritten = false;
    super.rollBack();
  }

  #originalAt(index: number): unknown {
    if (index >= this.#originalLength) return HOLE;
    const offset = index % PAGE_LENGTH;
    return elementOf(this.#originalPages!.get(index - offset)!, offset);
  }

  #eachWritten(visit: (start: number, end: number) => void): void {
    if (this.#isOwned) visit(0, Math.max(this.target.length, this.#originalLength));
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
      this.#originalLength = target.length;
      this.#hasWritten = true;
      this.touch();
    }
    this.markDirty();
  }

  /** Before a change that may move or drop any element. */
  #prepareAll(site: number): void {
    this.#prepare(site);
    if (!this.#isOwned) this.#marksUpTo(this.#originalLength, site).save(0, this.#originalLength);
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
    this.#marks.grow(Math.max(end, Math.min(this.target.length, HIGHEST_INDEX)));
    this.#bytes = this.#marks.bytes;
    return this.#marks;
  }
}

function indexOf(key: unknown): number {
  if (typeof key === 'number') return key >>> 0 === key ? key >>> 0 : -1;
  return (typeof key === 'string' || typeof key === 'bigint') && isIndex(String(key)) ? Number(key) : -1;
}

/** Code that indexed arrays of every kind would, once optimised, box the numbers in all of them. So it gets copies. */
function copyOf(array: readonly unknown[], start: number, end: number): unknown[] {
  if (getPrototypeOf(array) === Array.prototype && array.constructor === Array) return slice.call(array, start, end);
  const copy: unknown[] = [];
  for (let index = start; index < end; index++) if (has(array, index)) copy[index - start] = get(array, index);
  return copy;
}

function elementOf(array: readonly unknown[], index: number): unknown {
  const value = array[index];
  return value !== undefined || index in array ? value : HOLE;
}

/** Numbers have a store of their own, which mostly meets arrays of numbers and leaves them unboxed. */
function putBack(array: unknown[], index: number, value: unknown): void {
  if (typeof value === 'number') array[index] = value;
  else if (value === HOLE) delete array[index];
  else array[index] = value;
}
