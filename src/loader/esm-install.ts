// Puts hooks into Node's loader of ES modules, on this thread. `module.register` is never used: its thread takes as
// long to start as Node itself, and runs the program's `--require` preloads a second time.
import type { Runtime } from 'node:inspector';
import Module, { type LoadFnOutput, type ResolveFnOutput } from 'node:module';
import type { EsmHooks } from './esm.js';

interface HookContext {
  readonly parentURL?: string;
  readonly conditions: Iterable<string>;
}
type SyncHook<Output> = (
  subject: string,
  context: HookContext,
  next: (subject: string, context: HookContext) => Output,
) => Output;
type RegisterHooks = (hooks: { resolve: SyncHook<ResolveFnOutput>; load: SyncHook<LoadFnOutput> }) => void;

type MaybePromise<Value> = Value | Promise<Value>;

/** The methods of Node's own loader that `import` and `import.meta.resolve` go through. */
interface NodeLoader {
  resolve(specifier: string, parentURL: string | undefined, attributes: object): MaybePromise<ResolveFnOutput>;
  resolveSync: NodeLoader['resolve'];
  load(url: string, context: object): MaybePromise<LoadFnOutput & { readonly responseURL?: string }>;
}

/** Throws where this Node offers no way in. */
export function installEsmHooks(hooks: EsmHooks): void {
  if (hasSoundHooks()) registerPublicly(hooks);
  else wrapNodeLoader(hooks);
}

/** In earlier releases `module.registerHooks` is missing, or gives imported CommonJS a `require` that lacks parts. */
export function hasSoundHooks(version: string = process.versions.node): boolean {
  const [major = 0, minor = 0, patch = 0] = version.split('.').map(Number);
  const isAtLeast = (leastMinor: number, leastPatch: number): boolean =>
    minor > leastMinor || (minor === leastMinor && patch >= leastPatch);
  if (major === 22) return isAtLeast(22, 3);
  if (major === 24) return isAtLeast(11, 1);
  return major === 25 ? isAtLeast(1, 0) : major > 25;
}

function registerPublicly(hooks: EsmHooks): void {
  const { registerHooks } = Module as unknown as { registerHooks: RegisterHooks };
  // These hooks see `require` too, which has hooks of its own.
  const isRequire = (context: HookContext): boolean => [...context.conditions].includes('require');
  registerHooks({
    resolve(specifier, context, next) {
      if (isRequire(context)) return next(specifier, context);
      const { parentURL } = context;
      try {
        return hooks.afterResolve(next(hooks.beforeResolve(specifier, parentURL), context), parentURL);
      } catch (error) {
        return hooks.afterResolveFailed(specifier, parentURL, error);
      }
    },
    load(url, context, next) {
      if (isRequire(context)) return next(url, context);
      return hooks.beforeLoad(url) ?? hooks.afterLoad(url, next(url, context));
    },
  });
}

/** Only for releases that are finished, so what it relies on cannot change. */
function wrapNodeLoader(hooks: EsmHooks): void {
  const loader = findNodeLoader();
  const { load } = loader;
  for (const method of ['resolve', 'resolveSync'] as const) {
    const resolve = loader[method];
    loader[method] = (specifier, parentURL, attributes) => {
      const onResolved = (resolved: ResolveFnOutput): ResolveFnOutput => hooks.afterResolve(resolved, parentURL);
      const onFailed = (error: unknown): ResolveFnOutput => hooks.afterResolveFailed(specifier, parentURL, error);
      try {
        const resolving = resolve.call(loader, hooks.beforeResolve(`${specifier}`, parentURL), parentURL, attributes);
        return 'then' in resolving ? resolving.then(onResolved, onFailed) : onResolved(resolving);
      } catch (error) {
        return onFailed(error);
      }
    };
  }
  loader.load = (url, context) => {
    const own = hooks.beforeLoad(url);
    if (own) return { ...own, responseURL: url };
    const loading = load.call(loader, url, context);
    return 'then' in loading ? loading.then((loaded) => hooks.afterLoad(url, loaded)) : hooks.afterLoad(url, loading);
  };
}

/** Nothing public leads to the loader, but `module.register` closes over it, and the inspector can read a closure. */
function findNodeLoader(): NodeLoader {
  const session = new (require('node:inspector') as typeof import('node:inspector')).Session();
  const ask = <Answer>(method: string, parameters: object): Answer => {
    let answer: unknown;
    // A session with the same thread answers before `post` returns.
    session.post(method, parameters, (_error, result) => (answer = result));
    return answer as Answer;
  };
  const box: { register: unknown; loader?: NodeLoader } = { register: Module.register };
  session.connect();
  Reflect.set(globalThis, '__parforBox', box);
  try {
    const register = ask<Runtime.EvaluateReturnType>('Runtime.evaluate', { expression: '__parforBox.register' });
    const { internalProperties } = ask<Runtime.GetPropertiesReturnType>('Runtime.getProperties', {
      objectId: register.result.objectId,
      ownProperties: true,
    });
    ask('Runtime.callFunctionOn', {
      objectId: internalProperties?.find(({ name }) => name === '[[Scopes]]')?.value?.objectId,
      functionDeclaration: 'function () { __parforBox.loader = this[0].object.getOrInitializeCascadedLoader(); }',
    });
  } finally {
    Reflect.deleteProperty(globalThis, '__parforBox');
    session.disconnect();
  }
  if (!box.loader) throw new Error("Node's loader of ES modules was not found");
  return box.loader;
}
