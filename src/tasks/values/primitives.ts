import type { Primitive } from '../model.js';

export type NumericArray = Int32Array | Uint8Array | Float32Array | Float64Array | BigInt64Array;

export interface NumericClass {
  new (length: number): NumericArray;
  new (buffer: ArrayBufferLike, byteOffset: number, length: number): NumericArray;
  readonly name: string;
  readonly BYTES_PER_ELEMENT: number;
}

const MIN_FILL_BYTES = 256;
const MAX_PIECE_BYTES = 2 ** 30;

interface PrimitiveRules {
  /** Completes "… must be". */
  readonly expected: string;
  readonly typeScript: string;
  /** Missing where arrays of it are plain arrays. */
  readonly arrayClass?: NumericClass;
  fits(value: unknown): boolean;
}

export const PRIMITIVE_RULES: Readonly<Record<Primitive, PrimitiveRules>> = {
  int: {
    expected: 'an int (a whole number from -2147483648 to 2147483647)',
    typeScript: 'number',
    arrayClass: Int32Array,
    fits: (value) => typeof value === 'number' && (value | 0) === value,
  },
  char: {
    expected: 'a char (a whole number from 0 to 255)',
    typeScript: 'number',
    arrayClass: Uint8Array,
    fits: (value) => typeof value === 'number' && (value & 0xff) === value,
  },
  float: {
    expected: 'a float (a number within the range of 32 bits)',
    typeScript: 'number',
    arrayClass: Float32Array,
    // Rounding is what `float` asks for. Overflow is not.
    fits: (value) => typeof value === 'number' && Number.isFinite(Math.fround(value)) === Number.isFinite(value),
  },
  double: {
    expected: 'a double (a number)',
    typeScript: 'number',
    arrayClass: Float64Array,
    fits: (value) => typeof value === 'number',
  },
  long: {
    expected: 'a long (a bigint that fits in 64 signed bits)',
    typeScript: 'bigint',
    arrayClass: BigInt64Array,
    fits: (value) => typeof value === 'bigint' && BigInt.asIntN(64, value) === value,
  },
  string: { expected: 'a string', typeScript: 'string', fits: (value) => typeof value === 'string' },
  bool: { expected: 'a bool (true or false)', typeScript: 'boolean', fits: (value) => typeof value === 'boolean' },
};

/** Unlike `instanceof`, this holds for an array from another realm, as test runners make them. */
export function isArrayOf(arrayClass: NumericClass, value: unknown): value is NumericArray {
  return ArrayBuffer.isView(value) && (value as NumericArray)[Symbol.toStringTag] === arrayClass.name;
}

/**
 * Copies arrays of the target's class into it. To or from shared memory `set` moves a word at a time, or even a byte.
 * Filling a Buffer is a memcpy, and at least twice as fast.
 */
export function copierInto(target: NumericArray): (source: NumericArray, offset: number) => void {
  const { byteLength, BYTES_PER_ELEMENT } = target;
  let whole: Buffer | undefined;
  return (source, offset) => {
    let start = offset * BYTES_PER_ELEMENT;
    if (source.byteLength < MIN_FILL_BYTES) {
      (target as Uint8Array).set(source as Uint8Array, offset);
    } else if (byteLength <= MAX_PIECE_BYTES) {
      // Node takes any view as its bytes. Making two views for each array would cost more than copying a short one.
      whole ??= Buffer.from(target.buffer, target.byteOffset, byteLength);
      whole.fill(source as Uint8Array, start, start + source.byteLength);
    } else {
      for (const bytes of bytesOf(source)) {
        Buffer.from(target.buffer, target.byteOffset + start, bytes.length).fill(bytes);
        start += bytes.length;
      }
    }
  };
}

/** In pieces, since Node's native calls count a length in 31 bits. */
export function* bytesOf({ buffer, byteOffset, byteLength }: NumericArray): Generator<Uint8Array> {
  for (let done = 0; done < byteLength; done += MAX_PIECE_BYTES) {
    yield new Uint8Array(buffer, byteOffset + done, Math.min(MAX_PIECE_BYTES, byteLength - done));
  }
}
