// What the methods of typed arrays, DataView, Buffer and ArrayBuffer read and write.
import { types } from 'node:util';
import { viewFacts } from '../../heap/graph.js';
import { chunk, ownGuardOf, READ, WRITE, type Guard } from '../guard.js';
import { NO_SITE } from '../messages.js';
import { checkFill, checkReadAll, checkRewrite, checkSlice, isReader } from './arrays.js';
import { before, guardOf, methodsOf, readArguments, readWhole, replace, whenGuarded } from './wrap.js';

export const TypedArray = Object.getPrototypeOf(Uint8Array) as Uint8ArrayConstructor;

const BUFFER_READER = /^(read\w+|\w+Slice|equals|compare|includes|\w*[iI]ndexOf|inspect|to\w+)$/;

/** A new view of a guarded buffer needs a guard too. */
export function guardNewView(view: unknown): void {
  if (ArrayBuffer.isView(view)) guardOf(viewFacts(view).buffer)?.guardView(view);
}

export function wrapBinaryWriters(): void {
  for (const method of methodsOf(TypedArray.prototype)) {
    if (method === 'subarray') guardResult(TypedArray.prototype, method);
    else if (method === 'set') whenGuarded(TypedArray.prototype, method, WRITE, checkSet);
    else if (!isReader(method))
      whenGuarded(TypedArray.prototype, method, WRITE, method === 'fill' ? checkFill : checkRewrite);
  }
  for (const method of methodsOf(DataView.prototype)) {
    if (!method.startsWith('get')) whenGuarded(DataView.prototype, method, WRITE, numberWriter(method, 0));
  }
  for (const method of methodsOf(Buffer.prototype)) {
    if (method === 'subarray' || method === 'slice') guardResult(Buffer.prototype, method);
    else if (method === 'copy') before(Buffer.prototype, method, checkCopy);
    else if (method === 'fill') whenGuarded(Buffer.prototype, method, WRITE, checkBufferFill);
    else if (!BUFFER_READER.test(method)) whenGuarded(Buffer.prototype, method, WRITE, numberWriter(method, 1));
  }
  for (const method of methodsOf(ArrayBuffer.prototype)) {
    if (method !== 'slice') whenGuarded(ArrayBuffer.prototype, method, WRITE, refuseDetaching);
  }
  before(TextEncoder.prototype, 'encodeInto', (_encoder, _text, target: object) => guardOf(target)?.rewrite(target));
  before(TextDecoder.prototype, 'decode', (decoder, _bytes, options?: { stream?: boolean }) => {
    const guard = ownGuardOf(decoder);
    if (guard && options?.stream) chunk().refuse('untracked-effect', 'decodes a stream with', NO_SITE, guard.id);
  });
  replace(Buffer, 'from', (original) => (source: unknown, ...values: unknown[]) => {
    const made: unknown = original.call(Buffer, source, ...values);
    if (types.isAnyArrayBuffer(source)) guardNewView(made);
    else readWhole(source);
    return made;
  });
}

export function wrapBinaryReaders(): void {
  for (const method of methodsOf(TypedArray.prototype).filter(isReader)) {
    whenGuarded(TypedArray.prototype, method, READ, method === 'slice' ? checkSlice : checkReadAll);
  }
  for (const method of methodsOf(DataView.prototype)) {
    if (method.startsWith('get')) whenGuarded(DataView.prototype, method, READ, numberReader(method));
  }
  for (const method of methodsOf(Buffer.prototype)) {
    if (method.startsWith('read')) whenGuarded(Buffer.prototype, method, READ, numberReader(method));
    else if (BUFFER_READER.test(method))
      before(Buffer.prototype, method, (buffer, other) => readArguments(undefined, buffer, other));
  }
  before(Buffer.prototype, 'fill', readArguments);
  whenGuarded(ArrayBuffer.prototype, 'slice', READ, checkReadAll);
  before(TextDecoder.prototype, 'decode', readArguments);
}

function guardResult(holder: object, method: string): void {
  replace(holder, method, (original) => {
    const { view } = {
      view(this: object, start: unknown, end: unknown): unknown {
        const made: ArrayBufferView = original.call(this, start, end);
        if (!ownGuardOf(made)) ownGuardOf(this)?.guardView(made);
        return made;
      },
    };
    return view;
  });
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

/** The width in bytes that a name such as `readUInt16LE` or `setFloat64` gives; NaN if it gives none. */
function widthOf(method: string): number {
  const [, bits, word] = /^(?:read|write|get|set)(?:\D+(\d+)|(Float|Double))(?:[LB]E)?$/.exec(method) ?? [];
  if (!word) return Number(bits) / 8;
  return word === 'Float' ? 4 : 8;
}

function numberReader(method: string): (guard: Guard, view: ArrayBufferView, offset?: unknown) => void {
  const width = widthOf(method);
  return (guard, view, offset = 0) => {
    if (fits(offset, width, view.byteLength)) guard.readRange(offset, offset + width);
    else guard.readAll(NO_SITE);
  };
}

/** A Buffer's method may refuse the value, and leave bytes marked as written that are not; its error stops the chunk. */
function numberWriter(
  method: string,
  offsetAt: number,
): (guard: Guard, view: ArrayBufferView, ...values: unknown[]) => void {
  const width = widthOf(method);
  return (guard, view, ...values) => {
    const offset = values[offsetAt] ?? 0;
    if (guard.target !== view) return;
    if (fits(offset, width, view.byteLength)) guard.writeRange(view, offset, offset + width);
    else guard.rewrite(view);
  };
}
