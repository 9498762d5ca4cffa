// Shared memory for large columns. Touching fresh pages costs six times as much as copying into used ones, so the
// buffers of a finished call wait a little for the next.
import type { AllocateColumn } from '../../tasks/values/encode.js';

/** Smaller buffers come from memory that the allocator has used before. */
const MIN_SHARED_BYTES = 128 * 1024;
const KEEP_SPARES_MS = 5_000;

let spares: SharedArrayBuffer[] = [];
let expiry: NodeJS.Timeout | undefined;

/** A buffer of just that size, which is never used again. */
export const allocateFresh: AllocateColumn = (arrayClass, length) => {
  const bytes = length * arrayClass.BYTES_PER_ELEMENT;
  return bytes < MIN_SHARED_BYTES ? new arrayClass(length) : new arrayClass(new SharedArrayBuffer(bytes), 0, length);
};

export class Arena {
  #buffers: SharedArrayBuffer[] = [];

  readonly allocate: AllocateColumn = (arrayClass, length) => {
    const bytes = length * arrayClass.BYTES_PER_ELEMENT;
    if (bytes < MIN_SHARED_BYTES) return new arrayClass(length);
    const index = spares.findIndex(({ byteLength }) => byteLength >= bytes && byteLength <= 2 * bytes);
    const buffer = index < 0 ? new SharedArrayBuffer(bytes) : spares.splice(index, 1)[0]!;
    this.#buffers.push(buffer);
    return new arrayClass(buffer, 0, length);
  };

  /** Only for when no worker can still be writing to the buffers. */
  recycle(): void {
    if (this.#buffers.length === 0) return;
    spares = this.#buffers.sort((a, b) => a.byteLength - b.byteLength);
    this.#buffers = [];
    clearTimeout(expiry);
    expiry = setTimeout(() => (spares = []), KEEP_SPARES_MS).unref();
  }
}
