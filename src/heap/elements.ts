// Arrays that are more than their elements' values.
import { types } from 'node:util';
import { isIndex } from './graph.js';
import { intrinsic } from './intrinsics.js';

const { getOwnPropertyDescriptor, ownKeys } = Reflect;
const { hasOwn, isExtensible, isFrozen, isSealed } = Object;

/** V8 keeps any special element in a dictionary. A descriptor for each element would take 100 ns. */
const hasDictionaryElements = intrinsic<boolean>('%HasDictionaryElements(value)');

/** Whether `Object.defineProperty` has given an element a getter or attributes of its own, or fixed the length. It runs no getter. */
export function hasSpecialElements(array: readonly unknown[]): boolean {
  if (!getOwnPropertyDescriptor(array, 'length')!.writable && isExtensible(array)) return true;
  if (hasDictionaryElements(array) === false) return false;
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
