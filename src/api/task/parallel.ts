import type { TaskOutcome, TaskPayload } from '../../tasks/runner/payload.js';
import { buffersOf } from '../../tasks/values/table.js';
import { ParforError } from '../../diagnostics/error.js';
import type { Schedule } from '../../settings/schedule.js';
import type { ResolvedTaskOptions } from './options.js';
import type { Part } from './serial.js';
import type { InputSnapshot } from './snapshot.js';

/** Long enough for agents that were started together with the master. */
const WAIT_FOR_AGENTS_MS = 15_000;

export interface Cut {
  readonly schedule: Schedule;
  /** Undefined where the scheduler may cut as it goes. */
  readonly bounds: readonly number[] | undefined;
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

/** Yields each chunk's outcome once, in order, while later chunks run. */
export async function* runOnWorkers(
  payload: TaskPayload,
  snapshot: InputSnapshot,
  cut: Cut,
  { pool, maxWorkers, retries, timeoutMs, signal }: ResolvedTaskOptions,
  onceStarted: () => void,
): AsyncGenerator<Part> {
  const broadcast = pool.broadcast('task', payload);
  const job = pool.start<TaskOutcome>({
    name: payload.name,
    broadcast,
    range: { start: 0, end: snapshot.length },
    ...cut,
    maxWorkers,
    retries,
    timeoutMs,
    // A worker may have effects, so a chunk runs twice only after a failure.
    race: false,
    inputFor(range) {
      const input = snapshot.chunk(range);
      return { input, transfer: buffersOf(input.tables) };
    },
  });
  const cancel = (): void => job.cancel();
  signal?.addEventListener('abort', cancel);
  try {
    onceStarted();
    for (let step = await job.next(); step.type !== 'end'; step = await job.next()) {
      if (step.type === 'failure') throw step.failure;
      yield { range: step.range, value: step.value, node: step.node, job: job.id };
    }
    if (job.figures.retries === 0 && !signal?.aborted) snapshot.recycle();
  } finally {
    signal?.removeEventListener('abort', cancel);
    cancel();
    broadcast.release();
  }
}
