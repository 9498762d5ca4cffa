// Prints, as JSON, for how long a capture of 50,000 objects blocks the event loop, beside `structuredClone` of them.
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { map, prepare } from 'parfor';
import { makeProducts, queryAt, search } from './catalogue.mjs';

const CLIENTS = 8;

const products = makeProducts();
const queries = Array.from({ length: 200 }, (_, turn) => queryAt(turn));

async function longestBlockMs(work) {
  const delay = monitorEventLoopDelay({ resolution: 1 });
  delay.enable();
  await sleep(5);
  await work();
  await sleep(5);
  delay.disable();
  return delay.max / 1e6;
}

const searchAll = () => map(queries, (query) => search(products, query));
const cloneMs = await longestBlockMs(() => structuredClone(products));
const firstMs = await longestBlockMs(searchAll);
const laterMs = await longestBlockMs(searchAll);
const find = prepare((query) => search(products, query));
await find(queries[0]);
const client = async (first) => {
  for (let turn = first; turn < queries.length; turn += CLIENTS) await find(queries[turn]);
};
const preparedMs = await longestBlockMs(() => Promise.all(Array.from({ length: CLIENTS }, (_, at) => client(at))));
console.log(JSON.stringify({ cloneMs, firstMs, laterMs, preparedMs }));
