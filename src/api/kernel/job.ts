// Runs a range of an entry's iterations on the workers.
import { buffersOf, piecesOf, place, type CopiedPayload, type KernelOutcome } from '../../kernels/run/runner.js';
import type { Range } from '../../protocol/work.js';
import type { Broadcast, ChunkInput, Job, JobFigures } from '../../runtime/pool/index.js';
import type { KernelMemory } from './memory.js';
import { BAILED_OUT, leavesChunksOpen, type KernelRequest } from './request.js';
import type { Transfer } from './transfer.js';

const RETRIES = 2;
const POLL_MS = 1000;
/** A worker waits for its next chunk about a tenth of this time. */
const SHORTEST_CHUNK_MS = 1;

interface JobData {
  readonly transfer: Transfer;
  readonly memory: KernelMemory;
  /** The kernel's, in the cache. */
  readonly key: string;
}

export interface JobTerms {
  readonly range: Range;
  readonly workers: number;
  readonly msPerIteration: number | undefined;
  /** A short job's chunks are cut in advance. */
  readonly isShort: boolean;
}

export interface JobEnd {
  readonly figures: JobFigures;
  /** The workers' own time. */
  readonly workerMs: number;
  readonly stopped: string | undefined;
  readonly suspects: number;
}

/** It starts at once. Follow it when all before its range is committed, and close it in any case. */
export class KernelJob {
  private readonly broadcast: Broadcast;
  private readonly transfer: Transfer;
  private readonly job: Job<KernelOutcome>;

  constructor(
    private readonly request: KernelRequest,
    data: JobData,
    { range, workers, msPerIteration, isShort }: JobTerms,
  ) {
    const { name, pool, schedule, maxWorkers } = request;
    const { transfer, memory } = data;
    this.transfer = transfer;
    const iterations = range.end - range.start;
    const min = Math.min(memory.kernel.grain, Math.ceil(iterations / workers));
    const isAuto = leavesChunksOpen(schedule);
    this.broadcast = pool.sharesMemory ? memory.broadcast() : broadcastCopy(request, data, range);
    this.job = pool.start<KernelOutcome>({
      name,
      broadcast: this.broadcast,
      range,
      schedule: isAuto ? { name: 'auto', min } : schedule,
      bounds: isAuto && isShort ? boundsOf(range, workers, min, SHORTEST_CHUNK_MS / msPerIteration!) : undefined,
      maxWorkers,
      inputFor: pool.sharesMemory ? restoring(transfer, range) : (chunk) => slicesFor(transfer, chunk),
      retries: RETRIES,
      // Threads write in place, so two of them must never run the same iterations at once.
      race: !pool.sharesMemory,
      msPerIteration,
      sameEngine: true,
    });
  }

  /** Commits the chunks until one fails or bails out. */
  follow(shouldStop: () => boolean): JobEnd {
    const { job, transfer } = this;
    let workerMs = 0;
    for (;;) {
      if (shouldStop()) return { figures: job.figures, workerMs, stopped: undefined, suspects: 0 };
      const step = job.nextSync(POLL_MS);
      if (!step) continue;
      if (step.type === 'end') return { figures: job.figures, workerMs, stopped: undefined, suspects: 0 };
      if (step.type === 'failure')
        return { figures: job.figures, workerMs, stopped: step.failure.message, suspects: 0 };
      workerMs += step.workerMs;
      place(step.value.pieces, transfer.arrays);
      transfer.commit(step.range.end, step.value.logs);
      if (step.final) return { figures: job.figures, workerMs, stopped: BAILED_OUT, suspects: step.value.suspects };
    }
  }

  close(): void {
    this.job.cancel();
    if (!this.request.pool.sharesMemory) this.broadcast.release();
  }
}

function broadcastCopy(
  { pool }: KernelRequest,
  { memory: { kernel }, transfer: { entry, arrays }, key }: JobData,
  range: Range,
): Broadcast {
  const { inputs } = entry;
  const pieces = piecesOf(kernel, arrays, inputs, range, ({ use, slice }) => use === 'read' && !slice);
  const lengths = arrays.map(({ length }) => length);
  return pool.broadcast('kernel', { kernel, key, inputs, lengths, pieces } satisfies CopiedPayload);
}

function slicesFor({ kernel, entry, arrays }: Transfer, range: Range): ChunkInput {
  const input = piecesOf(kernel, arrays, entry.inputs, range, ({ slice }) => slice !== undefined);
  return { input, transfer: buffersOf(input) };
}

/** A thread that died may have left its slices half written. */
function restoring(transfer: Transfer, whole: Range): (range: Range) => ChunkInput {
  let handedOut = whole.start;
  return (range) => {
    if (range.start < handedOut) transfer.restore(range);
    handedOut = Math.max(handedOut, range.end);
    return { input: undefined };
  };
}

/** Factoring, in whole grains, down to chunks of about `least` iterations. */
function boundsOf({ start, end }: Range, workers: number, grain: number, least: number): number[] {
  if (workers === 1) return [end];
  const bounds: number[] = [];
  for (let at = start; at < end;) {
    const share = (end - at) / workers;
    const size = Math.ceil((share < 2 * least ? share : share / 2) / grain) * grain;
    for (let worker = 0; worker < workers && at < end; worker++) bounds.push((at = Math.min(at + size, end)));
  }
  return bounds;
}
