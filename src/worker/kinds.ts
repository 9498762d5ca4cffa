import type { OpenRunner, WorkKind } from '../protocol/work.js';
import { workerCode } from './code.js';

/** Each kind's module is loaded when a worker first needs it. Only the kind knows its payload's type. */
export const KINDS: Partial<Record<WorkKind, () => OpenRunner<never>>> = {
  transaction: lazily(require.resolve('../tracking/worker/runner.js')),
  packages: lazily(require.resolve('../tracking/worker/early-loading.js')),
  kernel: lazily(require.resolve('../kernels/wasm/runner.js')),
  task: lazily(require.resolve('../tasks/runner/index.js')),
};

function lazily(file: string): () => OpenRunner<never> {
  return () => (workerCode.load(file) as { open: OpenRunner<never> }).open;
}
