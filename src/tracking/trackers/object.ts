// The trackers of a watched object, and of a watched Map or Set.
import { COMPUTED_KEY } from '../../compiler/instrument/names.js';
import { isObject } from '../../heap/graph.js';
import type { TapeWriter } from '../../heap/tape.js';
import { chunk, Guard, READ, type Guarded, type LogWriter, type PropertyName, type Tracked } from '../guard.js';
import { NO_SITE } from '../messages.js';
import { PROPERTIES } from '../stores.js';
import { Keys, type Store } from './keys.js';

/** The language reads these by itself, where no guard sees it. */
const IMPLICIT_KEYS = new Set(['__proto__', 'prototype', 'constructor', 'valueOf', 'toString', 'toJSON', 'then']);

const NO_KEY = Symbol('no key');

/** A small integer holds this many bits. They go to the names that a chunk keeps using, and are free again after it. */
const MOST_BITS = 30;
const USES_BEFORE_BIT = 4;
const namesWithBits: PropertyName[] = [];

const { getOwnPropertyDescriptor, getPrototypeOf } = Object;

export class ObjectTracker extends Guard implements Tracked {
  isPinned = false;
  protected isTouched = false;
  protected isDirty = false;
  #properties: Keys | undefined;
  /** The last keys read and written, which a hot loop is likely to use again. */
  #lastRead: unknown = NO_KEY;
  #lastWritten: unknown = NO_KEY;
  /** The bits of the names that need no more noting. For an object in constant use, a guard only looks at these. */
  #readBits = 0;
  #writtenBits = 0;
  #slowUses = 0;

