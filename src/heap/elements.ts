// Arrays that are more than their elements' values.
import { types } from 'node:util';
import { setFlagsFromString } from 'node:v8';
import { compileFunction } from 'node:vm';
import { isIndex } from './graph.js';

const { getOwnPropertyDescriptor, ownKeys } = Reflect;
const { hasOwn, isExtensible, isFrozen, isSealed } = Object;

/** Whether `Object.defineProperty` has given an element a getter or attributes of its own, or fixed the length. It runs no getter. */
export function hasSpecialElements(array: readonly unknown[]): boolean {
  if (!getOwnPropertyDescriptor(array, 'length')!.writable && isExtensible(array)) return true;
  if (!mayBeDictionary(array)) return false;
  const [isWritable, isConfigurable] = [!isFrozen(array), !isSealed(array)];
  return ownKeys(array).some((key) => {
    const { writable, enumerable, configurable } = getOwnPropertyDescriptor(array, key)!;
    const isOrdinary = writable === isWritable && configurable === isConfigurable && enumerable;
    return !isOrdinary && typeof key === 'string' && isIndex(key);
  });
}

/** The array that a tag is given. It is one object for each place in the code, and a worker's code has its own. */
export function isTemplateStrings(value: unknown): boolean {
  if (types.isProxy(value) || !Array.isArray(value) || !hasOwn(value, 'raw')) return false;
  return !getOwnPropertyDescriptor(value, 'raw')!.enumerable;
}

let askEngine: ((array: unknown) => boolean) | undefined;

/** V8 keeps any such element in a dictionary. Asking it takes no time, where a descriptor for each takes 100 ns. */
function mayBeDictionary(array: unknown): boolean {
  try {
    return (askEngine ??= compileQuestion())(array);
  } catch {
    // The engine drops code that has been idle, and cannot parse this one again by itself.
    return (askEngine = compileQuestion())(array);
  }
}

function compileQuestion(): (array: unknown) => boolean {
  const isAllowed = process.execArgv.some((flag) => /^--allow[-_]natives[-_]syntax$/.test(flag));
  try {
    setFlagsFromString('--allow-natives-syntax');
    return compileFunction('return %HasDictionaryElements(array)', ['array']) as (array: unknown) => boolean;
  } catch {
    return () => true;
  } finally {
    if (!isAllowed) setFlagsFromString('--no-allow-natives-syntax');
  }
}
