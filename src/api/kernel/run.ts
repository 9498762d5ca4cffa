// Takes one entry of a loop from the program's state to committed iterations.
import { decline, Declined } from '../../kernels/declined.js';
import { entryOf } from './entry.js';
import { Execution, NOTHING, type Ready } from './execution.js';
import { Library } from './library.js';
import { Payoff } from './payoff.js';
import { areBuiltInsUntouched } from './plain.js';
import type { KernelRequest, KernelRun } from './request.js';
import { KernelMemory } from './memory.js';
import { Unreadable } from './survey.js';
import { Transfer } from './transfer.js';

const now = performance.now.bind(performance);
const sites = new WeakMap<object, { library: Library; payoff: Payoff }>();

/** Runs as many of a loop's next iterations as it can in a compiled kernel, and commits them. */
export function runKernel(request: KernelRequest): KernelRun {
  if (typeof WebAssembly === 'undefined') return { ...NOTHING, stopped: 'WebAssembly is switched off', never: true };
  if (request.count === 0) return NOTHING;
  if (!sites.has(request.site)) sites.set(request.site, { library: new Library(request), payoff: new Payoff() });
  const { library, payoff } = sites.get(request.site)!;
  const startedAtMs = now();
  let ready: Ready;
  try {
    ready = prepare(request, library, payoff);
  } catch (error) {
    // Nothing has been changed yet, so even a fault of the compiler's costs only speed.
    if (!(error instanceof Declined))
      return { ...NOTHING, stopped: `the compiler failed: ${String(error)}`, never: true };
    payoff.recordLoss(request, now() - startedAtMs);
    const suspects = error instanceof Unreadable && !request.done ? 1 : 0;
    return { ...NOTHING, stopped: error.message, suspects, never: error.always || payoff.isHopeless };
  }
  const execution = new Execution(request, ready, payoff);
  const run = execution.run();
  const ms = now() - startedAtMs - execution.waitedMs;
  payoff.recordRun(request, ready.transfer.session.kernel, run.committed, ms, execution.kernelMs);
  return { ...run, never: payoff.isHopeless };
}

function prepare(request: KernelRequest, library: Library, payoff: Payoff): Ready {
  if (!areBuiltInsUntouched()) decline('the program has changed a built-in that kernels rely on');
  const beforeCompiling = (): void => payoff.requireWorthCompiling(request);
  const { signature, survey } = library.signatureFor(request, beforeCompiling);
  const entry = entryOf(request, signature, survey);
  const { kernel, key } = library.variantFor(request, entry, beforeCompiling);
  if (typeof kernel === 'string') return decline(kernel);
  payoff.requireWorthCopying(request, entry, kernel);
  const session = KernelMemory.take(kernel, request.pool);
  try {
    return { transfer: new Transfer(entry, session), key };
  } catch (error) {
    session.keep();
    throw error;
  }
}
