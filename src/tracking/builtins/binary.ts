// What the functions of typed arrays, DataView, Buffer and ArrayBuffer read and write.
import { types } from 'node:util';
import { viewFacts } from '../../heap/graph.js';
import { chunk, ownGuardOf, type Guard } from '../guard.js';
import { NO_SITE } from '../messages.js';
import { checkFill, checkSlice, LIST_READERS, readNested } from './arrays.js';
import { around, before, checkRewrite, guardOf, method, readArguments, reads, readWhole, writes } from './wrap.js';
import { READS_ARGUMENTS, READS_FIRST, type BuiltIn, type EffectRow, type EffectTable } from './wrap.js';

const VIEW_GETTERS = 'buffer byteLength byteOffset';
const ENCODINGS = ['ascii', 'base64', 'base64url', 'latin1', 'hex', 'ucs2', 'utf8'];
const READS_BOTH = before('binary', (buffer, other) => readArguments(undefined, buffer, other));

/** By their width in bytes. */
const DATA_VIEW_NUMBERS = {
  1: 'Int8 Uint8',
  2: 'Int16 Uint16 Float16',
  4: 'Int32 Uint32 Float32',
  8: 'Float64 BigInt64 BigUint64',
};
const BUFFER_NUMBERS = {
  1: 'Int8 UInt8 Uint8',
  2: 'Int16LE Int16BE UInt16LE UInt16BE Uint16LE Uint16BE',
  4: 'Int32LE Int32BE UInt32LE UInt32BE Uint32LE Uint32BE FloatLE FloatBE',
  8: 'BigInt64LE BigInt64BE BigUInt64LE BigUInt64BE BigUint64LE BigUint64BE DoubleLE DoubleBE',
  // The width is an argument.
  NaN: 'IntLE IntBE UIntLE UIntBE UintLE UintBE',
};

function numberRows(numbers: Record<string, string>, reader: string, writer: string, offsetAt: number): EffectRow[] {
  return Object.entries(numbers).flatMap(([width, names]): EffectRow[] => [
    [names.replace(/\w+/g, `${reader}$&`), reads('binary', numberReader(Number(width)))],
    [names.replace(/\w+/g, `${writer}$&`), writes(numberWriter(Number(width), offsetAt))],
  ]);
}

export const BINARY: EffectTable = {
  '%TypedArray': [['of [Symbol.species]'], ['from', READS_FIRST]],
  '%TypedArray.prototype': [
    [`${VIEW_GETTERS} length toString [Symbol.iterator] [Symbol.toStringTag]`],
    [LIST_READERS, reads('binary')],
    ['toLocaleString', reads('binary'), READS_ARGUMENTS],
    ['slice', reads('binary', checkSlice)],
    ['subarray', around('writers', guardingResult)],
    ['set', writes(checkSet), READS_FIRST],
    ['fill', writes(checkFill)],
    ['copyWithin reverse sort', writes(checkRewrite)],
  ],
  Uint8Array: [['fromHex'], ['fromBase64', READS_ARGUMENTS]],
  'Uint8Array.prototype': [
    ['toBase64 toHex', reads('binary'), READS_FIRST],
    ['setFromBase64 setFromHex', writes(checkRewrite), READS_ARGUMENTS],
  ],
  'DataView.prototype': [[VIEW_GETTERS], ...numberRows(DATA_VIEW_NUMBERS, 'get', 'set', 0)],
  'ArrayBuffer, SharedArrayBuffer': [['isView [Symbol.species]']],
  'ArrayBuffer.prototype, SharedArrayBuffer.prototype': [
    ['byteLength maxByteLength resizable growable detached'],
    ['slice', reads('binary')],
    ['resize grow transfer transferToFixedLength', writes(refuseDetaching)],
  ],
  Buffer: [
    ['of allocUnsafe allocUnsafeSlow isBuffer isEncoding byteLength [Symbol.species] [kIsEncodingSymbol]'],
    ['compare copyBytesFrom alloc', READS_ARGUMENTS],
    ['concat', before('objects', (_buffer, parts) => readNested(parts, 1))],
    ['from', around('writers', guardingSource)],
  ],
  'Buffer.prototype': [
    ['parent offset'],
    ...numberRows(BUFFER_NUMBERS, 'read', 'write', 1),
    [ENCODINGS.map((encoding) => `${encoding}Slice`).join(' '), reads('binary')],
    ['toString toLocaleString toJSON inspect [nodejs.util.inspect.custom]', reads('binary')],
    ['equals compare includes indexOf lastIndexOf', READS_BOTH],
    [ENCODINGS.map((encoding) => `${encoding}Write`).join(' '), writes(checkRewrite)],
    ['write swap16 swap32 swap64', writes(checkRewrite)],
    ['subarray slice', around('writers', guardingResult)],
    ['copy', before('writers', checkCopy)],
    ['fill', writes(checkBufferFill), before('binary', readArguments)],
  ],
  'TextEncoder.prototype': [
    ['encoding encode [nodejs.util.inspect.custom]'],
    ['encodeInto', before('writers', (_encoder, _text, target: object) => guardOf(target)?.rewrite(target))],
  ],
  'TextDecoder.prototype': [
    ['encoding fatal ignoreBOM [nodejs.util.inspect.custom]'],
    ['decode', before('writers', refuseStreaming), READS_ARGUMENTS],
  ],
};

