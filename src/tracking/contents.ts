// The objects that an object holds, found without running any of the program's code.
import { types } from 'node:util';
import { isObject } from '../heap/graph.js';
import { isOwnSymbol } from './guard.js';

const { ownKeys, getOwnPropertyDescriptor } = Reflect;
const mapForEach = Map.prototype.forEach;
const setForEach = Set.prototype.forEach;

/** Visits each object that `root` leads to and that is not in `seen`. Functions and prototypes are not entered. */
export function walkContents(
  root: unknown,
  seen: Set<object>,
  visit: (object: object, holder: unknown) => boolean | void,
): void {
  const stack: [object, unknown][] = [];
  const add = (value: unknown, holder?: unknown): void => {
    if (!isObject(value) || seen.has(value)) return;
    seen.add(value);
    stack.push([value, holder]);
  };
  add(root);
  for (let top = stack.pop(); top; top = stack.pop()) {
    const [object, holder] = top;
    const isEntered = visit(object, holder) !== false;
    if (!isEntered || typeof object === 'function' || ArrayBuffer.isView(object) || types.isProxy(object)) continue;
    if (types.isMap(object))
      mapForEach.call(object, (value, key) => {
        add(key);
        add(value);
      });
    if (types.isSet(object)) setForEach.call(object, (value) => add(value));
    for (const key of ownKeys(object)) {
      if (!isOwnSymbol(key)) add(getOwnPropertyDescriptor(object, key)!.value, key);
    }
  }
}
