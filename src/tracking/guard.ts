// Every object of a snapshot carries a guard, which instrumented code and the wrapped built-ins tell before they write.
import { isObject } from '../heap/graph.js';
import type { TapeWriter } from '../heap/tape.js';
import { NO_SITE, type TrackingNeeds, type RefusalCode } from './messages.js';

export const WRITE: unique symbol = Symbol('parfor.write');
export const READ: unique symbol = Symbol('parfor.read');
export const WHOLE: unique symbol = Symbol('parfor.whole');
export const MADE: unique symbol = Symbol('parfor.made');

/**
 * Every array with a guard has this property too. The engine can leave out a check for a name where it knows the
 * array's kind, and before Node 24 it cannot do so for a symbol: `push` would take three times as long.
 */
export const GUARDED_ARRAY = '__parforGuarded';

const { defineProperty } = Object;
const { set: reflectSet } = Reflect;

export interface Guarded {
  [WRITE]?: Guard | undefined;
  [READ]?: Guard | undefined;
}

/** What a guard needs of the chunk that is running. */
export interface Chunk {
  /** Whether the errors that it makes may reach the main thread, with the worker's stack. */
  readonly keepsErrors: boolean;
  /** Stops the chunk. It stays stopped even if the program catches what this throws. */
  refuse(code: RefusalCode, what: string, site?: number, id?: number): never;
  /** The chunk goes on to the end of its iteration, to learn all that it can, and is then dropped. */
  need(): TrackingNeeds;
  /** Stops the chunk now, so that what it needs can be supplied. */
  abandon(): never;
  /** Call once in a chunk, at a tracker's first use. */
  touch(tracker: Tracked): void;
  /** Call at a tracker's first write since it was flushed. */
  markDirty(tracker: Tracked): void;
  /** Whether the program has a name for this key in code that reads it without a guard; asks for a guard if so. */
  requireGuard(key: string | symbol): void;
  isPrivate(key: unknown): boolean;
  isFresh(value: unknown): boolean;
}

export interface LogWriter {
  readonly tape: TapeWriter;
  bytes(source: Uint8Array, start: number, end: number): void;
  /** Writes a weak collection's entry, unless its key is a new object that the main thread will never have. */
  ifKept(key: unknown, write: () => void): void;
}

export interface Tracked {
  readonly id: number;
  /** Writes into the log what has been written since the last time. */
  flush(log: LogWriter): void;
  report(reads: TapeWriter, changes: TapeWriter): void;
  /** Puts back the snapshot's state, and forgets the chunk. */
  rollBack(): void;
}

/** A worker runs one chunk at a time. Undefined between chunks. */
export const running: { chunk: Chunk | undefined } = { chunk: undefined };

export function chunk(): Chunk {
  return running.chunk!;
}

/**
 * As it is, the guard of an object that nothing was expected to write. Each method is given the object that is
 * really written, since an object inherits the guard of its prototype.
 */
export class Guard {
  get isPrivate(): boolean {
    return false;
  }

  constructor(
    readonly target: object,
    readonly id: number,
  ) {}

  /** `value` is what is stored, where the caller has it. */
  write(owner: object, key: unknown, site: number, _value?: unknown): void {
    if (owner === this.target) this.unexpectedWrite(key, site);
  }

  writeName(owner: object, name: PropertyName, site: number): void {
    if (owner === this.target) this.write(owner, name.key, site);
  }

  readName(owner: object, name: PropertyName, site: number): void {
    this.read(owner, name.key, site);
  }

  remove(owner: object, key: unknown, site: number): void {
    this.write(owner, key, site);
  }

  /** Elements from `start` up to `end` are about to be written. A DataView's are its bytes. */
  writeRange(owner: object, _start: number, _end: number): void {
    this.write(owner, 0, NO_SITE);
  }

  /** A built-in is about to read all of it, and write any of it. */
  rewrite(owner: object): void {
    this.write(owner, 0, NO_SITE);
  }

  writeEntry(owner: object, _key: unknown, _removes: boolean): void {
    this.write(owner, 0, NO_SITE);
  }

  clear(owner: object): void {
    this.write(owner, 0, NO_SITE);
  }

  read(_owner: object, _key: unknown, _site: number): void {}
  readRange(_start: number, _end: number): void {}
  readEntry(_key: unknown): void {}
  readAll(_site: number): void {}

  /** Elements below this index need no guard for the rest of the chunk. See `emitScratchLoop`. */
  settled(): number {
    return -Infinity;
  }

  /** Gives a new view of this buffer, or of this view's buffer, a guard to match. */
  guardView(_view: ArrayBufferView): void {}

  protected unexpectedWrite(key: unknown, site: number): void {
    if (chunk().isPrivate(key)) return;
    chunk().need().watch.push(this.id);
    const guard = new LearningGuard(this.target, this.id);
    reflectSet(this.target, WRITE, guard);
    guard.write(this.target, key, site);
  }
}

/** Each worker changes its own copy, and nobody hears of it. */
export class PrivateGuard extends Guard {
  override get isPrivate(): boolean {
    return true;
  }

  protected override unexpectedWrite(_key: unknown): void {}
}

/** The object has been asked for already. Only the names that are written are still news. */
class LearningGuard extends PrivateGuard {
  protected override unexpectedWrite(key: unknown): void {
    if (typeof key === 'string' || typeof key === 'symbol') running.chunk?.requireGuard(key);
  }
}

export function setGuard(target: object, guard: Guard, tracksReads: boolean): void {
  defineProperty(target, WRITE, { value: guard, writable: true });
  if (Array.isArray(target)) defineProperty(target, GUARDED_ARRAY, { value: true });
  if (!tracksReads) return;
  defineProperty(target, READ, { value: guard, writable: true });
  if (!(WHOLE in target)) defineProperty(target, WHOLE, WHOLE_GETTER);
}

export const WHOLE_GETTER: PropertyDescriptor = {
  get(this: Guarded): unknown {
    this[READ]?.readAll(NO_SITE);
    return this;
  },
};

export function ownGuardOf(value: unknown): Guard | undefined {
  const guard = isObject(value) ? (value as Guarded)[WRITE] : undefined;
  return guard !== undefined && guard.target === value ? guard : undefined;
}

/** A key that the code spells out. There is one for each key, so that a tracker can note it in a bit. */
export interface PropertyName {
  readonly key: string | symbol;
  /** Zero while it has none. */
  bit: number;
}

const propertyNames = new Map<string | symbol, PropertyName>();

export function propertyNameOf(key: string | symbol): PropertyName {
  if (!propertyNames.has(key)) propertyNames.set(key, { key, bit: 0 });
  return propertyNames.get(key)!;
}

const privateKeys = new Map<string, symbol>();
const privateNames = new Map<unknown, string>();

/** On a worker, `#x` is a property whose key is a symbol. */
export function privateKeyOf(name: string): symbol {
  if (!privateKeys.has(name)) {
    privateKeys.set(name, Symbol(name));
    privateNames.set(privateKeys.get(name), name);
  }
  return privateKeys.get(name)!;
}

export function usesPrivateNames(): boolean {
  return privateKeys.size > 0;
}

export function privateNameOf(key: unknown): string | undefined {
  return privateNames.get(key);
}

export function isOwnSymbol(key: unknown): boolean {
  return key === WRITE || key === READ || key === WHOLE || key === MADE || key === GUARDED_ARRAY;
}
