// What the methods of Array read and write.
import { READ, WRITE, type Guard } from '../guard.js';
import { NO_SITE } from '../messages.js';
import {
  before,
  methodsOf,
  positionOf,
  readArguments,
  readWhole,
  replace,
  whenGuarded,
  type Anything,
} from './wrap.js';

const READER =
  /^(at|concat|entries|every|filter|find\w*|flat|flatMap|forEach|includes|indexOf|join|keys|lastIndexOf|map|reduce\w*|slice|some|to\w+|values|with)$/;

export function isReader(method: string): boolean {
  return READER.test(method);
}

/** A method that is not known to be a reader, such as one of a newer engine, is taken to change everything. */
export function wrapArrayWriters(): void {
  const exactChecks = new Map([
    ['push', checkPush],
    ['fill', checkFill],
  ]);
  for (const method of methodsOf(Array.prototype)) {
    if (!isReader(method)) whenGuarded(Array.prototype, method, WRITE, exactChecks.get(method) ?? checkRewrite);
  }
}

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

export function checkRewrite(guard: Guard, receiver: object): void {
  if (guard.target === receiver) guard.rewrite(receiver);
}

export function checkReadAll(guard: Guard): void {
  guard.readAll(NO_SITE);
}

export function checkSlice(guard: Guard, array: ArrayLike<unknown>, from: unknown, to: unknown): void {
  const start = positionOf(from, array.length, 0);
  const end = positionOf(to, array.length, array.length);
  if (start === undefined || end === undefined) guard.readAll(NO_SITE);
  else guard.readRange(start, end);
}

export function wrapArrayReaders(): void {
  const { prototype } = Array;
  for (const method of methodsOf(prototype).filter(isReader)) {
    whenGuarded(prototype, method, READ, method === 'slice' ? checkSlice : checkReadAll);
  }
  before(prototype, 'concat', readArguments);
  before(prototype, 'flat', (array: unknown, depth: unknown = 1) => readNested(array, Number(depth)));
  replace(prototype, 'flatMap', (original) => {
    const { flatMap } = {
      flatMap(this: unknown, callback: Anything, receiver: unknown): unknown {
        const reading = (...values: unknown[]): unknown => {
          const result: unknown = callback.apply(receiver, values);
          if (Array.isArray(result)) readWhole(result);
          return result;
        };
        return original.call(this, typeof callback === 'function' ? reading : callback);
      },
    };
    return flatMap;
  });
}

/** The arrays inside an array, such as the pairs that a Map is made from. */
export function readNested(list: unknown, depth: number): void {
  readWhole(list);
  if (depth < 1 || !Array.isArray(list)) return;
  for (let index = 0; index < list.length; index++) {
    if (typeof list[index] === 'object') readNested(list[index], depth - 1);
  }
}
