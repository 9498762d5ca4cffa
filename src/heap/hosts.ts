// What every thread has of its own, and so travels by name: the language's built-ins and Node's modules.
import { builtinModules } from 'node:module';
import { types } from 'node:util';
import { withoutEdits } from '../compiler/site.js';
import { isObject } from './graph.js';
import { GROUP_OF_GLOBAL, HOLDERS, nameOfKey, type Holder, type Key } from './originals.js';
import { WEB_GLOBALS, WEB_MODULES } from './web-classes.js';
import { editedTextOf, wrappers } from './wrappers.js';

/** These are the same on every thread. `tracking/builtins` says what each of their functions does. */
export const LANGUAGE_GLOBALS: readonly string[] = [...GROUP_OF_GLOBAL.keys()];

/** Globals that a worker gives stand-ins for. Their paths start with `global:`, as those of modules do with `node:`. */
export const GUARDED_GLOBALS: readonly string[] = [
  ...['globalThis', 'console', 'process', 'performance', 'eval', 'Atomics', 'WebAssembly', 'WeakRef'],
  ...['FinalizationRegistry', 'setTimeout', 'setInterval', 'setImmediate', 'clearTimeout', 'clearInterval'],
  ...['clearImmediate', 'queueMicrotask'],
];

/** Written in plain JavaScript that changes its objects' fields, so they travel as code. */
const MODULES_AS_CODE = /^(events|_|module$|process$|console$|timers$|sys$|constants$|punycode$)/;
const WRITTEN_BY_NODE = /^(Buffer|URL|Text|structuredClone|atob|btoa)/;

export interface BuiltInMember {
  readonly holder: Holder;
  readonly key: Key;
}

const { moduleLoadList } = process as unknown as { moduleLoadList: string[] };
const paths = new Map<unknown, string>();
/** The other way round, for the language's built-ins, whose place the program may have given to something else. */
const originalsByPath = new Map<string, unknown>();
const patchedEarly: BuiltInMember[] = [];
const seenModules = new Set<string>();
/** How many parts of Node were loaded when they were last looked at. Undefined on a worker. */
let loadedModules: number | undefined;

/** A function's text as its file has it. */
export function sourceOf(fn: object): string {
  return wrappers.has(fn) ? `function ${(fn as () => void).name}() { [native code] }` : withoutEdits(editedTextOf(fn));
}

export function isNative(fn: object): boolean {
  return editedTextOf(fn).endsWith('{ [native code] }') || wrappers.has(fn);
}

/** Whether a function belongs to a `vm` context, whose global object is not this one. */
export function isOfAnotherContext(fn: object): boolean {
  for (let parent = Object.getPrototypeOf(fn); isObject(parent); parent = Object.getPrototypeOf(parent)) {
    if (hostPathOf(parent) !== undefined || types.isProxy(parent)) return false;
    if (typeof parent === 'function' && isNative(parent)) return true;
  }
  return false;
}

export function isHostGlobal(name: string): boolean {
  return GROUP_OF_GLOBAL.has(name) || GUARDED_GLOBALS.includes(name) || WEB_GLOBALS.has(name);
}

export function isGuardedPath(path: string): boolean {
  return path.startsWith('node:') || path.startsWith('global:');
}

/** Node has written these in JavaScript, so their text does not tell them from the program's. */
export function isWrittenByNode({ path }: Holder): boolean {
  return WRITTEN_BY_NODE.test(path);
}

export function hostPathOf(value: unknown): string | undefined {
  if (paths.size === 0) addLanguage();
  // Reading a global may have loaded more of Node.
  if (loadedModules !== undefined && loadedModules !== moduleLoadList.length) noteLoadedModules();
  return paths.get(value);
}

/** Every value that has a path. */
export function hostValues(): unknown[] {
  if (paths.size === 0) addLanguage();
  return [...paths.keys()];
}

/** From here on `value` is what the path means on this thread. */
export function setHostPath(value: unknown, path: string): void {
  if (paths.size === 0) addLanguage();
  paths.set(value, path);
  originalsByPath.set(path, value);
}

/** Call before a capture: the program may have loaded more of Node since the last one. */
export function noteLoadedModules(): void {
  if (paths.size === 0) addLanguage();
  if (loadedModules === undefined) addGuardedGlobals();
  while (loadedModules !== moduleLoadList.length) {
    loadedModules = moduleLoadList.length;
    const loaded = new Set(moduleLoadList);
    for (const { module, names } of WEB_MODULES) {
      if (!loaded.has(module) || seenModules.has(module)) continue;
      seenModules.add(module);
      for (const name of names) addWebGlobal(name);
    }
    for (const name of builtinModules) {
      const isLoaded = loaded.has(`NativeModule ${name === 'fs/promises' ? 'internal/' : ''}${name}`);
      if (!isLoaded || seenModules.has(name) || MODULES_AS_CODE.test(name)) continue;
      seenModules.add(name);
      add(require(`node:${name}`), `node:${name}`, 2);
    }
  }
}

