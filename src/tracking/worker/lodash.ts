// Runs a chunk of a marked call of lodash's `map`, `forEach` or `times`. Unlike the methods of arrays, they visit holes.
import type { Work } from '../messages.js';
import type { Cursor } from './cursor.js';
import { read } from './drivers.js';
import { underPerWorker } from './snapshot-reader.js';

export function driveLodash({ body, method, values, offset }: Extract<Work, { kind: 'lodash' }>, cursor: Cursor): void {
  const { transaction } = cursor;
  const callback = transaction.heap.nodes[body] as (...values: unknown[]) => unknown;
  const [collection, keys] = transaction.heap.nodes[values] as [object, string[] | undefined];
  while (cursor.next()) {
    const index = offset + cursor.at;
    const key = keys ? keys[index]! : index;
    const result = method === 'times' ? callback(index) : callback(read(collection, key), key, collection);
    if (method === 'forEach') {
      if (result === false) transaction.leave();
      continue;
    }
    underPerWorker.runner?.recorder?.noteResult(result);
    transaction.result(cursor.at, result);
  }
}
