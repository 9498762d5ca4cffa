// Tracks a set of keyed places: an object's properties, or a collection's entries.
import type { TapeWriter } from '../../heap/tape.js';
import { chunk, privateNameOf, type LogWriter } from '../guard.js';
import { Log, AccessKind } from '../messages.js';

export interface Store {
  readonly setCode: Log;
  readonly removeCode: Log;
  readonly isWeak?: boolean;
  has(target: object, key: unknown): boolean;
  get(target: object, key: unknown): unknown;
  set(target: object, key: unknown, value: unknown): void;
  remove(target: object, key: unknown): void;
  keys(target: object): Iterable<unknown>;
  /** Returns what puts back the present keys, in their order, with their values. */
  save(target: object): () => void;
}

const NEVER = -2;
const FEW_KEYS = 8;

export class KeyState {
  readSite = NEVER;
  writeSite = NEVER;
  /** Its place among the keys to flush; -1 if it is not among them. */
  turn = -1;
  isRemoved = false;
  wasEverRemoved = false;
  mustRemove = false;
  existed = false;
  original: unknown = undefined;

  constructor(readonly key: unknown) {}

  get isWritten(): boolean {
    return this.writeSite !== NEVER;
  }
}

/** It lasts for one chunk. */
export class Keys {
  readonly #states: KeyState[] = [];
  /** Made only for many keys: most objects have a few, and a Map would be most of what tracking one costs. */
  #byKey: Map<unknown, KeyState> | undefined;
  #unflushed: KeyState[] = [];
  #listSite = NEVER;
  #hasReadAll = false;
  #restoreOrder: (() => void) | undefined;
  /** Once it has been emptied, nothing in it comes from before the chunk. */
  #clearing: 'none' | 'unflushed' | 'flushed' = 'none';
  #wasEmpty = false;

  constructor(
    private readonly target: object,
    private readonly id: number,
    private readonly store: Store,
  ) {}

  stateOf(key: unknown): KeyState | undefined {
    if (this.#byKey) return this.#byKey.get(key);
    const states = this.#states;
    for (let at = 0; at < states.length; at++) if (states[at]!.key === key) return states[at];
    return undefined;
  }

  /** False if the key had been read or written before. */
  read(key: unknown, site: number): boolean {
    if (this.stateOf(key) || this.#clearing !== 'none') return false;
    this.#add(key).readSite = site;
    return true;
  }

  /** How many keys there are has been read. */
  count(site: number): void {
    if (this.#listSite === NEVER && this.#clearing === 'none') this.#listSite = site;
  }

  readAll(site: number): boolean {
    if (this.#hasReadAll || this.#clearing !== 'none') return false;
    this.#hasReadAll = true;
    this.count(site);
    for (const key of this.store.keys(this.target)) this.read(key, site);
    return true;
  }

  write(key: unknown, site: number, removes: boolean): void {
    const state = this.stateOf(key) ?? this.#add(key);
    if (!state.isWritten) {
      state.writeSite = site;
      state.existed = this.store.has(this.target, key);
      state.original = this.store.get(this.target, key);
    }
    if (removes) {
      this.#restoreOrder ??= this.store.save(this.target);
      state.mustRemove = state.wasEverRemoved = true;
    }
    // A key that is put back goes last.
    if (state.turn < 0 || state.isRemoved) state.turn = this.#unflushed.push(state) - 1;
    state.isRemoved = removes;
  }

  clear(): void {
    if (this.#clearing === 'none') {
      const current = this.store.save(this.target);
      const undo = this.#undoing();
      this.#wasEmpty = this.#states.length === 0 && [...this.store.keys(this.target)].length === 0;
      this.#restoreOrder = () => {
        current();
        undo();
      };
    }
    for (const state of this.#states) Object.assign(state, { turn: -1, isRemoved: false, mustRemove: false });
    this.#unflushed = [];
    this.#clearing = 'unflushed';
  }

  flush({ tape, ifKept }: LogWriter): void {
    const record = (code: Log): void => {
      tape.word(code);
      tape.word(this.id);
    };
    const writeKey = (key: unknown, mustRemove: boolean): void => {
      if (mustRemove) {
        record(this.store.removeCode);
        tape.value(key);
      }
      if (!this.store.has(this.target, key)) return;
      record(privateNameOf(key) === undefined ? this.store.setCode : Log.PrivateField);
      tape.value(privateNameOf(key) ?? key);
      tape.value(this.store.get(this.target, key));
    };
    if (this.#clearing === 'unflushed') record(Log.NoEntries);
    if (this.#clearing !== 'none') this.#clearing = 'flushed';
    for (const [turn, state] of this.#unflushed.entries()) {
      if (state.turn !== turn) continue;
      const { key, mustRemove } = state;
      if (this.store.isWeak) ifKept(key, () => writeKey(key, mustRemove));
      else writeKey(key, mustRemove);
      state.turn = -1;
      state.mustRemove = false;
    }
    this.#unflushed = [];
  }

  report(reads: TapeWriter, changes: TapeWriter, isPinned: boolean): void {
    const { store, target } = this;
    if (this.#listSite !== NEVER) writeAccess(reads, AccessKind.Keys, this.id, this.#listSite);
    const isCleared = this.#clearing !== 'none';
    if (isCleared && (isPinned || !this.#wasEmpty || [...store.keys(target)].length > 0))
      writeAccess(changes, AccessKind.Whole, this.id, -1);
    for (const state of this.#states) {
      const { key, readSite, writeSite } = state;
      // No other chunk can have met an object that this one made.
      const writeKey = (tape: TapeWriter, site: number): void => {
        if (chunk().isFresh(key)) return;
        writeKeyAccess(tape, this.id, site, privateNameOf(key) ?? key);
      };
      if (readSite !== NEVER) writeKey(reads, readSite);
      if (!state.isWritten || isCleared) continue;
      const exists = store.has(target, key);
      const hasMoved = exists !== state.existed || (exists && state.wasEverRemoved);
      if (hasMoved) writeAccess(changes, AccessKind.Keys, this.id, writeSite);
      if (hasMoved || isPinned || !Object.is(store.get(target, key), state.original)) writeKey(changes, writeSite);
    }
  }

  rollBack(): void {
    if (this.#clearing === 'none') this.#undoing()();
    else this.#restoreOrder!();
  }

  #undoing(): () => void {
    const restoreOrder = this.#restoreOrder;
    const written = this.#states.filter((state) => state.isWritten);
    return () => {
      restoreOrder?.();
      for (const { key, existed, original } of written) {
        if (existed) this.store.set(this.target, key, original);
        else this.store.remove(this.target, key);
      }
    };
  }

  #add(key: unknown): KeyState {
    const state = new KeyState(key);
    const states = this.#states;
    states[states.length] = state;
    if (this.#byKey) this.#byKey.set(key, state);
    else if (states.length > FEW_KEYS || Number.isNaN(key))
      this.#byKey = new Map(states.map((each) => [each.key, each]));
    return state;
  }
}

export function writeAccess(tape: TapeWriter, place: AccessKind, id: number, site: number): void {
  tape.word(place);
  tape.word(id);
  tape.word(site);
}

export function writeKeyAccess(tape: TapeWriter, id: number, site: number, key: unknown): void {
  writeAccess(tape, AccessKind.Key, id, site);
  tape.value(key);
}
