// Tells lodash's functions from any others of their names.
import { types } from 'node:util';
import { isNative } from '../../heap/hosts.js';
import { scriptOf } from '../../heap/scripts.js';

const LODASH_PACKAGE = /^lodash(-es|\.(map|foreach|times))?$/;

const isOfLodash = new WeakMap<object, boolean>();

/** Its own name, if that is one of these. The wrappers of `lodash/fp` and of a chain have none. */
export function lodashMethodOf<Name extends string>(fn: object, names: readonly Name[]): Name | undefined {
  const ownName: unknown = types.isProxy(fn) ? undefined : Object.getOwnPropertyDescriptor(fn, 'name')?.value;
  const name = names.find((each) => each === ownName);
  if (name && !isOfLodash.has(fn)) isOfLodash.set(fn, !isNative(fn) && LODASH_PACKAGE.test(scriptOf(fn).package ?? ''));
  return isOfLodash.get(fn) ? name : undefined;
}
