// Runs a chunk of a library call's items, each awaited before the next.
import { isThenable } from '../../heap/graph.js';
import { timers } from '../effects/timers.js';
import { LEFT_RUNNING } from '../effects/web-work.js';
import type { Work } from '../messages.js';
import type { Cursor } from './cursor.js';
import { read } from './drivers.js';
import { isEngineError } from './hooks.js';
import { underPerWorker } from './snapshot-reader.js';

export interface CallEnd {
  /** The first results, for as long as they are all numbers. The rest are in the log. */
  readonly numbers: number[];
  readonly hasAwaited: boolean;
  /** The last item threw, and its result is what it threw. */
  readonly threw: boolean;
}

/** `brought` are the items that came with the chunk, if any did. */
export function driveCall(
  { body, method, items, offset }: Extract<Work, { kind: 'call' }>,
  cursor: Cursor,
  skipped: number,
  brought: { readonly list: readonly unknown[]; readonly first: number } | undefined,
): Promise<CallEnd> {
  const { transaction, range } = cursor;
  const { nodes } = transaction.heap;
  const callback = nodes[body] as (...values: unknown[]) => unknown;
  const { list, first } = brought ?? { list: nodes[items!] as unknown[], first: 0 };
  const numbers: number[] = [];
  let hasAwaited = false;
  let item: unknown;
  let isInCallback = false;

  const call = (index: number): unknown => {
    if (method === 'prepare') return callback(...(item as unknown[]));
    if (method === 'stream') return callback(item, index);
    return method === 'reduce' ? callback(undefined, item, index, list) : callback(item, index, list);
  };
  const keep = (result: unknown): void => {
    if (typeof result === 'number' && numbers.length === cursor.at - range.start) numbers.push(result);
    else transaction.result(cursor.at, result);
  };
  const checkTimers = (): void => {
    if (timers.pending.size > 0) transaction.refuse('untracked-effect', LEFT_RUNNING);
  };
  const keepThrown = (thrown: unknown): CallEnd => {
    if (!transaction.keepsErrors || transaction.stop || transaction.needs || isEngineError(thrown)) throw thrown;
    checkTimers();
    transaction.result(cursor.at, thrown);
    cursor.end();
    return { numbers, hasAwaited, threw: true };
  };

  const finishItem = (result: unknown): void => {
    isInCallback = false;
    checkTimers();
    if (method === 'forEach' || method === 'reduce') return;
    underPerWorker.runner?.recorder?.noteResult(result);
    if (method !== 'filter') keep(result);
    else if (result) transaction.result(cursor.at, item);
  };
  // It has no `try`, inside which Node 20 would run the callback's loops at half their speed.
  const runUntilPending = (): PromiseLike<unknown> | undefined => {
    while (cursor.next()) {
      const index = offset + skipped + cursor.at;
      if (index - first >= (read(list, 'length') as number)) transaction.leave();
      item = read(list, index - first);
      isInCallback = true;
      const result = call(index);
      if (isThenable(result)) return result;
      finishItem(result);
    }
    return undefined;
  };

  // It settles no promise of its own, as a reaction to that would be taken for the callback's.
  const run = async (resolve: (end: CallEnd) => void, reject: (thrown: unknown) => void): Promise<void> => {
    timers.onThrow = reject;
    try {
      for (let pending = runUntilPending(); pending; pending = runUntilPending()) {
        hasAwaited = true;
        finishItem(await pending);
      }
      resolve({ numbers, hasAwaited, threw: false });
    } catch (thrown) {
      try {
        if (isInCallback) resolve(keepThrown(thrown));
        else reject(thrown);
      } catch (stop) {
        reject(stop);
      }
    }
  };
  return new Promise((resolve, reject) => void run(resolve, reject));
}