/** A new view of a guarded buffer needs a guard too. */
export function guardNewView(view: unknown): void {
  if (ArrayBuffer.isView(view)) guardOf(viewFacts(view).buffer)?.guardView(view);
}

function guardingResult(original: BuiltIn): BuiltIn {
  const { view } = {
    view(this: object, start: unknown, end: unknown): unknown {
      const made: ArrayBufferView = original.call(this, start, end);
      const guard = guardOf(this);
      if (guard?.target === this && !ownGuardOf(made)) guard.guardView(made);
      return made;
    },
  };
  return view;
}

function guardingSource(original: BuiltIn): BuiltIn {
  return method((Class, values) => {
    const [source] = values;
    const made: unknown = Reflect.apply(original, Class, values);
    if (typeof source !== 'object') return made;
    // The source may also be what stands for the bytes, such as a Buffer's JSON.
    guardNewView(made);
    if (!types.isAnyArrayBuffer(source)) readWhole(source);
    if (source?.type === 'Buffer') readWhole(source.data);
    return made;
  });
}

/** A captured decoder would keep half a character for the next iteration. */
function refuseStreaming(decoder: object, _bytes: unknown, options?: { stream?: boolean }): void {
  const guard = ownGuardOf(decoder);
  if (guard && options?.stream) chunk().refuse('untracked-effect', 'decodes a stream with', NO_SITE, guard.id);
}

function refuseDetaching(guard: Guard): void {
  chunk().refuse('untracked-effect', 'moves or resizes the buffer of', NO_SITE, guard.id);
}

function checkSet(guard: Guard, view: Uint8Array, source: ArrayLike<unknown> | undefined, offset: unknown = 0): void {
  if (guard.target !== view) return;
  // The source may be a view of the same bytes, so it is read first.
  readWhole(source);
  const isPlain =
    ArrayBuffer.isView(source) || (Array.isArray(source) && source.every((item) => typeof item === 'number'));
  if (isPlain && fits(offset, source.length, view.length)) guard.writeRange(view, offset, offset + source.length);
  else guard.rewrite(view);
}

function checkBufferFill(
  guard: Guard,
  buffer: Buffer,
  value: unknown,
  start: unknown = 0,
  end: unknown = buffer.length,
): void {
  const isPlain = typeof value === 'number' && typeof end === 'number';
  if (isPlain && fits(start, end - Number(start), buffer.length)) guard.writeRange(buffer, start, end);
  else guard.rewrite(buffer);
}

function checkCopy(
  source: Buffer,
  target: Buffer,
  at: unknown = 0,
  start: unknown = 0,
  end: unknown = source.length,
): void {
  readWhole(source);
  const guard = guardOf(target);
  if (!guard) return;
  if (
    typeof end !== 'number' ||
    !fits(start, end - Number(start), source.length) ||
    !fits(at, end - start, target.length)
  ) {
    return guard.rewrite(target);
  }
  guard.writeRange(target, at, at + end - start);
}

function fits(start: unknown, count: number, length: number): start is number {
  return (
    Number.isInteger(start) &&
    Number.isInteger(count) &&
    count >= 0 &&
    (start as number) >= 0 &&
    (start as number) + count <= length
  );
}

function numberReader(width: number): (guard: Guard, view: ArrayBufferView, offset?: unknown) => void {
  return (guard, view, offset = 0) => {
    if (fits(offset, width, view.byteLength)) guard.readRange(offset, offset + width);
    else guard.readAll(NO_SITE);
  };
}

/** A Buffer's method may refuse the value, and leave bytes marked as written that are not; its error stops the chunk. */
function numberWriter(
  width: number,
  offsetAt: number,
): (guard: Guard, view: ArrayBufferView, ...values: unknown[]) => void {
  return (guard, view, ...values) => {
    const offset = values[offsetAt] ?? 0;
    if (guard.target !== view) return;
    // Converting an object may throw, or read the same bytes.
    const isPlain = typeof values[1 - offsetAt] !== 'object';
    if (isPlain && fits(offset, width, view.byteLength)) guard.writeRange(view, offset, offset + width);
    else guard.rewrite(view);
  };
}
