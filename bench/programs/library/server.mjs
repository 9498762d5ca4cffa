// Usage: server.mjs <parfor|piscina> <seconds> <searches a request>. Serves searches to load.mjs, and prints its figures as JSON.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { availableParallelism } from 'node:os';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { isMainThread } from 'node:worker_threads';
import { makeProducts, queryAt, search } from './catalogue.mjs';

const WARM_UP_CALLS = 100;

const products = makeProducts();

export default function run(queries) {
  return queries.map((query) => search(products, query));
}

async function poolOf(way) {
  if (way === 'parfor') return (await import('parfor')).prepare(run);
  const { Piscina } = await import('piscina');
  const threads = availableParallelism();
  const pool = new Piscina({ filename: import.meta.url, minThreads: threads, maxThreads: threads });
  return (queries) => pool.run(queries);
}

if (isMainThread) {
  const [way, seconds, searches] = process.argv.slice(2);
  const inPool = await poolOf(way);
  const find = (turn) => inPool(Array.from({ length: Number(searches) }, (_, at) => queryAt(turn + at)));
  const first = await Promise.all(Array.from({ length: WARM_UP_CALLS }, (_, turn) => find(turn)));
  const server = createServer(async (request, response) => {
    response.end(JSON.stringify(await find(Number(request.url.slice(1)))));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const delay = monitorEventLoopDelay({ resolution: 1 });
  delay.enable();
  const load = [fileURLToPath(new URL('load.mjs', import.meta.url)), server.address().port, seconds];
  const { stdout } = await promisify(execFile)(process.execPath, load);
  server.close();
  const answers = first.flat().map(({ id }) => id).join();
  console.log(JSON.stringify({ perSecond: Number(stdout), delayMs: delay.percentile(99) / 1e6, answers }));
}
