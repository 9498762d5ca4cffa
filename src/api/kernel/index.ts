// The kernel engine's face. Explaining needs the compiler, which a run with a warm cache never loads.
import type { KernelExplanation, KnownNames, LoopText } from './explain.js';

export type { KernelBinding, KernelFunction, Counter, KernelRequest, KernelRun, KernelScope } from './request.js';
export type { KernelExplanation };
export { runKernel } from './run.js';

/** Says from the text alone what the kernel compiler would make of a loop. */
export function explainKernel(loop: LoopText, names: KnownNames): KernelExplanation {
  return (require('./explain.js') as typeof import('./explain.js')).explainKernel(loop, names);
}
