// A declared task as the driver's workload.
import type { TaskOutcome, TaskPayload } from '../../tasks/runner/payload.js';
import { buffersOf } from '../../tasks/values/table.js';
import { ParforError } from '../../diagnostics/error.js';
import { followSteps } from '../../runtime/async-steps.js';
import { CostModel } from '../../runtime/cost-model.js';
import { RangeFigures } from '../../runtime/figures.js';
import { RangeDriver } from '../../runtime/run-range.js';
import type { Round } from '../../runtime/workload.js';
import type { Schedule } from '../../settings/schedule.js';
import type { ResolvedTaskOptions } from './options.js';
import type { TaskPart } from './serial.js';
import type { InputSnapshot } from './snapshot.js';

/** Long enough for agents that were started together with the master. */
const WAIT_FOR_AGENTS_MS = 15_000;

export interface TaskRun {
  readonly payload: TaskPayload;
  readonly snapshot: InputSnapshot;
  readonly schedule: Schedule;
  /** Undefined where the scheduler may cut as it goes. */
  readonly bounds: readonly number[] | undefined;
  started(): void;
  /** Called with each chunk's outcome once, in order, while later chunks run. */
  commit(part: TaskPart): Promise<void>;
}

/** How many workers the input is cut for. Local ones need not have started: their number is known. */
export async function countWorkers(task: string, options: ResolvedTaskOptions): Promise<number> {
  const { pool, onCluster, minWorkers, maxWorkers = Infinity, signal } = options;
  const available = onCluster ? await pool.waitForWorkers(minWorkers, WAIT_FOR_AGENTS_MS, signal) : pool.size;
  signal?.throwIfAborted();
  if (pool.error) throw pool.error;
  if (available >= minWorkers) return Math.min(available, maxWorkers);
  const found = onCluster
    ? `the cluster had ${available} after ${WAIT_FOR_AGENTS_MS / 1000} s`
    : `this machine's pool has ${available}`;
  const message = `${task} needs ${minWorkers} worker${minWorkers === 1 ? '' : 's'} (minWorkers), but ${found}.`;
  throw new ParforError({ code: 'too-few-workers', message });
}

/** A task is one commit-only round. Nothing is validated, and nothing falls back. */
export async function runOnWorkers(run: TaskRun, options: ResolvedTaskOptions): Promise<void> {
  const { payload, snapshot, schedule, bounds, started, commit } = run;
  const { pool, onCluster, maxWorkers, retries, timeoutMs, signal } = options;
  const broadcast = pool.broadcast('task', payload);
  let hasRun = false;
  const round: Round<TaskOutcome> = {
    count: snapshot.length,
    isFresh: true,
    // A worker may have effects, so a chunk runs twice only after a failure.
    job: { broadcast, bounds, retries, timeoutMs, race: false },
    inputFor(range) {
      const input = snapshot.chunk(range);
      return { input, transfer: buffersOf(input.tables) };
    },
    started,
    commit,
    close: () => void (hasRun = true),
  };
  // Groups that are all empty still make chunks.
  const remaining = (): number => (hasRun ? 0 : Math.max(1, round.count));
  const figures = new RangeFigures();
  const placement = { poolOf: () => pool, schedule, maxWorkers, isCluster: onCluster };
  const driver = new RangeDriver(
    { name: payload.name, kind: 'task', remaining, prepare: () => round },
    { model: new CostModel(true), figures, placement, mayShare: false, showsProgress: true, done: 0 },
  );
  try {
    await followSteps(driver.run(), { signals: signal ? [signal] : [] });
    if (figures.retries === 0) snapshot.recycle();
  } finally {
    broadcast.release();
  }
}
