import { defaultWorkers } from '../../backends/capacity.js';
import { PoolView } from './pool.js';
import { Runtime } from './runtime.js';
import type { Pool, PoolOptions } from './types.js';

export { thisEngine, type WorkerInfo } from '../../backends/backend.js';
export type { FailureReason } from '../scheduler/types.js';
export { JobFailure } from './failure.js';
export type * from './types.js';

const runtimes = new Map<string, Runtime>();
const pools = new Map<string, Pool>();
let allowedWorkers: number | undefined;

/**
 * The pools of one back end, or of one cluster, share their workers: there are as many as the largest asks for.
 * Nothing starts until a pool is warmed or given a job.
 */
export function poolFor({ backend = 'threads', workers, cluster, nodes }: PoolOptions): Pool {
  const isLocal = cluster === undefined;
  const place = isLocal ? backend : JSON.stringify([cluster, nodes]);
  const size = workers ?? (isLocal ? (allowedWorkers ??= defaultWorkers()) : Infinity);
  const key = `${size} ${place}`;
  if (!runtimes.has(place))
    runtimes.set(place, isLocal ? new Runtime(backend, {}) : new Runtime('nats', { cluster, nodes }));
  if (!pools.has(key)) pools.set(key, new PoolView(runtimes.get(place)!, size));
  return pools.get(key)!;
}
