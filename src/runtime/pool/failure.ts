import type { Range } from '../../protocol/work.js';
import type { FailureReason } from '../scheduler/types.js';

const WHAT_HAPPENED: Record<FailureReason, string> = {
  threw: 'threw',
  died: 'lost its worker',
  timeout: 'timed out',
  open: 'could not be set up on a worker',
  input: 'could not be sent to a worker',
  unavailable: 'found no worker to run on',
};

/** Why a job stopped. `cause` is the original error, with its name, message, stack, cause and own fields. */
export class JobFailure extends Error {
  override readonly name = 'JobFailure';

  constructor(
    job: string,
    readonly reason: FailureReason,
    readonly range: Range,
    /** The node of each attempt, in order. */
    readonly nodes: readonly string[],
    cause: unknown,
  ) {
    const attempts = nodes.length > 1 ? `${nodes.length} attempts ` : '';
    const where = nodes.length > 0 ? ` (${attempts}on ${[...new Set(nodes)].join(', ')})` : '';
    const detail = describeCause(cause);
    super(`${job}: the range [${range.start}, ${range.end}) ${WHAT_HAPPENED[reason]}${where}: ${detail}`, { cause });
  }
}

export function describeCause(cause: unknown): string {
  if (cause instanceof Error) return cause.message;
  return typeof cause === 'object' && cause !== null ? 'see its cause' : String(cause);
}
