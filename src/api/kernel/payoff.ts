// Decides whether a loop's kernel pays, and whether its workers do: from estimates at first, and from its own times later.
import { decline } from '../../kernels/declined.js';
import type { Kernel } from '../../kernels/kernel.js';
import type { Entry } from './entry.js';
import { isInPlace } from './native-run.js';
import type { KernelRequest } from './request.js';

/** Loading the compiler and compiling a small loop, with the cache cold. */
const COMPILE_MS = 100;
/** Copying one number each way: of a typed array, for each byte, and of anything else. */
const TYPED_BYTE_MS = 1e-7;
const PLAIN_NUMBER_MS = 3e-6;
/** The least that a job costs on threads and elsewhere, and what it costs to send a byte there. */
const THREAD_JOB_MS = 0.3;
const COPIED_JOB_MS = 3;
const SENT_BYTE_MS = 4e-6;
/** A loop is left to JavaScript once this many entries have lost this much against it, and no other has made up for it. */
const MAX_LOSSES = 3;
const MAX_DEBT_MS = 50;
/** One entry moves the master's share only this part of the way, as its times are noisy. Both sides keep some work. */
const SHARE_STEP = 0.25;
const LEAST_SHARE = 0.1;

export class Payoff {
  /** Of the kernel alone, on one thread, as last measured. */
  msPerIteration: number | undefined;
  /** The part of an entry that the master runs when it shares one with a single worker. */
  masterShare = 0.5;
  /** The time that JavaScript has spent on this loop for want of a kernel. */
  private forgoneMs = 0;
  private losses = 0;
  private debtMs = 0;
  /** How much longer the last few jobs took than their workers' even share. */
  private readonly jobsMs = [0, 0, 0];
  private readonly kernels = new WeakSet<Kernel>();

  get isHopeless(): boolean {
    return this.losses >= MAX_LOSSES && this.debtMs > MAX_DEBT_MS;
  }

  /** Compiling waits until the loop has cost as much as compiling will. */
  requireWorthCompiling({ force, count, msPerIteration }: KernelRequest): void {
    if (force || msPerIteration === undefined || this.forgoneMs >= COMPILE_MS) return;
    this.forgoneMs += count * msPerIteration;
    if (this.forgoneMs < COMPILE_MS) decline('it is too short to pay for compiling');
  }

  requireWorthCopying(
    { force, count, msPerIteration }: KernelRequest,
    { columns }: Entry,
    { arrays }: Kernel,
    isNative: boolean,
  ): void {
    if (force || msPerIteration === undefined) return;
    const copyMs = columns.reduce((sum, { length, lists }, at) => {
      if (isNative && isInPlace(columns[at]!, arrays[at]!.element)) return sum;
      const [first] = lists;
      const each = ArrayBuffer.isView(first)
        ? TYPED_BYTE_MS * (first as Uint8Array).BYTES_PER_ELEMENT
        : PLAIN_NUMBER_MS;
      const { use, slice } = arrays[at]!;
      const copied = slice ? Math.min(length, Math.abs(slice.stride) * count) : length;
      return sum + copied * each * (use === 'read' ? 1 : 2);
    }, 0);
    if (copyMs > count * Math.max(msPerIteration, this.msPerIteration ?? 0))
      decline('copying its data would take longer than the loop');
  }

  /** Whether workers would finish these iterations sooner than the master. `bytes` are sent to those that do not share its memory. */
  isWorthAJob(iterations: number, bytes: number | undefined): boolean {
    const leastMs = bytes === undefined ? THREAD_JOB_MS : COPIED_JOB_MS + bytes * SENT_BYTE_MS;
    return iterations * (this.msPerIteration ?? Infinity) > 2 * Math.max(leastMs, Math.min(...this.jobsMs));
  }

  recordJob(wallMs: number, workerMs: number, workers: number): void {
    this.jobsMs.shift();
    this.jobsMs.push(wallMs - workerMs / Math.max(1, workers));
  }

  /** Moves the share towards the one at which both would have finished together. Speeds are iterations a millisecond. */
  recordPair(masterSpeed: number, workerSpeed: number): void {
    const level = masterSpeed / (masterSpeed + workerSpeed);
    if (!(level > 0)) return;
    const bounded = Math.min(Math.max(level, LEAST_SHARE), 1 - LEAST_SHARE);
    this.masterShare += SHARE_STEP * (bounded - this.masterShare);
  }

  /** An entry took `ms`, and the kernel itself `kernelMs` over all threads. */
  recordRun(request: KernelRequest, kernel: Kernel, iterations: number, ms: number, kernelMs: number): void {
    // A busy moment must not keep the workers away for good.
    this.jobsMs.forEach((jobMs, at) => (this.jobsMs[at] = jobMs * 0.9));
    // A kernel's first entry pays for loading it.
    if (!this.kernels.has(kernel)) return void this.kernels.add(kernel);
    // The probe's few iterations may be the cheapest, so JavaScript's time is judged from the kernel's too.
    const gain = Math.max(1, kernel.estimate.scalar / kernel.estimate.compiled || 1);
    const serialMs = iterations && Math.max(iterations * (request.msPerIteration ?? Infinity), gain * kernelMs);
    this.recordLoss(request, ms - serialMs);
  }

  /** Against JavaScript. A gain is negative. */
  recordLoss({ force }: KernelRequest, ms: number): void {
    if (force) return;
    this.debtMs = Math.max(0, this.debtMs + ms);
    if (this.debtMs === 0) this.losses = 0;
    else if (ms > 0) this.losses++;
  }
}
