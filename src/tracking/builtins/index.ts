// Built-in functions bypass the guards in instrumented code, so on a worker each is wrapped to tell them what it does.
// The wrappers of readers cost time in code that has nothing to track, so each family is put in only once needed.
import { hostPathOf } from '../../heap/hosts.js';
import { WHOLE, WHOLE_GETTER } from '../guard.js';
import { wrapArrayReaders, wrapArrayWriters } from './arrays.js';
import { wrapBinaryReaders, wrapBinaryWriters } from './binary.js';
import { wrapCollectionReaders, wrapCollectionWriters } from './collections.js';
import { wrapConstructors } from './constructors.js';
import { guardBuiltIns } from './holders.js';
import { wrapObjectReaders, wrapObjectWriters } from './objects.js';

const FAMILIES = {
  writers(): void {
    // The built-ins get their paths while they are still themselves.
    hostPathOf(Object);
    Object.defineProperty(Object.prototype, WHOLE, WHOLE_GETTER);
    wrapArrayWriters();
    wrapBinaryWriters();
    wrapCollectionWriters();
    wrapObjectWriters();
    wrapConstructors();
    guardBuiltIns();
  },
  objects: wrapObjectReaders,
  arrays: wrapArrayReaders,
  binary: wrapBinaryReaders,
  collections: wrapCollectionReaders,
};

export type Family = keyof typeof FAMILIES;

const wrapped = new Set<Family>();

export function wrapBuiltIns(family: Family): void {
  if (wrapped.has(family)) return;
  wrapped.add(family);
  FAMILIES[family]();
}

/** It grows whenever the built-ins are changed here. */
export function wrappedFamilies(): number {
  return wrapped.size;
}
