// The language's built-ins as they were when parfor was loaded, and how they differ now.
// This file runs while built-ins are replaced, so past its top level it uses no method, iterator or global.
import { compileFunction } from 'node:vm';
import type { Code, Diagnostic } from '../diagnostics/index.js';
import { wrappers } from './wrappers.js';

/** Code can get hold of a group's members only by naming one of its globals, or from an instance. */
const GLOBALS_BY_GROUP = {
  /** Literals and operators lead to these, so all code can. */
  syntax: `Object Function Array Number Boolean String Symbol BigInt RegExp Promise Iterator Error AggregateError
    EvalError RangeError ReferenceError SuppressedError SyntaxError TypeError URIError`,
  functions: `parseInt parseFloat isNaN isFinite escape unescape encodeURI decodeURI encodeURIComponent
    decodeURIComponent structuredClone atob btoa`,
  math: 'Math',
  json: 'JSON',
  reflection: 'Reflect Proxy',
  dates: 'Date',
  collections: 'Map Set WeakMap WeakSet',
  binary: `ArrayBuffer SharedArrayBuffer DataView Uint8Array Int8Array Uint8ClampedArray Uint16Array Int16Array
    Uint32Array Int32Array Float16Array Float32Array Float64Array BigInt64Array BigUint64Array Buffer TextEncoder
    TextDecoder`,
  intl: 'Intl',
  urls: 'URL URLSearchParams',
  resources: 'DisposableStack AsyncDisposableStack',
};

export type Group = keyof typeof GLOBALS_BY_GROUP;
export type Key = string | symbol;

/** A built-in class, prototype or namespace. */
export interface Holder {
  readonly path: string;
  readonly group: Group;
  readonly object: object;
  readonly prototype: object | null;
  readonly isExtensible: boolean;
  readonly keys: readonly Key[];
  readonly properties: Record<Key, PropertyDescriptor | undefined>;
}

/** A property that is not as it was. Without a key, the holder has another prototype or takes no new properties. */
export interface Change {
  readonly holder: Holder;
  readonly key: Key | undefined;
  readonly was: PropertyDescriptor | undefined;
  readonly is: PropertyDescriptor | undefined;
  readonly next: Change | undefined;
}

const { defineProperty, deleteProperty, getOwnPropertyDescriptor, getPrototypeOf, isExtensible, ownKeys } = Reflect;
const { is: isSame, setPrototypeOf } = Object;
const isWrapper = wrappers.has.bind(wrappers);
const execute = Function.prototype.call.bind(RegExp.prototype.exec) as (pattern: RegExp, text: string) => unknown;
const descriptionOf = Function.prototype.call.bind(getOwnPropertyDescriptor(Symbol.prototype, 'description')!.get!) as (
  symbol: symbol,
) => string | undefined;

const holders: Holder[] = [];
export const HOLDERS: readonly Holder[] = holders;
/** The group of each of the language's globals that this engine has. */
export const GROUP_OF_GLOBAL = new Map<string, Group>();

function addHolder(path: string, group: Group, object: object): void {
  const keys = ownKeys(object);
  const properties: Holder['properties'] = Object.create(null);
  for (let at = 0; at < keys.length; at++) properties[keys[at]!] = getOwnPropertyDescriptor(object, keys[at]!);
  const prototype = getPrototypeOf(object);
  holders.push({
    path,
    group,
    object,
    prototype,
    isExtensible: isExtensible(object),
    keys,
    properties,
  });
}

function addClass(path: string, group: Group, Class: object): void {
  addHolder(path, group, Class);
  const { prototype } = Class as { prototype?: object };
  if (prototype && group !== 'functions') addHolder(`${path}.prototype`, group, prototype);
}

function addHolders(): void {
  for (const [group, names] of Object.entries(GLOBALS_BY_GROUP) as [Group, string][]) {
    for (const name of names.split(/\s+/)) {
      const value: unknown = Reflect.get(globalThis, name);
      if (Object(value) !== value) continue;
      GROUP_OF_GLOBAL.set(name, group);
      addClass(name, group, value as object);
    }
  }
  for (const name of typeof Intl === 'object' ? Object.getOwnPropertyNames(Intl) : []) {
    if (/^[A-Z]/.test(name)) addClass(`Intl.${name}`, 'intl', Reflect.get(Intl, name));
  }
  // The rest have no global name.
  const parentOf = (value: object): object => getPrototypeOf(value)!;
  addHolder('%Unscopables', 'syntax', Array.prototype[Symbol.unscopables]);
  addClass('%TypedArray', 'binary', parentOf(Uint8Array));
  const functions = { Generator: function* () {}, Async: async () => {}, AsyncGenerator: async function* () {} };
  for (const [kind, sample] of Object.entries(functions)) {
    addClass(`%${kind}Function`, 'syntax', parentOf(sample));
    addHolder(`%${kind}FunctionConstructor`, 'syntax', sample.constructor);
  }
  const { Iterator } = globalThis as { Iterator?: { from(source: object): object; prototype: { drop(n: 0): object } } };
  if (!Iterator) addHolder('Iterator.prototype', 'syntax', parentOf(parentOf([].values())));
  addHolder('%AsyncIterator', 'syntax', parentOf(parentOf(functions.AsyncGenerator.prototype)));
  const endless = { next: (): object => ({}) };
  const iterators: [string, Group, object | undefined][] = [
    ['array', 'syntax', [].values()],
    ['string', 'syntax', ''[Symbol.iterator]()],
    ['match', 'syntax', ''.matchAll(/-/g)],
    ['helper', 'syntax', Iterator?.prototype.drop?.call(endless, 0)],
    ['wrapping', 'syntax', Iterator?.from?.(endless)],
    ['Map', 'collections', new Map().values()],
    ['Set', 'collections', new Set().values()],
    ['URLSearchParams', 'urls', new URLSearchParams().values()],
  ];
  for (const [kind, group, sample] of iterators) if (sample) addHolder(`${kind} iterator`, group, parentOf(sample));
}

