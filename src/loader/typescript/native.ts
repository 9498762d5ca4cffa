// Newer releases of Node run TypeScript themselves, if it has only types to blank out and imports files by their exact
// names. Such a program must behave as it does there, so it gets Node's own JavaScript and Node's choice of format.
// Any other program is compiled as tsc would, which for one drops an import that only brings in types.
import { realpathSync } from 'node:fs';
import { createRequire, isBuiltin } from 'node:module';
import { dirname, resolve } from 'node:path';
import { cached } from '../cached.js';
import { declaredFormat, isFile, isInstalled, isTypeScript, readText } from '../files.js';
import { commonJsExportsOf } from './exports.js';
import type { Import, NativeModule } from './native-strip.js';
import { isPath, resolveImport } from './resolve.js';

/** Undefined for a file that Node cannot run. */
const verdicts = new Map<string, NativeModule | undefined>();
/** Once the first file has been found to need compiling, all are compiled, so that one program has one meaning. */
let isNativeProgram = (process.features as { typescript?: unknown }).typescript ? undefined : false;

/** The file as Node would run it, if Node could run it and all that it imports. */
export function asNodeRunsIt(file: string): NativeModule | undefined {
  if (isNativeProgram === false) return undefined;
  if (!verdicts.has(file)) {
    const reached = reachedNatively(file);
    isNativeProgram ??= reached !== undefined;
    for (const [each, native] of reached ?? [[file, undefined]]) verdicts.set(each, native);
  }
  return verdicts.get(file);
}

function reachedNatively(root: string): Map<string, NativeModule> | undefined {
  const reached = new Map<string, NativeModule>();
  const files = new Set([root]);
  for (const file of files) {
    const native = strippedByNode(file);
    if (!native) return undefined;
    reached.set(file, native);
    for (const each of native.imports) {
      const target = targetOf(each, file);
      if (target === undefined) return undefined;
      if (isTypeScript(target) && !verdicts.has(target)) files.add(target);
    }
  }
  return reached;
}

function strippedByNode(file: string): NativeModule | null {
  if (file.endsWith('.tsx') || isInstalled(file)) return null;
  const text = readText(file);
  const format = declaredFormat(file);
  return cached(['native typescript', format, process.version], text, () => {
    const { stripAsNode } = require('./native-strip.js') as typeof import('./native-strip.js');
    return stripAsNode(text, format) ?? null;
  });
}

/** The file that Node would load, or '' where that does not matter. Undefined where Node would fail. */
function targetOf({ specifier, names, hasAttributes }: Import, parent: string): string | undefined {
  if (isBuiltin(specifier) || /^parfor($|\/)/.test(specifier)) return '';
  const target = isPath(specifier) ? exactFile(specifier, parent) : packageFile(specifier, parent);
  if (!target) return target;
  if (target.endsWith('.json')) return hasAttributes ? '' : undefined;
  // Compiling would help only a file that could become CommonJS, and so see exports that Node's lexer does not.
  const couldHelp = names.length > 0 && declaredFormat(parent) !== 'module' && !isTypeScript(target);
  const exported = couldHelp ? commonJsExportsOf(target) : undefined;
  return !exported || names.every((name) => exported.includes(name)) ? target : undefined;
}

/** Node takes `./a.js` for what it says, even beside an `a.ts`. */
export function exactFile(specifier: string, parent: string): string | undefined {
  const path = resolve(dirname(parent), specifier);
  return isPath(specifier) && isFile(path) ? realpathSync(path) : undefined;
}

function packageFile(specifier: string, parent: string): string | undefined {
  const isAlias = resolveImport(specifier, parent) !== undefined;
  try {
    return isAlias ? undefined : createRequire(parent).resolve(specifier);
  } catch (error) {
    const isForImportOnly = (error as NodeJS.ErrnoException).code === 'ERR_PACKAGE_PATH_NOT_EXPORTED';
    return isForImportOnly ? '' : undefined;
  }
}