  override readName(owner: object, name: PropertyName, site: number): void {
    if ((this.#readBits & name.bit) === 0) this.#readNewName(owner, name, site);
  }

  override writeName(owner: object, name: PropertyName, site: number): void {
    if ((this.#writtenBits & name.bit) === 0 && owner === this.target) this.#writeNewName(name, site);
  }

  override read(_owner: object, key: unknown, site: number): void {
    if (key === this.#lastRead) return;
    if (isObject(key) || key === Symbol.iterator) return this.readAll(site);
    this.#lastRead = key;
    const name = spelt(key);
    if (this.#keys().read(name, site)) this.#inherited()?.read(this.target, name, site);
  }

  override readAll(site: number): void {
    if (this.#keys().readAll(site)) this.#inherited()?.readAll(site);
  }

  override readRange(_start: number, _end: number): void {
    this.readAll(NO_SITE);
  }

  override write(owner: object, key: unknown, site: number): void {
    if (owner !== this.target || key === this.#lastWritten) return;
    const name = this.#nameOf(key, site);
    const state = this.#keys().stateOf(name);
    if (!state?.isWritten && !this.#storesValue(name, site)) return;
    this.#lastWritten = key;
    this.#keys().write(name, site, false);
    this.markDirty();
  }

  override remove(owner: object, key: unknown, site: number): void {
    if (owner !== this.target) return;
    const name = this.#nameOf(key, site);
    const descriptor = getOwnPropertyDescriptor(owner, name);
    const isPlain = !descriptor || (descriptor.writable && descriptor.enumerable && descriptor.configurable);
    if (!isPlain || typeof name === 'symbol' || typeof owner === 'function' || !Object.isExtensible(owner))
      this.refuse('deletes a special property of', site);
    if (!this.#storesValue(name, site)) return;
    this.#forgetWrites();
    this.#keys().write(name, site, true);
    this.markDirty();
  }

  protected override unexpectedWrite(_key: unknown, site: number): void {
    this.refuse('has a built-in function change', site);
  }

  override writeRange(owner: object, _start: number, _end: number): void {
    this.rewrite(owner);
  }

  override rewrite(owner: object): void {
    if (owner === this.target) this.unexpectedWrite(undefined, NO_SITE);
  }

  flush(log: LogWriter): void {
    this.isDirty = false;
    this.#forgetWrites();
    this.#properties?.flush(log);
  }

  report(reads: TapeWriter, changes: TapeWriter): void {
    // An `await` looks for this method by itself.
    if (this.#properties?.stateOf('then')?.isWritten && typeof PROPERTIES.get(this.target, 'then') === 'function')
      this.refuse('assigns then of', NO_SITE);
    this.#properties?.report(reads, changes, this.isPinned);
  }

  rollBack(): void {
    this.#properties?.rollBack();
    this.#properties = undefined;
    this.#lastRead = NO_KEY;
    this.#readBits = this.#slowUses = 0;
    // Every tracker that the chunk has used is rolled back with this one.
    while (namesWithBits.length > 0) namesWithBits.pop()!.bit = 0;
    this.#forgetWrites();
    this.isTouched = this.isDirty = false;
  }

  protected touch(): void {
    if (!this.isTouched) chunk().touch(this);
    this.isTouched = true;
  }

  protected markDirty(): void {
    if (!this.isDirty) chunk().markDirty(this);
    this.isDirty = true;
  }

  protected refuse(what: string, site: number): never {
    return chunk().refuse('untracked-effect', what, site, this.id);
  }

  #forgetWrites(): void {
    this.#lastWritten = NO_KEY;
    this.#writtenBits = 0;
  }

  #readNewName(owner: object, name: PropertyName, site: number): void {
    this.read(owner, name.key, site);
    this.#readBits |= this.#bitOf(name);
  }

  #writeNewName(name: PropertyName, site: number): void {
    this.write(this.target, name.key, site);
    if (this.#lastWritten === name.key) this.#writtenBits |= this.#bitOf(name);
  }

  #bitOf(name: PropertyName): number {
    if (name.bit === 0 && ++this.#slowUses > USES_BEFORE_BIT && namesWithBits.length < MOST_BITS)
      name.bit = 1 << (namesWithBits.push(name) - 1);
    return name.bit;
  }

  #keys(): Keys {
    if (this.#properties) return this.#properties;
    this.touch();
    return (this.#properties = new Keys(this.target, this.id, PROPERTIES));
  }

  #inherited(): Guard | undefined {
    return (getPrototypeOf(this.target) as Guarded | null)?.[READ];
  }

  #nameOf(key: unknown, site: number): string | symbol {
    if (isObject(key)) this.refuse('uses an object as a key of', site);
    return spelt(key);
  }

  /** False where a setter is called instead, or the assignment fails. */
  #storesValue(name: string | symbol, site: number): boolean {
    if (chunk().isPrivate(name)) return false;
    const isImplicit =
      typeof name === 'string'
        ? IMPLICIT_KEYS.has(name) && name in this.target
        : name.description?.startsWith('Symbol.');
    const wordsError = (name === 'message' || name === 'name') && this.target instanceof Error;
    // A loop or a spread over an iterator reads these.
    const { target } = this;
    const isOfIterator =
      name === 'done' || name === 'value'
        ? 'done' in target && 'value' in target
        : (name === 'next' || name === 'return') && typeof getOwnPropertyDescriptor(target, name)?.value === 'function';
    if (isImplicit || wordsError || isOfIterator) this.refuse(`assigns ${String(name)} of`, site);
    chunk().requireGuard(name);
    if (!(name in this.target)) return Object.isExtensible(this.target);
    for (let holder: object = this.target; ; holder = getPrototypeOf(holder)) {
      const descriptor = getOwnPropertyDescriptor(holder, name);
      if (descriptor) return !!descriptor.writable;
    }
  }
}

function spelt(key: unknown): string | symbol {
  return typeof key === 'string' || typeof key === 'symbol' ? key : String(key);
}

export class CollectionTracker extends ObjectTracker {
  #entries: Keys | undefined;

  constructor(
    target: object,
    id: number,
    private readonly store: Store,
  ) {
    super(target, id);
  }

  override read(owner: object, key: unknown, site: number): void {
    if (key === 'size') this.#keys().count(site);
    super.read(owner, key, site);
  }

  override write(owner: object, key: unknown, site: number): void {
    if (owner === this.target) chunk().requireGuard(COMPUTED_KEY);
    super.write(owner, key, site);
  }

  override remove(owner: object, key: unknown, site: number): void {
    if (owner === this.target) chunk().requireGuard(COMPUTED_KEY);
    super.remove(owner, key, site);
  }

  override readEntry(key: unknown): void {
    this.#keys().read(key, NO_SITE);
  }

  override readAll(site: number): void {
    this.#keys().readAll(site);
    super.readAll(site);
  }

  override writeEntry(_owner: object, key: unknown, removes: boolean): void {
    // Deleting says whether the key was there.
    if (removes) this.readEntry(key);
    this.#keys().write(key, NO_SITE, removes);
    this.markDirty();
  }

  override clear(): void {
    this.#keys().clear();
    this.markDirty();
  }

  override flush(log: LogWriter): void {
    super.flush(log);
    this.#entries?.flush(log);
  }

  override report(reads: TapeWriter, changes: TapeWriter): void {
    super.report(reads, changes);
    this.#entries?.report(reads, changes, this.isPinned);
  }

  override rollBack(): void {
    super.rollBack();
    this.#entries?.rollBack();
    this.#entries = undefined;
  }

  #keys(): Keys {
    this.touch();
    return (this.#entries ??= new Keys(this.target, this.id, this.store));
  }
}
