// Usage: npx tsx examples/http-server/load.ts <the server's URL> [seconds] [clients]
// Keeps the server busy with searches, and meanwhile times GET /health, which its event loop answers.
import { setTimeout as sleep } from 'node:timers/promises';

const WORDS = ['whael', 'paralel', 'wrokers', 'snapshto', 'comit'];
const HEALTH_INTERVAL_MS = 20;

const [server, seconds = '5', clients = '32'] = process.argv.slice(2);
if (!server || !(Number(seconds) > 0) || !(Number(clients) >= 1)) {
  console.error("Usage: load.ts <the server's URL> [seconds] [clients]");
  process.exit(1);
}

/** Asks for one path after another until the time is up. Gives each answer's status and time. */
async function keepAsking(pathAt: (turn: number) => string, pauseMs = 0): Promise<{ status: number; ms: number }[]> {
  const answers = [];
  for (const endMs = performance.now() + 1000 * Number(seconds); performance.now() < endMs;) {
    const startMs = performance.now();
    const response: Response = await fetch(new URL(pathAt(answers.length), server));
    await response.arrayBuffer();
    answers.push({ status: response.status, ms: performance.now() - startMs });
    if (pauseMs > 0) await sleep(pauseMs);
  }
  return answers;
}

function describe(answers: readonly { status: number; ms: number }[]): string {
  const times = answers.map(({ ms }) => ms).sort((a, b) => a - b);
  const at = (share: number): string => times[Math.floor(share * times.length)]!.toFixed(1);
  const statuses = [...new Set(answers.map(({ status }) => status))];
  const counts = statuses.map((each) => `${answers.filter(({ status }) => status === each).length} × ${each}`);
  return `${counts.join(', ')}; median ${at(0.5)} ms, 99th percentile ${at(0.99)} ms`;
}

async function main(): Promise<void> {
  const search = (turn: number): string => `/suggest?word=${WORDS[turn % WORDS.length]}`;
  const [health, ...searches] = await Promise.all([
    keepAsking(() => '/health', HEALTH_INTERVAL_MS),
    ...Array.from({ length: Number(clients) }, () => keepAsking(search)),
  ]);
  console.log(`/suggest: ${describe(searches.flat())}`);
  console.log(`/health:  ${describe(health)}`);
}

void main();
