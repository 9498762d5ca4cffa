// Usage: npx tsx examples/http-server/server.ts <text file> [port]
// Answers GET /suggest?word=whael on the workers, so that a slow request does not hold up GET /health.
import { readFileSync } from 'node:fs';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { prepare } from 'parfor';
import { Speller } from './speller.js';

const HOST = '127.0.0.1';
const MAX_WORD_LENGTH = 100;
const MAX_QUEUE = 256;
const TIMEOUT_MS = 10_000;

const [file, port = '8080'] = process.argv.slice(2);
if (!file) {
  console.error('Usage: server.ts <text file> [port]');
  process.exit(1);
}

const speller = new Speller(readFileSync(file, 'utf8'));
// The speller goes to each worker once. After that only words and suggestions travel.
const suggest = prepare((word: string) => speller.suggest(word), { maxQueue: MAX_QUEUE, timeout: TIMEOUT_MS });

async function answer(request: IncomingMessage, signal: AbortSignal): Promise<[status: number, body: unknown]> {
  const url = URL.parse(request.url!, `http://${HOST}`);
  if (url?.pathname === '/health') return [200, { healthy: true }];
  if (url?.pathname === '/stats') return [200, suggest.stats()];
  if (url?.pathname !== '/suggest') return [404, { error: 'Try /suggest?word=whael' }];
  const word = url.searchParams.get('word');
  if (!word || word.length > MAX_WORD_LENGTH) return [400, { error: `word needs 1 to ${MAX_WORD_LENGTH} letters.` }];
  try {
    return [200, await suggest.with({ signal })(word)];
  } catch (error) {
    if ((error as { code?: string }).code === 'queue-full') return [503, { error: 'Too busy. Try again soon.' }];
    if (!signal.aborted) console.error(error);
    return [500, { error: 'The search failed.' }];
  }
}

const server = createServer(async (request, response) => {
  // A search whose client has gone is stopped.
  const gone = new AbortController();
  response.once('close', () => response.writableEnded || gone.abort());
  const [status, body] = await answer(request, gone.signal);
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
});
server.listen(Number(port), HOST, () => console.log(`http://${HOST}:${(server.address() as AddressInfo).port}`));
process.once('SIGTERM', () => server.close(() => suggest.close()));
