// The program's side of each of a kernel's flat arrays: how its numbers get into the memory, and back.
import { decline } from '../../kernels/declined.js';
import type { Constant, Expression } from '../../kernels/ir.js';
import type { Numbers } from '../../kernels/kernel.js';
import type { DataArray, Signature } from '../../kernels/signature.js';
import type { SurveyedData, Survey } from './survey.js';

export interface KernelColumn {
  readonly length: number;
  /** The numbers end to end. They are not yet known to be numbers. */
  readonly lists: readonly ArrayLike<unknown>[];
  /** Both copy the positions from `from` up to `to`. */
  copyIn(target: Numbers, from: number, to: number): void;
  copyOut(source: Numbers, from: number, to: number): void;
}

type List = unknown[] | Numbers | string;

/** Copies the elements of a list from `low` up to `high`, whose first is at `start` in the flat array. */
interface Copier<Kind = never> {
  readonly name: string;
  /** False if one is not of its kind. */
  read(list: Kind, target: Numbers, start: number, low: number, high: number): boolean | void;
  write(list: Kind, source: Numbers, start: number, low: number, high: number): void;
}

const TYPED: Copier<Numbers> = {
  name: 'numbers',
  read: (list, target, start, low, high) =>
    target.set(high - low === list.length ? list : list.subarray(low, high), start + low),
  write: (list, source, start, low, high) => list.set(source.subarray(start + low, start + high), low),
};

const CODE_UNITS: Copier<string> = {
  name: 'characters',
  read(text, target, start, low, high) {
    for (let at = low; at < high; at++) target[start + at] = text.charCodeAt(at);
  },
  write() {},
};

const NUMBERS: Copier<unknown[]> = {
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

const BOOLEANS: Copier<unknown[]> = {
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
  { arrays, places, testsKinds }: Signature,
  survey: Survey,
  inputs: readonly number[],
  end: number,
): KernelColumn[] {
  return arrays.map((array) => {
    if (array.from === 'rows') return zeros(end, rowLength(array.length, inputs), array.isZeroed);
    if (array.from === 'marks') return zeros(survey.found[array.place]!.values.length, 1, true);
    return columnOf(array, places[array.place]!.name, survey, testsKinds);
  });
}

function columnOf({ from, place }: DataArray, name: string, survey: Survey, testsKinds: boolean): KernelColumn {
  const { path, shape, values } = survey.found[place]!;
  if (from === 'starts') return listColumn([startsOf(values as unknown[][])], name, TYPED);
  const copier = shape.kind === 'boolean' ? BOOLEANS : NUMBERS;
  if (path.step === 'items') {
    const lists = survey.holdersOf(place) as List[];
    const starts = startsOf(lists, (survey.found[path.parent]!.shape as { even: boolean }).even);
    if (!Array.isArray(lists[0]))
      return listColumn(lists, name, typeof lists[0] === 'string' ? CODE_UNITS : TYPED, starts);
    // The built-in methods skip holes, even where a callback never looks at its item.
    const skipsHoles = ({ path: other }: SurveyedData): boolean =>
      other.step === 'method' && other.parent !== undefined && survey.itemsOf(other.parent) === place;
    return listColumn(lists, name, copier, starts, testsKinds || survey.found.some(skipsHoles));
  }
  return {
    ...listColumn([values as unknown[]], name, copier),
    copyOut(source, start, end) {
      const assign = survey.assignerOf(place);
      for (let at = start; at < end; at++) assign(at, copier === BOOLEANS ? source[at] !== 0 : source[at]);
    },
  };
}

/** An array that is the kernel's alone. The replay reads it where it is. */
function zeros(rows: number, width: number, isZeroed: boolean): KernelColumn {
  const length = rows * width;
  let isFresh = true;
  return {
    length,
    lists: [],
    copyIn(target, from, to) {
      // The main thread reads whole rows, of which the kernel may touch only a part.
      if (isZeroed && from < to) target.fill(0, from - (from % width), Math.ceil(to / width) * width);
      else if (isZeroed && isFresh) target.fill(0);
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

function startsOf(lists: readonly ArrayLike<unknown>[], areEven = false): Int32Array<ArrayBuffer> {
  const starts = new Int32Array(lists.length + 1);
  let total = 0;
  for (let at = 0; at < lists.length; at++) starts[at + 1] = total += lists[areEven ? 0 : at]!.length;
  return total < 2 ** 31 ? starts : decline('its data is too large for 32-bit positions');
}

/** With `checksAll`, an element of another kind declines even outside the part that is copied. */
function listColumn(
  lists: readonly List[],
  name: string,
  copier: Copier,
  starts = startsOf(lists),
  checksAll = false,
): KernelColumn {
  const length = starts[lists.length]!;
  const refuse = (): never => decline(`${name} has a hole, or is not all ${copier.name}`);
  let isChecked = !checksAll;
  const copy = (flat: Numbers, from: number, to: number, copyPart: Copier['read' | 'write']): void => {
    for (let at = lastAtOrBefore(starts, from); at < lists.length && starts[at]! < to; at++) {
      const start = starts[at]!;
      const [low, high] = [Math.max(from - start, 0), Math.min(to, starts[at + 1]!) - start];
      if (low < high && copyPart(lists[at] as never, flat, start, low | 0, high | 0) === false) refuse();
    }
  };
  return {
    length,
    lists,
    copyIn(target, from, to) {
      copy(target, isChecked ? from : 0, isChecked ? to : length, copier.read);
      isChecked = true;
    },
    copyOut: (source, from, to) => copy(source, from, to, copier.write),
  };
}

function lastAtOrBefore(sorted: Int32Array, value: number): number {
  let [low, high] = [0, sorted.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (sorted[middle]! <= value) low = middle;
    else high = middle - 1;
  }
  return low;
}
