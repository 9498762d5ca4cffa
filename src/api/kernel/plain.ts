// Tells, without running any of the program's code, whether a value behaves as a kernel assumes.
import { types } from 'node:util';
import { HOST_MATH, INLINE_MATH, NEAR_EDGE, NUMBER_TESTS, OTHER_MATH, scaledHypot } from '../../kernels/builtins.js';
import { ELEMENT_BYTES, type Element } from '../../kernels/ir.js';

const TYPED_ARRAY = Object.getPrototypeOf(Int8Array.prototype) as object;
const tagOf = Object.getOwnPropertyDescriptor(TYPED_ARRAY, Symbol.toStringTag)!.get!;
const sizeOfSet = Object.getOwnPropertyDescriptor(Set.prototype, 'size')!.get;
const MATH = new Set([...INLINE_MATH, ...HOST_MATH, ...OTHER_MATH]);
const LIST_METHODS = [Symbol.iterator, Symbol.toStringTag, 'push', 'fill'];

const NEAR_EDGE_NAMES = Array.from({ length: NEAR_EDGE }, (_, at) => `${-1 - at}`);

let isHypotScaled: boolean | undefined;

export function isObject(value: unknown): value is object {
  return ((typeof value === 'object' && value !== null) || typeof value === 'function') && !types.isProxy(value);
}

/** The property that reading this name finds, if any. Undefined if a proxy is in the way. */
export function lookUp(
  object: object,
  name: string | symbol,
): { owner?: object; descriptor?: PropertyDescriptor } | undefined {
  for (let owner: object | null = object; owner; owner = Object.getPrototypeOf(owner)) {
    if (owner !== object && types.isProxy(owner)) return undefined;
    const descriptor = Object.getOwnPropertyDescriptor(owner, name);
    if (descriptor) return { owner, descriptor };
  }
  return {};
}

/** The same, if it is a data property. */
export function propertyOf(object: object, name: string | symbol): { owner: object; value: unknown } | undefined {
  const { owner, descriptor } = lookUp(object, name) ?? {};
  return descriptor && 'value' in descriptor ? { owner: owner!, value: descriptor.value } : undefined;
}

function isNative(value: unknown, name: string): boolean {
  return (
    typeof value === 'function' && Function.prototype.toString.call(value) === `function ${name}() { [native code] }`
  );
}

/** The name under which kernels know a built-in function. */
export function builtinName(fn: object): string | undefined {
  const name = propertyOf(fn, 'name')?.value;
  if (typeof name !== 'string' || !isNative(fn, name)) return undefined;
  const homes: object[] = MATH.has(name) ? [Math] : [];
  if (NUMBER_TESTS.includes(name)) homes.push(Number, globalThis);
  if (Object.hasOwn(ELEMENT_BYTES, name) || ['Array', 'Number', 'Boolean', 'Set', 'parseInt'].includes(name))
    homes.push(globalThis);
  if (name === 'from' || name === 'isArray') homes.push(Array, TYPED_ARRAY.constructor);
  if (['assign', 'freeze', 'values'].includes(name)) homes.push(Object);
  if (['has', 'add', 'delete', 'clear'].includes(name)) homes.push(Set.prototype);
  if (name === 'call' || name === 'apply') homes.push(Function.prototype);
  if (name === 'toString') homes.push(Object.prototype);
  if (name === 'isView') homes.push(ArrayBuffer);
  if (name === 'fromCharCode') homes.push(String);
  if (name === 'get size') return fn === sizeOfSet ? name : undefined;
  if (name === 'hypot' && !(isHypotScaled ??= agreesWithScaledHypot(fn as typeof Math.hypot))) return undefined;
  return homes.some((home) => propertyOf(home, name)?.value === fn) ? name : undefined;
}

function agreesWithScaledHypot(hypot: typeof Math.hypot): boolean {
  const samples = Array.from({ length: 200 }, (_, at) =>
    Array.from({ length: 1 + (at % 5) }, (__, k) => Math.tan(at * 7 + k) * 3 ** (at % 3)),
  );
  return samples.every((values) => hypot(...values) === scaledHypot(values));
}

/**
 * Whether a method of these lists, or of new ones of their kind, is the language's own. It must make arrays of the same
 * kind.
 */
