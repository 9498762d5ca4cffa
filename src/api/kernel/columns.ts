// The program's side of each of a kernel's flat arrays: how its numbers get into the memory, and back.
import { decline } from '../../kernels/declined.js';
import type { DataArray, Signature } from '../../kernels/kernel.js';
import type { Numbers } from '../../kernels/run/memory.js';
import type { Survey } from './survey.js';

export interface Column {
  readonly length: number;
  /** The numbers end to end. They are not yet known to be numbers. */
  readonly lists: readonly ArrayLike<unknown>[];
  /** Both copy the positions from `from` up to `to`. */
  copyIn(target: Numbers, from: number, to: number): void;
  copyOut(source: Numbers, from: number, to: number): void;
}

/** In the order of the signature's arrays, for the iterations before `end`. */
export function columnsOf(
  { arrays, places }: Signature,
  survey: Survey,
  _inputs: readonly number[],
  _end: number,
): Column[] {
  return arrays.map((array) => columnOf(array, places[array.place]!.name, survey));
}

export function columnOf({ from, place }: DataArray, name: string, survey: Survey): Column {
  const { path, values } = survey.found[place]!;
  if (from === 'starts') return listColumn([Int32Array.from(startsOf(values as unknown[][]))], name);
  const holders = survey.holdersOf(place);
  if (path.step !== 'field') return listColumn(holders as unknown[][], name);
  return {
    ...listColumn([values as unknown[]], name),
    copyOut(source, start, end) {
      for (let at = start; at < end; at++) (holders[at] as Record<string, number>)[path.name] = source[at]!;
    },
  };
}

function startsOf(lists: readonly ArrayLike<unknown>[]): number[] {
  const starts = [0];
  for (const { length } of lists) starts.push(starts.at(-1)! + length);
  return starts;
}

function listColumn(lists: readonly (unknown[] | Numbers)[], name: string): Column {
  const starts = startsOf(lists);
  /** Visits each list's part of the span: the list, where it starts, and the part's ends within it. */
  const each = (
    from: number,
    to: number,
    visit: (list: unknown[] | Numbers, start: number, low: number, high: number) => void,
  ): void => {
    for (let at = lastAtOrBefore(starts, from); at < lists.length && starts[at]! < to; at++) {
      const start = starts[at]!;
      const [low, high] = [Math.max(from - start, 0), Math.min(to, starts[at + 1]!) - start];
      if (low < high) visit(lists[at]!, start, low, high);
    }
  };
  return {
    length: starts.at(-1)!,
    lists,
    copyIn(target, from, to) {
      each(from, to, (list, start, low, high) => {
        if (!Array.isArray(list)) target.set(high - low === list.length ? list : list.subarray(low, high), start + low);
        else if (!readNumbers(list, target as Float64Array, start, low, high))
          decline(`${name} has a hole, or is not all numbers`);
      });
    },
    copyOut(source, from, to) {
      each(from, to, (list, start, low, high) => {
        if (Array.isArray(list)) writeNumbers(list, source as Float64Array, start, low, high);
        else list.set(source.subarray(start + low, start + high), low);
      });
    },
  };
}

function readNumbers(list: unknown[], target: Float64Array, start: number, low: number, high: number): boolean {
  for (let at = low; at < high; at++) {
    const value = list[at];
    if (typeof value !== 'number') return false;
    target[start + at] = value;
  }
  return true;
}

function writeNumbers(list: unknown[], source: Float64Array, start: number, low: number, high: number): void {
  for (let at = low; at < high; at++) list[at] = source[start + at];
}

function lastAtOrBefore(sorted: readonly number[], value: number): number {
  let [low, high] = [0, sorted.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (sorted[middle]! <= value) low = middle;
    else high = middle - 1;
  }
  return low;
}
