// Runs an entry in a native kernel: in place on the program's typed arrays, and on copies of its other data.
import { ELEMENT_BYTES, type Element } from '../../kernels/ir.js';
import type { Kernel } from '../../kernels/kernel.js';
import type { LoadedKernel } from '../../kernels/native/index.js';
import type { Numbers } from '../../kernels/run/memory.js';
import { boundsFor } from '../../runtime/scheduler/sizes.js';
import type { Column } from './columns.js';
import type { Entry } from './entry.js';
import { BAILED_OUT, leavesChunksOpen, NOTHING, type KernelRequest, type KernelRun } from './request.js';
import { Transfer } from './transfer.js';

/** Handing out a chunk takes a few percent of this, and a range of less than two is not shared. */
const SHORTEST_CHUNK_MS = 0.01;
const CYCLES_PER_MS = 3e6;
/** The room for copies is kept for later entries up to this size. Fresh pages cost more than the copying itself. */
const MAX_KEPT_BYTES = 256 * 2 ** 20;
const CACHE_LINE_BYTES = 64;

/** The program cannot replace this getter, so it tells how much memory an array really has. */
const byteLengthOf = Object.getOwnPropertyDescriptor(Object.getPrototypeOf(Int8Array.prototype), 'byteLength')!.get!;

let room = new ArrayBuffer(0);
/** On one thread, as last measured. */
const msPerIteration = new WeakMap<LoadedKernel, number>();

export function isInPlace({ lists, length }: Column, element: Element): boolean {
  const [list] = lists;
  return lists.length === 1 && ArrayBuffer.isView(list) && byteLengthOf.call(list) === length * ELEMENT_BYTES[element];
}

export function nativeTransfer(entry: Entry, kernel: Kernel): Transfer {
  const { arrays } = kernel;
  const sizes = entry.columns.map((column, at) => {
    const { element } = arrays[at]!;
    const bytes = isInPlace(column, element) ? 0 : Math.max(1, column.length) * ELEMENT_BYTES[element];
    return Math.ceil(bytes / CACHE_LINE_BYTES) * CACHE_LINE_BYTES;
  });
  const bytes = sizes.reduce((sum, size) => sum + size, 0);
  const buffer = bytes <= room.byteLength ? room : new ArrayBuffer(bytes);
  if (bytes <= MAX_KEPT_BYTES) room = buffer;
  let used = 0;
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
  request: KernelRequest,
  transfer: Transfer,
  loaded: LoadedKernel,
): KernelRun & { kernelMs: number } {
  const { pool, maxWorkers = Infinity, force, schedule } = request;
  const { range, columns, inputs } = transfer.entry;
  const workers = Math.min(pool.size, maxWorkers);
  const bounds = leavesChunksOpen(schedule) ? undefined : Int32Array.from(boundsFor(schedule, range, workers));
  const run = { ...NOTHING, tier: 'native' as const, suspects: 0, kernelMs: 0 };
  loaded.bind(
    transfer.arrays,
    columns.map(({ length }) => length),
    inputs,
  );
  try {
    while (transfer.next < range.end && run.suspects === 0) {
      const start = transfer.next;
      const lastChunk =
        SHORTEST_CHUNK_MS / (msPerIteration.get(loaded) ?? loaded.kernel.estimate.compiled / CYCLES_PER_MS);
      const isShared = force || !!bounds || !msPerIteration.has(loaded) || range.end - start > 2 * lastChunk;
      const sharing = {
        threads: isShared ? workers : 1,
        isMainWorking: !force,
        lastChunk: force ? 1 : lastChunk,
        bounds,
      };
      const progress = loaded.run({ start, end: range.end }, sharing);
      transfer.commit(progress.end, progress.log ? [progress.log] : []);
      if (progress.end > start) msPerIteration.set(loaded, progress.busyMs / (progress.end - start));
      run.suspects = progress.end > start ? progress.suspects : progress.suspects || range.end - start;
      run.kernelMs += progress.busyMs;
      run.chunks += progress.chunks;
      run.workerIterations += progress.workerIterations;
      run.workers = Math.max(run.workers, progress.workers);
    }
  } finally {
    transfer.finish();
  }
  return { ...run, committed: transfer.committed, ...(run.suspects > 0 && { stopped: BAILED_OUT }) };
}
