// Has the workers load the packages that `perWorker` names while the main thread is busy with its own start. A large
// package takes as long to load as a good part of the loop.
import type { EarlyPackages } from '../compiler/site.js';
import { poolFor, type Pool } from '../runtime/pool/index.js';
import { settings } from '../settings/index.js';

const startedFiles = new Set<string>();

/** For a file with marked loops, as it is loaded. The main thread will be one of the threads. */
export function loadEarlyForLoops(packages: EarlyPackages): void {
  const { cluster, backend, workers, force } = settings();
  const threads = Math.min(poolFor({ backend, workers }).size, packages.workers ?? Infinity);
  const helpers = force ? threads : threads - 1;
  if (!cluster && helpers > 0) loadEarly(packages, poolFor({ backend, workers: helpers }));
}

export function loadEarly(packages: EarlyPackages, pool: Pool): void {
  if (startedFiles.has(packages.file) || packages.modules.length === 0) return;
  startedFiles.add(packages.file);
  const broadcast = pool.broadcast('packages', packages);
  const range = { start: 0, end: pool.size };
  const job = pool.start({
    name: 'perWorker',
    broadcast,
    range,
    schedule: { name: 'static' },
    retries: 0,
    race: false,
  });
  broadcast.release();
  // Nothing waits for it, and a failure is met again by the loop.
  process.prependListener('exit', () => job.cancel());
}
