// What parfor does when an ES module is resolved and loaded.
import { createRequire, type LoadFnOutput, type ResolveFnOutput } from 'node:module';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { withOriginalBuiltIns } from '../heap/originals.js';
import { isRewrittenBundle } from './bundle.js';
import { isOwn, isTypeScript, noteImport } from './files.js';
import { orFail, type Preparer } from './prepare.js';
import { redirect } from './resolve.js';
import { typescript } from './source.js';

export class EsmHooks {
  #entry: string | undefined;

  constructor(private readonly preparer: Preparer) {}

  beforeResolve(specifier: string, parentURL: string | undefined): string {
    const file = redirect(specifier, pathOf(parentURL));
    return file ? pathToFileURL(file).href : specifier;
  }

  /** TypeScript may name a file in a package without its extension, as `require` may. */
  afterResolveFailed(specifier: string, parentURL: string | undefined, error: unknown): ResolveFnOutput {
    const parent = pathOf(parentURL);
    if (!parent || !isTypeScript(parent)) throw error;
    try {
      return { url: pathToFileURL(createRequire(parent).resolve(specifier)).href, shortCircuit: true };
    } catch {
      throw error;
    }
  }

  afterResolve(resolved: ResolveFnOutput, parentURL: string | undefined): ResolveFnOutput {
    const file = pathOf(resolved.url);
    const parent = pathOf(parentURL);
    if (!file) return resolved;
    if (!parentURL) this.#entry = file;
    noteImport(parent, file);
    const isJsonForTypeScript = parent && isTypeScript(parent) && file.endsWith('.json');
    return isJsonForTypeScript ? { ...resolved, importAttributes: { type: 'json' } } : resolved;
  }

  /** Undefined for anything but TypeScript. */
  beforeLoad(url: string): LoadFnOutput | undefined {
    const file = pathOf(url);
    if (!file || !isTypeScript(file)) return undefined;
    const source = withOriginalBuiltIns(() => orFail(() => this.#moduleFor(file)));
    return { format: 'module', source, shortCircuit: true };
  }

  #moduleFor(file: string): string {
    const isModule = typescript().formatOf(file) === 'module';
    return isModule ? this.preparer.typescript(file, 'module') : typescript().facadeOf(file, file === this.#entry);
  }

  afterLoad(url: string, loaded: LoadFnOutput): LoadFnOutput {
    const file = pathOf(url);
    const { format, source } = loaded;
    if (!file || format !== 'module' || !source || isOwn(file)) return loaded;
    const code = typeof source === 'string' ? source : new TextDecoder().decode(source);
    if (isRewrittenBundle(code)) return loaded;
    return { ...loaded, source: this.preparer.javascript(file, code, 'module').code };
  }
}

function pathOf(url: string | undefined): string | undefined {
  return url?.startsWith('file:') ? fileURLToPath(url) : undefined;
}
