// Shares the iterations of an entry whose data is in the kernel's memory between the master and the workers.
import { bytesOf } from '../../kernels/run/memory.js';
import { KernelJob } from './job.js';
import type { KernelMemory } from './memory.js';
import type { Payoff } from './payoff.js';
import { BAILED_OUT, leavesChunksOpen, NOTHING, type KernelRequest, type KernelRun } from './request.js';
import type { Transfer } from './transfer.js';

/** How long the master runs the kernel itself before it looks for workers again. */
const STINT_MS = 2;
/** A job this short is over before `auto` could learn anything. */
const SHORT_JOB_MS = 100;

export interface Ready {
  readonly transfer: Transfer;
  readonly memory: KernelMemory;
  /** The kernel's, in the cache. */
  readonly key: string;
  /** Of the native kernel that is to take over. */
  nativeState(): 'none' | 'building' | 'ready';
}

const now = performance.now.bind(performance);

export class Execution {
  /** In the kernel, over all threads. */
  kernelMs = 0;
  /** What a job took beyond that. It speaks against the workers, not against the kernel. */
  waitedMs = 0;
  private readonly transfer: Transfer;
  /** A thread whose chunk was dropped may still be writing, and then the memory cannot be used again. */
  private isMemoryQuiet = true;

  constructor(
    private readonly request: KernelRequest,
    private readonly ready: Ready,
    private readonly payoff: Payoff,
  ) {
    this.transfer = ready.transfer;
  }

  run(): KernelRun {
    const { transfer } = this;
    const { end } = transfer.entry.range;
    try {
      const suspects = this.runOnMaster(end, () => this.isSuperseded() || this.needsWorkers());
      const isOver = suspects > 0 || transfer.next === end || this.isSuperseded();
      return isOver ? this.endOnMaster(suspects) : this.runWithWorkers();
    } finally {
      transfer.finish();
      if (this.isMemoryQuiet) this.ready.memory.keep();
      else this.ready.memory.discard();
    }
  }

  private isSuperseded(): boolean {
    return this.committed > 0 && !this.request.force && this.ready.nativeState() === 'ready';
  }

  private get committed(): number {
    return this.transfer.next - this.transfer.entry.range.start;
  }

  /** Returns how many iterations are in doubt after a bail-out, or else 0. */
  private runOnMaster(end: number, shouldStop: () => boolean): number {
    const { transfer } = this;
    while (transfer.next < end && !shouldStop()) {
      const [start, startedAtMs] = [transfer.next, now()];
      const progress = this.ready.memory.instance.run({ start, end }, () => now() - startedAtMs > STINT_MS);
      this.kernelMs += now() - startedAtMs;
      transfer.commit(progress.end, progress.logs);
      if (progress.end > start) this.payoff.msPerIteration = this.kernelMs / this.committed;
      if (progress.suspects > 0) return progress.suspects;
    }
    return 0;
  }

  private endOnMaster(suspects: number): KernelRun {
    const run = { ...NOTHING, committed: this.committed };
    return suspects > 0 ? { ...run, stopped: BAILED_OUT, suspects } : run;
  }

  private runWithWorkers(): KernelRun {
    const { request, transfer, payoff } = this;
    const { pool, maxWorkers = Infinity } = request;
    const [start, { end }] = [transfer.next, transfer.entry.range];
    const [startedAtMs, kernelMsBefore] = [now(), this.kernelMs];
    const threads = Math.min(pool.size, maxWorkers);
    const { msPerIteration } = payoff;
    const isShort = (end - start) * (msPerIteration ?? Infinity) < SHORT_JOB_MS * threads;
    const ownEnd = start + (isShort && threads === 2 ? this.ownIterations(end - start) : 0);
    const workers = ownEnd > start ? threads - 1 : threads;
    const range = { start: ownEnd, end };
    this.isMemoryQuiet = !pool.sharesMemory;
    const job = new KernelJob(request, this.ready, { range, workers, msPerIteration, isShort });
    try {
      const ownSuspects = this.runOnMaster(ownEnd, () => false);
      if (ownSuspects > 0) return this.endOnMaster(ownSuspects);
      const ownMs = now() - startedAtMs;
      const { figures, workerMs, stopped, suspects } = job.follow(() => this.isSuperseded());
      this.kernelMs += workerMs;
      const [wallMs, jobKernelMs] = [now() - startedAtMs, this.kernelMs - kernelMsBefore];
      payoff.recordJob(wallMs, jobKernelMs, figures.workers + threads - workers);
      if (transfer.next > ownEnd) payoff.msPerIteration = this.kernelMs / this.committed;
      const run = { ...figures, committed: this.committed, workerIterations: transfer.next - ownEnd };
      if (stopped) return { ...run, stopped, suspects };
      if (transfer.next < end) return run;
      if (ownEnd > start) payoff.recordPair((ownEnd - start) / ownMs, (end - ownEnd) / workerMs);
      this.waitedMs = Math.max(0, wallMs - jobKernelMs);
      this.isMemoryQuiet ||= figures.retries === 0;
      return run;
    } finally {
      job.close();
    }
  }

  /**
   * In a short job on two threads the master takes the place of one: a third thread that wakes for every chunk would
   * take turns with them on their cores. With more workers it is needed for handing out chunks.
   */
  private ownIterations(iterations: number): number {
    const { force, pool, schedule } = this.request;
    if (force || !pool.sharesMemory || !leavesChunksOpen(schedule)) return 0;
    const { grain } = this.ready.memory.kernel;
    const own = Math.round((iterations * this.payoff.masterShare) / grain) * grain;
    return own < iterations ? own : 0;
  }

  /** Until workers have started, and for a rest that is too short to send, the master runs the kernel itself. */
  private needsWorkers(): boolean {
    const { request, payoff } = this;
    const { entry, next } = this.transfer;
    const { kernel } = this.ready.memory;
    const { force, pool, maxWorkers = Infinity, count } = request;
    if (force) return true;
    // Starting workers would take the cores from the C compiler, and they would hardly have begun when it ends.
    if (this.ready.nativeState() === 'building') return false;
    const iterations = entry.range.end - next;
    // An iteration may be long, so a loop of a few does not spend one on finding out.
    const isFew = count <= 4 * pool.size * kernel.grain && count * (request.msPerIteration ?? Infinity) > 1000;
    if (payoff.msPerIteration === undefined && !isFew) return false;
    const lengths = entry.columns.map(({ length }) => length);
    const bytes = pool.sharesMemory ? undefined : bytesOf(kernel, lengths);
    const isAlone = maxWorkers < 2 || (pool.size < 2 && pool.sharesMemory);
    if (isAlone || iterations < 2 || !payoff.isWorthAJob(iterations, bytes)) return false;
    pool.warm('kernel');
    return isFew || pool.readyWorkers() >= Math.min(2, pool.size);
  }
}
