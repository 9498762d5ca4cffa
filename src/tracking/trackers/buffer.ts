// Typed data is tracked by buffer, since views overlap. A mark covers one granule: an element of the narrowest view.
import { isIndex, isObject, viewFacts } from '../../heap/graph.js';
import type { TapeWriter } from '../../heap/tape.js';
import { chunk, Guard, setGuard, type LogWriter, type Tracked } from '../guard.js';
import { Log, NO_SITE } from '../messages.js';
import { Marks, NO_MARKS, PAGE_LENGTH, UNFLUSHED, writeRange, type Restorable } from './marks.js';

const { set, subarray } = Uint8Array.prototype;
const { compare } = Buffer;
/** Up to this many bytes, a loop is quicker than making views for a built-in. */
const SHORT_RUN = 64;

/** Guards a buffer that nothing was expected to write, or a view of it. Its memory may be every worker's. */
export class UnwatchedBuffer extends Guard {
  override guardView(view: ArrayBufferView): void {
    setGuard(view, new UnwatchedView(view, FRESH, this), false);
  }

  protected override unexpectedWrite(): void {
    const { watch } = chunk().need();
    if (watch.at(-1) !== this.id) watch.push(this.id);
    if (this.target instanceof SharedArrayBuffer) chunk().abandon();
  }
}

/** The node of a view that the chunk made. */
const FRESH = -1;

export class UnwatchedView extends Guard {
  constructor(
    view: object,
    id: number,
    private readonly buffer: Guard,
  ) {
    super(view, id);
  }

  override guardView(view: ArrayBufferView): void {
    this.buffer.guardView(view);
  }

  protected override unexpectedWrite(): void {
    this.buffer.rewrite(this.buffer.target);
  }
}

export class BufferTracker extends Guard implements Tracked, Restorable {
  isPinned = false;
  /** Counts the times that the marks have been cleared. */
  clearings = 0;
  readonly marks: Marks;
  readonly #bytes: Uint8Array;
  /** As the chunk found them. Only the pages that it has written mean anything. */
  #original: Uint8Array | undefined;
  #isTouched = false;
  #isDirty = false;

  constructor(
    buffer: ArrayBufferLike,
    id: number,
    readonly granule: number,
  ) {
    super(buffer, id);
    this.#bytes = new Uint8Array(buffer);
    this.marks = new Marks(this);
    this.marks.grow(Math.ceil(buffer.byteLength / granule));
  }

