// What the master makes of the chunks' results, which it is given in order.
import type { TaskModel } from '../../tasks/model.js';
import { decode } from '../../tasks/values/decode.js';
import { copierInto, PRIMITIVE_RULES, type NumericArray } from '../../tasks/values/primitives.js';
import { decodeWhole, recordOf, type Fields } from '../../tasks/values/records.js';
import type { Member } from '../../tasks/values/shapes.js';
import type { Table } from '../../tasks/values/table.js';
import type { Range } from '../../protocol/work.js';
import { badOption } from '../options.js';
import { touchPages } from './pages.js';
import type { Merging } from './types.js';

export interface Gatherer {
  /** Work that can be done ahead, while the master has nothing else to do. */
  prepare?(): void;
  add(tables: readonly Table[], range: Range): void | Promise<void>;
  result(): unknown;
}

type ReadPart = (tables: readonly Table[]) => Fields;

export function gathererFor(
  { resultPer }: TaskModel,
  members: readonly Member[],
  length: number,
  merging: Merging<unknown, unknown> | undefined,
): Gatherer {
  const readPart: ReadPart = (tables) =>
    resultPer === 'chunk'
      ? decodeWhole(members, tables, 'copies')
      : recordOf(members, ({ shape }, index) => decode(shape, tables[index]!, 'copies'));
  if (merging) return mergeParts(readPart, merging);
  return resultPer === 'chunk' ? listParts(readPart) : joinElements(members, length);
}

function mergeParts(readPart: ReadPart, { initial, merge }: Merging<unknown, unknown>): Gatherer {
  let total = initial;
  return {
    async add(tables, { start, end }) {
      total = await merge(total, readPart(tables), { start, end });
      if (total === undefined && initial !== undefined) throw badOption('options.merge must return the new total.');
    },
    result: () => total,
  };
}

function listParts(readPart: ReadPart): Gatherer {
  const parts: Fields[] = [];
  return { add: (tables) => void parts.push(readPart(tables)), result: () => parts };
}

function joinElements(members: readonly Member[], length: number): Gatherer {
  const arrays = members.map(({ shape }): NumericArray | unknown[] => {
    const arrayClass = shape.kind === 'primitive' && PRIMITIVE_RULES[shape.name].arrayClass;
    return arrayClass ? new arrayClass(length) : [];
  });
  let touched: Promise<unknown> | undefined;
  return {
    prepare() {
      touched = Promise.all(arrays.filter((array) => ArrayBuffer.isView(array)).map(touchPages));
    },
    async add(tables, { start }) {
      await touched;
      arrays.forEach((array, index) => {
        const table = tables[index]!;
        if (!Array.isArray(array)) copierInto(array)(table.columns[0] as NumericArray, start);
        else for (const row of decode(members[index]!.shape, table, 'copies')) array.push(row);
      });
    },
    result: () => recordOf(members, (_, index) => arrays[index]),
  };
}
