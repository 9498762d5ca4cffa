// Takes one entry of a loop from the program's state to committed iterations, in the best tier that is ready.
import { warn } from '../../diagnostics/index.js';
import { CodeNotReady } from '../../heap/outlines.js';
import { decline, Declined } from '../../kernels/declined.js';
import { ELEMENT_BYTES } from '../../kernels/ir.js';
import type { Kernel } from '../../kernels/kernel.js';
import type { Tier } from '../../kernels/machine.js';
import { availableMachine, type NativeBuild } from '../../kernels/native/index.js';
import type { Program } from '../../kernels/program.js';
import { tracer } from '../../report/index.js';
import { startProgress, type Progress } from '../../report/progress.js';
import { RangeFigures } from '../../runtime/figures.js';
import { KernelCosts } from '../../runtime/kernel-costs.js';
import { settings } from '../../settings/index.js';
import { entryOf, type KernelEntry } from './entry.js';
import { Library, lowered, type Variant } from './library.js';
import { isInPlace, nativeTransfer, runNative } from './native-run.js';
import { areBuiltInsUntouched } from './plain.js';
import { Reentry } from './reentry.js';
import type { KernelRequest, KernelRun, KernelContext, RunEnd } from './request.js';
import { Survey, Unreadable } from './survey.js';
import type { Transfer } from './transfer.js';

/** The trace leaves out the set-up of later entries. */
const SHORTEST_SPAN_MS = 1;

const now = performance.now.bind(performance);
const libraries = new WeakMap<object, Library>();
const reentries = new WeakMap<object, Reentry>();
const loadedKernels = new WeakSet<Kernel>();

/** An entry whose data a kernel has been given. */
interface Ready {
  readonly tier: Tier;
  readonly transfer: Transfer;
  run(context: KernelContext): RunEnd;
}

/** Runs as many of a loop's next iterations as it can in a compiled kernel, and commits them. It may throw CodeNotReady. */
export function runKernel(request: KernelRequest): KernelRun {
  const { site, force, count, figures = new RangeFigures() } = request;
  if (count === 0) return { committed: 0, figures };
  const costs = KernelCosts.of(site, force);
  const startedAtMs = now();
  let ready: Ready;
  try {
    ready = prepare(request, costs);
  } catch (error) {
    if (error instanceof CodeNotReady) throw error;
    // Nothing has been changed yet, so even a fault of the compiler's costs only speed.
    const isDeclined = error instanceof Declined;
    costs.isNeverCompiled ||= !isDeclined || error.always;
    costs.noteLoss(now() - startedAtMs);
    const stopped = isDeclined ? error.message : `the compiler failed: ${String(error)}`;
    const suspects = error instanceof Unreadable && !request.done ? 1 : 0;
    return { committed: 0, stopped, suspects, never: costs.isHopeless, figures };
  }
  const [readyAtMs, waitMsBefore] = [now(), figures.costs.waitMs];
  if (readyAtMs - startedAtMs > SHORTEST_SPAN_MS) tracer()?.span('compile', { name: request.name }, startedAtMs);
  const { kernelMs, waitedMs = 0, stopped, suspects = 0 } = runShowingProgress(ready, request, costs, figures);
  const { committed, kernel } = ready.transfer;
  // Workers' chunks and their commits have spans of their own.
  if (figures.costs.waitMs === waitMsBefore) tracer()?.span('kernel', { name: request.name }, readyAtMs);
  if (committed > 0) [figures.engine, figures.tier] = ['compiled', ready.tier];
  // It keeps the entry's data alive.
  if (!costs.isShortEntry(kernelMs)) reentries.delete(site);
  const leastSerialMs = costs.leastSerialMs(kernelMs, kernel.estimate);
  // A kernel's first entry pays for loading it.
  if (loadedKernels.has(kernel))
    costs.noteRun(now() - startedAtMs - waitedMs, serialMsOf(request, committed), leastSerialMs);
  else loadedKernels.add(kernel);
  return { committed, stopped, suspects, never: costs.isHopeless, leastSerialMs, figures };
}

function runShowingProgress(ready: Ready, request: KernelRequest, costs: KernelCosts, figures: RangeFigures): RunEnd {
  const { transfer } = ready;
  let shown: Progress | undefined;
  const update = (done: number): void => (shown ??= startProgress(request.name, transfer.entry.range.end)).update(done);
  try {
    return ready.run({ request, costs, figures, progress: { update } });
  } finally {
    transfer.finish();
    shown?.finish();
  }
}

function serialMsOf({ msPerIteration }: KernelRequest, count: number): number | undefined {
  return msPerIteration === undefined ? undefined : count * msPerIteration;
}

