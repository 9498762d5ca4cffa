// A variable that some code assigns. Instrumented code uses `cell.v` wherever the source has the variable.
import type { CellRecord } from '../../heap/snapshot.js';
import type { TapeWriter } from '../../heap/tape.js';
import { chunk, type LogWriter, type Tracked } from '../guard.js';
import { Log, NO_SITE, AccessKind } from '../messages.js';
import { writeAccess } from './keys.js';

const enum State {
  Untouched,
  /** It may be read without more ado. */
  Known,
  /** It may be written without more ado too. */
  Unflushed,
}

export class Cell implements Tracked {
  value: unknown = undefined;
  isPinned = false;
  #state = State.Untouched;
  #original: unknown;
  #wasRead = false;
  #wasWritten = false;
  #exists: boolean;

  constructor(
    private readonly record: CellRecord,
    private readonly isPrivate: boolean,
  ) {
    this.#exists = record.state === 'present';
  }

  get id(): number {
    return this.record.id;
  }

  get v(): unknown {
    if (this.#state === State.Untouched) this.#readFirst();
    return this.value;
  }

  set v(value: unknown) {
    if (this.#state !== State.Unflushed) this.#writeFirst(false);
    this.value = value;
  }

  /** In sloppy code, an assignment makes a global that does not exist. */
  get sloppy(): unknown {
    if (this.#state === State.Untouched) this.#readFirst();
    return this.value;
  }

  set sloppy(value: unknown) {
    if (this.#state !== State.Unflushed) this.#writeFirst(true);
    this.value = value;
  }

  /** For `typeof`. */
  get orUndefined(): unknown {
    if (this.#exists || this.#wasWritten || this.record.state !== 'absent') return this.v;
    if (!this.#wasRead) chunk().touch(this);
    this.#wasRead = true;
    return undefined;
  }

  /** Sets the value that chunks start from. */
  start(value: unknown, exists = this.#exists): void {
    this.value = this.#original = value;
    this.#exists = exists;
  }

  flush({ tape }: LogWriter): void {
    this.#state = State.Known;
    tape.word(Log.Variable);
    tape.word(this.record.id);
    tape.value(this.value);
  }

  report(reads: TapeWriter, changes: TapeWriter): void {
    if (this.#wasRead) writeAccess(reads, AccessKind.Whole, this.record.id, NO_SITE);
    const differs = this.isPinned || !this.#exists || !Object.is(this.value, this.#original);
    if (this.#wasWritten && differs) writeAccess(changes, AccessKind.Whole, this.record.id, NO_SITE);
  }

  rollBack(): void {
    this.value = this.#original;
    this.#state = State.Untouched;
    this.#wasRead = this.#wasWritten = false;
  }

  #readFirst(): void {
    if (!this.#exists)
      chunk().refuse('cannot-capture', 'reads a variable that has no value to copy:', NO_SITE, this.record.id);
    if (this.isPrivate) return void (this.#state = State.Unflushed);
    chunk().touch(this);
    this.#wasRead = true;
    this.#state = State.Known;
  }

  #writeFirst(mayCreate: boolean): void {
    if (this.isPrivate && this.#exists) return void (this.#state = State.Unflushed);
    const { frozen, state, id } = this.record;
    const isThere = this.#exists || this.#wasWritten || (state === 'absent' && mayCreate);
    if (frozen || !isThere)
      chunk().refuse('cannot-capture', 'assigns a variable that parfor cannot follow:', NO_SITE, id);
    if (!this.#wasRead && !this.#wasWritten) chunk().touch(this);
    chunk().markDirty(this);
    this.#wasWritten = true;
    this.#state = State.Unflushed;
  }
}
