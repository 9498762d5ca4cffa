// Runs one of the jobs on a hand-written pool, for comparison: node with-piscina.js <job> <folder>
// The main thread loads none of the job's packages, and each worker has its next file waiting.
import { readdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import Piscina from 'piscina';

const [job, folder] = process.argv.slice(2);
const threads = availableParallelism();
const pool = new Piscina({
  filename: new URL(`./${job}/piscina-worker.js`, import.meta.url).href,
  minThreads: threads,
  maxThreads: threads,
  concurrentTasksPerWorker: 2,
});
const outputs = await Promise.all(readdirSync(folder).map((name) => pool.run({ folder, name })));
process.stdout.write(outputs.join('\n'));
