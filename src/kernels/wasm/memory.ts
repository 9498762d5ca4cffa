// A WebAssembly kernel's memory: the inputs, the arrays, and a workspace for each thread that runs in it.
import { ELEMENT_BYTES } from '../ir.js';
import { INPUTS_OFFSET, type Numbers, type WasmKernel } from '../kernel.js';

const PAGE_BYTES = 64 * 1024;

export function newMemory({ dataBytes, workspaceBytes }: WasmKernel, workspaces: number): WebAssembly.Memory {
  const pages = Math.ceil((dataBytes + workspaces * workspaceBytes) / PAGE_BYTES);
  return new WebAssembly.Memory({ initial: pages, maximum: pages, shared: true });
}

/** The address of a workspace that no other thread has. */
export function takeWorkspace({ dataBytes, workspaceBytes }: WasmKernel, { buffer }: WebAssembly.Memory): number {
  const address = dataBytes + Atomics.add(new Int32Array(buffer, 0, 1), 0, 1) * workspaceBytes;
  if (address + workspaceBytes > buffer.byteLength) throw new RangeError('The kernel has no workspace left.');
  return address;
}

export function inputsIn({ buffer }: WebAssembly.Memory, count: number): Float64Array {
  return new Float64Array(buffer, INPUTS_OFFSET, count);
}

export function arraysIn(
  { arrays, offsets }: WasmKernel,
  { buffer }: WebAssembly.Memory,
  lengths: readonly number[],
): Numbers[] {
  return arrays.map(({ element }, at) => {
    const View = globalThis[element] as new (buffer: ArrayBufferLike, offset: number, length: number) => Numbers;
    return new View(buffer, offsets[at]!, lengths[at]!);
  });
}

export function bytesOf({ arrays }: WasmKernel, lengths: readonly number[]): number {
  return arrays.reduce((bytes, { element }, at) => bytes + lengths[at]! * ELEMENT_BYTES[element], 0);
}
