// Takes one entry of a loop from the program's state to committed iterations, in the best tier that is ready.
import { warn } from '../../diagnostics/index.js';
import { decline, Declined } from '../../kernels/declined.js';
import type { Kernel } from '../../kernels/kernel.js';
import { availableMachine, type NativeBuild } from '../../kernels/native/index.js';
import type { Program } from '../../kernels/program.js';
import { settings } from '../../settings/index.js';
import { entryOf } from './entry.js';
import { Library, lowered, type Variant } from './library.js';
import { nativeTransfer, runNative } from './native-run.js';
import { Payoff } from './payoff.js';
import { areBuiltInsUntouched } from './plain.js';
import { NOTHING, type KernelRequest, type KernelRun } from './request.js';
import { Survey, Unreadable } from './survey.js';

/** A kernel whose entries have come to this much in JavaScript is built natively too. */
const NATIVE_BUILD_MS = 250;
const CYCLES_PER_MS = 3e6;
/** Past this, the C compiler no longer holds the workers back. */
const QUICK_BUILD_MS = 1000;

const now = performance.now.bind(performance);
const sites = new WeakMap<object, { library: Library; payoff: Payoff }>();

interface Prepared {
  readonly kernel: Kernel;
  /** `kernelMs` is over all threads, and `waitedMs` is what the workers cost beyond it. */
  run(): KernelRun & { readonly kernelMs: number; readonly waitedMs?: number };
}

/** Runs as many of a loop's next iterations as it can in a compiled kernel, and commits them. */
export function runKernel(request: KernelRequest): KernelRun {
  if (request.count === 0) return NOTHING;
  if (!sites.has(request.site)) sites.set(request.site, { library: new Library(request), payoff: new Payoff() });
  const { library, payoff } = sites.get(request.site)!;
  const startedAtMs = now();
  let prepared: Prepared;
  try {
    prepared = prepare(request, library, payoff);
  } catch (error) {
    // Nothing has been changed yet, so even a fault of the compiler's costs only speed.
    if (!(error instanceof Declined))
      return { ...NOTHING, stopped: `the compiler failed: ${String(error)}`, never: true };
    payoff.recordLoss(request, now() - startedAtMs);
    const suspects = error instanceof Unreadable && !request.done ? 1 : 0;
    return { ...NOTHING, stopped: error.message, suspects, never: error.always || payoff.isHopeless };
  }
  const { kernelMs, waitedMs = 0, ...run } = prepared.run();
  payoff.recordRun(request, prepared.kernel, run.committed, now() - startedAtMs - waitedMs, kernelMs);
  return { ...run, never: payoff.isHopeless };
}

function prepare(request: KernelRequest, library: Library, payoff: Payoff): Prepared {
  if (!areBuiltInsUntouched()) decline('the program has changed a built-in that kernels rely on');
  const beforeCompiling = (): void => payoff.requireWorthCompiling(request);
  const { signature, survey } = library.signatureFor(request, beforeCompiling);
  const entry = entryOf(request, signature, survey);
  const variant = library.variantFor(entry);
  let program: Program | undefined;
  const lower = (): Program => {
    beforeCompiling();
    return (program ??= lowered(request, new Survey(request)));
  };

  variant.serialMs += request.count * (request.msPerIteration ?? 0);
  let build = nativeBuildOf(request, variant, lower);
  const loaded = build?.ready();
  if (loaded) {
    payoff.requireWorthCopying(request, entry, loaded.kernel, true);
    const transfer = nativeTransfer(entry, loaded.kernel);
    return { kernel: loaded.kernel, run: () => runNative(request, transfer, loaded) };
  }

  if (typeof WebAssembly === 'undefined') decline('WebAssembly is switched off');
  const kernel = variant.wasmKernel(lower);
  if (request.msPerIteration === undefined && kernel.estimate.certain) {
    variant.serialMs += (request.count * kernel.estimate.scalar) / CYCLES_PER_MS;
    build = nativeBuildOf(request, variant, lower);
  }
  payoff.requireWorthCopying(request, entry, kernel, false);
  const { KernelMemory } = require('./memory.js') as typeof import('./memory.js');
  const { Execution } = require('./execution.js') as typeof import('./execution.js');
  const memory = KernelMemory.take(kernel, request.pool);
  const nativeState = (): 'none' | 'building' | 'ready' => {
    if (build?.ready()) return 'ready';
    return build && build.buildingMs < QUICK_BUILD_MS ? 'building' : 'none';
  };
  try {
    const execution = new Execution(
      request,
      { transfer: memory.transferOf(entry), memory, key: variant.key, nativeState },
      payoff,
    );
    return {
      kernel,
      run: () => ({ ...execution.run(), tier: 'wasm', kernelMs: execution.kernelMs, waitedMs: execution.waitedMs }),
    };
  } catch (error) {
    memory.keep();
    throw error;
  }
}

/** Undefined where there is no native kernel, or none yet. */
function nativeBuildOf(request: KernelRequest, variant: Variant, lower: () => Program): NativeBuild | undefined {
  const { engine = settings().engine, pool, name } = request;
  if (engine === 'wasm') return undefined;
  const machine = pool.sharesMemory ? availableMachine() : 'native kernels run only on the threads back end';
  const isWanted = engine === 'native' || variant.serialMs >= NATIVE_BUILD_MS;
  const build = typeof machine === 'string' ? machine : variant.nativeBuild(machine, isWanted ? lower : undefined);
  if (engine === 'native' && (typeof build !== 'object' || !build.wait())) {
    const reason = typeof build === 'object' ? build.failure : build;
    // A loop that neither tier compiles is left to JavaScript without a word.
    variant.wasmKernel(lower);
    warn({ code: 'no-native-kernel', message: `${name} runs as WebAssembly, because ${reason}.` });
  }
  return typeof build === 'object' ? build : undefined;
}
