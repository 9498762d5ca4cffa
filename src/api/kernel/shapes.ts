// Says what all the values of a place have in common.
import { types } from 'node:util';
import type { DataShape } from '../../kernels/program.js';
import { privateFieldsOf } from './classes.js';
import { haveOrdinaryElements } from './hidden-classes.js';
import { isObject, listKindOf } from './plain.js';

export const OTHER: DataShape = { kind: 'other' };
/** The code that uses an object is compiled once for each kind. */
const MAX_VARIANTS = 6;

/** Each value is one of the `samples`, or has the hidden class of one. */
export function shapeOfAll(values: readonly unknown[], samples: readonly object[]): DataShape {
  const [first] = values;
  const type = typeof first;
  if (values.length === 0 || samples.some((value) => typeof value !== type)) return OTHER;
  if (type === 'number' || type === 'boolean') return { kind: type };
  if (type === 'string')
    return { kind: 'string', even: (values as string[]).every(({ length }) => length === (first as string).length) };
  if (samples.every((value) => value === null || value === undefined))
    return { kind: 'other', nullish: `${first as null | undefined}` };
  if (type === 'function' || !samples.every(isObject)) return OTHER;
  const kind = listKindOf(first);
  if (!kind) return samples.some(isExotic) ? OTHER : { kind: 'object' };
  const lists = values as unknown[][];
  if (samples.some((list) => listKindOf(list) !== kind)) return OTHER;
  if (kind === 'plain' ? !haveOrdinaryElements(lists, samples as unknown[][]) : lists.some(isShared)) return OTHER;
  const even = areEven(lists);
  return kind === 'plain' ? { kind: 'list', even } : { kind: 'list', typed: kind, even };
}

export interface Variants {
  /** For each object: its kind, and its position among those of that kind. */
  readonly kinds: readonly number[];
  readonly ranks: readonly number[];
  /** For each kind, its objects' positions. */
  readonly members: readonly number[][];
}

/** Objects are of one kind if they have one prototype and the same keys. Too many kinds count as none. */
export function variantsOf(objects: readonly object[], samples: readonly object[]): Variants {
  const known: { prototype: unknown; keys: string }[] = [];
  const kindOf = (object: object): number => {
    const [prototype, keys] = [Object.getPrototypeOf(object) as unknown, Object.keys(object).join()];
    const kind = known.findIndex((other) => other.prototype === prototype && other.keys === keys);
    return kind < 0 ? known.push({ prototype, keys }) - 1 : kind;
  };
  const isFew = samples.every((sample) => kindOf(sample) < MAX_VARIANTS);
  if (!isFew || known.length === 1) return { kinds: [], ranks: [], members: [] };
  const [kinds, members] = [objects.map(kindOf), known.map((): number[] => [])];
  return { kinds, ranks: kinds.map((kind, position) => members[kind]!.push(position) - 1), members };
}

/** The private fields come last, in the order of their names. */
export function keysOf(objects: readonly object[]): DataShape {
  const names = Reflect.ownKeys(objects[0]!);
  const isPlain = (object: object, key: string | symbol, at: number): boolean => {
    const descriptor = Object.getOwnPropertyDescriptor(object, key)!;
    return key === names[at] && descriptor.enumerable! && 'value' in descriptor;
  };
  const areAlike = objects.every((object) => {
    const keys = Reflect.ownKeys(object);
    return keys.length === names.length && keys.every((key, at) => isPlain(object, key, at));
  });
  if (!areAlike || !names.every((name) => typeof name === 'string' && /^(?!__proto__$)[a-z_$][^,]*$/i.test(name)))
    return OTHER;
  const privateNames = [...privateFieldsOf(Object.getPrototypeOf(objects[0])).keys()].sort();
  return { kind: 'keys', names: [...names, ...privateNames].join() };
}

function areEven(lists: readonly unknown[][]): boolean {
  const { length } = lists[0]!;
  for (let at = 1; at < lists.length; at++) if (lists[at]!.length !== length) return false;
  return true;
}

/** Their fields are variables, or follow from their elements. */
function isExotic(value: object): boolean {
  return value === globalThis || Array.isArray(value) || ArrayBuffer.isView(value) || value === process.env;
}

/** Another thread may change it meanwhile. */
function isShared(list: object): boolean {
  return types.isSharedArrayBuffer((list as Uint8Array).buffer);
}
