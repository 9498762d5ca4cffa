// An object that is handed to an ordered statement may be changed by it, later and on the main thread. So from then on the
// chunk must not read what may be changed, and later chunks must hear of it as of a write.
import type { Writes } from '../../compiler/writes.js';
import { viewFacts } from '../../heap/graph.js';
import type { TapeWriter } from '../../heap/tape.js';
import { walkContents } from '../contents.js';
import { isContainer, mayChangeWhole } from '../coverage.js';
import { chunk, Guard, ownGuardOf, privateNameOf, READ, setGuard, WRITE, type Guarded } from '../guard.js';
import { NO_SITE, AccessKind } from '../messages.js';
import { writeKeyAccess, writeAccess } from '../trackers/keys.js';
import { isTracker, type Heap } from './heap.js';

function refuseUse(site: number): never {
  return chunk().refuse(
    'ordered-flows-back',
    'uses an object that it has handed to an ordered statement, which may change it',
    site,
  );
}

class WholeEscape extends Guard {
  protected override unexpectedWrite(_key: unknown, site: number): void {
    refuseUse(site);
  }

  override read(_owner: object, _key: unknown, site: number): void {
    refuseUse(site);
  }

  override readAll(site: number): void {
    refuseUse(site);
  }

  override readRange(): void {
    refuseUse(NO_SITE);
  }

  override readEntry(): void {
    refuseUse(NO_SITE);
  }

  override guardView(): void {
    refuseUse(NO_SITE);
  }
}

/** Only for reads. Writes stay with the object's own guard, and reach the main thread in their turn. */
class NamesEscape extends Guard {
  constructor(
    target: object,
    private readonly names: ReadonlySet<string>,
    private readonly tracker: Guard | undefined,
  ) {
    super(target, -1);
  }

  override read(owner: object, key: unknown, site: number): void {
    if (this.names.has(privateNameOf(key) ?? String(key as string))) refuseUse(site);
    this.tracker?.read(owner, key, site);
  }

  override readAll(site: number): void {
    if (!isContainer(this.target)) refuseUse(site);
    this.tracker?.readAll(site);
  }

  override readRange(start: number, end: number): void {
    this.tracker?.readRange(start, end);
  }

  override readEntry(key: unknown): void {
    this.tracker?.readEntry(key);
  }
}

export class Escapes {
  readonly #seen = new Set<object>();
  readonly #undo: (() => void)[] = [];
  readonly #changed: { id: number; isWhole: boolean }[] = [];

  constructor(
    private readonly heap: Heap,
    private readonly writes: Writes,
  ) {}

  add(value: object): void {
    const { writes } = this;
    if (typeof value === 'function') chunk().refuse('ordered-flows-back', 'hands a function to an ordered statement');
    if (writes.names.size + writes.holders.size === 0 && !writes.anyContainer && !writes.anyObject) return;
    walkContents(value, this.#seen, (object, holder) => {
      if (typeof object === 'function' || (this.heap.find(object) !== undefined && !ownGuardOf(object))) return false;
      const isWhole = mayChangeWhole(writes, object, holder);
      const hasName = (name: string): boolean => name in object;
      const isCovered = isWhole || (isContainer(object) ? [...writes.names].some(hasName) : writes.names.size > 0);
      if (isCovered && !Object.isFrozen(object)) this.#cover(object, isWhole);
      return true;
    });
  }

  report(changes: TapeWriter): void {
    for (const { id, isWhole } of this.#changed) {
      writeAccess(changes, isWhole ? AccessKind.Whole : AccessKind.Keys, id, NO_SITE);
      for (const name of isWhole ? [] : this.writes.names) {
        writeKeyAccess(changes, id, NO_SITE, name);
      }
    }
  }

  end(): void {
    for (const undo of this.#undo.splice(0)) undo();
  }

  #cover(object: Guarded, isWhole: boolean): void {
    const guard = ownGuardOf(object);
    const owner = ArrayBuffer.isView(object) ? viewFacts(object).buffer : object;
    const id = this.heap.find(owner);
    if (guard?.isPrivate) return;
    if (id !== undefined && !isTracker(ownGuardOf(owner))) return void chunk().need().watch.push(id);
    if (id !== undefined) this.#changed.push({ id, isWhole });
    const tracker = Object.hasOwn(object, READ) ? object[READ] : undefined;
    setGuard(object, guard!, true);
    object[READ] = isWhole
      ? new WholeEscape(object, guard?.id ?? -1)
      : new NamesEscape(object, this.writes.names, tracker);
    if (isWhole) object[WRITE] = object[READ];
    this.#undo.push(() => {
      object[WRITE] = guard;
      object[READ] = tracker;
    });
  }
}
