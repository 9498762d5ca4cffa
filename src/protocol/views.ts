/** A view's class travels as its place in this list. */
export const VIEW_CLASSES = [
  Uint8Array,
  Int8Array,
  Uint8ClampedArray,
  Uint16Array,
  Int16Array,
  Uint32Array,
  Int32Array,
  Float32Array,
  Float64Array,
  BigInt64Array,
  BigUint64Array,
  DataView,
  // It keeps its place on an engine that lacks it.
  (globalThis as { Float16Array?: Float32ArrayConstructor }).Float16Array ?? class Float16Array extends Uint16Array {},
] as const;
