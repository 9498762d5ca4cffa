const PROTOTYPES: readonly object[] = [Object.prototype, Array.prototype];

/** Runs work of parfor's own that writes JSON, out of the reach of a `toJSON` that the program has given every object. */
export function withPlainJson<Result>(work: () => Result): Result {
  if (!('toJSON' in Array.prototype)) return work();
  const methods = PROTOTYPES.map((prototype) => Object.getOwnPropertyDescriptor(prototype, 'toJSON'));
  try {
    PROTOTYPES.forEach(
      (prototype, at) => methods[at] && Reflect.defineProperty(prototype, 'toJSON', { value: undefined }),
    );
    return work();
  } finally {
    PROTOTYPES.forEach((prototype, at) => methods[at] && Reflect.defineProperty(prototype, 'toJSON', methods[at]));
  }
}
