// Where a marked loop's iterations run, and on what terms: its clauses together with the run's settings.
import type { PerWorker } from '../../heap/per-worker.js';
import { poolFor, type Pool } from '../../runtime/pool/index.js';
import type { Placement } from '../../runtime/workload.js';
import { settings } from '../../settings/index.js';
import { parseSchedule } from '../../settings/schedule.js';
import type { SnapshotTerms } from '../../speculation/subject.js';
import type { LoopState } from './state.js';

const placements = new WeakMap<LoopState, Placement>();

export function placementOf(state: LoopState): Placement {
  if (!placements.has(state)) placements.set(state, newPlacement(state));
  return placements.get(state)!;
}

export function termsOf(state: LoopState): Pick<SnapshotTerms, 'origin' | 'private' | 'perWorker' | 'unchecked'> {
  const { file, line, clauses } = state.descriptor;
  return {
    origin: { file, line },
    private: clauses.private ?? [],
    perWorker: clauses.perWorker && (state.perWorker ??= newPerWorker(state)),
    unchecked: !!clauses.unchecked,
  };
}

function newPerWorker(state: LoopState): PerWorker {
  const { perWorkerOfLoop } =
    require('../../speculation/per-worker.js') as typeof import('../../speculation/per-worker.js');
  return perWorkerOfLoop(state.descriptor, () => state.readers);
}

function newPlacement({ descriptor: { clauses } }: LoopState): Placement {
  const { cluster, nodes, backend, workers, schedule } = settings();
  const most = Math.min(clauses.workers ?? Infinity, workers ?? Infinity);
  const pools = new Map<number | undefined, Pool>();
  return {
    poolOf(size) {
      if (!pools.has(size))
        pools.set(size, poolFor(cluster ? { cluster, nodes } : { backend, workers: size ?? workers }));
      return pools.get(size)!;
    },
    schedule: parseSchedule(clauses.schedule ?? schedule ?? 'auto'),
    maxWorkers: most === Infinity ? undefined : most,
    isCluster: !!cluster,
  };
}
