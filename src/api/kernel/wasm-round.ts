// Iterations of a WebAssembly kernel, as a round for the workers. Threads run them in the main thread's memory. Other
// workers get the arrays that every iteration reads once, and the slices of the others with each chunk.
import { buffersOf, moved, piecesOf, place } from '../../kernels/wasm/runner.js';
import type { CopiedPayload, KernelChunk, KernelOutcome } from '../../kernels/wasm/runner.js';
import type { Range } from '../../protocol/work.js';
import type { Broadcast, ChunkInput, JobResult, Pool } from '../../runtime/pool/index.js';
import type { Round, Setback } from '../../runtime/workload.js';
import { BAILED_OUT } from './request.js';
import type { Transfer } from './transfer.js';
import type { WasmMemory } from './wasm-memory.js';

const RETRIES = 2;

const BAIL_OUT: Setback = {
  cause: 'bail-out',
  extent: 'iteration',
  explain: () => ({ code: 'not-worth-it', message: BAILED_OUT }),
};

export interface WasmEntry {
  readonly transfer: Transfer;
  readonly memory: WasmMemory;
  /** The kernel's, in the cache. */
  readonly key: string;
}

export class WasmRound implements Round<KernelOutcome> {
  readonly count: number;
  readonly isFresh = false;
  readonly job: Round['job'];
  /** If not 0, one of so many iterations after the committed ones bailed out. */
  suspects = 0;
  /** The end of the chunks that have been handed out. */
  #handedOut = 0;

  constructor(
    private readonly entry: WasmEntry,
    private readonly pool: Pool,
    private readonly range: Range,
    bounds: readonly number[] | undefined,
  ) {
    this.count = range.end - range.start;
    const broadcast = pool.sharesMemory ? entry.memory.broadcast() : this.#broadcastCopy();
    // Threads write in place, so two of them must never run the same iterations at once.
    this.job = { broadcast, bounds, retries: RETRIES, race: !pool.sharesMemory, sameEngine: true };
  }

  inputFor(chunk: Range): ChunkInput {
    const { transfer } = this.entry;
    const first = this.range.start;
    const range = moved(chunk, first);
    // A thread that died may have left its slices half written.
    if (this.pool.sharesMemory && chunk.start < this.#handedOut) transfer.restore(range);
    this.#handedOut = Math.max(this.#handedOut, chunk.end);
    const slices = this.pool.sharesMemory
      ? []
      : piecesOf(transfer.kernel, transfer.arrays, transfer.entry.inputs, range, ({ slice }) => slice !== undefined);
    return { input: { first, slices } satisfies KernelChunk, transfer: buffersOf(slices) };
  }

  receive({ value }: JobResult<KernelOutcome>): Setback | undefined {
    this.suspects = value.suspects;
    return value.suspects > 0 ? BAIL_OUT : undefined;
  }

  commit({ range, value }: JobResult<KernelOutcome>): undefined {
    const { transfer } = this.entry;
    place(value.pieces, transfer.arrays);
    transfer.commit(this.range.start + range.end, value.logs);
  }

  close(): void {
    if (!this.pool.sharesMemory) this.job.broadcast.release();
  }

  #broadcastCopy(): Broadcast {
    const { transfer, memory, key } = this.entry;
    const [{ kernel }, { inputs }] = [memory, transfer.entry];
    const pieces = piecesOf(kernel, transfer.arrays, inputs, this.range, ({ use, slice }) => use === 'read' && !slice);
    const lengths = transfer.arrays.map(({ length }) => length);
    return this.pool.broadcast('kernel', { kernel, key, inputs, lengths, pieces } satisfies CopiedPayload);
  }
}