export function hasBuiltInMethod(kind: Element | 'plain' | 'string', lists: readonly object[], name: string): boolean {
  if (kind === 'string') return isNative(propertyOf(String.prototype, name)?.value, name);
  const Class = kind === 'plain' ? Array : globalThis[kind];
  const species = lookUp(Class, Symbol.species)?.descriptor?.get;
  const makesOwnKind =
    propertyOf(Class.prototype, 'constructor')?.value === Class && isNative(species, 'get [Symbol.species]');
  if (!makesOwnKind || !isNative(propertyOf(Class.prototype, name)?.value, name)) return false;
  return lists.every(
    (list) =>
      Object.getPrototypeOf(list) === Class.prototype &&
      !Object.hasOwn(list, name) &&
      !Object.hasOwn(list, 'constructor'),
  );
}

export function lackNearEdges(lists: readonly object[]): boolean {
  return lists.every((list) => ArrayBuffer.isView(list) || NEAR_EDGE_NAMES.every((name) => !Object.hasOwn(list, name)));
}

/** `plain` for an ordinary array; undefined for anything that is not a list as the language makes it. */
export function listKindOf(value: unknown): Element | 'plain' | undefined {
  if (!isObject(value) || LIST_METHODS.some((key) => Object.hasOwn(value, key))) return undefined;
  const prototype: unknown = Object.getPrototypeOf(value);
  if (Array.isArray(value)) return prototype === Array.prototype ? 'plain' : undefined;
  const tag = tagOf.call(value) as Element;
  if (!Object.hasOwn(ELEMENT_BYTES, tag) || Object.hasOwn(value, 'length')) return undefined;
  return prototype === globalThis[tag].prototype || prototype === Buffer.prototype ? tag : undefined;
}

const ARRAY_ITERATOR = Object.getPrototypeOf([].values()) as object;
/** Each with the function that was last found there to be the language's own. */
const RELIED_ON: { home: object; key: string | symbol; name: string; known?: unknown }[] = [
  { home: Array.prototype, key: 'push', name: 'push' },
  { home: Array.prototype, key: Symbol.iterator, name: 'values' },
  { home: TYPED_ARRAY, key: Symbol.iterator, name: 'values' },
  { home: ARRAY_ITERATOR, key: 'next', name: 'next' },
  { home: Array.prototype, key: 'fill', name: 'fill' },
  { home: TYPED_ARRAY, key: 'fill', name: 'fill' },
  { home: String.prototype, key: Symbol.iterator, name: '[Symbol.iterator]' },
  { home: Object.getPrototypeOf(''[Symbol.iterator]()) as object, key: 'next', name: 'next' },
  { home: String.prototype, key: 'charCodeAt', name: 'charCodeAt' },
  { home: String, key: 'fromCharCode', name: 'fromCharCode' },
  { home: String.prototype, key: 'substr', name: 'substr' },
  { home: Math, key: 'abs', name: 'abs' },
  { home: Math, key: 'trunc', name: 'trunc' },
];
const TYPED_PROTOTYPES = (Object.keys(ELEMENT_BYTES) as Element[]).map((element) => globalThis[element].prototype);
const INHERITED_KEYS = [...LIST_METHODS, 'length'];

/** Whether the built-ins that kernels use of their own accord still work as they do in a new program. Every entry asks. */
export function areBuiltInsUntouched(): boolean {
  const inheritsElements = Array.prototype.length > 0 || /^\d/.test(Object.getOwnPropertyNames(Object.prototype)[0]!);
  const hasHooks =
    'return' in ARRAY_ITERATOR ||
    Symbol.iterator in Object.prototype ||
    Symbol.toStringTag in Array.prototype ||
    Symbol.isConcatSpreadable in Array.prototype ||
    NEAR_EDGE_NAMES.some((name) => name in Array.prototype);
  if (inheritsElements || hasHooks) return false;
  for (const prototype of TYPED_PROTOTYPES)
    for (const key of INHERITED_KEYS) if (Object.hasOwn(prototype, key)) return false;
  for (const method of RELIED_ON) {
    const value: unknown = Object.getOwnPropertyDescriptor(method.home, method.key)?.value;
    if (!value || (value !== method.known && !isNative(value, method.name))) return false;
    method.known = value;
  }
  return true;
}