/** The members that the program had added or replaced before parfor was loaded. */
export function earlyPatches(): readonly BuiltInMember[] {
  if (paths.size === 0) addLanguage();
  return patchedEarly;
}

function addLanguage(): void {
  for (const { object, path } of HOLDERS) {
    if (typeof object !== 'function' || isNative(object) || WRITTEN_BY_NODE.test(path)) addOriginal(object, path);
  }
  for (const holder of HOLDERS) {
    // A class that the program had put in a built-in's place is code like any other.
    if (!paths.has(holder.object) || (holder.path.endsWith('.prototype') && !paths.has(classOfHolder(holder)))) {
      paths.delete(holder.object);
      continue;
    }
    const isOfNode = isWrittenByNode(holder);
    for (const key of holder.keys) {
      const property = holder.properties[key]!;
      if (!isOfNode && !isOfEngine(holder, key, property)) patchedEarly.push({ holder, key });
      else addMember(holder, key, property);
    }
  }
}

/** Older engines have the prototype of iterators without its class. */
function classOfHolder({ path, object }: Holder): unknown {
  return path === 'Iterator.prototype' ? object : originalsByPath.get(path.slice(0, -'.prototype'.length));
}

export function memberPath(holder: Holder, key: Key): string {
  return `${holder.path}.${nameOfKey(key)}`;
}

function addMember(holder: Holder, key: Key, { value, get }: PropertyDescriptor): void {
  if (typeof value === 'function' || typeof value === 'symbol') addOriginal(value, memberPath(holder, key));
  else if (get) addOriginal(get, `${memberPath(holder, key)}.get`);
}

function addOriginal(value: unknown, path: string): void {
  originalsByPath.set(path, value);
  if (!paths.has(value)) paths.set(value, path);
}

/** The members whose functions have another name than their key. */
const ALIASES = /^(trimLeft|trimRight|toGMTString|keys|constructor|prototype|arguments|caller)$/;
/** Node adds these, where the engine has not. */
const ADDED_BY_NODE = /^(stackTraceLimit|prepareStackTrace|dispose|asyncDispose)$/;

function isOfEngine(holder: Holder, key: Key, { value, get, enumerable }: PropertyDescriptor): boolean {
  const fn: unknown = get ?? value;
  if (typeof key === 'string' && (holder.object === Error || holder.object === Symbol) && ADDED_BY_NODE.test(key))
    return true;
  if (typeof fn !== 'function') return !enumerable || holder.path === '%Unscopables';
  if (enumerable || !isNative(fn) || fn.name.startsWith('bound ')) return false;
  return !!get || typeof key === 'symbol' || fn.name === key || ALIASES.test(key);
}

function addGuardedGlobals(): void {
  loadedModules = 0;
  const global = globalThis as unknown as Record<string, object>;
  for (const name of GUARDED_GLOBALS) add(global[name], `global:${name}`, name === 'globalThis' ? 0 : 1);
  for (const name of ['stdout', 'stderr'] as const) paths.set(process[name], `global:process.${name}`);
}

function addWebGlobal(name: string): void {
  const value: unknown = Reflect.get(globalThis, name);
  add(value, `global:${name}`, name === 'crypto' ? 0 : 1);
  if (name === 'crypto') add((value as typeof crypto | undefined)?.subtle, 'global:crypto.subtle', 0);
}

function add(value: unknown, path: string, depth: number): void {
  if (!isObject(value) || paths.has(value)) return;
  paths.set(value, path);
  if (depth === 0) return;
  for (const key of Object.getOwnPropertyNames(value)) {
    const member: unknown = Reflect.getOwnPropertyDescriptor(value, key)!.value;
    const isEvents = typeof member === 'function' && member.name === 'EventEmitter';
    if (!isEvents && !/^_|\.|^(mainModule|argv)$/.test(key)) add(member, `${path}.${key}`, depth - 1);
  }
}

/** This thread's own value for a path. */
export function hostAt(path: string): unknown {
  if (paths.size === 0) addLanguage();
  if (originalsByPath.has(path) || !isGuardedPath(path)) return originalsByPath.get(path);
  const [first = '', ...steps] = path.split('.');
  let value: unknown = first.startsWith('node:')
    ? require(first)
    : Reflect.get(globalThis, first.slice('global:'.length));
  for (const step of steps) value = (value as Record<string, unknown> | undefined)?.[step];
  return value;
}

const fingerprints = new WeakMap<object, string>();

/** Equal on two threads unless the program has replaced the function on one of them. */
export function fingerprintOf(fn: object): string {
  if (!fingerprints.has(fn)) fingerprints.set(fn, `${(fn as { name?: unknown }).name}:${editedTextOf(fn).length}`);
  return fingerprints.get(fn)!;
}
