// A kernel on a worker. On threads it runs in the main thread's memory. Elsewhere it has its own: whole arrays come with
// the broadcast, each chunk brings its slices, and those that it wrote go back.
import type { ChunkResult, Range, Runner } from '../../protocol/work.js';
import { spanOf, type Kernel, type Numbers, type PlacedArray, type WasmKernel } from '../kernel.js';
import { KernelInstance, optimisedModule, type KernelProgress } from './instance.js';
import { arraysIn, inputsIn, newMemory } from './memory.js';

/** A part of one of the kernel's arrays. */
export interface ArrayPiece {
  readonly array: number;
  readonly from: number;
  readonly values: Numbers;
}

export interface SharedPayload {
  readonly kernel: WasmKernel;
  readonly module: WebAssembly.Module;
  readonly memory: WebAssembly.Memory;
}

export interface CopiedPayload {
  readonly kernel: WasmKernel;
  /** Equal for equal kernels. */
  readonly key: string;
  readonly inputs: readonly number[];
  readonly lengths: readonly number[];
  readonly pieces: readonly ArrayPiece[];
}

/** A round numbers its iterations from 0, which is the kernel's iteration `first`. */
export interface KernelChunk {
  readonly first: number;
  readonly slices: readonly ArrayPiece[];
}

export interface KernelOutcome {
  readonly logs: KernelProgress['logs'];
  readonly suspects: number;
  readonly pieces: readonly ArrayPiece[];
}

interface Own {
  readonly key: string;
  readonly memory: WebAssembly.Memory;
  readonly instance: KernelInstance;
}

/** A worker keeps its last memory for the loop's next entry, unless it is larger than this. */
const MAX_SPARE_BYTES = 256 * 2 ** 20;

let spare: Own | undefined;

export function open(payload: SharedPayload | CopiedPayload): Runner<KernelChunk, KernelOutcome> {
  if (!('memory' in payload)) return openCopy(payload);
  const instance = new KernelInstance(payload.kernel, payload.module, payload.memory);
  return {
    run: (range, { first }, { cancelled }) => resultOf(instance.run(moved(range, first), cancelled), first, []),
  };
}

function openCopy({ kernel, key, inputs, lengths, pieces }: CopiedPayload): Runner<KernelChunk, KernelOutcome> {
  const own = spare?.key === key ? spare : newOwn(kernel, key);
  spare = undefined;
  const arrays = arraysIn(kernel, own.memory, lengths);
  inputsIn(own.memory, inputs.length).set(inputs);
  place(pieces, arrays);
  return {
    run(range, { first, slices }, { cancelled }) {
      place(slices, arrays);
      const progress = own.instance.run(moved(range, first), cancelled);
      const ran = { start: first + range.start, end: progress.end };
      return resultOf(
        progress,
        first,
        piecesOf(kernel, arrays, inputs, ran, ({ use }) => use === 'sliced'),
      );
    },
    close() {
      if (kernel.dataBytes <= MAX_SPARE_BYTES) spare = own;
    },
  };
}

export function moved({ start, end }: Range, by: number): Range {
  return { start: start + by, end: end + by };
}

function newOwn(kernel: WasmKernel, key: string): Own {
  const memory = newMemory(kernel, 1);
  return { key, memory, instance: new KernelInstance(kernel, optimisedModule(kernel.wasm), memory) };
}

function resultOf(
  { end, suspects, logs }: KernelProgress,
  first: number,
  pieces: readonly ArrayPiece[],
): ChunkResult<KernelOutcome> {
  return {
    end: end - first,
    final: suspects > 0,
    value: { logs, suspects, pieces },
    transfer: [...logs.map(({ buffer }) => buffer), ...buffersOf(pieces)],
  };
}

/** Copies of what a range may touch of the chosen arrays. */
export function piecesOf(
  kernel: Kernel,
  arrays: readonly Numbers[],
  inputs: readonly number[],
  range: Range,
  isChosen: (array: PlacedArray) => boolean,
): ArrayPiece[] {
  return kernel.arrays.flatMap((placed, array) => {
    if (!isChosen(placed)) return [];
    const [from, to] = spanOf(placed.slice, range, inputs, arrays[array]!.length);
    return [{ array, from, values: arrays[array]!.slice(from, to) }];
  });
}

export function buffersOf(pieces: readonly ArrayPiece[]): ArrayBuffer[] {
  return pieces.map(({ values }) => values.buffer as ArrayBuffer);
}

export function place(pieces: readonly ArrayPiece[], arrays: readonly Numbers[]): void {
  for (const { array, from, values } of pieces) arrays[array]!.set(values, from);
}
