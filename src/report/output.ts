// The files that parfor writes for the user.
import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { ParforError, warn, type Code, type Diagnostic } from '../diagnostics/index.js';

/** Called before the work, so that none is lost to a mistyped path. */
export function checkWritable(path: string): void {
  try {
    const exists = existsSync(path);
    if (exists && statSync(path).isDirectory()) throw new Error('it is a folder');
    accessSync(exists ? path : dirname(path), constants.W_OK);
  } catch (cause) {
    throw new ParforError(unwritable(path, cause), { cause });
  }
}

/** At exit, where a throw would change the program's exit code. */
export function writeOrWarn(path: string, write: () => void): void {
  try {
    write();
  } catch (error) {
    warn(unwritable(path, error));
  }
}

function unwritable(path: string, cause: unknown): Diagnostic<Code> {
  return { code: 'unwritable-file', message: `${path} cannot be written: ${(cause as Error).message}.` };
}
