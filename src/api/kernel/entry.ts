// One entry of a loop as its kernel sees it: the numbers that it is given, and what they let a compiler assume.
import { decline } from '../../kernels/declined.js';
import { ELEMENT_BYTES } from '../../kernels/ir.js';
import type { Facts } from '../../kernels/kernel.js';
import { loadedThreads } from '../../kernels/native/index.js';
import { ANY, exactly, integers, type ValueRange } from '../../kernels/range.js';
import type { DataArray, Signature } from '../../kernels/signature.js';
import type { Range as Iterations } from '../../protocol/work.js';
import { requireSeparate } from './aliases.js';
import { columnsOf, type KernelColumn } from './columns.js';
import type { Counter, KernelRequest } from './request.js';
import type { Survey } from './survey.js';

/** Iterations and positions are 32-bit integers, with room to spare. */
const MAX_COUNT = 2 ** 30;
/** More than these are worth a call of native code. */
const FEW_NUMBERS = 500;

export interface KernelEntry {
  readonly signature: Signature;
  readonly survey: Survey;
  /** Numbered from the start of the loop, not from where the kernel takes over. */
  readonly range: Iterations;
  readonly inputs: readonly number[];
  readonly columns: readonly KernelColumn[];
}

export function entryOf(
  { counters, count, done = 0, scope }: KernelRequest,
  signature: Signature,
  survey: Survey,
): KernelEntry {
  requireSeparate(signature, survey);
  // Past the limit, the driver asks again for the rest.
  const first = done + count <= MAX_COUNT ? done : 0;
  const range = { start: first, end: Math.min(first + count, MAX_COUNT) };
  for (const { name, start, step } of counters) {
    // Only a variable that can be assigned is known under one identity to every helper.
    if (!scope.lookup(name)?.set) decline(`${name} cannot be assigned`);
    const values = [start, step, start - step * first, start + step * count, step * range.end];
    if (!values.every(Number.isSafeInteger) || Object.is(start, -0)) decline(`${name} does not count in integers`);
  }
  const inputs = inputsOf(signature, survey, counters, first);
  const columns = columnsOf(signature, survey, inputs, survey.parts?.mostItems ?? range.end);
  if (columns.some(({ length }) => length > MAX_COUNT)) decline('its data is too large for 32-bit positions');
  return { signature, survey, range, inputs, columns };
}

/** The counters are at the iteration `first`. */
export function inputsOf({ inputs }: Signature, survey: Survey, counters: readonly Counter[], first: number): number[] {
  return inputs.map(({ source }) => {
    if ('counter' in source) {
      const { start, step } = counters[source.counter]!;
      return source.from === 'step' ? step : start - step * first;
    }
    const value = survey.found[source.place]!.values[0];
    return source.from === 'length' ? (value as unknown[]).length : Number(value);
  });
}

export function factsOf({ signature, survey, range, inputs, columns }: KernelEntry): Facts {
  return {
    // With a single iteration, the counter would be a constant and no array would have slices.
    iterations: integers(0, Math.max(survey.parts?.mostItems ?? range.end, 2)),
    inputs: inputs.map(
      (input, at) => (signature.inputs[at]!.source.from === 'start' && survey.parts?.starts) || factOf(input),
    ),
    arrays: columns.map((column, at) => ({ capacity: column.length, values: valuesOf(signature.arrays[at]!, column) })),
  };
}

export function factOf(input: number): ValueRange {
  return Number.isSafeInteger(input) && !Object.is(input, -0) ? exactly(input) : ANY;
}

/** Rounded outwards, so that other data of the same kind finds the same kernel. */
export function valuesOf({ indexes, element }: DataArray, { lists }: KernelColumn): ValueRange {
  if (!indexes || ELEMENT_BYTES[element] < 4) return ANY;
  let [low, high] = [0, 0];
  for (const list of lists) {
    if (element !== 'Int32Array' && !holdsInt32(list)) return ANY;
    const bits = mergedBitsOf(list as Int32Array, element === 'Int32Array');
    low |= bits.low;
    high |= bits.high;
  }
  const ceiling = (bits: number): number => 2 ** (32 - Math.clz32(bits)) - 1;
  return integers(low === 0 ? 0 : -ceiling(low) - 1, ceiling(high));
}

/** Only the highest bit of each end of the range matters, and merging bits takes no branch. */
function mergedBitsOf(numbers: Int32Array, isInt32Array: boolean): { low: number; high: number } {
  const { length } = numbers;
  const threads = isInt32Array && length > FEW_NUMBERS && loadedThreads();
  if (threads) return threads.mergedBitsOf(numbers, length);
  let [low, high] = [0, 0];
  for (let at = 0; at < length; at++) {
    const value = numbers[at]! | 0;
    const sign = value >> 31;
    low |= sign & (~value | 1);
    high |= value & ~sign;
  }
  return { low, high };
}

function holdsInt32(list: ArrayLike<unknown>): boolean {
  for (let at = 0; at < list.length; at++) {
    const value = list[at];
    if (typeof value !== 'number' || (value | 0) !== value || Object.is(value, -0)) return false;
  }
  return true;
}
