// Runs an entry in a native kernel: in place on the program's typed arrays, and on copies of its other data.
import { ELEMENT_BYTES, type Element } from '../../kernels/ir.js';
import type { LoadedKernel } from '../../kernels/native/index.js';
import type { Numbers } from '../../kernels/kernel.js';
import type { Range } from '../../protocol/work.js';
import type { Schedule } from '../../settings/schedule.js';
import type { KernelColumn } from './columns.js';
import type { KernelEntry } from './entry.js';
import { BAILED_OUT, leavesChunksOpen, type KernelContext, type RunEnd } from './request.js';
import { Transfer } from './transfer.js';

/** The room for copies is kept for later entries up to this size. Fresh pages cost more than the copying itself. */
const MAX_KEPT_BYTES = 256 * 2 ** 20;
const CACHE_LINE_BYTES = 64;

/** The program cannot replace this getter, so it tells how much memory an array really has. */
const byteLengthOf = Object.getOwnPropertyDescriptor(Object.getPrototypeOf(Int8Array.prototype), 'byteLength')!.get!;

let room = new ArrayBuffer(0);

export function isInPlace({ lists, length }: KernelColumn, element: Element): boolean {
  const [list] = lists;
  return lists.length === 1 && ArrayBuffer.isView(list) && byteLengthOf.call(list) === length * ELEMENT_BYTES[element];
}

export function nativeTransfer(
  entry: KernelEntry,
  { kernel, threads }: LoadedKernel,
  isWorthAligning: (bytes: number) => boolean,
): Transfer {
  const { arrays, readsVectors } = kernel;
  const sizes = entry.columns.map((column, at) => {
    const { element, use, slice } = arrays[at]!;
    const bytes = Math.max(1, column.length) * ELEMENT_BYTES[element];
    // Rows that iterations read in any order take fewer cache lines in an aligned copy.
    const isAligned = use === 'read' && !slice && readsVectors[at] && isWorthAligning(bytes);
    return isInPlace(column, element) && !isAligned ? 0 : Math.ceil(bytes / CACHE_LINE_BYTES) * CACHE_LINE_BYTES;
  });
  const bytes = sizes.reduce((sum, size) => sum + size, CACHE_LINE_BYTES);
  const buffer = bytes <= room.byteLength ? room : threads.newRoom(bytes);
  if (bytes <= MAX_KEPT_BYTES) room = buffer;
  let used = CACHE_LINE_BYTES - (threads.addressOf(buffer) % CACHE_LINE_BYTES);
  const views = entry.columns.map(({ lists, length }, at) => {
    if (sizes[at] === 0) return lists[0] as Numbers;
    const View = globalThis[arrays[at]!.element] as new (
      buffer: ArrayBuffer,
      offset: number,
      length: number,
    ) => Numbers;
    used += sizes[at]!;
    return new View(buffer, used - sizes[at]!, length);
  });
  return new Transfer(entry, kernel, views);
}

export function runNative(
  { request, costs, figures, progress }: KernelContext,
  transfer: Transfer,
  loaded: LoadedKernel,
): RunEnd {
  const { pool, maxWorkers = Infinity, force, schedule } = request;
  const { range, columns, inputs } = transfer.entry;
  const workers = Math.min(pool.size, maxWorkers);
  const bounds = leavesChunksOpen(schedule) ? undefined : scheduledBounds(schedule, range, workers);
  const lengths = columns.map(({ length }) => length);
  loaded.bind(transfer.arrays, lengths, inputs);
  let kernelMs = 0;
  for (let start = range.start; start < range.end; start = transfer.next) {
    if (start > range.start) progress.update(start);
    const { count, threads, lastChunk } = costs.nativeTerms(range.end - start, workers, loaded.kernel);
    const sharing = { threads: bounds ? workers : threads, isMainWorking: !force, lastChunk, bounds };
    const done = loaded.run({ start, end: bounds ? range.end : start + count }, sharing);
    transfer.commit(done.end, done.log ? [done.log] : []);
    kernelMs += done.busyMs;
    figures.costs.workerMs += done.busyMs;
    figures.chunks += done.chunks;
    figures.workerIterations += done.workerIterations;
    figures.workers = Math.max(figures.workers, done.workers);
    if (done.suspects > 0) return { kernelMs, stopped: BAILED_OUT, suspects: done.suspects };
    if (done.end === start) return { kernelMs, stopped: 'there is no memory for its threads' };
    costs.msPerIteration.native = kernelMs / transfer.committed;
  }
  return { kernelMs };
}

function scheduledBounds(schedule: Schedule, range: Range, workers: number): Int32Array {
  const { boundsFor } =
    require('../../runtime/scheduler/sizes.js') as typeof import('../../runtime/scheduler/sizes.js');
  return Int32Array.from(boundsFor(schedule, range, workers));
}
