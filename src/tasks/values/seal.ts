// A seal records what a chunk's shared columns held before its worker could change them. The worker makes it, so that
// the cost is spread over the cores, and puts it in shared memory, so that it outlives the worker.
import { bytesOf } from './primitives.js';
import { isShared, type Table } from './table.js';

/** A byte that says whether the seal is made, then the checksum. */
export type Seal = Uint8Array<SharedArrayBuffer>;

const CHECKSUM_BYTES = 16;

export function blankSeal(): Seal {
  return new Uint8Array(new SharedArrayBuffer(1 + CHECKSUM_BYTES));
}

export function makeSeal(seal: Seal, tables: readonly Table[]): void {
  seal.set(checksumOf(tables), 1);
  Atomics.store(seal, 0, 1);
}

/** Whether `candidate` holds what `shared` held when it was handed out with this seal. */
export function matchesSeal(candidate: readonly Table[], shared: readonly Table[], seal: Seal): boolean {
  // In this order: if the seal is still blank afterwards, nothing had been changed while it was read.
  const asItStands = checksumOf(shared);
  return checksumOf(candidate).equals(Atomics.load(seal, 0) === 1 ? seal.subarray(1) : asItStands);
}

/** GCM's tag under a blank key: no secret, but a 128-bit checksum at three times the speed of zlib's CRC. */
function checksumOf(tables: readonly Table[]): Buffer {
  const { createCipheriv } = require('node:crypto') as typeof import('node:crypto');
  const cipher = createCipheriv('aes-128-gcm', new Uint8Array(16), new Uint8Array(12));
  for (const column of tables.flatMap((table) => table.columns).filter(isShared)) {
    for (const bytes of bytesOf(column)) cipher.setAAD(bytes);
  }
  cipher.final();
  return cipher.getAuthTag();
}