addHolders();

/** The global object, as far as it holds the language's globals. */
export const GLOBAL_HOLDER: Holder = {
  path: 'globalThis',
  group: 'syntax',
  object: globalThis,
  prototype: null,
  isExtensible: true,
  keys: [...GROUP_OF_GLOBAL.keys()],
  properties: setPrototypeOf(
    Object.fromEntries([...GROUP_OF_GLOBAL.keys()].map((name) => [name, getOwnPropertyDescriptor(globalThis, name)])),
    null,
  ),
};

export function isSameProperty(a: PropertyDescriptor | undefined, b: PropertyDescriptor | undefined): boolean {
  if (!a || !b) return a === b;
  const hasSameParts = isSame(a.value, b.value) && a.get === b.get && a.set === b.set;
  return hasSameParts && a.writable === b.writable && a.enumerable === b.enumerable;
}

export function putProperty(object: object, key: PropertyKey, property: PropertyDescriptor | undefined): void {
  // The program may have given every object a `get` or a `value`.
  if (property) defineProperty(object, key, setPrototypeOf({ ...property }, null));
  else deleteProperty(object, key);
}

/** As a linked list, since even a store into an array can reach a setter of the program's. */
export function changesOfBuiltIns(): Change | undefined {
  let changes: Change | undefined;
  for (let at = holders.length - 1; at >= 0; at--) {
    const holder = holders[at]!;
    const { object } = holder;
    changes = withChangesOf(holder, ownKeys(object), changes);
    if (getPrototypeOf(object) !== holder.prototype || !isExtensible(object))
      changes = { holder, key: undefined, was: undefined, is: undefined, next: changes };
  }
  return withChangesOf(GLOBAL_HOLDER, GLOBAL_HOLDER.keys, changes);
}

function withChangesOf(holder: Holder, keys: readonly Key[], later: Change | undefined): Change | undefined {
  const { object, properties } = holder;
  let next = later;
  for (let at = keys.length - 1; at >= 0; at--) {
    const key = keys[at]!;
    if (!properties[key]) next = { holder, key, was: undefined, is: getOwnPropertyDescriptor(object, key), next };
  }
  for (let at = holder.keys.length - 1; at >= 0; at--) {
    const key = holder.keys[at]!;
    const was = properties[key];
    const is = getOwnPropertyDescriptor(object, key);
    if (isSameProperty(was, is)) continue;
    if (is && isWrapper(is.value ?? is.get)) properties[key] = is;
    else next = { holder, key, was, is, next };
  }
  return next;
}

/** A member's name in a path. */
export function nameOfKey(key: Key): string {
  return typeof key === 'string' ? key : `[${descriptionOf(key)}]`;
}

export function pathOfChange({ holder, key }: Pick<Change, 'holder' | 'key'>): string {
  if (key === undefined) return holder.path;
  if (holder === GLOBAL_HOLDER) return key as string;
  return typeof key === 'string' ? `${holder.path}.${key}` : holder.path + nameOfKey(key);
}

/** parfor's own code uses none of these, or uses them only as any stand-in for them would allow. */
const UNUSED_BY_PARFOR = new RegExp(
  [
    /^(Intl|URL|Text|BigInt|%Unscopables|\w*Error|\w*DisposableStack)/,
    /^(Date(?!\.prototype\.([gs]etTime|toString)$)|(Number|Boolean)\.prototype(?!\.valueOf$))/,
    /^(Promise|structuredClone|atob|btoa|Function\.prototype\.toString|Buffer\.(poolSize|prototype\.toJSON))$/,
    /^Math\.(random|a?(sin|cos|tan)h?|atan2|cbrt|expm1|log1p|hypot|f\d*round)$/,
    /\.(toLocale\w+|localeCompare)$|inspect\.custom\]$/,
  ]
    .map(({ source }) => source)
    .join('|'),
);
/** The engine looks for these by itself, on the objects of parfor's own code too. */
const SOUGHT_BY_ENGINE =
  /^Object\.prototype\b|\.\d+$|\[Symbol\.(?!(dispose|asyncDispose|metadata|observable)\])|iterator\.return$|\.prototype\.(then|return)$|^(Array|String|Function)\.prototype\.toJSON$/;

