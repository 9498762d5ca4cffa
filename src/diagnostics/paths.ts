import { existsSync, realpathSync } from 'node:fs';
import { isAbsolute, relative, sep } from 'node:path';

/** Kept from start-up, since the program may change its folder. */
const startFolder = process.cwd();

/** A file as messages and reports name it: relative when it lies under the folder where parfor started. */
export function displayPath(file: string): string {
  if (!isAbsolute(file)) return file;
  const fromStart = relative(startFolder, file);
  return fromStart.startsWith(`..${sep}`) || isAbsolute(fromStart) ? file : fromStart;
}

/** Where the file system ignores case, as on Windows, Node names a module as its importer spelt it. */
export function isSameFile(realPath: string, path: string): boolean {
  if (realPath === path) return true;
  return realPath.toLowerCase() === path.toLowerCase() && existsSync(path) && realpathSync.native(path) === realPath;
}
