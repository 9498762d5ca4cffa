// The reason to give when the driver has thrown, and the rest runs serially.
import type { Code, Diagnostic } from '../diagnostics/index.js';
import { JobFailure } from './pool/index.js';
import { Refusal } from './refusal.js';

/** Nothing is committed half way when parfor's own code throws, so even its faults need not end the program. */
export function reasonOf(error: unknown): Diagnostic<Code> {
  if (error instanceof Refusal) return error.diagnostic;
  if (error instanceof JobFailure) return { code: 'workers-failed', message: error.message };
  const [what, where = ''] =
    error instanceof Error ? [String(error), /\n\s+(at .*)/.exec(error.stack ?? '')?.[1]] : [typeof error];
  return { code: 'internal-error', message: `parfor met a fault of its own: ${what} ${where}`.trim() };
}
