// Runs an entry whose data is in a WebAssembly memory: on the main thread until workers would pay, and then as a round.
// It ends early once the native kernel is ready to take over.
import type { NativeBuild } from '../../kernels/native/index.js';
import { bytesOf } from '../../kernels/wasm/memory.js';
import type { KernelOutcome } from '../../kernels/wasm/runner.js';
import { CommitOnlyRound } from '../../runtime/commit-only-round.js';
import { CostModel } from '../../runtime/cost-model.js';
import { WASM_WINDOW_MS } from '../../runtime/kernel-costs.js';
import { JobFailure } from '../../runtime/pool/index.js';
import { now } from '../../runtime/round-run.js';
import { BAILED_OUT, leavesChunksOpen, type KernelContext, type RunEnd } from './request.js';
import type { Transfer } from './transfer.js';
import { WasmRound, type WasmEntry } from './wasm-round.js';

export class WasmRun {
  readonly #transfer: Transfer;
  #kernelMs = 0;
  #waitedMs = 0;
  #suspects = 0;
  #failure: string | undefined;
  /** A thread whose chunk was dropped may still be writing, and then the memory cannot be used again. */
  #isMemoryQuiet = true;

  constructor(
    private readonly context: KernelContext,
    private readonly entry: WasmEntry,
    private readonly build: NativeBuild | undefined,
  ) {
    this.#transfer = entry.transfer;
  }

  run(): RunEnd {
    const { memory } = this.entry;
    const { end } = this.#transfer.entry.range;
    const isOver = (): boolean => this.#left === 0 || this.#suspects > 0 || this.#givesWay();
    try {
      while (!isOver() && !this.#needsWorkers()) this.#runWindow(end);
      if (!isOver()) this.#runRound();
    } finally {
      if (this.#isMemoryQuiet) memory.keep();
      else memory.discard();
    }
    const stopped = this.#suspects > 0 ? BAILED_OUT : this.#failure;
    return { kernelMs: this.#kernelMs, waitedMs: this.#waitedMs, suspects: this.#suspects, stopped };
  }

  get #left(): number {
    return this.#transfer.entry.range.end - this.#transfer.next;
  }

  #givesWay(): boolean {
    return this.#transfer.committed > 0 && this.context.costs.isWorthChangingTier(this.#left) && !!this.build?.ready();
  }

  #runWindow(end: number): void {
    const transfer = this.#transfer;
    const [start, startedAtMs] = [transfer.next, now()];
    const done = this.entry.memory.instance.run({ start, end }, () => now() - startedAtMs > WASM_WINDOW_MS);
    const ms = now() - startedAtMs;
    transfer.commit(done.end, done.logs);
    this.#noteKernelMs(ms);
    this.context.figures.costs.workerMs += ms;
    this.#suspects = done.suspects;
    if (done.end < end) this.context.progress.update(done.end);
  }

  #noteKernelMs(ms: number): void {
    const { committed } = this.#transfer;
    this.#kernelMs += ms;
    this.context.costs.wasmMs += ms;
    if (committed > 0) this.context.costs.msPerIteration.wasm = this.#kernelMs / committed;
  }

  /** Until workers have started, and for a rest that is too short to send, the main thread runs the kernel itself. */
  #needsWorkers(): boolean {
    const { request, costs } = this.context;
    const { force, pool, maxWorkers = Infinity, count, msPerIteration } = request;
    const { kernel } = this.entry.memory;
    if (force) return true;
    if (this.build && costs.waitsForBuild(this.build.buildingMs)) return false;
    const isFew = costs.hasFewLongIterations(
      count / pool.size / kernel.grain,
      msPerIteration && count * msPerIteration,
    );
    if (costs.msPerIteration.wasm === undefined && !isFew) return false;
    const lengths = this.#transfer.arrays.map(({ length }) => length);
    const bytes = pool.sharesMemory ? undefined : bytesOf(kernel, lengths);
    const isAlone = maxWorkers < 2 || (pool.size < 2 && pool.sharesMemory);
    if (isAlone || this.#left < 2 || !costs.isWorthARound(this.#left, bytes)) return false;
    if (!isFew && !costs.isWorthStartingWorkers(this.#left)) return false;
    pool.warm('kernel');
    return isFew || pool.readyWorkers() >= Math.min(2, pool.size);
  }

  #runRound(): void {
    const { request, costs, figures } = this.context;
    const { pool, schedule, maxWorkers = Infinity } = request;
    const transfer = this.#transfer;
    const [startedAtMs, kernelMsBefore, retriesBefore] = [now(), this.#kernelMs, figures.retries];
    const threads = Math.min(pool.size, maxWorkers);
    const mayTakePart = pool.sharesMemory && leavesChunksOpen(schedule);
    const own = mayTakePart ? costs.ownIterations(this.#left, threads, this.entry.memory.kernel.grain) : 0;
    const ownEnd = transfer.next + own;
    const { round, run } = this.#roundFrom(ownEnd, own > 0 ? threads - 1 : threads);
    const steps = run.run();
    this.#isMemoryQuiet = !pool.sharesMemory;
    let ownMs = 0;
    try {
      // The first step starts the workers.
      let step = steps.next();
      while (transfer.next < ownEnd && this.#suspects === 0) this.#runWindow(ownEnd);
      ownMs = now() - startedAtMs;
      while (!step.done && this.#suspects === 0 && !this.#givesWay())
        step = steps.next(step.value.kind === 'wait' && step.value.job.nextSync(step.value.timeoutMs));
      this.#suspects ||= round.suspects;
      if (step.done) this.#failure = step.value.setback?.explain().message;
    } catch (error) {
      if (!(error instanceof JobFailure)) throw error;
      this.#failure = error.message;
    } finally {
      steps.return({});
      round.close();
    }
    this.#noteKernelMs(run.times.workerMs);
    const [wallMs, kernelMs] = [now() - startedAtMs, this.#kernelMs - kernelMsBefore];
    costs.noteRound(wallMs, kernelMs, Math.min(threads, figures.workers + Number(own > 0)));
    if (this.#left > 0) return;
    if (own > 0) costs.noteSpeeds(own / ownMs, round.count / run.times.workerMs);
    this.#waitedMs = Math.max(0, wallMs - kernelMs);
    this.#isMemoryQuiet ||= figures.retries === retriesBefore;
  }

  #roundFrom(start: number, workers: number): { round: WasmRound; run: CommitOnlyRound<KernelOutcome> } {
    const { request, costs, figures, progress } = this.context;
    const { name, pool, maxWorkers, force } = request;
    const { end } = this.#transfer.entry.range;
    const min = Math.min(this.entry.memory.kernel.grain, Math.ceil((end - start) / workers));
    const isOpen = leavesChunksOpen(request.schedule);
    const isCutInAdvance = isOpen && costs.isShortRound(end - start, workers);
    const bounds = isCutInAdvance ? costs.shortRoundBounds(end - start, workers, min) : undefined;
    const round = new WasmRound(this.entry, pool, { start, end }, bounds);
    const schedule = isOpen ? { name: 'auto' as const, min } : request.schedule;
    const placement = { poolOf: () => pool, schedule, maxWorkers, isCluster: false };
    // The round compares its workers with the main thread running the same kernel, not JavaScript.
    const model = Object.assign(new CostModel(force), { msPerIteration: costs.msPerIteration.wasm });
    const context = { name, model, figures, placement, pool, progress, before: start };
    return { round, run: new CommitOnlyRound(round, context, 0) };
  }
}
