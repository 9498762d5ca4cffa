// A file whose loop names packages in `perWorker` has the workers load them while the main thread is still loading its
// own. A large package takes as long to load as a good part of the loop.
import type { EarlyPackages } from '../../compiler/site.js';
import { poolFor } from '../../runtime/pool/index.js';
import { settings } from '../../settings/index.js';

const started = new Set<string>();

export function loadEarly(packages: EarlyPackages): void {
  const { cluster, backend, workers, force } = settings();
  const threads = Math.min(poolFor({ backend, workers }).size, packages.workers ?? Infinity);
  const helpers = force ? threads : threads - 1;
  if (cluster || helpers < 1 || started.has(packages.file)) return;
  started.add(packages.file);
  const pool = poolFor({ backend, workers: helpers });
  const broadcast = pool.broadcast('packages', packages);
  const range = { start: 0, end: helpers };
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