/**
 * Whether parfor's own code would run into this change. It would then call the program's functions more often than
 * the serial program does, and could not trust their answers.
 */
export function isCoreChange(change: Omit<Change, 'is' | 'next'>): boolean {
  if (change.key === undefined) return true;
  const path = pathOfChange(change);
  return !execute(UNUSED_BY_PARFOR, path) && (!!change.was || !!execute(SOUGHT_BY_ENGINE, path));
}

/** A change of any other is found by a full look, or by the workers. */
const IN_CONSTANT_USE =
  /^(globalThis|Object|Array|Reflect|Math|JSON|(Object|Function|Array|String|RegExp|(Weak)?(Map|Set)|Iterator|%TypedArray|%GeneratorFunction)\.prototype|(array|Map|Set) iterator)$/;

/** The built-ins when they were last found fit for parfor's own code. Comparing with this is several times as quick. */
class FitState {
  readonly #sought = SOUGHT_IN.map((object) => ownKeys(object).length);
  readonly #areSame: () => boolean;

  /** Each comparison gets code of its own, which the engine reduces to nothing while the built-ins stay as they are. */
  constructor() {
    const constants: unknown[] = [];
    const nameOf = (value: unknown): string => `c${constants.push(value) - 1}`;
    const comparisons: string[] = [];
    for (const { object, keys, path } of [...holders, GLOBAL_HOLDER]) {
      const holder = IN_CONSTANT_USE.test(path) ? nameOf(object) : undefined;
      for (const key of holder ? keys : []) {
        const value: unknown = getOwnPropertyDescriptor(object, key)?.value;
        if (typeof value !== 'function' && typeof value !== 'object') continue;
        comparisons.push(
          `${holder}[${typeof key === 'string' ? JSON.stringify(key) : nameOf(key)}] === ${nameOf(value)}`,
        );
      }
    }
    const declarations = constants.map((_, at) => `c${at} = constants[${at}]`).join();
    const text = `const ${declarations}; return () => ${comparisons.join(' && ')};`;
    this.#areSame = compileFunction(text, ['constants'])(constants) as () => boolean;
  }

  get holds(): boolean {
    try {
      if (!this.#areSame()) return false;
    } catch {
      return false;
    }
    for (let at = 0; at < SOUGHT_IN.length; at++) if (ownKeys(SOUGHT_IN[at]!).length !== this.#sought[at]) return false;
    return true;
  }
}

/** Where a new property is most likely to be one that the engine looks for. */
const SOUGHT_IN: readonly object[] = [Object.prototype, Array.prototype];
let fitState: FitState | undefined;
let fullLooks = 0;

/** The path of a built-in that parfor's own code relies on, and that the program has changed. */
export function replacedCoreBuiltIn(): string | undefined {
  if (fitState?.holds) return undefined;
  for (let change = changesOfBuiltIns(); change; change = change.next) {
    if (isCoreChange(change)) return pathOfChange(change);
  }
  // Most programs ask once or twice.
  if (++fullLooks > 2) fitState = new FitState();
  return undefined;
}

export function reasonOfReplaced(builtIn: string): Diagnostic<Code> {
  const message = `The program has changed ${builtIn}, on which parfor's own code relies.`;
  return { code: 'unsupported-loop', message, variable: builtIn };
}

/** For code that only tidies up and explains. Not every change can be put back, so it may fail, which must not show. */
export function tryWithOriginalBuiltIns(run: (replaced: string | undefined) => void): void {
  withOriginalBuiltIns((replaced) => {
    try {
      run(replaced);
    } catch (error) {
      if (replaced === undefined) throw error;
    }
  });
}

/** Runs parfor's own code with the built-ins that it relies on put back. It must run none of the program's. */
export function withOriginalBuiltIns<Result>(run: (replaced: string | undefined) => Result): Result {
  const replaced = replacedCoreBuiltIn();
  if (replaced === undefined) return run(undefined);
  const changes = changesOfBuiltIns();
  const putAll = (state: 'was' | 'is'): void => {
    for (let change = changes; change; change = change.next) {
      if (change.key !== undefined && isCoreChange(change))
        putProperty(change.holder.object, change.key, change[state]);
    }
  };
  putAll('was');
  try {
    return run(replaced);
  } finally {
    putAll('is');
  }
}

const ITERATORS = holders.filter(({ path }) => /^(array|string|Map|Set) iterator$/.test(path));

/** Whether iterating an array, a string, a Map or a Set runs none of the program's code. */
export function hasOriginalIterators(): boolean {
  for (let at = 0; at < ITERATORS.length; at++) {
    const { object, properties } = ITERATORS[at]!;
    if (getOwnPropertyDescriptor(object, 'next')?.value !== properties.next?.value || 'return' in object) return false;
  }
  return true;
}
