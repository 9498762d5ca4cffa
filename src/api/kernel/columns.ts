// The program's side of each of a kernel's flat arrays: how its numbers get into the memory, and back.
import { decline } from '../../kernels/declined.js';
import type { Constant, Expression } from '../../kernels/ir.js';
import type { Numbers } from '../../kernels/run/memory.js';
import type { DataArray, Signature } from '../../kernels/signature.js';
import type { Survey } from './survey.js';

export interface Column {
  readonly length: number;
  /** The numbers end to end. They are not yet known to be numbers. */
  readonly lists: readonly ArrayLike<unknown>[];
  /** Both copy the positions from `from` up to `to`. */
  copyIn(target: Numbers, from: number, to: number): void;
  copyOut(source: Numbers, from: number, to: number): void;
}

type List = unknown[] | Numbers | string;

/** Copies the elements of a plain array from `low` up to `high`, whose first is at `start` in the flat array. */
interface Copier {
  readonly name: string;
  /** False if one is not of its kind. */
  read(list: unknown[], target: Numbers, start: number, low: number, high: number): boolean;
  write(list: unknown[], source: Numbers, start: number, low: number, high: number): void;
}

const NUMBERS: Copier = {
  name: 'numbers',
  read(list, target, start, low, high) {
    for (let at = low; at < high; at++) {
      const value = list[at];
      if (typeof value !== 'number') return false;
      target[start + at] = value;
    }
    return true;
  },
  write(list, source, start, low, high) {
    for (let at = low; at < high; at++) list[at] = source[start + at];
  },
};

const BOOLEANS: Copier = {
  name: 'booleans',
  read(list, target, start, low, high) {
    for (let at = low; at < high; at++) {
      const value = list[at];
      if (typeof value !== 'boolean') return false;
      target[start + at] = value ? 1 : 0;
    }
    return true;
  },
  write(list, source, start, low, high) {
    for (let at = low; at < high; at++) list[at] = source[start + at] !== 0;
  },
};

/** In the order of the signature's arrays, for the iterations before `end`. */
export function columnsOf(
  { arrays, places }: Signature,
  survey: Survey,
  inputs: readonly number[],
  end: number,
): Column[] {
  return arrays.map((array) => {
    if (array.from === 'rows') return zeros(end * rowLength(array.length, inputs), array.isZeroed);
    if (array.from === 'marks') return zeros(survey.found[array.place]!.values.length, true);
    return columnOf(array, places[array.place]!.name, survey);
  });
}

function columnOf({ from, place }: DataArray, name: string, survey: Survey): Column {
  const { path, shape, values } = survey.found[place]!;
  if (from === 'starts') return listColumn([Int32Array.from(startsOf(values as unknown[][]))], name, NUMBERS);
  const copier = shape.kind === 'boolean' ? BOOLEANS : NUMBERS;
  if (path.step === 'items') return listColumn(survey.holdersOf(place) as List[], name, copier);
  const assign = survey.assignerOf(place);
  return {
    ...listColumn([values as unknown[]], name, copier),
    copyOut(source, start, end) {
      for (let at = start; at < end; at++) assign(at, copier === BOOLEANS ? source[at] !== 0 : source[at]);
    },
  };
}

/** An array that is the kernel's alone. The replay reads it where it is. */
function zeros(length: number, isZeroed: boolean): Column {
  let isFresh = true;
  return {
    length,
    lists: [],
    copyIn(target, from, to) {
      // The main thread reads whole rows, of which the kernel may touch only a part.
      if (isZeroed) target.fill(0, isFresh ? 0 : from, isFresh ? length : to);
      isFresh = false;
    },
    copyOut() {},
  };
}

/** A length that is not one makes the kernel bail out before it uses the array. */
function rowLength(expression: Expression, inputs: readonly number[]): number {
  const evaluate = (part: Expression): number => {
    if (part.kind !== 'operation') return (part as Constant).value;
    const [a, b] = part.args.map(evaluate) as [number, number];
    return { input: inputs[a], '+': a + b, '-': a - b, '*': a * b }[part.name] ?? Math[part.name as 'max'](a, b);
  };
  const length = evaluate(expression);
  return Number.isInteger(length) && length > 0 ? length : 0;
}

function startsOf(lists: readonly ArrayLike<unknown>[]): number[] {
  const starts = [0];
  for (const { length } of lists) starts.push(starts.at(-1)! + length);
  return starts;
}

function listColumn(lists: readonly List[], name: string, copier: Copier): Column {
  const starts = startsOf(lists);
  /** Visits each list's part of the span: the list, where it starts, and the part's ends within it. */
  const each = (
    from: number,
    to: number,
    visit: (list: List, start: number, low: number, high: number) => void,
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
        if (typeof list === 'string') for (let at = low; at < high; at++) target[start + at] = list.charCodeAt(at);
        else if (!Array.isArray(list))
          target.set(high - low === list.length ? list : list.subarray(low, high), start + low);
        else if (!copier.read(list, target, start, low, high))
          decline(`${name} has a hole, or is not all ${copier.name}`);
      });
    },
    copyOut(source, from, to) {
      each(from, to, (list, start, low, high) => {
        if (Array.isArray(list)) copier.write(list, source, start, low, high);
        else (list as Numbers).set(source.subarray(start + low, start + high), low);
      });
    },
  };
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
