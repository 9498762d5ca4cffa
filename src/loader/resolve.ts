// Where parfor resolves an import otherwise than Node does. A JavaScript program sees only the first rule.
import { isBuiltin } from 'node:module';
import { isInstalled, isOwn, isTypeScript } from './files.js';
import { orFail } from './prepare.js';
import { typescript } from './source.js';

let hasTypeScript = false;

/** The file that a specifier means, or undefined to leave it to Node. */
export function redirect(specifier: string, parent: string | undefined): string | undefined {
  if (!parent || isOwn(parent) || isBuiltin(specifier)) return undefined;
  // The running copy serves the program, installed beside it or not, so that all work shares one pool and one report.
  if (specifier === 'parfor' || specifier.startsWith('parfor/')) return require.resolve(specifier);
  hasTypeScript ||= isTypeScript(parent);
  const followsTypeScript = isTypeScript(parent) || (hasTypeScript && !isInstalled(parent));
  if (!followsTypeScript) return undefined;
  return orFail(() => {
    const { asNodeRunsIt, exactFile, resolveImport } = typescript();
    const isNodes = isTypeScript(parent) && exactFile(specifier, parent) && asNodeRunsIt(parent);
    return isNodes ? undefined : resolveImport(specifier, parent);
  });
}