function prepare(request: KernelRequest, costs: KernelCosts): Ready {
  if (!areBuiltInsUntouched()) decline('the program has changed a built-in that kernels rely on');
  const { count, effort = 'compile' } = request;
  const serialMs = serialMsOf(request, count);
  const lack = (): never => {
    costs.lacksKernel = true;
    return decline('it is too short to pay for compiling');
  };
  costs.lacksKernel = false;
  const { entry, variant, isLikeLast } = entryAndVariantOf(request, () => effort === 'load' && lack());
  let program: Program | undefined;
  const lower = (): Program => {
    if (effort !== 'compile') lack();
    return (program ??= lowered(request, new Survey(request)));
  };
  const requireWorthCopying = (kernel: Kernel, tier: Tier): void => {
    if (!isLikeLast && !costs.isWorthCopying(copiedBy(kernel, tier, entry), count, serialMs))
      decline('copying its data would take longer than the loop');
  };

  // The C compiler starts first, and works while the WebAssembly is made.
  variant.serialMs += serialMs ?? 0;
  let build = nativeBuildOf(request, variant, costs, lower);
  const loaded = build?.ready();
  if (loaded) {
    requireWorthCopying(loaded.kernel, 'native');
    const transfer = nativeTransfer(entry, loaded, (bytes) => costs.isWorthAligning(bytes, count / request.pool.size));
    return { tier: 'native', transfer, run: (context) => runNative(context, transfer, loaded) };
  }

  if (typeof WebAssembly === 'undefined') decline('WebAssembly is switched off');
  const threads = Math.min(request.pool.size, request.maxWorkers ?? Infinity);
  if (!build && !isLikeLast && threads > 1 && costs.needsWorkersSoon()) request.pool.warm('kernel');
  const kernel = variant.wasmKernel(lower);
  if (serialMs === undefined) {
    variant.serialMs += costs.estimatedSerialMs(count, kernel.estimate);
    build = nativeBuildOf(request, variant, costs, lower);
  }
  requireWorthCopying(kernel, 'wasm');
  const { WasmMemory } = require('./wasm-memory.js') as typeof import('./wasm-memory.js');
  const { WasmRun } = require('./wasm-run.js') as typeof import('./wasm-run.js');
  const memory = WasmMemory.take(kernel, request.pool);
  const transfer = memory.transferOf(entry);
  const run = (context: KernelContext): RunEnd =>
    new WasmRun(context, { transfer, memory, key: variant.key }, build).run();
  return { tier: 'wasm', transfer, run };
}

function entryAndVariantOf(
  request: KernelRequest,
  beforeLowering: () => void,
): { entry: KernelEntry; variant: Variant; isLikeLast?: boolean } {
  const { site } = request;
  const last = reentries.get(site);
  const repeated = last?.entryFor(request);
  if (repeated) return { entry: repeated, variant: last!.variant, isLikeLast: true };
  reentries.delete(site);
  if (!libraries.has(site)) libraries.set(site, new Library(request));
  const library = libraries.get(site)!;
  const { signature, survey } = library.signatureFor(request, beforeLowering);
  const entry = entryOf(request, signature, survey);
  const variant = library.variantFor(entry);
  const reentry = request.isRepeated && Reentry.of(request, entry, variant);
  if (reentry) reentries.set(site, reentry);
  return { entry, variant };
}

/** Undefined where there is no native kernel, and none is being built. */
function nativeBuildOf(
  { engine = settings().engine, pool, name, effort = 'compile' }: KernelRequest,
  variant: Variant,
  costs: KernelCosts,
  lower: () => Program,
): NativeBuild | undefined {
  if (engine === 'wasm') return undefined;
  const machine = pool.sharesMemory ? availableMachine() : 'native kernels run only on the threads back end';
  const isWanted = engine === 'native' || (effort === 'compile' && costs.isWorthBuilding(variant.serialMs));
  const build = typeof machine === 'string' ? machine : variant.nativeBuild(machine, isWanted ? lower : undefined);
  if (engine === 'native' && (typeof build !== 'object' || !build.wait())) {
    // It declines a loop that neither tier compiles, which is left to JavaScript without a word.
    variant.wasmKernel(lower);
    const reason = typeof build === 'object' ? build.failure : build;
    warn({ code: 'no-native-kernel', message: `${name} runs as WebAssembly, because ${reason}.` });
  }
  return typeof build === 'object' ? build : undefined;
}

/** What is written is copied both ways. */
function copiedBy(
  { arrays }: Kernel,
  tier: Tier,
  { columns, range }: KernelEntry,
): { typedBytes: number; numbers: number } {
  const copied = { typedBytes: 0, numbers: 0 };
  columns.forEach((column, at) => {
    const { element, use, slice } = arrays[at]!;
    if (tier === 'native' && isInPlace(column, element)) return;
    const reached = slice ? Math.min(column.length, Math.abs(slice.stride) * (range.end - range.start)) : column.length;
    const numbers = reached * (use === 'read' ? 1 : 2);
    if (ArrayBuffer.isView(column.lists[0])) copied.typedBytes += numbers * ELEMENT_BYTES[element];
    else copied.numbers += numbers;
  });
  return copied;
}
