import { inspect } from 'node:util';
import { ParforError } from '../../diagnostics/error.js';
import { nameOfShape, type ArrayShape } from './shapes.js';

export function mismatch(path: string, problem: string): ParforError {
  return new ParforError({ code: 'type-mismatch', message: `${path} ${problem}.`, variable: path });
}

export function mustBe(expected: string, value: unknown): string {
  if (value === undefined) return `is missing: it must be ${expected}`;
  const shown = inspect(value, { depth: 0, maxArrayLength: 4, maxStringLength: 40, breakLength: Infinity });
  return `must be ${expected}, not ${shown.slice(0, 200)}`;
}

/** Why `value` is not an array of this shape, whatever its elements are; undefined if it is one. */
export function arrayProblem(shape: ArrayShape, value: unknown): string | undefined {
  const isTyped = ArrayBuffer.isView(value) && 'length' in value;
  if (!isTyped && !Array.isArray(value)) return mustBe(`an array (${nameOfShape(shape)})`, value);
  const { length } = value as ArrayLike<unknown>;
  return shape.length === undefined || length === shape.length
    ? undefined
    : `must have ${shape.length} elements, not ${length}`;
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Getters and inherited fields count, but not the `__proto__` that every object has. */
export function fieldOf(record: Record<string, unknown>, name: string): unknown {
  return name === '__proto__' && !Object.hasOwn(record, name) ? undefined : record[name];
}
