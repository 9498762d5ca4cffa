// Where a package that `perWorker` names is installed.
import { existsSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';

/** Undefined if code in this file could not reach it, even through another package. */
export function folderOfPackage(name: string, file: string): string | undefined {
  const roots = createRequire(resolve(file)).resolve.paths('a-package') ?? [];
  const folders = roots.flatMap((root) => [join(root, name), join(root, '.pnpm', 'node_modules', name)]);
  const found = folders.find((folder) => existsSync(folder));
  return found && realpathSync(found);
}
