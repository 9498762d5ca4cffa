// Values travel as tables: rows of one shape, stored a column for each primitive that the shape holds.
//
//   struct p { int x; char tag[]; }    [{ x: 7, tag: [1, 2] }, { x: 9, tag: [3] }]
//   columns                            x: 7 9    tag's offsets: 0 2 3    tag: 1 2 3
//
// So a million small arrays cross as one, and a chunk is a stretch of each column. Columns are listed breadth first,
// and a struct with no rows has none, which ends a recursive type. Nothing recurses, so values may nest to any depth.
import type { Range } from '../../protocol/work.js';
import type { NumericArray } from './primitives.js';
import type { ValueShape } from './shapes.js';

export type Column = NumericArray | readonly unknown[];

export interface Table {
  readonly rows: number;
  readonly columns: readonly Column[];
}

/** Whether typed arrays are views of a table's columns, or each has a buffer of its own. */
export type Ownership = 'views' | 'copies';

/** The rows of one shape within a table. */
export interface Stretch {
  readonly shape: ValueShape;
  /** Counted from the start of the table's own column. */
  readonly start: number;
  readonly end: number;
  /** A primitive's values, or an array's offsets, of which there is one more than it has rows. */
  readonly column: Column | undefined;
  /** Where, in the list of stretches, an array's elements or a struct's members begin. */
  readonly firstChild: number;
}

/** Moving a buffer costs more than copying one below this size. */
const MIN_TRANSFER_BYTES = 32 * 1024;

/** Finds, in each column, what belongs to the rows from `start` to `end`. */
export function stretchesOf(shape: ValueShape, table: Table, start: number, end: number): Stretch[] {
  const queue = [{ shape, start, end, rows: table.rows }];
  const columns = table.columns.values();
  const stretches: Stretch[] = [];
  for (const next of queue) {
    const column = next.shape.kind === 'struct' ? undefined : columns.next().value;
    stretches.push({ shape: next.shape, start: next.start, end: next.end, column, firstChild: queue.length });
    if (next.shape.kind === 'array') {
      const offsets = column as Float64Array;
      // A slice keeps its offsets, which then do not begin at 0.
      const at = (row: number): number => offsets[row]! - offsets[0]!;
      queue.push({ shape: next.shape.element, start: at(next.start), end: at(next.end), rows: at(next.rows) });
    } else if (next.shape.kind === 'struct' && next.rows > 0) {
      for (const member of next.shape.members) queue.push({ ...next, shape: member.shape });
    }
  }
  return stretches;
}

/** The table of some rows. Only columns in shared memory can become views. */
export function sliceTable(shape: ValueShape, table: Table, { start, end }: Range, ownership: Ownership): Table {
  const stretches = stretchesOf(shape, table, start, end);
  const wanted = [stretches[0]!];
  const columns: Column[] = [];
  for (const stretch of wanted) {
    const { shape: part, column, firstChild } = stretch;
    if (part.kind === 'struct') {
      if (stretch.end > stretch.start) part.members.forEach((_, index) => wanted.push(stretches[firstChild + index]!));
    } else if (part.kind === 'array') {
      columns.push(column!.slice(stretch.start, stretch.end + 1));
      wanted.push(stretches[firstChild]!);
    } else {
      const values = column!;
      columns.push(
        ownership === 'views' && isShared(values)
          ? values.subarray(stretch.start, stretch.end)
          : values.slice(stretch.start, stretch.end),
      );
    }
  }
  return { rows: end - start, columns };
}

export function isShared(column: Column): column is NumericArray {
  return ArrayBuffer.isView(column) && column.buffer instanceof SharedArrayBuffer;
}

/** The buffers worth moving, of tables that nothing else holds. */
export function buffersOf(tables: readonly Table[]): ArrayBuffer[] {
  return tables
    .flatMap((table) => table.columns)
    .filter((column) => ArrayBuffer.isView(column))
    .map((column) => column.buffer)
    .filter(
      (buffer): buffer is ArrayBuffer => buffer instanceof ArrayBuffer && buffer.byteLength >= MIN_TRANSFER_BYTES,
    );
}
