// What the methods of Map, Set, their weak forms and Date read and write.
import { READ, WRITE } from '../guard.js';
import { TIME } from '../stores.js';
import { checkReadAll, checkRewrite } from './arrays.js';
import { before, methodsOf, readArguments, whenGuarded } from './wrap.js';

const PROTOTYPES: object[] = [Map.prototype, Set.prototype, WeakMap.prototype, WeakSet.prototype];
const SET_ALGEBRA = /^(union|intersection|(symmetricD|d)ifference|is\w+)$/;
const READER = /^(get|has|keys|values|entries|forEach)$/;

export function wrapCollectionWriters(): void {
  for (const prototype of PROTOTYPES) {
    for (const method of methodsOf(prototype)) {
      if (READER.test(method) || SET_ALGEBRA.test(method)) continue;
      if (method === 'clear')
        whenGuarded(prototype, method, WRITE, (guard, owner) => guard.target === owner && guard.clear(owner));
      else if (!/^(set|add|delete)$/.test(method)) whenGuarded(prototype, method, WRITE, checkRewrite);
      else {
        const removes = method === 'delete';
        whenGuarded(
          prototype,
          method,
          WRITE,
          (guard, owner, key) => guard.target === owner && guard.writeEntry(owner, key, removes),
        );
      }
    }
  }
  for (const method of methodsOf(Date.prototype)) {
    if (!method.startsWith('set')) continue;
    whenGuarded(Date.prototype, method, WRITE, (guard, date, value) => {
      if (guard.target !== date) return;
      if (method !== 'setTime' || typeof value !== 'number') guard.readEntry(TIME);
      guard.writeEntry(date, TIME, false);
    });
  }
}

export function wrapCollectionReaders(): void {
  for (const method of methodsOf(Date.prototype)) {
    if (!method.startsWith('set')) whenGuarded(Date.prototype, method, READ, (guard) => guard.readEntry(TIME));
  }
  for (const prototype of PROTOTYPES) {
    for (const method of methodsOf(prototype)) {
      if (method === 'get' || method === 'has')
        whenGuarded(prototype, method, READ, (guard, _owner, key) => guard.readEntry(key));
      else if (READER.test(method)) whenGuarded(prototype, method, READ, checkReadAll);
      else if (SET_ALGEBRA.test(method))
        before(prototype, method, (set, other) => readArguments(undefined, set, other));
    }
  }
}