  savePage(start: number): void {
    const { granule } = this;
    const { length } = this.#bytes;
    this.#original ??= new Uint8Array(length);
    const end = Math.min((start + PAGE_LENGTH) * granule, length);
    copyBytes(this.#bytes, start * granule, end, this.#original, start * granule);
  }

  override guardView(view: ArrayBufferView): void {
    if (viewFacts(view).elementBytes < this.granule) {
      chunk().need().byBytes = true;
      chunk().abandon();
    }
    setGuard(view, new ViewTracker(view, FRESH, this), true);
  }

  override readAll(site: number): void {
    this.readGranules(0, this.marks.bytes.length, site);
  }

  protected override unexpectedWrite(_key: unknown, site: number): void {
    chunk().refuse('untracked-effect', 'changes the buffer object of', site, this.id);
  }

  readGranules(start: number, end: number, site: number): void {
    this.#touch();
    this.marks.read(start, end, site);
  }

  writeGranules(start: number, end: number, site: number): void {
    if (!this.#isDirty) this.#markDirty();
    this.marks.write(start, end, site);
  }

  writeGranule(at: number, site: number): void {
    if (!this.#isDirty) this.#markDirty();
    this.marks.writeOne(at, site);
  }

  flush(log: LogWriter): void {
    this.#isDirty = false;
    this.clearings++;
    const { tape } = log;
    this.marks.flush((start, end) => {
      tape.word(Log.Bytes);
      tape.word(this.id);
      tape.word(start * this.granule);
      tape.word((end - start) * this.granule);
      log.bytes(this.#bytes, start * this.granule, end * this.granule);
    });
  }

  report(reads: TapeWriter, changes: TapeWriter): void {
    const { marks, granule, id } = this;
    marks.reportReads(reads, id);
    marks.written((start, end) => {
      if (this.isPinned || this.#differs(start * granule, end * granule))
        writeRange(changes, id, marks.writeSite, start, end);
    });
  }

  rollBack(): void {
    const { granule } = this;
    this.marks.written((start, end) =>
      copyBytes(this.#original!, start * granule, end * granule, this.#bytes, start * granule),
    );
    this.marks.reset();
    this.clearings++;
    this.#isTouched = this.#isDirty = false;
  }

  #differs(start: number, end: number): boolean {
    const [now, before] = [this.#bytes, this.#original!];
    if (end - start > SHORT_RUN)
      return compare(subarray.call(now, start, end), subarray.call(before, start, end)) !== 0;
    for (let at = start; at < end; at++) if (now[at] !== before[at]) return true;
    return false;
  }

  #markDirty(): void {
    this.#touch();
    this.#isDirty = true;
    chunk().markDirty(this);
  }

  #touch(): void {
    if (!this.#isTouched) chunk().touch(this);
    this.#isTouched = true;
  }
}

export function copyBytes(source: Uint8Array, start: number, end: number, target: Uint8Array, at: number): void {
  if (end - start > SHORT_RUN) set.call(target, subarray.call(source, start, end), at);
  else for (let index = start; index < end; index++) target[at++] = source[index]!;
}

export class ViewTracker extends Guard {
  /**
   * This view's part of the marks, where an element is one granule. The check of it is what hot loops inline.
   * Being only declared, it is assigned once, and the engine takes it for a constant.
   */
  declare readonly marks: Uint8Array;
  readonly #first: number;
  readonly #scale: number;
  readonly #length: number;
  #settled = 0;
  #settledAtClearing = 0;

  constructor(
    view: ArrayBufferView,
    id: number,
    private readonly buffer: BufferTracker,
  ) {
    super(view, id);
    const { byteOffset, byteLength, elementBytes } = viewFacts(view);
    this.#first = byteOffset / buffer.granule;
    this.#scale = elementBytes / buffer.granule;
    this.#length = byteLength / elementBytes;
    this.marks =
      this.#scale === 1 ? subarray.call(buffer.marks.bytes, this.#first, this.#first + this.#length) : NO_MARKS;
  }

  override read(_owner: object, key: unknown, site: number): void {
    if (typeof key === 'number' ? !(this.marks[key]! > 0) : key !== 'length') this.#readSlowly(key, site);
  }

  override write(_owner: object, key: unknown, site: number, value?: unknown): void {
    if (typeof key !== 'number' || (this.marks[key]! & UNFLUSHED) === 0) this.#writeSlowly(key, site, value);
  }

  override settled(): number {
    const { marks, buffer } = this;
    let settled = this.#settledAtClearing === buffer.clearings ? this.#settled : 0;
    while (settled < marks.length && (marks[settled]! & UNFLUSHED) !== 0) settled++;
    this.#settledAtClearing = buffer.clearings;
    return (this.#settled = settled);
  }

  override readRange(start: number, end: number, site: number = NO_SITE): void {
    if (start < end) this.buffer.readGranules(this.#granuleOf(start), this.#granuleOf(end), site);
  }

  override readAll(site: number): void {
    this.readRange(0, this.#length, site);
  }

  override writeRange(_owner: object, start: number, end: number, site: number = NO_SITE): void {
    if (start < end) this.buffer.writeGranules(this.#granuleOf(start), this.#granuleOf(end), site);
  }

  override rewrite(owner: object): void {
    this.readAll(NO_SITE);
    this.writeRange(owner, 0, this.#length);
  }

  override remove(): void {
    this.buffer.rewrite(this.buffer.target);
  }

  override guardView(view: ArrayBufferView): void {
    this.buffer.guardView(view);
  }

  #granuleOf(index: number): number {
    return this.#first + Math.max(0, Math.min(index, this.#length)) * this.#scale;
  }

  #readSlowly(key: unknown, site: number): void {
    const index = typeof key === 'string' && isIndex(key) ? Number(key) : key;
    if (typeof index === 'number') {
      if (index >>> 0 === index && index < this.#length) this.readRange(index, index + 1, site);
    } else if (typeof key !== 'string') this.readAll(site);
  }

  #writeSlowly(key: unknown, site: number, value: unknown): void {
    if (typeof key === 'number' && typeof value === 'number' && this.marks[key] !== undefined)
      return this.buffer.writeGranule(this.#first + key, site);
    // An object's `valueOf` runs before the store, and may read the element or throw.
    if (isObject(value)) this.#readSlowly(key, site);
    const index = typeof key === 'string' && isIndex(key) ? Number(key) : key;
    if (typeof index !== 'number') this.buffer.write(this.buffer.target, key, site);
    else if (index >>> 0 === index && index < this.#length) this.writeRange(this.target, index, index + 1, site);
  }
}
