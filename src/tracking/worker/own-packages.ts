// Loads the packages and makes the variables that `perWorker` names. They last as long as the worker does.
import Module, { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { cacheFolder } from '../../cache/index.js';
import type { EarlyPackages } from '../../compiler/site.js';
import { digestOf } from '../../heap/digest.js';
import type { PerWorkerPlan, PerWorkerRecipe } from '../../heap/snapshot.js';
import { running } from '../guard.js';
import { Outlet, type Ambient } from '../messages.js';
import type { Transaction } from './transaction.js';

type Values = Record<string, unknown>;
type FileSetUp = PerWorkerPlan['setUps'][number];

/** Node 20 has no compile cache. */
const compileCache = Module as { enableCompileCache?(folder: string): void; flushCompileCache?(): void };

const namespaces = new Map<string, unknown>();
/** By file and code. A set-up may configure a package, which must happen only once. */
const setUps = new Map<string, Promise<{ values: Values; digests: Map<string, string> }>>();
let isLoading = false;

export class OwnPackages {
  #values: Values = {};
  /** Each shared variable's value here, and its digest when the set-up had run. */
  readonly shared: { name: string; value: unknown; digest: string; isOwnFile: boolean }[] = [];

  /** It rejects with what the packages or the set-up throw. */
  async load(plan: PerWorkerPlan, { argv, env = {} }: Ambient): Promise<void> {
    prepareThread();
    process.argv = [...argv];
    for (const [name, value] of Object.entries(env)) if (process.env[name] !== value) process.env[name] = value;
    isLoading = true;
    try {
      const own = plan.setUps.at(-1)!;
      const imported = own.imports.length > 0 ? await run(own, importingCode(own)) : {};
      for (const { file, isCommonJs } of plan.modules) {
        if (isCommonJs) createRequire(file)(file);
        else if (!namespaces.has(file))
          namespaces.set(file, await run(own, `return import(${JSON.stringify(pathToFileURL(file).href)})`));
      }
      for (const setUp of plan.setUps) await this.#setUp(setUp, setUp === own);
      this.#values = { ...imported, ...this.#values };
    } finally {
      isLoading = false;
    }
  }

  valueFor(recipe: PerWorkerRecipe): unknown {
    let value: unknown;
    if ('file' in recipe) value = namespaces.get(recipe.file) ?? createRequire(recipe.file)(recipe.file);
    else value = this.#values['made' in recipe ? recipe.made : recipe.imported];
    for (const key of recipe.path) value = (value as Values | undefined)?.[key];
    return value;
  }

  async #setUp(setUp: FileSetUp, isOwnFile: boolean): Promise<void> {
    const { file, code, shared } = setUp;
    if (code === undefined) return;
    const key = `${file}\n${code}`;
    if (!setUps.has(key)) {
      const digestsOf = (values: Values): Map<string, string> =>
        new Map(shared.map((name) => [name, digestOf(values[name])]));
      setUps.set(
        key,
        run(setUp, code).then((values) => ({ values, digests: digestsOf(values) })),
      );
    }
    const { values, digests } = await setUps.get(key)!;
    if (isOwnFile) this.#values = values;
    for (const [name, digest] of digests) this.shared.push({ name, value: values[name], digest, isOwnFile });
  }
}

export async function loadEarly({ file, modules }: EarlyPackages): Promise<void> {
  prepareThread();
  const statements = modules.map(
    ({ specifier, isRequired }) => `${isRequired ? 'require' : 'await import'}(${JSON.stringify(specifier)});`,
  );
  isLoading = true;
  // The loop meets the error again, and has somebody to tell.
  await run({ file, isModule: false }, statements.join('')).catch(() => {});
  isLoading = false;
}

/** Call once the code has been used, so that the cache has it although the worker may be stopped at any time. */
export function saveCompileCache(): void {
  compileCache.flushCompileCache?.();
}

function importingCode({ imports }: FileSetUp): string {
  const entries = imports.map(({ local, specifier, name }) => {
    const member = name === undefined ? '' : `[${JSON.stringify(name)}]`;
    return `${local}:(await import(${JSON.stringify(specifier)}))${member}`;
  });
  return `return{${entries}}`;
}

/** Compiled as the file itself, the code finds modules as that does. */
function run({ file, isModule }: Pick<FileSetUp, 'file' | 'isModule'>, code: string): Promise<Values> {
  const internals = Module as unknown as { _nodeModulePaths(folder: string): string[] };
  const module = Object.assign(new Module(file), { filename: file, paths: internals._nodeModulePaths(dirname(file)) });
  const source = `${isModule ? '"use strict";' : ''}module.exports=async(__pf_meta)=>{${code}\n}`;
  (module as unknown as { _compile(...values: string[]): void })._compile(source, file, 'commonjs');
  return module.exports({ url: pathToFileURL(file).href, filename: file, dirname: dirname(file) });
}

let isPrepared = false;

/** What a package prints belongs to the chunk. What it prints as it loads, the main thread's has printed already. */
function prepareThread(): void {
  if (isPrepared) return;
  isPrepared = true;
  const folder = cacheFolder();
  if (folder) compileCache.enableCompileCache?.(join(folder, 'node-compile-cache'));
  for (const [stream, outlet] of [
    [process.stdout, Outlet.Stdout],
    [process.stderr, Outlet.Stderr],
  ] as const) {
    const { write } = stream;
    stream.write = (data: string | Uint8Array, ...rest: unknown[]): boolean => {
      if (!running.chunk && !isLoading) return Reflect.apply(write, stream, [data, ...rest]);
      (running.chunk as Transaction | undefined)?.print(outlet, typeof data === 'string' ? data : new Uint8Array(data));
      return true;
    };
  }
}
