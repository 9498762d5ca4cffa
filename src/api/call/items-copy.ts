// A copy of items that come after their callback was captured. It refers to the objects that the workers have already.
import { types } from 'node:util';
import { completeCapture } from '../../heap/complete.js';
import { FunctionWriter } from '../../heap/functions.js';
import { isObject, Kind, viewFacts } from '../../heap/graph.js';
import { ResidentCapture } from '../../heap/resident.js';
import type { Snapshot } from '../../heap/snapshot.js';
import type { Variable } from '../../heap/variables.js';
import { refuse } from '../../runtime/refusal.js';
import type { Speculation } from '../../speculation/speculation.js';
import { withinBudget } from '../../speculation/subject.js';
import type { RoundStart } from '../../speculation/transactions.js';

export function hasIdentity(value: unknown): boolean {
  return isObject(value) || typeof value === 'symbol';
}

export class ItemsCopy extends ResidentCapture {
  /** Set where an item leads to an object of the snapshot, and the program has changed that since. */
  isAheadOfSnapshot = false;
  readonly #speculation: Speculation;
  readonly #snapshotNodes: number;
  /** Whether it has a buffer that the snapshot has too. */
  #hasSecondCopy = false;
  readonly #items: unknown[] = [];
  /** The snapshot's nodes that the last item led to, and those that have been compared with the live heap. */
  #captured: number[] = [];
  readonly #compared = new Set<number>();
  /** Its own nodes that the last item led to again. */
  #revisited: number[] = [];
  #finished: { snapshot: Snapshot; list: number } | undefined;

  constructor(readonly start: RoundStart) {
    const { capture, terms } = start.speculation;
    const budget = { ms: Infinity, bytes: terms.budgetBytes ?? Infinity };
    super(capture.variables, { methods: true, private: [], perWorker: terms.perWorker, budget });
    this.#speculation = start.speculation;
    this.#snapshotNodes = capture.nodes.length;
  }

  get areWatched(): boolean {
    return this.#speculation.setup.watchesUnknown;
  }

  /** Whether it can go with a later payload of the same walk. Otherwise the items must be copied again. */
  fits(start: RoundStart): boolean {
    const hasSameNodes = start.speculation.capture.nodes.length === this.#snapshotNodes;
    return start === this.start || (hasSameNodes && !this.#hasSecondCopy);
  }

  /**
   * A source may change an object between two items that hold it, and a copy has only one of its states. So this
   * returns false where the item must start another copy. Throws a Refusal.
   */
  add(item: unknown): boolean {
    if (hasIdentity(item)) {
      const known = this.nodes.length;
      const { capture } = this.#speculation;
      [this.#captured, this.#revisited] = [[], []];
      this.variables.reread();
      this.root(item as object, 'an item');
      withinBudget(() => this.drain());
      const isSame = this.isSameFrom(
        this.#revisited.filter((id) => id < known),
        new Set(),
      );
      this.isAheadOfSnapshot ||= !capture.isSameFrom(this.#captured, this.#compared);
      for (const { layouts } of [this, capture]) layouts.clear();
      if (!isSame) return false;
    }
    this.#items.push(item);
    return true;
  }

  /** `list` is the node of the items. Throws a Refusal. */
  get finished(): { snapshot: Snapshot; list: number } {
    return (this.#finished ??= withinBudget(() => this.#write()));
  }

  /** Whether an item leads to what the snapshot has left behind. */
  get reachesUnused(): boolean {
    return [...this.#speculation.capture.unused.keys()].some((id) => this.#compared.has(id));
  }

  protected override isNamed(name: string): boolean {
    return super.isNamed(name) || this.#speculation.capture.names.has(name);
  }

  protected override visit(id: number): void {
    super.visit(id);
    this.#revisited.push(id);
  }

  protected override keep(buffer: ArrayBufferLike): ArrayBufferLike {
    return new Uint8Array(buffer).slice().buffer;
  }

  protected override earlierIdOf(value: unknown): number | undefined {
    const { capture, setup } = this.#speculation;
    const id = capture.find(value);
    if (id === undefined || capture.unused.has(id)) return undefined;
    // Small Buffers share a pool, which fills as the program runs. Where nothing writes it, it is enough to copy it again.
    const isReadOnly = capture.kinds[id] === Kind.Buffer && !this.areWatched && !setup.watched.has(id);
    if (isReadOnly && !capture.comparer.isSame(id)) return void (this.#hasSecondCopy = true);
    this.#captured.push(id);
    return id;
  }

  #write(): { snapshot: Snapshot; list: number } {
    const list = this.root(this.#items, 'the items');
    const none = this.root([], 'nothing');
    this.drain();
    const isPlain = this.functions.length === 0 && !this.kinds.some(isWeak);
    const lists = isPlain ? { patches: none, weakEntries: none } : completeCapture(this);
    const { capture, cells } = this.#speculation;
    const isCell = (variable: Variable): boolean => cells.has(capture.find(variable) ?? -1);
    this.#checkAgainstSnapshot(isCell);
    const functions = new FunctionWriter(this, { reads: this.names, flushesOnce: false, mayChange: isCell });
    const snapshot = {
      ...functions.functionsFrom(0),
      ...lists,
      // The next batch would not see what this one assigns.
      cells: functions.cells().map((cell) => ({ ...cell, frozen: true })),
      // A worker goes by the payload's.
      fingerprints: {},
      privateIds: new Uint32Array(0),
      graph: this.finish((copy) => copy),
    };
    return { list, snapshot };
  }

  #checkAgainstSnapshot(isCell: (variable: Variable) => boolean): void {
    const { capture, use, granules, setup } = this.#speculation;
    const isOwn = (node: unknown): boolean => (this.kinds[this.find(node) ?? -1] ?? Kind.Earlier) !== Kind.Earlier;
    for (const variable of this.assigned) {
      if (capture.find(variable) !== undefined && !isCell(variable))
        refuse('unsupported-loop', `An item's code assigns ${variable.name}, which the callback uses.`, variable.name);
    }
    const claim = use.claims.find(({ node, isWritten }) => isWritten && isOwn(node));
    if (claim) refuse('ordered-flows-back', `An item leads to ${claim.root}, which the callback changes.`, claim.root);
    const own = this.nodes.filter((_, id) => this.kinds[id] !== Kind.Earlier);
    for (const collection of weakCollectionsOf(this.start)) {
      const { has } = (types.isWeakMap(collection) ? WeakMap : WeakSet).prototype as WeakSet<object>;
      if (own.some((node) => has.call(collection, node as object)))
        refuse('unsupported-loop', 'An item is a key of a weak collection that was copied before the item came.');
    }
    for (const view of granules.size > 0 && !setup.mode.byBytes ? own.filter(ArrayBuffer.isView) : []) {
      const { buffer, elementBytes } = viewFacts(view);
      if (elementBytes < (granules.get(capture.find(buffer) ?? -1) ?? 1))
        refuse('unsupported-loop', 'An item is a narrower view of a buffer that the callback writes.');
    }
  }
}

function isWeak(kind: Kind): boolean {
  return kind === Kind.WeakMap || kind === Kind.WeakSet;
}

const weakCollections = new WeakMap<RoundStart, object[]>();

function weakCollectionsOf(start: RoundStart): object[] {
  const { nodes, kinds } = start.speculation.capture;
  if (!weakCollections.has(start)) weakCollections.set(start, nodes.filter((_, id) => isWeak(kinds[id]!)) as object[]);
  return weakCollections.get(start)!;
}
