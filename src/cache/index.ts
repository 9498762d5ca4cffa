// A cache on disk, addressed by content. It only ever saves time: where it cannot be read or written, the work is
// done again. It holds code that will be run, so a folder that anyone else could write to is not used.
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { crc32 } from 'node:zlib';

const MAX_AGE_MS = 30 * 24 * 60 * 60 * 1000;
const PRUNE_INTERVAL_MS = 24 * 60 * 60 * 1000;
const CHECKSUM_BYTES = 4;
/** The folder may be the user's own choice, so only files with such names are ever removed. */
const ENTRY_NAME = /^([0-9a-f]{64}(\..*)?|code-[a-z]+-\d.*)$/;

/** Every build or installation writes this file anew, so entries never outlive the code, or the Node, that made them. */
const BUILD = `${process.version} ${__filename} ${statSync(__filename).ctimeMs}`;

let folder: string | null | undefined;
let pruned = false;

/** The parts must determine the entry. parfor's own build is part of every key. */
export function cacheKey(...parts: readonly (string | Uint8Array)[]): string {
  const { createHash } = require('node:crypto') as typeof import('node:crypto');
  const hash = createHash('sha256').update(BUILD);
  for (const part of parts) hash.update(`\0${part.length}\0`).update(part);
  return hash.digest('hex');
}

/** Nothing for an entry that is missing or damaged. */
export function readCache(key: string): Buffer | undefined {
  const place = cacheFolder();
  if (!place) return undefined;
  try {
    const stored = readFileSync(join(place, key));
    const content = stored.subarray(CHECKSUM_BYTES);
    return checksumOf(key, content).equals(stored.subarray(0, CHECKSUM_BYTES)) ? content : undefined;
  } catch {
    return undefined;
  }
}

export function writeCache(key: string, content: string | Uint8Array): void {
  const place = cacheFolder();
  if (!place) return;
  const { threadId } = require('node:worker_threads') as typeof import('node:worker_threads');
  // Concurrent runs each write a draft of their own; the rename is atomic.
  const draft = join(place, `${key}.${process.pid}.${threadId}`);
  try {
    const bytes = typeof content === 'string' ? Buffer.from(content) : content;
    writeFileSync(draft, Buffer.concat([checksumOf(key, bytes), bytes]), { mode: 0o600, flag: 'wx' });
    renameSync(draft, join(place, key));
    if (!pruned) prune(place);
  } catch {
    // A full or read-only disk costs only time.
  }
}

/** V8 trusts bytecode blindly, and crashes on one wrong byte. The key is included, for an entry under another's name. */
function checksumOf(key: string, content: Uint8Array): Buffer {
  const checksum = Buffer.alloc(CHECKSUM_BYTES);
  checksum.writeUInt32LE(crc32(content, crc32(key)));
  return checksum;
}

/** Null where there is no folder that is safe to use. A file there is pruned if its name is a key and an extension. */
export function cacheFolder(): string | null {
  if (folder !== undefined) return folder;
  const { PARFOR_CACHE, XDG_CACHE_HOME } = process.env;
  const preferred = (): string => PARFOR_CACHE || join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'parfor');
  const fallback = (): string => join(tmpdir(), `parfor-cache-${process.getuid?.() ?? 'user'}`);
  folder = privateFolder(preferred) ?? privateFolder(fallback);
  return folder;
}

function privateFolder(locate: () => string): string | null {
  try {
    const path = resolve(locate());
    if (!existsSync(path)) mkdirSync(path, { recursive: true, mode: 0o700 });
    const { uid, mode } = statSync(path);
    const writableByOthers = process.getuid && (uid !== process.getuid() || (mode & 0o022) !== 0);
    return writableByOthers ? null : path;
  } catch {
    return null;
  }
}

/** Once a day, removes the entries that have not been used for a month. */
function prune(place: string): void {
  pruned = true;
  const stamp = join(place, 'last-pruned');
  const now = Date.now();
  if (now - (statSync(stamp, { throwIfNoEntry: false })?.mtimeMs ?? 0) < PRUNE_INTERVAL_MS) return;
  writeFileSync(stamp, '');
  for (const name of readdirSync(place).filter((entry) => ENTRY_NAME.test(entry))) {
    const { atimeMs, mtimeMs } = statSync(join(place, name));
    if (now - Math.max(atimeMs, mtimeMs) > MAX_AGE_MS) rmSync(join(place, name), { force: true });
  }
}
