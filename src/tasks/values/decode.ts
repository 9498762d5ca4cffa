import type { StructShape, ValueShape } from './shapes.js';
import { stretchesOf, type Column, type Ownership, type Stretch, type Table } from './table.js';

/** A table's rows: a typed array if they are numeric, else a plain array. */
export function decode(shape: ValueShape, table: Table, ownership: Ownership): Column {
  const stretches = stretchesOf(shape, table, 0, table.rows);
  const decoded: Column[] = Array.from({ length: stretches.length });
  for (let index = stretches.length - 1; index >= 0; index--) {
    decoded[index] = rowsOf(stretches[index]!, decoded, ownership);
  }
  const rows = decoded[0]!;
  return ownership === 'copies' && shape.kind === 'primitive' ? rows.slice() : rows;
}

/** Plain assignment to `__proto__` would change the object's prototype. */
export function setField(target: Record<string, unknown>, name: string, value: unknown): void {
  if (name !== '__proto__') target[name] = value;
  else Object.defineProperty(target, name, { value, enumerable: true, writable: true, configurable: true });
}

function rowsOf({ shape, end, column, firstChild }: Stretch, decoded: readonly Column[], ownership: Ownership): Column {
  switch (shape.kind) {
    case 'primitive':
      return column!;
    case 'struct':
      return structsOf(shape, end, decoded.slice(firstChild, firstChild + shape.members.length));
    case 'array':
      return arraysOf(column as Float64Array, decoded[firstChild]!, ownership);
  }
}

function structsOf({ members }: StructShape, count: number, columns: readonly Column[]): unknown[] {
  const structs = [];
  for (let row = 0; row < count; row++) {
    const struct = {};
    for (let index = 0; index < members.length; index++) setField(struct, members[index]!.name, columns[index]![row]);
    structs.push(struct);
  }
  return structs;
}

function arraysOf(offsets: Float64Array, elements: Column, ownership: Ownership): unknown[] {
  const arrays = [];
  for (let row = 1; row < offsets.length; row++) {
    const start = offsets[row - 1]! - offsets[0]!;
    const end = offsets[row]! - offsets[0]!;
    const asView = ownership === 'views' && ArrayBuffer.isView(elements);
    arrays.push(asView ? elements.subarray(start, end) : elements.slice(start, end));
  }
  return arrays;
}
