// Usage: load.mjs <port> <seconds>. Prints how many requests a second the server on that port of this machine answered.
import { once } from 'node:events';
import { Agent, get } from 'node:http';

const CLIENTS = 16;

const [port, seconds] = process.argv.slice(2).map(Number);
const agent = new Agent({ keepAlive: true });
const startMs = performance.now();
let turns = 0;

async function keepAsking() {
  while (performance.now() - startMs < 1000 * seconds) {
    const [response] = await once(get({ host: '127.0.0.1', port, agent, path: `/${turns++}` }), 'response');
    await once(response.resume(), 'end');
  }
}

await Promise.all(Array.from({ length: CLIENTS }, keepAsking));
console.log((1000 * turns) / (performance.now() - startMs));
agent.destroy();
