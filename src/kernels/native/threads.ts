// Loads built kernels through koffi, and runs ranges of their iterations on the native threads.
import type * as Koffi from 'koffi';
import type { Range } from '../../protocol/work.js';
import { decline } from '../declined.js';
import { ELEMENT_BYTES } from '../ir.js';
import { shiftOf, type NativeKernel } from '../kernel.js';
import { ARRAY_FIELDS, JOB_FIELDS } from './abi.js';

const FIELD = Object.fromEntries(JOB_FIELDS.map((name, at) => [name, at])) as Record<
  (typeof JOB_FIELDS)[number],
  number
>;

/** A chunk saves its slices in so few bytes that they are still in the cache when it writes them. */
const SAVED_CHUNK_BYTES = 128 * 1024;

/** How a range is shared out. */
export interface Sharing {
  readonly threads: number;
  /** If so, the main thread is one of them. Otherwise it only waits. */
  readonly isMainWorking: boolean;
  /** Chunks shrink towards the range's end, down to this many iterations. */
  readonly lastChunk: number;
  /** The end of every chunk, for a named schedule. */
  readonly bounds?: Int32Array | undefined;
}

export interface NativeProgress {
  /** The arrays are as the serial loop leaves them before this iteration. */
  readonly end: number;
  /** If not 0, one of so many iterations from `end` bailed out. */
  readonly suspects: number;
  /** Valid until the next run. */
  readonly log: Float64Array | undefined;
  readonly chunks: number;
  /** The threads other than the main one whose chunks were committed, and their iterations. */
  readonly workers: number;
  readonly workerIterations: number;
  /** In the kernel, over all threads. */
  readonly busyMs: number;
}

export class NativeThreads {
  private readonly koffi = require('koffi') as typeof Koffi;
  private readonly library: Koffi.LibraryHandle;
  readonly runJob: (job: Float64Array) => void;
  private readonly copyLog: (log: Float64Array, length: number) => void;
  private readonly mergeBits: (numbers: Int32Array, length: number, lowAndHigh: Int32Array) => void;
  private readonly preferHugePages: (room: ArrayBuffer, bytes: number) => void;
  private readonly mathFunctions = new Map<string, bigint | undefined>();
  private log = new Float64Array(0);

  /** `path` is that of the library built from `THREADS_SOURCE`. */
  constructor(path: string) {
    this.library = this.koffi.load(path);
    this.runJob = this.library.func('parfor_run', 'void', ['void *']);
    this.copyLog = this.library.func('parfor_take_log', 'void', ['void *', 'int']);
    this.preferHugePages = this.library.func('parfor_prefer_huge_pages', 'void', ['void *', 'size_t']);
    this.mergeBits = this.library.func('parfor_merge_bits', 'void', ['void *', 'int', 'void *']);
  }

  load(kernel: NativeKernel, path: string): LoadedKernel {
    const math = BigUint64Array.from(kernel.mathFunctions, (name) => this.mathFunction(name));
    const library = this.koffi.load(path);
    return new LoadedKernel(this, kernel, library, math);
  }

  /** Of a typed array or a symbol. A typed array's data does not move once this has been asked. */
  addressOf(value: unknown): number {
    return Number(this.koffi.address(value));
  }

  /** Memory for copies of the program's data. */
  newRoom(bytes: number): ArrayBuffer {
    const room = new ArrayBuffer(bytes);
    this.preferHugePages(room, bytes);
    return room;
  }

  takeLog(length: number): Float64Array | undefined {
    if (length === 0) return undefined;
    if (this.log.length < length) this.log = new Float64Array(2 * length);
    this.copyLog(this.log, length);
    return this.log.subarray(0, length);
  }

  /** The bits of all the numbers that are not negative, and those of the others' complements with the lowest set. */
  mergedBitsOf(numbers: Int32Array, length: number): { low: number; high: number } {
    const merged = new Int32Array(2);
    this.mergeBits(numbers, length, merged);
    return { low: merged[0]!, high: merged[1]! };
  }

  private mathFunction(name: string): bigint {
    if (!this.mathFunctions.has(name)) {
      const { findMathFunction } = require('./math.js') as typeof import('./math.js');
      this.mathFunctions.set(name, findMathFunction(this.koffi, this.library, name));
    }
    return this.mathFunctions.get(name) ?? decline(`this build of Node does not export its Math.${name}`);
  }
}

