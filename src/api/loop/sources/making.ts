// The call that made a loop's iterator.
import { types } from 'node:util';

/** Made again, it makes another iterator like the first. */
export interface Making {
  readonly fn: object;
  readonly receiver: unknown;
  readonly values: readonly unknown[];
  readonly result: unknown;
  /** For an iterator that may change what it was given: the same call on a copy of that, as it was at the start. */
  readonly onCopy?: Pick<Making, 'receiver' | 'values'> & { readonly copies: ReadonlyMap<object, object> };
}

/** The copy is taken before anything shows that the loop is long, so it must take well under a millisecond. */
const MOST_COPIED_VALUES = 2000;

/** Objects that are not plain data, and all past the limit, are shared with the original call. */
export function withCopy(making: Making): Making {
  const copies = new Map<object, object>();
  let room = MOST_COPIED_VALUES;
  const copyOf = (value: unknown): unknown => {
    if (typeof value !== 'object' || !value || types.isProxy(value)) return value;
    if (copies.has(value)) return copies.get(value);
    const isArray = Array.isArray(value);
    if (isArray ? value.length > room : !isOrdinary(value)) return value;
    const keys = Reflect.ownKeys(value);
    if (keys.length >= room) return value;
    room -= keys.length + 1;
    const copy: object = Object.setPrototypeOf(isArray ? [] : {}, Object.getPrototypeOf(value));
    copies.set(value, copy);
    for (const key of keys) {
      const property = Object.getOwnPropertyDescriptor(value, key)!;
      Reflect.defineProperty(
        copy,
        key,
        'value' in property ? { ...property, value: copyOf(property.value) } : property,
      );
    }
    return copy;
  };
  return { ...making, onCopy: { receiver: copyOf(making.receiver), values: making.values.map(copyOf), copies } };
}

function isOrdinary(value: object): boolean {
  // A tag is what most built-in classes have, and reading it could run a getter.
  return !(Symbol.toStringTag in value) && Object.prototype.toString.call(value) === '[object Object]';
}
