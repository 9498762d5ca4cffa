// Runs a chunk's iterations, for each kind of marked loop.
import { types } from 'node:util';
import { readWhole } from '../builtins/wrap.js';
import { READ, type Guarded } from '../guard.js';
import { NO_SITE, type CounterRecord, type ItemsRecord, type Work } from '../messages.js';
import { entriesOf } from '../stores.js';
import type { Cursor } from './cursor.js';
import { underPerWorker } from './snapshot-reader.js';

type Body = (this: unknown, ...values: unknown[]) => unknown;
type WorkOf<Kind extends Work['kind']> = Extract<Work, { kind: Kind }>;

/** What a loop's unit is given. See `loopBody`. */
class LoopChunk {
  constructor(
    private readonly cursor: Cursor,
    private readonly nodes: readonly unknown[],
    private readonly work: WorkOf<'counted' | 'items'>,
  ) {}

  counter(index: number): unknown {
    return this.#counterAt((this.work as WorkOf<'counted'>).counters[index]!, this.cursor.range.start);
  }

  next(): boolean {
    return this.cursor.next();
  }

  end(...values: unknown[]): boolean {
    const { work, cursor } = this;
    const isExpected = (counter: CounterRecord, index: number): boolean =>
      Object.is(values[index], this.#counterAt(counter, cursor.at));
    if (work.kind === 'counted' && !work.counters.every(isExpected)) {
      cursor.transaction.refuse('changed-counter', "leaves the loop's counter at another value than its head gives");
    }
    return false;
  }

  item(): unknown {
    const { items, offset, keysOf, yields } = this.work as ItemsRecord;
    const index = offset + this.cursor.at;
    const list = this.nodes[items] as unknown[];
    if (keysOf !== undefined) return this.#entryOf(this.nodes[keysOf] as object, list[index], yields);
    if (index >= (read(list, 'length') as number)) this.cursor.transaction.leave();
    if (yields === 'keys') return index;
    return yields === 'values' ? read(list, index) : [index, read(list, index)];
  }

  #entryOf(owner: Guarded, key: unknown, yields: ItemsRecord['yields']): unknown {
    if (yields === 'property') {
      owner[READ]?.read(owner, key, NO_SITE);
      return (key as string) in owner ? key : this.cursor.transaction.leave();
    }
    const entries = entriesOf(owner)!;
    owner[READ]?.readEntry(key);
    if (!entries.has(owner, key)) this.cursor.transaction.leave();
    const value = types.isSet(owner) ? key : entries.get(owner, key);
    if (yields === 'keys') return key;
    return yields === 'values' ? value : [key, value];
  }

  #counterAt(counter: CounterRecord, iteration: number): unknown {
    if ('table' in counter) return (this.nodes[counter.table] as unknown[])[iteration];
    return iteration === 0 ? counter.start : counter.start + iteration * counter.step;
  }
}

export function read(owner: object, key: string | number): unknown {
  (owner as Guarded)[READ]?.read(owner, key, NO_SITE);
  return (owner as Record<string, unknown>)[key];
}

export function driveLoop(work: WorkOf<'counted' | 'items'>, cursor: Cursor): unknown {
  const { nodes } = cursor.transaction.heap;
  return (nodes[work.body] as Body)(new LoopChunk(cursor, nodes, work));
}

export function driveMethod({ body, method, values, offset }: WorkOf<'method'>, cursor: Cursor): void {
  const { transaction } = cursor;
  const callback = transaction.heap.nodes[body] as Body;
  const [list, receiver, elementType] = transaction.heap.nodes[values] as [unknown[], unknown, string | undefined];
  while (cursor.next()) {
    const index = offset + cursor.at;
    const item = read(list, index);
    if (item === undefined && method !== 'from' && !(index in list)) continue;
    if (method === 'reduce') callback(undefined, item, index, list);
    let result: unknown;
    if (method !== 'reduce')
      result = method === 'from' ? callback.call(receiver, item, index) : callback.call(receiver, item, index, list);
    if (method === 'reduce' || method === 'forEach') continue;
    underPerWorker.runner?.recorder?.noteResult(result);
    if (method === 'filter') result = !!result;
    // The main thread uses a result only after the chunk's writes, so nothing about it may be left to do then.
    else if (elementType !== undefined && typeof result !== elementType) transaction.leave();
    else if (method === 'flatMap') {
      if (Array.isArray(result)) readWhole(result);
      result = [result].flat();
    }
    transaction.result(cursor.at, result);
  }
}
