// Reads an object's own properties without running any of the program's code.
import { inspect, types } from 'node:util';
import { ACCESSOR, CONFIGURABLE, ENUMERABLE, isIndex, Kind, viewFacts, WRITABLE } from './graph.js';

export type OwnKey = string | symbol;

/** Up to this length it is quicker to list an array's keys than to ask for those that are not indices. */
const SHORT_ARRAY = 100;
const BARE = { maxArrayLength: 0, depth: 0, customInspect: false, breakLength: Infinity, colors: false };
const NO_KEYS: readonly OwnKey[] = [];

const { getOwnPropertyDescriptor, ownKeys } = Reflect;
const { getOwnPropertyNames, getOwnPropertySymbols } = Object;

/** The keys that a record lists as properties: all but those that come with its kind, such as an array's indices. */
export function propertyKeysOf(owner: object, kind: Kind): readonly OwnKey[] {
  if (kind === Kind.Array || kind === Kind.Numbers) return namedKeysOf(owner, (owner as unknown[]).length);
  if (kind === Kind.View) {
    const { byteLength, elementBytes } = viewFacts(owner as ArrayBufferView);
    return namedKeysOf(owner, types.isDataView(owner) ? 0 : byteLength / elementBytes);
  }
  // Together these two take less than half the time of `ownKeys`.
  const names: OwnKey[] = getOwnPropertyNames(owner);
  const symbols = getOwnPropertySymbols(owner);
  const keys = symbols.length > 0 ? names.concat(symbols) : names;
  return kind === Kind.Boxed ? keys.filter((key) => !Object.hasOwn(Object(unboxed(owner)), key)) : keys;
}

/** Listing a long array's keys makes a string of each index. `inspect` shows whether there are others without that. */
function namedKeysOf(array: object, length: number): readonly OwnKey[] {
  const isArray = Array.isArray(array);
  if (length > SHORT_ARRAY) {
    const shown = inspect(array, { ...BARE, showHidden: isArray });
    if (/^[^,]*more items(, \[length\]: \d+)? \]$/.test(shown)) return NO_KEYS;
  }
  const keys = ownKeys(array);
  // An array's `length` follows its indices, and comes before all else.
  if (isArray) return keys[keys.length - 1] === 'length' ? NO_KEYS : keys.slice(keys.lastIndexOf('length') + 1);
  return keys.slice(keys.findLastIndex((key) => typeof key === 'string' && isIndex(key)) + 1);
}

/** As the property is to be on a worker. */
export function descriptorOf(owner: object, key: OwnKey, isNamespace: boolean): PropertyDescriptor {
  const descriptor = getOwnPropertyDescriptor(owner, key)!;
  if (isNamespace) descriptor.writable = false;
  // Newer engines show an error's stack as a native accessor.
  if (key === 'stack' && descriptor.get && types.isNativeError(owner))
    return { value: owner.stack, writable: true, configurable: true };
  return descriptor;
}

export function isNamespace(owner: object): boolean {
  return !Object.isExtensible(owner) && types.isModuleNamespaceObject(owner);
}

export function attributesOf({ writable, enumerable, configurable }: PropertyDescriptor): number {
  const dataKind = writable ? WRITABLE : 0;
  const kind = writable === undefined ? ACCESSOR : dataKind;
  return kind | (enumerable ? ENUMERABLE : 0) | (configurable ? CONFIGURABLE : 0);
}

export function unboxed(box: object): unknown {
  if (types.isStringObject(box)) return String.prototype.valueOf.call(box);
  const Class = types.isNumberObject(box) ? Number : Boolean;
  return Reflect.apply(Class.prototype.valueOf, box, []);
}
