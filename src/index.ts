// The library calls. Each has the results and the effects of calling back for one item after another, awaiting each.
import { callOnList } from './api/call/list.js';
import { badArgument, requestFor } from './api/call/request.js';
import type { Callback, Options, Prepared, PrepareOptions, Reducer } from './api/call/types.js';
import { waysIn } from './heap/wrappers.js';

export type { Options, Prepared, PreparedStats, PrepareOptions } from './api/call/types.js';

/** The callback's result for each item, in order. */
export function map<Item, Result>(
  items: Iterable<Item>,
  callback: Callback<Item, Result>,
  options?: Options,
): Promise<Awaited<Result>[]> {
  return callOnList('map', map, items, callback, options) as Promise<Awaited<Result>[]>;
}

/** Calls back for each item. What it prints, writes to files and changes arrives in order. */
export function forEach<Item>(
  items: Iterable<Item>,
  callback: Callback<Item, unknown>,
  options?: Options,
): Promise<void> {
  return callOnList('forEach', forEach, items, callback, options) as Promise<void>;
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
export function filter<Item>(
  items: Iterable<Item>,
  callback: Callback<Item, unknown>,
  options?: Options,
): Promise<Item[]> {
  return callOnList('filter', filter, items, callback, options) as Promise<Item[]>;
}

/** Workers do what does not involve the total, and the rest is done in order, so a float sum keeps its bits. */
export function reduce<Item>(items: Iterable<Item>, callback: Reducer<Item, Item>): Promise<Item>;
export function reduce<Item, Total>(
  items: Iterable<Item>,
  callback: Reducer<Item, Total>,
  initial: Total,
  options?: Options,
): Promise<Total>;
export function reduce(
  items: Iterable<unknown>,
  callback: unknown,
  ...rest: [unknown?, (Options | undefined)?]
): Promise<unknown> {
  return callOnList('reduce', reduce, items, callback, rest[1], rest.slice(0, 1));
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
  const { streamResults } = require('./api/call/stream.js') as typeof import('./api/call/stream.js');
  return streamResults(request, items) as AsyncGenerator<Awaited<Result>, void>;
}

/** Captures the function once. Each call of the one that it returns runs on a worker. */
export function prepare<Values extends unknown[], Result>(
  callback: (...values: Values) => Result,
  options?: PrepareOptions,
): Prepared<Values, Result> {
  const { prepareCalls } = require('./api/call/prepare.js') as typeof import('./api/call/prepare.js');
  return prepareCalls(requestFor('prepare', prepare, callback, options)) as Prepared<Values, Result>;
}

for (const call of [map, forEach, filter, reduce, stream, prepare]) waysIn.add(call);
