// The library calls. Each copies its callback, with all that the callback can reach, before it returns.
import { mapList, reduceList } from './api/call/lists.js';
import { prepareCalls } from './api/call/prepare.js';
import { badArgument, requestFor, type CallName } from './api/call/request.js';
import { streamResults } from './api/call/stream.js';
import type { Callback, Options, Reducer } from './api/call/types.js';
import { waysIn } from './heap/wrappers.js';

export type { Options } from './api/call/types.js';

/** The callback's result for each item, in order. */
export async function map<Item, Result>(
  items: Iterable<Item>,
  callback: Callback<Item, Result>,
  options?: Options,
): Promise<Awaited<Result>[]> {
  return (await mapList(requestFor('map', map, callback, options), listOf('map', items))) as Awaited<Result>[];
}

/** Calls back for each item. What it prints, writes to files and changes in the items arrives in order. */
export async function forEach<Item>(
  items: Iterable<Item>,
  callback: Callback<Item, unknown>,
  options?: Options,
): Promise<void> {
  await mapList(requestFor('forEach', forEach, callback, options), listOf('forEach', items));
}

/** The items themselves, for which the callback's result is truthy. */
export function filter<Item, Kept extends Item>(
  items: Iterable<Item>,
  callback: (item: Item, index: number, items: readonly Item[]) => item is Kept,
  options?: Options,
): Promise<Kept[]>;
export function filter<Item>(
  items: Iterable<Item>,
  callback: Callback<Item, unknown>,
  options?: Options,
): Promise<Item[]>;
export async function filter<Item>(
  items: Iterable<Item>,
  callback: Callback<Item, unknown>,
  options?: Options,
): Promise<Item[]> {
  const request = requestFor('filter', filter, callback, options);
  const list = listOf('filter', items);
  const verdicts = await mapList(request, list);
  return list.filter((_, index) => verdicts[index]);
}

/** Workers do what does not involve the total, and the rest is done in order, so a float sum keeps its bits. */
export function reduce<Item>(items: Iterable<Item>, callback: Reducer<Item, Item>): Promise<Item>;
export function reduce<Item, Total>(
  items: Iterable<Item>,
  callback: Reducer<Item, Total>,
  initial: Total,
  options?: Options,
): Promise<Total>;
export async function reduce(
  items: Iterable<unknown>,
  callback: unknown,
  ...rest: [unknown?, (Options | undefined)?]
): Promise<unknown> {
  return reduceList(
    requestFor('reduce', reduce, callback, rest[1]),
    listOf('reduce', items),
    rest.length === 0 ? [] : [rest[0]],
  );
}

/** The results in order, from a source of any length, in bounded memory. */
export function stream<Item, Result>(
  items: Iterable<Item> | AsyncIterable<Item>,
  callback: (item: Item, index: number) => Result,
  options?: Options,
): AsyncGenerator<Awaited<Result>, void> {
  const request = requestFor('stream', stream, callback, options);
  const isSource = Symbol.iterator in Object(items) || Symbol.asyncIterator in Object(items);
  if (!isSource) throw badArgument('stream', 'an iterable or an async iterable', items);
  return streamResults(request, items) as AsyncGenerator<Awaited<Result>, void>;
}

/** Captures the function once. Each call of the one that it returns runs on a worker. */
export function prepare<Values extends unknown[], Result>(
  callback: (...values: Values) => Result,
  options?: Options,
): (...values: Values) => Promise<Awaited<Result>> {
  return prepareCalls(requestFor('prepare', prepare, callback, options)) as (
    ...values: Values
  ) => Promise<Awaited<Result>>;
}

for (const call of [map, forEach, filter, reduce, stream, prepare]) waysIn.add(call);

function listOf<Item>(call: CallName, items: Iterable<Item>): Item[] {
  if (!(Symbol.iterator in Object(items))) throw badArgument(call, 'an array or another iterable', items);
  return Array.isArray(items) ? Array.prototype.concat.call([], items) : [...items];
}
