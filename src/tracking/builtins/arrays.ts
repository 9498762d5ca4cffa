// What the functions of arrays and iterators read and write.
import type { Guard } from '../guard.js';
import { NO_SITE } from '../messages.js';
import { around, before, checkRewrite, method, positionOf, readArguments, reads, readWhole, writes } from './wrap.js';
import { READS_ARGUMENTS, READS_FIRST, type BuiltIn, type EffectTable } from './wrap.js';

const { isArray } = Array;

/** Typed arrays have these too. */
export const LIST_READERS = `at entries every filter find findIndex findLast findLastIndex forEach includes indexOf join
  keys lastIndexOf map reduce reduceRight some toReversed toSorted values with`;

export const ARRAYS: EffectTable = {
  Array: [['isArray of [Symbol.species]'], ['from fromAsync', READS_FIRST]],
  'Array.prototype': [
    ['push', writes(checkPush)],
    ['fill', writes(checkFill)],
    ['copyWithin pop reverse shift sort splice unshift', writes(checkRewrite)],
    [`${LIST_READERS} toSpliced`, reads('arrays')],
    ['toLocaleString', reads('arrays'), READS_ARGUMENTS],
    ['slice', reads('arrays', checkSlice)],
    ['concat', reads('arrays'), before('arrays', readArguments)],
    ['flat', before('arrays', (array, depth: unknown = 1) => readNested(array, depthOf(depth)))],
    ['flatMap', reads('arrays'), around('arrays', readingResults)],
    // It calls `join`.
    ['toString'],
    // A wrapper would cost every spread its fast path. Code that iterates tells the guard itself.
    ['[Symbol.iterator]'],
  ],
  Iterator: [['from concat', READS_ARGUMENTS]],
  'Iterator.prototype': [
    ['drop every filter find forEach map reduce some take toArray'],
    ['[Symbol.iterator] [Symbol.toStringTag] [Symbol.dispose]'],
    ['flatMap', around('objects', readingResults)],
  ],
  // All that an iterator will read was noted when it was made.
  'array iterator, string iterator, match iterator, helper iterator, wrapping iterator, Map iterator, Set iterator': [
    ['next return'],
  ],
  '%GeneratorFunction.prototype, %AsyncGeneratorFunction.prototype': [['next return throw']],
  '%AsyncIterator': [['[Symbol.asyncIterator] [Symbol.asyncDispose]']],
};

function checkPush(guard: Guard, array: unknown[], ...values: unknown[]): void {
  if (guard.target === array) guard.writeRange(array, array.length, array.length + values.length);
}

export function checkFill(guard: Guard, array: ArrayLike<unknown>, value: unknown, from: unknown, to: unknown): void {
  if (guard.target !== array) return;
  const start = positionOf(from, array.length, 0);
  const end = positionOf(to, array.length, array.length);
  const mayRunCode = ArrayBuffer.isView(array) && typeof value === 'object';
  if (start === undefined || end === undefined || mayRunCode) guard.rewrite(array);
  else guard.writeRange(array, start, end);
}

export function checkSlice(guard: Guard, array: ArrayLike<unknown>, from: unknown, to: unknown): void {
  // The length of anything else may be a getter, which must run once.
  if (!isArray(array) && !ArrayBuffer.isView(array)) return guard.readAll(NO_SITE);
  const start = positionOf(from, array.length, 0);
  const end = positionOf(to, array.length, array.length);
  if (start === undefined || end === undefined) guard.readAll(NO_SITE);
  else guard.readRange(start, end);
}

function depthOf(depth: unknown): number {
  return typeof depth === 'number' ? depth : Infinity;
}

/** For a method that iterates what its callback returns. */
function readingResults(original: BuiltIn): BuiltIn {
  return method((list, [callback, receiver]) => {
    const reading = (...values: unknown[]): unknown => {
      const result: unknown = Reflect.apply(callback, receiver, values);
      readWhole(result);
      return result;
    };
    return original.call(list, typeof callback === 'function' ? reading : callback);
  });
}

/** The arrays inside an array, such as the pairs that a Map is made from. */
export function readNested(list: unknown, depth: number): void {
  readWhole(list);
  if (depth < 1 || !isArray(list)) return;
  for (let index = 0; index < list.length; index++) {
    if (typeof list[index] === 'object') readNested(list[index], depth - 1);
  }
}
