// Hooks into Node's CommonJS loader. They keep `require` whole (its cache, `require.main`, other tools' hooks),
// which source handed back from an ESM hook does not.
import Module from 'node:module';
import { withOriginalBuiltIns } from '../heap/originals.js';
import { isRewrittenBundle } from './bundle.js';
import { declaredFormat, isOwn, noteImport, TYPESCRIPT_EXTENSIONS, type Format } from './files.js';
import { orFail, type Preparer } from './prepare.js';
import { redirect } from './resolve.js';
import { typescript } from './source.js';

interface LoadingModule extends Module {
  _compile(code: string, file: string, format?: string): unknown;
}

interface LoaderInternals {
  readonly prototype: LoadingModule;
  readonly _extensions: Record<string, (module: LoadingModule, file: string) => void>;
  _resolveFilename(request: string, parent: Module | null | undefined, ...rest: unknown[]): string;
}

const loader = Module as unknown as LoaderInternals;

/** `hookImports` is called before Node may load an ES module. */
export function hookCommonJs(preparer: Preparer, hookImports: () => void): void {
  const { _compile: compile } = loader.prototype;
  const { _resolveFilename: resolveFilename } = loader;
  let prepared: string | undefined;
  let hasHookedImports = false;

  loader._resolveFilename = function (request, parent, ...rest) {
    const file = resolveFilename.call(this, redirect(request, parent?.filename) ?? request, parent, ...rest);
    noteImport(parent?.filename, file);
    return file;
  };

  loader.prototype._compile = function (code, file, format) {
    if (isOwn(file)) return compile.call(this, code, file, format);
    const known = format === 'module' || format === 'commonjs' ? format : undefined;
    const isReady = code === prepared || isRewrittenBundle(code);
    const ready = isReady ? { code, format: known } : preparer.javascript(file, code, known);
    // The words alone are enough: the hooks cost less than finding out whether they are needed.
    if (!hasHookedImports && (ready.format === 'module' || /\b(import|export)\b/.test(code))) {
      hasHookedImports = true;
      withOriginalBuiltIns(hookImports);
    }
    return compile.call(this, ready.code, file, format);
  };

  const loadTypeScript = (module: LoadingModule, file: string): void => {
    const format = withOriginalBuiltIns(() => orFail(() => formatFor(module, file)));
    prepared = withOriginalBuiltIns(() => preparer.typescript(file, format));
    module._compile(prepared, file, format);
  };
  for (const extension of TYPESCRIPT_EXTENSIONS) {
    // Not enumerable, so that `require('./x')` in a JavaScript program finds what it finds without parfor.
    const handler = { value: loadTypeScript, enumerable: false, writable: true, configurable: true };
    Object.defineProperty(loader._extensions, extension, handler);
  }
}

/** Without sound hooks nothing sees the imports of a required ES module, so required TypeScript becomes CommonJS. */
function formatFor(module: Module, file: string): Format {
  if (module.id === '.' || typescript().asNodeRunsIt(file)) return typescript().formatOf(file);
  const { hasSoundHooks } = require('./esm-install.js') as typeof import('./esm-install.js');
  return hasSoundHooks() && declaredFormat(file) === 'module' ? 'module' : 'commonjs';
}
