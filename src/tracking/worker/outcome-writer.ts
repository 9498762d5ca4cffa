// Writes a chunk's log, and the objects that the chunk made and kept.
import { types } from 'node:util';
import { isTemplateStrings } from '../../heap/elements.js';
import { Kind, type ShapeKey } from '../../heap/graph.js';
import { hostPathOf } from '../../heap/hosts.js';
import { TapeWriter } from '../../heap/tape.js';
import { GraphWriter } from '../../heap/writer.js';
import { chunk, Guard, isOwnSymbol, privateNameOf, setGuard, WRITE, type Guarded, type LogWriter } from '../guard.js';
import { NO_SITE, type Outcome } from '../messages.js';
import { copyBytes } from '../trackers/buffer.js';
import { isTypedData, trackerFor, type Heap } from './heap.js';

const HANDED_ON = 'changes typed data after an ordered statement could see it';

class SealGuard extends Guard {
  protected override unexpectedWrite(_key: unknown, site: number): void {
    chunk().refuse('ordered-flows-back', HANDED_ON, site);
  }
}

export class OutcomeWriter extends GraphWriter {
  readonly log = new TapeWriter((value) => this.idOf(value));
  readonly forTrackers: LogWriter = {
    tape: this.log,
    bytes: (source, start, end) => this.#addBytes(source, start, end),
    ifKept: (key, write) => this.#ifKept(key, write),
  };
  /** The node whose writes are being logged. */
  keeper: number | undefined;
  /** For each new node, the snapshot's node that it was stored in, if any. */
  readonly #keepers: (number | undefined)[] = [];
  /** During the last flush: the weak entries whose keys nothing has led to so far, and those that are now due. */
  #weakEntries: Map<unknown, (() => void)[]> | undefined;
  readonly #dueEntries: (() => void)[] = [];
  #bytes = new Uint8Array(0);
  #byteCount = 0;
  #sealed = 0;
  #isSealing = false;
  readonly #sealedBuffers: [now: Uint8Array, then: Uint8Array][] = [];

  constructor(
    private readonly heap: Heap,
    private readonly keepsErrors: boolean,
  ) {
    super(heap.nodes.length);
  }

  override get size(): number {
    return super.size + this.log.size + this.#byteCount;
  }

  override idOf(value: object | symbol, edge?: unknown): number {
    return this.heap.find(value) ?? super.idOf(value, edge);
  }

  override drain(): void {
    super.drain();
    this.current = -1;
  }

  protected override found(id: number): void {
    const entries = this.#weakEntries?.get(this.nodes[id - this.firstId]);
    if (entries) this.#dueEntries.push(...entries);
    const holder = this.current < 0 ? this.keeper : this.current;
    this.#keepers.push(holder !== undefined && holder >= this.firstId ? this.#keepers[holder - this.firstId] : holder);
  }

  /** Packages keep caches and private fields in weak maps, which would otherwise bring back all of a chunk's garbage. */
  flushLast(flush: () => void): void {
    this.#weakEntries = new Map();
    flush();
    for (this.drain(); this.#dueEntries.length > 0; this.drain()) {
      for (const write of this.#dueEntries.splice(0)) write();
    }
  }

  #ifKept(key: unknown, write: () => void): void {
    const entries = this.#weakEntries;
    // What stands for a built-in or a part of Node exists on the main thread too.
    const isMade = typeof key === 'object' && !types.isProxy(key) && hostPathOf(key) === undefined;
    if (!entries || !isMade || this.ids.has(key) || this.heap.find(key) !== undefined) write();
    else entries.set(key, [...(entries.get(key) ?? []), write]);
  }

