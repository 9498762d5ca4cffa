// What the compiler tells the main thread and the workers. All of it is plain data, so that it can be cached and sent.
import type { Element } from './ir.js';
import type { ValueRange } from './range.js';

export type { DataArray, Signature } from './signature.js';

export type Numbers = InstanceType<(typeof globalThis)[Element]>;

/** What a kernel is specialised on. It may run only where the data is within these. */
export interface Facts {
  readonly iterations: ValueRange;
  readonly inputs: readonly ValueRange[];
  readonly arrays: readonly { readonly capacity: number; readonly values: ValueRange }[];
}

/** Iteration t touches only the positions from `low` to `high`, moved by `stride * t` and by the inputs' multiples. */
export interface KernelSlice {
  readonly stride: number;
  readonly low: number;
  readonly high: number;
  readonly terms: readonly (readonly [input: number, factor: number])[];
}

export interface PlacedArray {
  readonly element: Element;
  /** `sliced`: each iteration writes its own slice. `ordered`: only the main thread writes it, from the log. */
  readonly use: 'read' | 'sliced' | 'ordered';
  /** The slices of an array that is only read may overlap. */
  readonly slice?: KernelSlice | undefined;
}

/** A WebAssembly kernel's memory starts with a count of the workspaces that are taken. The inputs follow, as doubles. */
export const INPUTS_OFFSET = 8;

/** A workspace starts with the log's buffer. Its local arrays follow. */
export const LOG_BYTES = 64 * 1024;

/** What a WebAssembly kernel's function returns in place of the log's length, when the range is left to JavaScript. */
export const BAILED = -1;

/** What the cost model expects of one iteration, in processor cycles. */
export interface Estimate {
  readonly scalar: number;
  readonly compiled: number;
  /** False if some loop's length depends on the data, so that these are only guesses. */
  readonly certain: boolean;
}

export interface Kernel {
  /** In the order of the signature's. */
  readonly arrays: readonly PlacedArray[];
  /** Each thread needs this much for its local arrays. */
  readonly workspaceBytes: number;
  /** A call runs at full speed if its iterations are a multiple of this. */
  readonly grain: number;
  /** The most iterations in a call, for a tiled kernel. */
  readonly tile: number | undefined;
  /** The body of the JavaScript function that runs the ordered statements of a log, if there are any. */
  readonly replay: string | undefined;
  readonly estimate: Estimate;
  /** What was done, for the user. */
  readonly notes: readonly string[];
}

export interface WasmKernel extends Kernel {
  readonly wasm: Uint8Array;
  /** Of each array, in bytes from the start of the memory. */
  readonly offsets: readonly number[];
  /** The arrays end here, and the workspaces follow. */
  readonly dataBytes: number;
}

export interface NativeKernel extends Kernel {
  /** In C. */
  readonly source: string;
  /** The names of the engine's `Math` functions, in the order in which it takes their addresses. */
  readonly mathFunctions: readonly string[];
  /** For each array, whether it loads whole vectors of it. */
  readonly readsVectors: readonly boolean[];
  /** If not, nothing that it writes ever has to be put back. */
  readonly mayBail: boolean;
}

/** How far the inputs move a slice. */
export function shiftOf({ terms }: KernelSlice, inputs: ArrayLike<number>): number {
  return terms.reduce((sum, [input, factor]) => sum + inputs[input]! * factor, 0);
}

/** The positions that the iterations from `start` up to `end` may touch, in an array of this length. */
export function spanOf(
  slice: KernelSlice | undefined,
  { start, end }: { start: number; end: number },
  inputs: ArrayLike<number>,
  length: number,
): [from: number, to: number] {
  if (!slice) return [0, length];
  if (start === end) return [0, 0];
  const shift = shiftOf(slice, inputs);
  const ends = [slice.stride * start, slice.stride * (end - 1)];
  const clamped = (position: number): number => Math.max(0, Math.min(position + shift, length));
  return [clamped(Math.min(...ends) + slice.low), clamped(Math.max(...ends) + slice.high + 1)];
}
