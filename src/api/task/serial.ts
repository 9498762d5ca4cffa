import { open } from '../../tasks/runner/index.js';
import type { TaskOutcome, TaskPayload } from '../../tasks/runner/payload.js';
import type { Range } from '../../protocol/work.js';
import type { InputSnapshot } from './snapshot.js';

export interface TaskPart {
  readonly range: Range;
  readonly value: TaskOutcome;
  readonly node: string;
}

/** With `PARFOR=off` or under a debugger: the same chunks, one after another on this thread, each tried once. */
export async function* runSerially(
  payload: TaskPayload,
  snapshot: InputSnapshot,
  bounds: readonly number[],
  signal: AbortSignal | undefined,
): AsyncGenerator<TaskPart> {
  const runner = await open(payload);
  const context = { cancelled: () => signal?.aborted ?? false };
  for (const [index, end] of bounds.entries()) {
    signal?.throwIfAborted();
    const range = { start: bounds[index - 1] ?? 0, end };
    const { value } = await runner.run(range, snapshot.chunk(range), context);
    yield { range, value, node: 'local' };
  }
}