export class LoadedKernel {
  /** `JOB_FIELDS`, the `ARRAY_FIELDS` of each array, and the inputs. */
  private job = new Float64Array(0);

  constructor(
    readonly threads: NativeThreads,
    readonly kernel: NativeKernel,
    /** koffi unloads a library that nothing refers to. */
    private readonly library: Koffi.LibraryHandle,
    private readonly math: BigUint64Array,
  ) {}

  /** Points the kernel at an entry's data. The caller keeps the arrays alive, and vouches for their lengths. */
  bind(arrays: readonly ArrayBufferView[], lengths: readonly number[], inputs: readonly number[]): void {
    const { kernel, threads } = this;
    const inputsAt = JOB_FIELDS.length + ARRAY_FIELDS.length * arrays.length;
    if (this.job.length === 0) this.newJob(inputsAt, inputs.length);
    const { job } = this;
    kernel.arrays.forEach(({ element, use, slice }, array) => {
      const length = lengths[array]!;
      const isSaved = kernel.mayBail && use === 'sliced';
      const shift = isSaved ? shiftOf(slice!, inputs) : 0;
      let at = JOB_FIELDS.length + ARRAY_FIELDS.length * array;
      // A lane that is masked out reads position 0, even of an empty array.
      job[at++] = threads.addressOf(length > 0 ? arrays[array] : job);
      job[at++] = length;
      if (!isSaved) return;
      job[at++] = ELEMENT_BYTES[element];
      job[at++] = slice!.stride;
      job[at++] = slice!.low + shift;
      job[at] = slice!.high + shift;
    });
    inputs.forEach((input, at) => (job[inputsAt + at] = input));
  }

  /** Runs at least the first iteration, unless that bails out. It stops early once it has logged a few megabytes. */
  run({ start, end }: Range, { threads, isMainWorking, lastChunk, bounds }: Sharing): NativeProgress {
    const { job } = this;
    job[FIELD.start] = start;
    job[FIELD.end] = end;
    job[FIELD.threads] = threads;
    job[FIELD.isMainWorking] = Number(isMainWorking);
    // A kernel that logs may bail out too.
    job[FIELD.isOrdered] = Number(this.kernel.mayBail || !!bounds);
    job[FIELD.lastChunk] = lastChunk;
    job[FIELD.bounds] = bounds ? this.threads.addressOf(bounds) : 0;
    job[FIELD.boundCount] = bounds?.length ?? 0;
    this.threads.runJob(job);
    return {
      end: job[FIELD.committedEnd]!,
      suspects: job[FIELD.suspects]!,
      log: this.threads.takeLog(job[FIELD.logLength]!),
      chunks: job[FIELD.chunks]!,
      workers: job[FIELD.workers]!,
      workerIterations: job[FIELD.workerIterations]!,
      busyMs: job[FIELD.busyMs]!,
    };
  }

  private newJob(inputsAt: number, inputs: number): void {
    const { kernel, threads } = this;
    const job = (this.job = new Float64Array(inputsAt + inputs));
    const savedBytes = kernel.arrays.reduce(
      (sum, { element, use, slice }) => sum + (use === 'sliced' ? Math.abs(slice!.stride) * ELEMENT_BYTES[element] : 0),
      0,
    );
    job[FIELD.kernel] = threads.addressOf(this.library.symbol('parfor_kernel'));
    job[FIELD.math] = threads.addressOf(this.math);
    job[FIELD.inputs] = threads.addressOf(job) + inputsAt * Float64Array.BYTES_PER_ELEMENT;
    job[FIELD.arrayCount] = kernel.arrays.length;
    job[FIELD.workspaceBytes] = kernel.workspaceBytes;
    job[FIELD.grain] = kernel.grain;
    job[FIELD.smallestChunk] = job[FIELD.chunk] = kernel.tile ?? kernel.grain;
    job[FIELD.largestChunk] = kernel.tile ?? (kernel.mayBail ? SAVED_CHUNK_BYTES / savedBytes : Infinity);
  }
}
