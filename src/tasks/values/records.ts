// A task's input and its result are records, which travel as a table for each field.
import { decode, setField } from './decode.js';
import { encode, type AllocateColumn } from './encode.js';
import { arrayProblem, fieldOf, isRecord, mismatch, mustBe } from './mismatch.js';
import type { ArrayShape, Member } from './shapes.js';
import type { Ownership, Table } from './table.js';

export type Fields = Record<string, unknown>;

export function requireRecord(path: string, value: unknown, members: readonly Member[]): Fields {
  if (isRecord(value)) return value;
  throw mismatch(path, mustBe(`an object { ${members.map((member) => member.name).join(', ')} }`, value));
}

/** Each field becomes a table of one row. */
export function encodeWhole(
  path: string,
  record: Fields,
  members: readonly Member[],
  allocate?: AllocateColumn,
): Table[] {
  return members.map(({ name, shape }) => encode(shape, [fieldOf(record, name)], () => `${path}.${name}`, allocate));
}

export function decodeWhole(members: readonly Member[], tables: readonly Table[], ownership: Ownership): Fields {
  return recordOf(members, ({ shape }, index) => decode(shape, tables[index]!, ownership)[0]);
}

export function requireArray(path: string, record: Fields, { name, shape }: Member<ArrayShape>): ArrayLike<unknown> {
  const value = fieldOf(record, name);
  const problem = arrayProblem(shape, value);
  if (problem) throw mismatch(`${path}.${name}`, problem);
  return value as ArrayLike<unknown>;
}

export function recordOf<Item extends Member>(
  members: readonly Item[],
  valueOf: (member: Item, index: number) => unknown,
): Fields {
  const record = {};
  members.forEach((member, index) => setField(record, member.name, valueOf(member, index)));
  return record;
}
