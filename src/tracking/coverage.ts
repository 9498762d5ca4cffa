// Which parts of an object some code may change, given what its text writes.
import { types } from 'node:util';
import type { Writes } from '../compiler/writes.js';

/** `holder` is the name of the variable or property in which the object was found. */
export function mayChangeWhole(writes: Writes, object: object, holder: unknown): boolean {
  if (typeof holder === 'string' && writes.holders.has(holder)) return true;
  if (typeof object === 'function') return false;
  const changesContainers = writes.anyContainer || writes.anyObject;
  return isContainer(object) ? changesContainers : writes.anyObject;
}

export function isContainer(object: object): boolean {
  if (Array.isArray(object) || ArrayBuffer.isView(object)) return true;
  const tests = [
    types.isMap,
    types.isSet,
    types.isWeakMap,
    types.isWeakSet,
    types.isDate,
    types.isRegExp,
    types.isAnyArrayBuffer,
  ];
  return Object.getPrototypeOf(object) !== Object.prototype && tests.some((test) => test(object));
}
