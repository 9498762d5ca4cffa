// Reads the master's files for a worker on another machine. A chunk may be dropped or run twice, so nothing here
// may change anything.

import * as fs from 'node:fs';
import { isAbsolute } from 'node:path';
import { recordError } from '../../protocol/errors.js';
import { NOT_SERVED, type DirectoryEntry, type MasterCallName, type MasterReply } from '../../protocol/master-call.js';

/** The options are whatever the program passed, and `fs` checks them. */
type FileRead = (path: string, options: never) => unknown;

const READS: Record<MasterCallName, FileRead> = {
  accessSync: fs.accessSync,
  existsSync: fs.existsSync,
  lstatSync: (path, options) => numericFields(fs.lstatSync(path, options)),
  readFileSync: readPlainFile,
  readdirSync: (path, options) => (fs.readdirSync(path, options) as unknown[]).map(describeEntry),
  readlinkSync: fs.readlinkSync,
  realpathSync: fs.realpathSync,
  statSync: (path, options) => numericFields(fs.statSync(path, options)),
};

/** By `fs.constants.UV_DIRENT_*`, which count from 1. */
const ENTRY_TESTS = [
  'isFile',
  'isDirectory',
  'isSymbolicLink',
  'isFIFO',
  'isSocket',
  'isCharacterDevice',
  'isBlockDevice',
] as const;

export function serveMasterCall({ call, args }: { call: string; args: readonly unknown[] }): MasterReply {
  const [path, options] = args;
  try {
    if (!Object.hasOwn(READS, call)) throw notServed(`fs.${call} is not a read`);
    if (typeof path !== 'string' || !isAbsolute(path)) throw notServed(`fs.${call} needs an absolute path`);
    return { value: READS[call as MasterCallName](path, options as never) };
  } catch (error) {
    return { error: recordError(error) };
  }
}

export function notServed(reason: string): Error {
  return Object.assign(new Error(`Not done on the master: ${reason}.`), { code: NOT_SERVED });
}

function readPlainFile(path: string, options: { flag?: string } | undefined): unknown {
  if ((options?.flag ?? 'r') !== 'r') throw notServed(`the flag "${options?.flag}" may change ${path}`);
  // Where there is nothing to stat, the read itself throws the error that the program would get.
  const stats = fs.existsSync(path) ? fs.statSync(path) : undefined;
  if (stats && !stats.isFile() && !stats.isDirectory()) throw notServed(`reading ${path} would use up its data`);
  return fs.readFileSync(path, options);
}

function numericFields(stats: object | undefined): object | undefined {
  return stats && Object.fromEntries(Object.entries(stats).filter(([, value]) => typeof value !== 'object'));
}

function describeEntry(entry: unknown): unknown {
  if (!(entry instanceof fs.Dirent)) return entry;
  const type = ENTRY_TESTS.findIndex((test) => entry[test]()) + 1;
  return { name: entry.name, parentPath: entry.parentPath, type } satisfies DirectoryEntry;
}
