// A task's input as it was at the call, from which every attempt at a chunk is cut.
//
// A worker may change its chunk in place. A small input is copied for each attempt, so that does no harm. A large one
// is shared with threads as it is, since another copy would double the memory. A chunk that runs again then needs the
// caller's arrays once more, and the chunks' seals tell whether they still hold what they held at the call.
import type { TaskChunk } from '../../tasks/runner/payload.js';
import { encode } from '../../tasks/values/encode.js';
import { mismatch } from '../../tasks/values/mismatch.js';
import { encodeWhole, requireArray, requireRecord } from '../../tasks/values/records.js';
import { blankSeal, matchesSeal, type Seal } from '../../tasks/values/seal.js';
import type { TaskShapes } from '../../tasks/values/shapes.js';
import { isShared, sliceTable, type Ownership, type Table } from '../../tasks/values/table.js';
import { ParforError } from '../../diagnostics/error.js';
import type { Range } from '../../protocol/work.js';
import { allocateFresh, Arena } from './arena.js';

/** Below this, a private copy for each attempt costs no more than a millisecond or two. */
const MIN_SHARED_BYTES = 4 * 1024 * 1024;

interface SharedView {
  readonly range: Range;
  readonly seal: Seal;
}

export class InputSnapshot {
  readonly toAll: readonly Table[];
  readonly length: number;
  readonly #arena = new Arena();
  readonly #arrays: readonly ArrayLike<unknown>[];
  #toSplit: readonly Table[];
  /** In order, from the first element on. Undefined where chunks get copies. */
  #views: SharedView[] | undefined;

  constructor(
    private readonly shapes: TaskShapes,
    given: unknown,
    sharesMemory: boolean,
  ) {
    const { toAll, toSplit } = shapes;
    const input = requireRecord('input', given, [...toAll, ...toSplit]);
    // A view takes its whole buffer through a pipe or a network, and may still be on its way when the call ends.
    this.toAll = encodeWhole('input', input, toAll, sharesMemory ? this.#arena.allocate : allocateFresh);
    this.#arrays = toSplit.map((member) => requireArray('input', input, member));
    this.length = this.#arrays[0]!.length;
    this.#arrays.forEach(({ length }, index) => {
      if (length === this.length) return;
      const problem = `must have the length of input.${toSplit[0]!.name}, ${this.length}, not ${length}`;
      throw mismatch(`input.${toSplit[index]!.name}`, problem);
    });
    this.#toSplit = this.#encodeSplit();
    const shared = this.#toSplit.flatMap((table) => table.columns).filter(isShared);
    const sharedBytes = shared.reduce((sum, column) => sum + column.byteLength, 0);
    if (sharesMemory && sharedBytes >= MIN_SHARED_BYTES) this.#views = [];
  }

  chunk(range: Range): TaskChunk {
    if (this.#views && range.start !== endOf(this.#views)) this.#readAgain(this.#views);
    // A view would take its whole buffer through a pipe or a network.
    if (!this.#views) return { tables: this.#slice(this.#toSplit, range, 'copies') };
    const seal = blankSeal();
    this.#views.push({ range: { ...range }, seal });
    return { tables: this.#slice(this.#toSplit, range, 'views'), seal };
  }

  /** Call only after a job in which every chunk ran once, and to its end. */
  recycle(): void {
    this.#arena.recycle();
  }

  #encodeSplit(): Table[] {
    return this.shapes.toSplit.map(({ name, shape }, index) =>
      encode(shape.element, this.#arrays[index]!, (row) => `input.${name}[${row}]`, this.#arena.allocate),
    );
  }

  #slice(tables: readonly Table[], range: Range, ownership: Ownership): Table[] {
    return this.shapes.toSplit.map(({ shape }, index) => sliceTable(shape.element, tables[index]!, range, ownership));
  }

  /** Replaces the columns that chunks have had views of, and gives out copies from now on. */
  #readAgain(views: readonly SharedView[]): void {
    const again = this.#encodeSplit();
    const restored = this.#toSplit.map(({ rows, columns }, field) => ({
      rows,
      columns: columns.map((column, index) => (isShared(column) ? (again[field]!.columns[index] ?? []) : column)),
    }));
    const neverShared = { range: { start: endOf(views), end: this.length }, seal: blankSeal() };
    for (const { range, seal } of [...views, neverShared]) {
      if (matchesSeal(this.#slice(restored, range, 'views'), this.#slice(this.#toSplit, range, 'views'), seal))
        continue;
      const message = 'A chunk has to run again, but the arrays to split have been changed since the call.';
      throw new ParforError({ code: 'input-changed', message });
    }
    this.#toSplit = restored;
    this.#views = undefined;
  }
}

function endOf(views: readonly SharedView[]): number {
  return views.at(-1)?.range.end ?? 0;
}
