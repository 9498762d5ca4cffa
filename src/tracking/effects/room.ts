// A write to a file waits for its chunk's commit, where no `try` of the body's is around it. So the main thread makes
// sure beforehand that the chunk's writes fit. If they may not, it runs those iterations itself.
import { closeSync, ftruncateSync, mkdtempSync, openSync, rmSync, statfsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** What some writes need. */
export interface Room {
  /** Files and folders that exist, on each file system that is written. */
  readonly places: Set<string>;
  bytes: number;
  files: number;
  largestFileBytes: number;
}

/** A file or a folder takes whole blocks, and its entry may take another. */
const BLOCKS_PER_FILE = 2;

export function roomFor(place: string, bytes: number, bytesBefore: number): Room {
  return { places: new Set([place]), bytes, files: 1, largestFileBytes: bytesBefore + bytes };
}

/** It takes the writes to be to one file, as appends may be. */
export function addRoom(total: Room | undefined, more: Room): Room {
  if (!total) return more;
  for (const place of more.places) total.places.add(place);
  total.largestFileBytes = Math.max(total.largestFileBytes + more.bytes, total.bytes + more.largestFileBytes);
  total.bytes += more.bytes;
  total.files += more.files;
  return total;
}

export function hasRoom({ places, bytes, files, largestFileBytes }: Room): boolean {
  try {
    for (const place of places) {
      const { bavail, bsize, ffree, files: allFiles } = statfsSync(place);
      const hasFiles = allFiles === 0 || ffree >= files;
      if (!hasFiles || bavail < bytes / bsize + BLOCKS_PER_FILE * files) return false;
    }
    return mayMakeFileOf(largestFileBytes);
  } catch {
    return false;
  }
}

let allowedBytes = 0;

/** The process may have a limit on the size of files, as under `ulimit -f`. Only trying shows it. */
function mayMakeFileOf(bytes: number): boolean {
  if (bytes <= allowedBytes || process.platform === 'win32') return true;
  let folder: string;
  try {
    folder = mkdtempSync(join(tmpdir(), 'parfor-'));
  } catch {
    // Without a temporary folder there is no telling, and such a limit is rare.
    allowedBytes = Infinity;
    return true;
  }
  const descriptor = openSync(join(folder, 'size'), 'w');
  try {
    // The file is a hole, which takes no room. Trying twice the size keeps such trials few.
    for (const size of [bytes, 2 * bytes]) {
      ftruncateSync(descriptor, size);
      allowedBytes = size;
    }
  } catch {
    // That size is past the limit.
  } finally {
    closeSync(descriptor);
    rmSync(folder, { recursive: true });
  }
  return bytes <= allowedBytes;
}
