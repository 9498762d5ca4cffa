// What travels of CommonJS: `module` with a few of its properties, and `require` with the modules that the code names.
import { Module } from 'node:module';
import { noteLoadedModules } from './hosts.js';
import { ABSENT, orUnreadable } from './variables.js';

/** The others lead to every module of the program. */
export const MODULE_KEYS = ['id', 'path', 'exports', 'filename', 'loaded', 'paths'];

/** It travels as a stand-in, so reading any other property of a `module` stops the chunk. */
export const restOfModule = (): void => {};
export const MODULE_PROTOTYPE = {};
for (const key of ['children', 'parent', 'require', 'isPreloading', 'load', 'constructor'])
  Object.defineProperty(MODULE_PROTOTYPE, key, { get: restOfModule });

export function isModule(value: object): boolean {
  return Object.getPrototypeOf(value) === Module.prototype;
}

export function isRequire(fn: object): fn is NodeJS.Require {
  return Object.hasOwn(fn, 'resolve') && Reflect.get(fn, 'cache') === require.cache;
}

export function exportsOf(file: string): unknown {
  return require.cache[file]?.loaded ? require.cache[file].exports : ABSENT;
}

/**
 * The exports by specifier, and by file. A module that has not been loaded yet is missing from the first, and ABSENT in
 * the second: the iteration that asks for it runs serially, and loads it.
 */
export function modulesOf(
  load: NodeJS.Require,
  specifiers: Iterable<string>,
): Record<'bySpecifier' | 'byFile', Map<string, unknown>> {
  const [bySpecifier, byFile] = [new Map<string, unknown>(), new Map<string, unknown>()];
  for (const specifier of specifiers) {
    const file = orUnreadable(() => load.resolve(specifier));
    if (typeof file !== 'string') continue;
    const exports: unknown = Module.isBuiltin(file) ? load(specifier) : exportsOf(file);
    if (Module.isBuiltin(file)) noteLoadedModules();
    else byFile.set(file, exports);
    if (exports !== ABSENT) bySpecifier.set(specifier, exports);
  }
  return { bySpecifier, byFile };
}
