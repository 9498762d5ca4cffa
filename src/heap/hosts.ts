// What every thread has of its own, and so travels by name: the language's built-ins and Node's modules.
import { builtinModules } from 'node:module';
import { isObject } from './graph.js';
import { wrappers } from './wrappers.js';

/** These are the same on every thread, and safe to use, but for what `transaction/builtins` says. */
export const LANGUAGE_GLOBALS = [
  ...['Object', 'Function', 'Array', 'Number', 'Boolean', 'String', 'Symbol', 'BigInt', 'Date', 'RegExp', 'Promise'],
  ...['Error', 'AggregateError', 'EvalError', 'RangeError', 'ReferenceError', 'SyntaxError', 'TypeError', 'URIError'],
  ...['Map', 'Set', 'WeakMap', 'WeakSet', 'ArrayBuffer', 'SharedArrayBuffer', 'DataView', 'Proxy', 'Reflect'],
  ...['Uint8Array', 'Int8Array', 'Uint8ClampedArray', 'Uint16Array', 'Int16Array', 'Uint32Array', 'Int32Array'],
  ...['Float32Array', 'Float64Array', 'BigInt64Array', 'BigUint64Array', 'Math', 'JSON', 'Intl', 'Iterator'],
  ...['parseInt', 'parseFloat', 'isNaN', 'isFinite', 'escape', 'unescape'],
  ...['encodeURI', 'decodeURI', 'encodeURIComponent', 'decodeURIComponent'],
  ...['Buffer', 'URL', 'URLSearchParams', 'TextEncoder', 'TextDecoder', 'structuredClone', 'atob', 'btoa'],
].filter((name) => name in globalThis);

/** Globals that a worker gives stand-ins for. Their paths start with `global:`, as those of modules do with `node:`. */
const GUARDED_GLOBALS = [
  ...[
    'globalThis',
    'console',
    'process',
    'performance',
    'eval',
    'Atomics',
    'WebAssembly',
    'WeakRef',
    'FinalizationRegistry',
  ],
  ...['setTimeout', 'setInterval', 'setImmediate', 'clearTimeout', 'clearInterval', 'clearImmediate', 'queueMicrotask'],
];

/** Written in plain JavaScript that changes its objects' fields, so they travel as code. */
const MODULES_AS_CODE = /^(events|_|module$|process$|console$|timers$|sys$|constants$|punycode$)/;

const prototypeOf = Object.getPrototypeOf;
const HIDDEN: Record<string, object> = {
  TypedArray: prototypeOf(Uint8Array),
  GeneratorFunction: prototypeOf(function* () {}),
  AsyncFunction: prototypeOf(async () => {}),
  AsyncGeneratorFunction: prototypeOf(async function* () {}),
  IteratorPrototype: prototypeOf(prototypeOf([].values())),
};

const functionToString = Function.prototype.toString;
const paths = new Map<unknown, string>();
const seenModules = new Set<string>();
let loadedModules = 0;

export function sourceOf(fn: object): string {
  return functionToString.call(fn);
}

export function isNative(fn: object): boolean {
  return /\{\s*\[native code\]\s*\}$/.test(sourceOf(fn).slice(-40));
}

export function isHostGlobal(name: string): boolean {
  return LANGUAGE_GLOBALS.includes(name) || GUARDED_GLOBALS.includes(name);
}

export function isGuardedPath(path: string): boolean {
  return /^(node|global):/.test(path);
}

export function hostPathOf(value: unknown): string | undefined {
  if (paths.size === 0) addLanguage();
  return paths.get(value);
}

/** Call before a capture: the program may have loaded more of Node since the last one. */
export function noteLoadedModules(): void {
  if (paths.size === 0) addLanguage();
  const { moduleLoadList } = process as unknown as { moduleLoadList: string[] };
  if (loadedModules === 0) addGuardedGlobals();
  if (loadedModules === moduleLoadList.length) return;
  loadedModules = moduleLoadList.length;
  const loaded = new Set(moduleLoadList);
  for (const name of builtinModules) {
    const isLoaded =
      loaded.has(`NativeModule ${name}`) || (name === 'fs/promises' && loaded.has('NativeModule internal/fs/promises'));
    if (!isLoaded || seenModules.has(name) || MODULES_AS_CODE.test(name)) continue;
    seenModules.add(name);
    add(require(`node:${name}`), `node:${name}`, 2, () => true);
  }
}

function addLanguage(): void {
  const global = globalThis as unknown as Record<string, object>;
  // A function that the program put in a built-in's place is code like any other.
  const isOwn = (value: object, path: string): boolean =>
    typeof value !== 'function' ||
    /^(Buffer|URL|Text|structuredClone|atob|btoa)/.test(path) ||
    (isNative(value) && !/^bound /.test(value.name)) ||
    wrappers.has(value);
  for (const name of LANGUAGE_GLOBALS) if (isOwn(global[name]!, name)) paths.set(global[name], name);
  for (const name of LANGUAGE_GLOBALS)
    if (paths.has(global[name])) addMembers(global[name]!, name, name === 'Intl' ? 3 : 2, isOwn);
  for (const [name, value] of Object.entries(HIDDEN)) add(value, `%${name}`, 2, isOwn);
}

function addGuardedGlobals(): void {
  const global = globalThis as unknown as Record<string, object>;
  for (const name of GUARDED_GLOBALS) add(global[name], `global:${name}`, name === 'globalThis' ? 0 : 1, () => true);
  for (const name of ['stdout', 'stderr'] as const) paths.set(process[name], `global:process.${name}`);
}

function add(value: unknown, path: string, depth: number, isOwn: (value: object, path: string) => boolean): void {
  if (typeof value === 'symbol' && path.startsWith('Symbol.')) paths.set(value, path);
  if (!isObject(value) || paths.has(value) || !isOwn(value, path)) return;
  paths.set(value, path);
  addMembers(value, path, depth, isOwn);
}

function addMembers(owner: object, path: string, depth: number, isOwn: (value: object, path: string) => boolean): void {
  if (depth === 0) return;
  const isLanguage = !isGuardedPath(path) && !path.startsWith('Buffer');
  for (const key of Reflect.ownKeys(owner)) {
    const { value, enumerable } = Reflect.getOwnPropertyDescriptor(owner, key)!;
    const name = typeof key === 'string' ? key : `@${key.description?.replace('Symbol.', '')}`;
    const isEvents = typeof value === 'function' && value.name === 'EventEmitter';
    if (
      (isLanguage && enumerable && !path.includes('URL')) ||
      isEvents ||
      /^_|\./.test(name) ||
      name === 'mainModule' ||
      name === 'argv'
    )
      continue;
    add(value, `${path}.${name}`, depth - 1, isOwn);
  }
}

/** This thread's own value for a path. */
export function hostAt(path: string): unknown {
  const [first = '', ...steps] = path.split('.');
  let value: unknown;
  if (first.startsWith('node:')) value = require(first);
  else value = first.startsWith('%') ? HIDDEN[first.slice(1)] : Reflect.get(globalThis, first.replace('global:', ''));
  for (const step of steps) {
    value = (value as Record<PropertyKey, unknown> | undefined)?.[
      step.startsWith('@') ? Reflect.get(Symbol, step.slice(1)) : step
    ];
  }
  return value;
}

const fingerprints = new WeakMap<object, string>();

/** Equal on two threads unless the program has replaced the function on one of them. */
export function fingerprintOf(fn: object): string {
  if (!fingerprints.has(fn)) fingerprints.set(fn, `${(fn as { name?: unknown }).name}:${sourceOf(fn).length}`);
  return fingerprints.get(fn)!;
}
