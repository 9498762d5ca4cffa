// A copy of items that come after their callback was captured. It refers to the objects that the workers have already.
import { types } from 'node:util';
import { Capture } from '../../heap/capture.js';
import { completeCapture } from '../../heap/complete.js';
import { fingerprintsOf } from '../../heap/patches.js';
import { FunctionWriter } from '../../heap/functions.js';
import { isObject, Kind, viewFacts } from '../../heap/graph.js';
import type { Variable } from '../../heap/variables.js';
import type { Snapshot } from '../../heap/snapshot.js';
import { budgetOf, withinBudget, type Speculation } from '../../speculation/speculation.js';
import { refuse } from '../../runtime/refusal.js';

function hasIdentity(item: unknown): boolean {
  return isObject(item) || typeof item === 'symbol';
}

export class PackedItems {
  readonly capture: Capture;
  readonly #items: unknown[] = [];
  #finished: { snapshot: Snapshot; list: number } | undefined;

  /** `commits` is how many chunks had been committed when the copy was begun. */
  constructor(
    readonly attempt: Speculation,
    readonly commits: number,
  ) {
    this.capture = new Capture(attempt.capture.variables, {
      methods: true,
      private: [],
      earlier: attempt.capture,
      budget: budgetOf(Infinity),
    });
  }

  /** A source may yield one object again and again, changing it each time. A copy can hold only one of its states. */
  holds(item: unknown): boolean {
    return this.capture.find(ArrayBuffer.isView(item) ? viewFacts(item).buffer : item) !== undefined;
  }

  add(item: unknown): void {
    this.#items.push(item);
    if (!hasIdentity(item)) return;
    this.capture.root(item as object, 'an item');
    withinBudget(() => this.capture.drain());
  }

  /** Throws a Refusal. */
  finish(): { snapshot: Snapshot; list: number } {
    return (this.#finished ??= withinBudget(() => this.#write()));
  }

  #write(): { snapshot: Snapshot; list: number } {
    const { capture, attempt } = this;
    const list = capture.root(this.#items, 'the items');
    const none = capture.root([], 'nothing');
    capture.drain();
    const isPlain = capture.functions.length === 0 && !capture.kinds.some(isWeak);
    const lists = isPlain ? { patches: none, weakEntries: none } : completeCapture(capture);
    const cells = new Set(attempt.payload.snapshot.cells.map(({ id }) => attempt.capture.nodes[id] as Variable));
    this.#checkAgainstCaptures(cells);
    const mayChange = (variable: Variable): boolean => cells.has(variable);
    const functions = new FunctionWriter(capture, {
      reads: capture.names,
      flushesOnce: false,
      mayChange,
      writesBack: false,
    });
    const snapshot = {
      ...functions.functionsFrom(0),
      ...lists,
      cells: functions.cells(),
      fingerprints: fingerprintsOf(capture),
      privateIds: new Uint32Array(0),
      graph: capture.finish((copy) => copy),
    };
    // The next batch would not see what this one assigns.
    return { list, snapshot: { ...snapshot, cells: snapshot.cells.map((cell) => ({ ...cell, frozen: true })) } };
  }

  #checkAgainstCaptures(cells: ReadonlySet<Variable>): void {
    const { capture, attempt } = this;
    for (const variable of capture.assigned) {
      if (attempt.capture.find(variable) === undefined || cells.has(variable)) continue;
      refuse('unsupported-loop', `An item's code assigns ${variable.name}, which the callback uses.`, variable.name);
    }
    const isNewKey = (collection: object): boolean => {
      const { has } = (types.isWeakMap(collection) ? WeakMap : WeakSet).prototype as WeakSet<object>;
      return capture.nodes.some(
        (node, id) => capture.kinds[id] !== Kind.Earlier && has.call(collection, node as object),
      );
    };
    if (weakCollectionsOf(attempt.capture).some(isNewKey)) {
      refuse('unsupported-loop', 'An item is a key of a weak collection that was copied before the item came.');
    }
  }
}

function isWeak(kind: Kind): boolean {
  return kind === Kind.WeakMap || kind === Kind.WeakSet;
}

const weakCollections = new WeakMap<Capture, object[]>();

function weakCollectionsOf(capture: Capture): object[] {
  if (!weakCollections.has(capture)) {
    weakCollections.set(capture, capture.nodes.filter((_, id) => isWeak(capture.kinds[id]!)) as object[]);
  }
  return weakCollections.get(capture)!;
}