  /** Records the new objects as they are now. From here on, writes to them go into the log. */
  seal(): void {
    this.#isSealing = true;
    this.drain();
    this.#isSealing = false;
    for (; this.#sealed < this.nodes.length; this.#sealed++) {
      const [node, kind, id] = [
        this.nodes[this.#sealed] as object,
        this.kinds[this.#sealed]!,
        this.firstId + this.#sealed,
      ];
      if (kind >= Kind.Symbol || Object.isFrozen(node)) continue;
      if (!Object.isExtensible(node) || (kind === Kind.RegExp && /[gy]/.test((node as RegExp).flags))) {
        chunk().refuse('ordered-flows-back', 'hands on an object whose later changes cannot be followed');
      }
      const isViewOfOld = kind === Kind.View && (node as Guarded)[WRITE]?.target === node;
      if (!isViewOfOld) setGuard(node, isTypedData(node) ? new SealGuard(node, id) : trackerFor(node, id), false);
    }
  }

  finishWith(reads: TapeWriter, changes: TapeWriter): Outcome {
    this.drain();
    // A view that was made earlier, and not handed on, has no guard.
    if (this.#sealedBuffers.some(([now, then]) => Buffer.compare(now, then) !== 0))
      chunk().refuse('ordered-flows-back', HANDED_ON);
    const bytes = this.#bytes.slice(0, this.#byteCount);
    return {
      // Shared memory cannot reach another process.
      graph: this.finish((buffer) =>
        types.isSharedArrayBuffer(buffer) ? new Uint8Array(buffer).slice().buffer : buffer,
      ),
      log: this.log.finish(),
      bytes,
      reads: reads.finish(),
      changes: changes.finish(),
    };
  }

  /** A private cache may keep a new object for the next chunk. */
  unseal(): void {
    for (let index = 0; index < this.#sealed; index++) {
      const node = this.nodes[index] as Guarded;
      if (this.kinds[index]! < Kind.Symbol && Object.hasOwn(node, WRITE)) node[WRITE] = undefined;
    }
  }

  protected override keep(buffer: ArrayBufferLike): ArrayBufferLike {
    if (!this.#isSealing) return buffer;
    const copy = new Uint8Array(buffer).slice();
    this.#sealedBuffers.push([new Uint8Array(buffer), copy]);
    return copy.buffer;
  }

  protected refuse(_value: unknown, what: string): Kind {
    const keeper = this.#keepers[this.current - this.firstId];
    return chunk().refuse('cannot-return', `keeps ${what}${keeper === undefined ? '' : ', in'}`, NO_SITE, keeper);
  }

  protected writeSpecial(value: object): Kind | undefined {
    if (typeof value === 'function') return this.refuse(value, 'a function that it made');
    if (isTemplateStrings(value)) return this.refuse(value, 'the strings of a tagged template');
    if (Object.getPrototypeOf(value) === Object.prototype || Array.isArray(value)) return undefined;
    if (types.isWeakMap(value) || types.isWeakSet(value)) return this.refuse(value, 'a weak collection that it made');
    if (types.isNativeError(value) && !this.keepsErrors)
      return this.refuse(value, "an error that it made, whose stack is the worker's");
    return undefined;
  }

  protected override writeProperties(owner: object, keys: readonly (string | symbol)[]): void {
    super.writeProperties(
      owner,
      keys.length > 0 && Array.isArray(owner) ? keys.filter((key) => !isOwnSymbol(key)) : keys,
    );
  }

  protected spell(key: symbol): ShapeKey | undefined {
    if (isOwnSymbol(key)) return undefined;
    const field = privateNameOf(key);
    return field === undefined ? { symbol: this.idOf(key) } : { field };
  }

  #addBytes(source: Uint8Array, start: number, end: number): void {
    const needed = this.#byteCount + end - start;
    if (needed > this.#bytes.length) {
      const old = this.#bytes;
      this.#bytes = new Uint8Array(Math.max(needed, 2 * old.length, 256));
      this.#bytes.set(old);
    }
    copyBytes(source, start, end, this.#bytes, this.#byteCount);
    this.#byteCount = needed;
  }
}
