// A RegExp's `lastIndex` is read and written by native code, and a guard on the object would cost it the engine's
// fast path. So each chunk finds a stand-in there: whatever reads it calls its `valueOf`, and whatever writes replaces it.
import type { TapeWriter } from '../../heap/tape.js';
import { chunk, type LogWriter } from '../guard.js';
import { Log, NO_SITE } from '../messages.js';
import { writeKeyAccess } from './keys.js';

interface Position {
  readonly id: number;
  original: unknown;
  readonly standIn: { valueOf(): unknown };
  /** Its other properties, which must stay as they are. */
  others: readonly unknown[];
  /** An ordered statement may move it between a write and a read, though the chunk leaves it as it was. */
  readonly isPinned: boolean;
  wasRead: boolean;
}

export class RegExps {
  readonly #positions = new Map<RegExp, Position>();
  /** Those whose `lastIndex` the engine moves. A write to another's stops the chunk. */
  readonly #moving = new Map<RegExp, Position>();

  add(pattern: RegExp, id: number, isPinned: boolean): void {
    if (!Object.getOwnPropertyDescriptor(pattern, 'lastIndex')!.writable) return;
    const valueOf = (): unknown => {
      position.wasRead = true;
      return position.original;
    };
    const position: Position = {
      id,
      original: pattern.lastIndex,
      standIn: { valueOf },
      others: othersOf(pattern),
      isPinned,
      wasRead: false,
    };
    this.#positions.set(pattern, position);
    if (pattern.global || pattern.sticky) this.#moving.set(pattern, position);
  }

  remove(pattern: unknown): void {
    this.#positions.delete(pattern as RegExp);
    this.#moving.delete(pattern as RegExp);
  }

  /** Takes the present state as the one that chunks start from. */
  start(): void {
    for (const [pattern, position] of this.#positions) {
      if ((pattern.lastIndex as unknown) !== position.standIn) position.original = pattern.lastIndex;
      position.others = othersOf(pattern);
    }
    this.rollBack();
  }

  /** The program is about to read the property itself. */
  reveal(owner: unknown): void {
    const position = this.#positions.get(owner as RegExp);
    const pattern = owner as { lastIndex: unknown };
    if (position && pattern.lastIndex === position.standIn) pattern.lastIndex = position.standIn.valueOf();
  }

  flush({ tape }: LogWriter): void {
    for (const [pattern, { id, standIn }] of this.#moving) {
      const index: unknown = pattern.lastIndex;
      if (index === standIn) continue;
      tape.word(Log.Property);
      tape.word(id);
      tape.value('lastIndex');
      tape.value(index);
    }
  }

  report(reads: TapeWriter, changes: TapeWriter): void {
    for (const [pattern, { id, standIn, original, isPinned, wasRead, others }] of this.#positions) {
      const index: unknown = pattern.lastIndex;
      const hasMoved = index !== standIn && index !== original;
      const now = othersOf(pattern);
      const hasOthers = now.length !== others.length || now.some((value, at) => !Object.is(value, others[at]));
      if (hasOthers || (hasMoved && !this.#moving.has(pattern))) {
        chunk().refuse('untracked-effect', 'sets a property of the RegExp', NO_SITE, id);
      }
      // Every `replace` puts it back to 0. As a read, that conflicts only with code that may move it.
      const wasReset = isPinned && this.#moving.has(pattern) && index !== standIn;
      if (wasRead || wasReset) writeKeyAccess(reads, id, NO_SITE, 'lastIndex');
      if (hasMoved) writeKeyAccess(changes, id, NO_SITE, 'lastIndex');
    }
  }

  rollBack(): void {
    for (const [pattern, position] of this.#positions) {
      (pattern as { lastIndex: unknown }).lastIndex = this.#moving.has(pattern) ? position.standIn : position.original;
      position.wasRead = false;
    }
  }
}

const { ownKeys, getOwnPropertyDescriptor } = Reflect;
const NO_OTHERS: readonly unknown[] = [];

function othersOf(pattern: RegExp): readonly unknown[] {
  const keys = ownKeys(pattern);
  if (keys.length === 1) return NO_OTHERS;
  return keys.filter((key) => key !== 'lastIndex').map((key) => getOwnPropertyDescriptor(pattern, key)!.value);
}
