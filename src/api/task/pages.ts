// The first write to each page of a new array costs several times as much as copying the page, and is most of the time
// of a call that only moves data. So the master pays it while the workers run, and on two threads where it can.
import { close, openSync, read } from 'node:fs';
import { bytesOf, type NumericArray } from '../../tasks/values/primitives.js';

const PAGE_BYTES = 4096;
/** Below this, waking another thread costs more than it saves. */
const MIN_HELPED_BYTES = 2 * 1024 * 1024;

/** The array must hold only zeros, and must not be written to until this settles. */
export async function touchPages(array: NumericArray): Promise<void> {
  const half = array.byteLength < MIN_HELPED_BYTES ? array.length : Math.floor(array.length / 2);
  const helped = [...bytesOf(array.subarray(half))].map(zeroOnAnotherThread);
  for (const bytes of bytesOf(array.subarray(0, half))) {
    for (let index = 0; index < bytes.length; index += PAGE_BYTES) bytes[index] = 0;
  }
  await Promise.all(helped);
}

/** Node reads files on its own threads, which unlike workers can write to memory that is not shared. */
function zeroOnAnotherThread(bytes: Uint8Array): Promise<void> | undefined {
  let zeros: number;
  try {
    zeros = openSync('/dev/zero', 'r');
  } catch {
    // There is none on Windows. The pages are then touched as the results are copied in.
    return undefined;
  }
  return new Promise((done) => read(zeros, bytes, 0, bytes.length, null, () => close(zeros, () => done())));
}
