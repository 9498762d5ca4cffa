// Where a package that `perWorker` names is installed, and how it is loaded.
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { createRequire, isBuiltin } from 'node:module';
import { join, resolve } from 'node:path';
import type { EarlyPackages } from './site.js';

/** Undefined if code in this file could not reach it, even through another package. */
export function folderOfPackage(name: string, file: string): string | undefined {
  const roots = createRequire(resolve(file)).resolve.paths('a-package') ?? [];
  const folders = roots.flatMap((root) => [join(root, name), join(root, '.pnpm', 'node_modules', name)]);
  const found = folders.find((folder) => existsSync(folder));
  return found && realpathSync(found);
}

/** Of a file's specifiers, those that name packages. */
export function modulesToLoad(
  specifiers: readonly string[],
  file: string,
  isModule: boolean,
): EarlyPackages['modules'] {
  return [...new Set(specifiers)].flatMap((specifier) => {
    const isPackage = !/^[./#]/.test(specifier) && !isBuiltin(specifier);
    const folder = isPackage && folderOfPackage(/^(@[^/]+\/)?[^/]*/.exec(specifier)![0], file);
    // To import CommonJS, Node first scans all of it for its exports.
    return folder ? [{ specifier, isRequired: !isModule || isPlainCommonJs(folder, specifier) }] : [];
  });
}

function isPlainCommonJs(folder: string, specifier: string): boolean {
  const manifest = join(folder, 'package.json');
  if (specifier.endsWith('.mjs') || !existsSync(manifest)) return false;
  return !/"exports"|"type":\s*"module"|\.mjs"/.test(readFileSync(manifest, 'utf8'));
}
