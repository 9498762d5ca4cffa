// Checks values against their shape while it copies them into a table. See table.ts for the layout.
import { arrayProblem, fieldOf, isRecord, mismatch, mustBe } from './mismatch.js';
import { copierInto, isArrayOf, PRIMITIVE_RULES, type NumericArray, type NumericClass } from './primitives.js';
import type { ArrayShape, PrimitiveShape, ValueShape, StructShape } from './shapes.js';
import type { Column, Table } from './table.js';

export type AllocateColumn = (arrayClass: NumericClass, length: number) => NumericArray;

/** All the values that will fill one column, or one struct's columns. */
interface Batch {
  readonly shape: ValueShape;
  /** The values are these arrays' elements, in order. */
  readonly parts: readonly ArrayLike<unknown>[];
  readonly rows: number;
  /** What holds the values: structs, of which they are a field, or arrays, which begin at these offsets. */
  readonly holder?: { readonly batch: Batch; readonly by: string | Float64Array };
}

const allocatePrivately: AllocateColumn = (arrayClass, length) => new arrayClass(length);

/** Throws a `type-mismatch` that names the value's path, which begins with `pathOfRow`. */
export function encode(
  shape: ValueShape,
  rows: ArrayLike<unknown>,
  pathOfRow: (row: number) => string,
  allocate: AllocateColumn = allocatePrivately,
): Table {
  return new Encoder(pathOfRow, allocate).encode({ shape, parts: [rows], rows: rows.length });
}

class Encoder {
  readonly #queue: Batch[] = [];
  readonly #columns: Column[] = [];
  /** For each struct that has been met, the objects that have stood for it since its first batch. */
  readonly #met = new Map<StructShape, Set<unknown>>();

  constructor(
    private readonly pathOfRow: (row: number) => string,
    private readonly allocate: AllocateColumn,
  ) {}

  encode(root: Batch): Table {
    this.#queue.push(root);
    for (const batch of this.#queue) {
      const { shape } = batch;
      if (shape.kind === 'primitive') this.#columns.push(this.#primitives(shape, batch));
      else if (shape.kind === 'array') this.#columns.push(this.#arrays(shape, batch));
      else if (batch.rows > 0) this.#structs(shape, batch);
    }
    return { rows: root.rows, columns: this.#columns };
  }

  #primitives({ name }: PrimitiveShape, batch: Batch): Column {
    const { arrayClass, fits, expected } = PRIMITIVE_RULES[name];
    const column: Column = arrayClass ? this.allocate(arrayClass, batch.rows) : [];
    const copy = arrayClass && copierInto(column as NumericArray);
    let row = 0;
    for (const part of batch.parts) {
      if (copy && isArrayOf(arrayClass, part)) {
        copy(part, row);
        row += part.length;
        continue;
      }
      for (let index = 0; index < part.length; index++) {
        const value = part[index];
        if (!fits(value)) this.#refuse(batch, row, mustBe(expected, value));
        (column as unknown[])[row++] = value;
      }
    }
    return column;
  }

  #arrays(shape: ArrayShape, batch: Batch): Float64Array {
    const parts = valuesOf(batch) as ArrayLike<ArrayLike<unknown>>;
    const offsets = new Float64Array(batch.rows + 1);
    for (let row = 0; row < batch.rows; row++) {
      const problem = arrayProblem(shape, parts[row]);
      if (problem) this.#refuse(batch, row, problem);
      offsets[row + 1] = offsets[row]! + parts[row]!.length;
    }
    const holder = { batch, by: offsets };
    this.#queue.push({ shape: shape.element, parts: Array.from(parts), rows: offsets[batch.rows]!, holder });
    return offsets;
  }

  #structs(shape: StructShape, batch: Batch): void {
    const records = valuesOf(batch) as ArrayLike<Record<string, unknown>>;
    for (let row = 0; row < batch.rows; row++) {
      if (!isRecord(records[row])) this.#refuse(batch, row, mustBe(`an object (${shape.name})`, records[row]));
    }
    this.#refuseCycles(shape, batch, records);
    for (const { name, shape: memberShape } of shape.members) {
      const fields = [];
      for (let row = 0; row < batch.rows; row++) fields.push(fieldOf(records[row]!, name));
      this.#queue.push({ shape: memberShape, parts: [fields], rows: batch.rows, holder: { batch, by: name } });
    }
  }

  /** A cycle brings its struct up again and again, so a struct's first batch, often its only one, needs no check. */
  #refuseCycles(shape: StructShape, batch: Batch, records: ArrayLike<unknown>): void {
    const met = this.#met.get(shape);
    if (!met) return void this.#met.set(shape, new Set());
    for (let row = 0; row < batch.rows; row++) {
      const record = records[row];
      if (met.has(record)) {
        for (const outer of holdersOf(batch, row)) {
          const isSame = outer.batch.shape === shape && valuesOf(outer.batch)[outer.row] === record;
          if (isSame) this.#refuse(outer.batch, outer.row, 'contains itself');
        }
      }
      met.add(record);
    }
  }

  #refuse(batch: Batch, row: number, problem: string): never {
    const holders = [...holdersOf(batch, row)].reverse();
    const steps = holders.map((holder) => holder.step);
    throw mismatch(this.pathOfRow(holders[0]?.row ?? row) + steps.join(''), problem);
  }
}

const joined = new WeakMap<Batch, unknown[]>();

function valuesOf(batch: Batch): ArrayLike<unknown> {
  if (batch.parts.length === 1) return batch.parts[0]!;
  let values = joined.get(batch);
  if (!values) {
    joined.set(batch, (values = []));
    for (const part of batch.parts) for (let index = 0; index < part.length; index++) values.push(part[index]);
  }
  return values;
}

/** What holds a value, from the inside out, each with the step that leads from it towards the value. */
function* holdersOf(batch: Batch, row: number): Generator<{ batch: Batch; row: number; step: string }> {
  for (let { holder } = batch; holder; { holder } = holder.batch) {
    const { by } = holder;
    const inner = row;
    if (typeof by !== 'string') row = arrayAt(by, inner);
    yield { batch: holder.batch, row, step: typeof by === 'string' ? `.${by}` : `[${inner - by[row]!}]` };
  }
}

/** Which array holds an element: the last one that starts at or before it. */
function arrayAt(offsets: Float64Array, element: number): number {
  let [low, high] = [0, offsets.length - 1];
  while (high - low > 1) {
    const middle = (low + high) >>> 1;
    if (offsets[middle]! <= element) low = middle;
    else high = middle;
  }
  return low;
}
