// The master's files, as a worker reads them: directly on the same machine, and otherwise by asking.
import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { NOT_SERVED, type DirectoryEntry, type MasterCallName, type OnMaster } from '../../protocol/master-call.js';
import { chunk } from '../guard.js';

type Call = (...values: unknown[]) => unknown;

export function callDisk(onMaster: OnMaster | undefined, call: MasterCallName, args: unknown[]): unknown {
  if (!onMaster) return (fs[call] as Call)(...args);
  try {
    return revived(call, onMaster({ call, args }));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== NOT_SERVED) throw error;
    return chunk().refuse('untracked-effect', 'reads a file that the master could not send');
  }
}

function revived(call: MasterCallName, value: unknown): unknown {
  if (value instanceof Uint8Array) return Buffer.from(value);
  if (call === 'readdirSync') return (value as unknown[]).map(revivedEntry);
  if (!/stat/.test(call) || value === undefined) return value;
  const stats = Object.assign(Object.create(fs.Stats.prototype), value);
  for (const time of ['atime', 'mtime', 'ctime', 'birthtime'])
    stats[time] = new Date(Math.round(Number(stats[`${time}Ms`])));
  return stats;
}

function revivedEntry(entry: unknown): unknown {
  if (typeof entry === 'string') return entry;
  if (entry instanceof Uint8Array) return Buffer.from(entry);
  const { name, type, parentPath } = entry as DirectoryEntry;
  return Reflect.construct(fs.Dirent, [name, type, parentPath]);
}

export interface Location {
  /** Every name under which another iteration could meet it. */
  readonly places: string[];
  readonly stats: fs.Stats | undefined;
  /** Its path without links, whether it exists or not. */
  readonly real: string;
  /** The folder that it is or would be in, if that exists. */
  readonly folder: string | undefined;
}

/** `path` is absolute. Undefined where it cannot be told what the path means, as for a dangling link. */
export function locate(onMaster: OnMaster | undefined, path: string): Location | undefined {
  const attempt = <Result>(call: MasterCallName, ...args: unknown[]): Result | undefined => {
    try {
      return callDisk(onMaster, call, args) as Result;
    } catch {
      return undefined;
    }
  };
  const stats = attempt<fs.Stats>('statSync', path, { throwIfNoEntry: false });
  if (stats) {
    const real = attempt<string>('realpathSync', path);
    return real === undefined
      ? undefined
      : { places: [placeOf(real), `${stats.dev}:${stats.ino}`], stats, folder: dirname(real), real };
  }
  // Anything but a link has been made since the last look, by another program.
  if (attempt<fs.Stats>('lstatSync', path, { throwIfNoEntry: false })?.isSymbolicLink()) return undefined;
  const folder = attempt<string>('realpathSync', dirname(path));
  const isNamed = !/^\.{0,2}$/.test(basename(path));
  const above = folder ?? (isNamed ? locate(onMaster, dirname(path))?.real : undefined);
  const real = above === undefined ? undefined : join(above, basename(path));
  return real === undefined ? undefined : { places: [placeOf(real)], stats, folder, real };
}

/** Some file systems ignore case and the form of accents. Taking two files for one only costs time. */
export function placeOf(realPath: string): string {
  return realPath.normalize().toLowerCase();
}
