// Files are places like any other: a chunk reads them as they are, and its writes wait for its commit.
import { constants } from 'node:fs';
import { basename, dirname, isAbsolute, normalize, sep } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import type { MasterCallName } from '../../protocol/master-call.js';
import { readWhole } from '../builtins/wrap.js';
import { chunk } from '../guard.js';
import { readDeeply } from './deep-read.js';
import { callDisk, locate, placeOf, type Location } from './disk.js';
import { roomFor } from './room.js';
import type { FileWrite, Replacements, Surroundings } from './surroundings.js';

const READS = ['access', 'exists', 'lstat', 'readFile', 'readdir', 'readlink', 'realpath', 'stat'] as const;

/** How often a call of `fs.promises` goes to the file system: it opens, measures, reads and closes. The rest go once. */
const STEPS: Record<string, number> = { readFile: 4, writeFile: 3, appendFile: 3 };

type Options = Record<string, unknown> | string | number | null | undefined;
type Call = (...values: never[]) => unknown;

export function fileReplacements({ ambient, effects }: Surroundings): Replacements {
  const refuse = (what: string): never => chunk().refuse('untracked-effect', what);
  const find = (given: unknown): Location & { path: string; written: string } => {
    const written = given instanceof URL ? fileURLToPath(given) : given;
    if (typeof written !== 'string' || written === '') return refuse('uses a file by something other than its path');
    // Not `resolve`, which would take `link/..` for the folder that holds the link.
    const path = isAbsolute(written) ? written : ambient.cwd + sep + written;
    const location = locate(effects().onMaster, path);
    return location ? { ...location, path, written } : refuse(`uses ${written}, a link that leads nowhere`);
  };

  const read = (call: MasterCallName) => (given: unknown, options?: Options) => {
    const { places, stats, path, written } = find(given);
    readDeeply(options);
    const {
      flag = 'r',
      recursive,
      signal,
      bigint,
      withFileTypes,
    } = typeof options === 'object' && options ? options : ({} as Record<string, unknown>);
    if (flag !== 'r' || recursive || signal || bigint)
      refuse(`calls fs.${call} with an option that parfor does not follow`);
    if (call === 'readFileSync' && stats && !stats.isFile() && !stats.isDirectory())
      refuse(`reads ${written}, which is no ordinary file`);
    effects().readFile(places, [path]);
    try {
      const result = callDisk(
        effects().onMaster,
        call,
        options === undefined ? [path] : [path, typeof options === 'object' ? { ...options } : options],
      );
      if (withFileTypes) for (const entry of result as object[]) renameFolder(entry, written);
      return result;
    } catch (error) {
      throw asWritten(error as NodeJS.ErrnoException, path, written);
    }
  };

  const write = (call: FileWrite['call']) => (given: unknown, data: unknown, options?: Options) => {
    const { places, stats, folder, real, path, written } = find(given);
    const { newFolders } = effects();
    readWhole(data);
    readDeeply(options);
    const {
      flag = 'w',
      signal,
      encoding = 'utf8',
    } = typeof options === 'object' && options ? options : ({ encoding: options ?? 'utf8' } as Record<string, unknown>);
    if ((flag !== 'w' && flag !== 'a') || signal) refuse('writes a file with an option that parfor does not follow');
    if (stats && !stats.isFile()) refuse(`writes to ${written}, which is no ordinary file`);
    if (process.platform === 'win32' && /[<>:"|?*\p{Cc}]/u.test(basename(real))) effects().leave();
    const isData = typeof data === 'string' || data instanceof Uint8Array;
    const hasFolder = folder !== undefined || newFolders.has(dirname(real));
    if (!isData || !hasFolder || newFolders.has(real) || /[\\/]$/.test(path) || !Buffer.isEncoding(String(encoding)))
      return effects().leave();
    try {
      // This throws for a name that the file system refuses.
      if (!stats) callDisk(effects().onMaster, 'lstatSync', [path, { throwIfNoEntry: false }]);
      if (folder !== undefined)
        callDisk(effects().onMaster, 'accessSync', [stats ? path : folder + sep, constants.W_OK]);
    } catch {
      effects().leave();
    }
    const kept = typeof data === 'string' ? data : new Uint8Array(data);
    const bytes = Buffer.byteLength(kept, encoding as BufferEncoding);
    const room = roomFor(stats ? real : (folder ?? newFolders.get(dirname(real))!), bytes, stats?.size ?? 0);
    const changed = stats ? places : [...places, placeOf(dirname(real))];
    effects().writeFile(changed, { call, path: written, data: kept, options }, room);
  };

  /** As Node's does, a recursive call returns the first folder that it makes. */
  const makeFolder = (given: unknown, options?: { recursive?: unknown }): string | undefined => {
    const { written } = find(given);
    readDeeply(options);
    const { newFolders } = effects();
    const isRecursive = options?.recursive === true;
    if (options !== undefined && Object.keys(Object(options)).join() !== 'recursive')
      refuse(`makes ${written} with a mode`);
    const missing: Location[] = [];
    let at = find(written);
    for (; !at.stats && !newFolders.has(at.real); at = find(dirname(at.real))) missing.push(at);
    if (at.stats?.isDirectory() === false || (!isRecursive && missing.length !== 1)) return effects().leave();
    if (missing.length === 0) return undefined;
    if (normalize(written) !== written.replace(/^\.\//, '') || /[\\/]$/.test(written))
      refuse(`makes the folder ${written}`);
    // It matters that no earlier iteration has made them.
    effects().readFile(
      missing.flatMap(({ places }) => places),
      missing.map(({ real }) => real),
    );
    const existing = newFolders.get(at.real) ?? at.real;
    for (const { real } of missing) newFolders.set(real, existing);
    const changed = [...missing, at].map(({ real }) => placeOf(real));
    effects().writeFile(
      changed,
      { call: 'mkdirSync', path: written, data: undefined, options },
      { ...roomFor(existing, 0, 0), files: missing.length },
    );
    return isRecursive ? missing.slice(1).reduce((path) => dirname(path), written) : undefined;
  };

  const calls: Record<string, Call> = {
    writeFile: write('writeFileSync'),
    appendFile: write('appendFileSync'),
    mkdir: makeFolder,
  };
  for (const name of READS) calls[name] = read(`${name}Sync`);
  const replacements: Replacements = {};
  for (const [name, call] of Object.entries(calls)) {
    replacements[`node:fs.${name}Sync`] = call;
    if (name === 'exists') continue;
    const promised = (...values: never[]): Promise<unknown> => settleLater(() => call(...values), STEPS[name] ?? 1);
    replacements[`node:fs/promises.${name}`] = replacements[`node:fs.promises.${name}`] = promised;
  }
  return replacements;
}

/** As Node's does, a call settles after all pending microtasks, and after any call of fewer steps that began with it. */
async function settleLater(call: () => unknown, steps: number): Promise<unknown> {
  try {
    const result = call();
    for (let step = 1; step < steps; step++) await nextTurn();
    return result;
  } finally {
    await nextTurn();
  }
}

function renameFolder(entry: object, folder: string): void {
  for (const key of ['path', 'parentPath']) if (Object.hasOwn(entry, key)) Reflect.set(entry, key, folder);
}

function asWritten(error: NodeJS.ErrnoException, path: string, written: string): unknown {
  if (error.path !== path) return error;
  error.path = written;
  error.message = error.message.replace(path, () => written);
  return error;
}
