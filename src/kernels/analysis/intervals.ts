// The range of an operation's result, from the ranges of its operands. Rounding is monotonic, so a bound that is
// computed in doubles holds for results that are computed in doubles.
import type { Element, Expression } from '../ir.js';
import {
  ANY,
  exactly,
  INT32,
  integers,
  isWhole,
  isWholeIn,
  join,
  onlyValue,
  UINT32,
  type ValueRange,
} from '../range.js';

export const BOOLEAN = integers(0, 1);

export const ELEMENT_RANGES: Record<Element, ValueRange> = {
  Int8Array: integers(-128, 127),
  Uint8Array: integers(0, 255),
  Uint8ClampedArray: integers(0, 255),
  Int16Array: integers(-32768, 32767),
  Uint16Array: integers(0, 65535),
  Int32Array: INT32,
  Uint32Array: UINT32,
  Float32Array: ANY,
  Float64Array: ANY,
};

const NATURAL = integers(0, INT32.high);

export function rangeOf(expression: Expression): ValueRange {
  return expression.kind === 'constant' ? exactly(expression.value) : (expression.range ?? ANY);
}

const hasZero = ({ low, high }: ValueRange): boolean => low <= 0 && high >= 0;
const isBounded = ({ low, high }: ValueRange): boolean => low > -Infinity && high < Infinity;
export const maybeNegative = ({ low, negativeZero }: ValueRange): boolean => low < 0 || negativeZero;

function spanning(ends: number[], flags: Omit<ValueRange, 'low' | 'high'>): ValueRange {
  const [low, high] = ends.some(Number.isNaN) ? [-Infinity, Infinity] : [Math.min(...ends) + 0, Math.max(...ends) + 0];
  return {
    low,
    high,
    integer: flags.integer,
    nan: flags.nan,
    negativeZero: flags.negativeZero && low <= 0 && high >= 0,
  };
}

function add(a: ValueRange, b: ValueRange): ValueRange {
  const cancels = (a.high === Infinity && b.low === -Infinity) || (a.low === -Infinity && b.high === Infinity);
  const flags = {
    integer: a.integer && b.integer,
    nan: a.nan || b.nan || cancels,
    negativeZero: a.negativeZero && b.negativeZero,
  };
  return spanning([a.low + b.low, a.high + b.high], flags);
}

function negate(a: ValueRange): ValueRange {
  return spanning([-a.low, -a.high], { ...a, negativeZero: true });
}

function multiply(a: ValueRange, b: ValueRange): ValueRange {
  const integer = a.integer && b.integer;
  const nan = a.nan || b.nan || (hasZero(a) && !isBounded(b)) || (hasZero(b) && !isBounded(a));
  const givesNegativeZero = (zero: ValueRange, other: ValueRange): boolean =>
    zero.negativeZero || ((hasZero(zero) || !integer) && other.low < 0);
  const ends = [a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high];
  return spanning(ends, { integer, nan, negativeZero: givesNegativeZero(a, b) || givesNegativeZero(b, a) });
}

export function square(a: ValueRange): ValueRange {
  const { low, high } = absolute(a);
  return spanning([low * low, high * high], { ...a, negativeZero: false });
}

function divide(a: ValueRange, b: ValueRange): ValueRange {
  if (hasZero(b)) return ANY;
  const nan = a.nan || b.nan || (!isBounded(a) && !isBounded(b));
  const ends = [a.low / b.low, a.low / b.high, a.high / b.low, a.high / b.high];
  const integer = ends.every((end) => end === ends[0] && Number.isInteger(end));
  return spanning(ends, { integer, nan, negativeZero: maybeNegative(a) || b.low < 0 });
}

function remainder(a: ValueRange, b: ValueRange): ValueRange {
  const integer = a.integer && b.integer;
  const most = Math.max(0, absolute(b).high - (integer ? 1 : 0));
  const nan = a.nan || b.nan || hasZero(b) || !isBounded(a);
  const ends = [Math.max(Math.min(a.low, 0), -most), Math.min(Math.max(a.high, 0), most)];
  return spanning(ends, { integer, nan, negativeZero: maybeNegative(a) });
}

function absolute(a: ValueRange): ValueRange {
  return spanning([hasZero(a) ? 0 : Math.abs(a.low), Math.abs(a.low), Math.abs(a.high)], { ...a, negativeZero: false });
}

function rounded(round: (value: number) => number): (a: ValueRange) => ValueRange {
  return (a) => spanning([round(a.low), round(a.high)], { integer: true, nan: a.nan, negativeZero: maybeNegative(a) });
}

function chosen(choose: (a: number, b: number) => number): (a: ValueRange, b: ValueRange) => ValueRange {
  return (a, b) => spanning([choose(a.low, b.low), choose(a.high, b.high)], join(a, b));
}

/** The range of `a | 0`, or with UINT32 of `a >>> 0`. */
function wrapped(a: ValueRange, bounds: ValueRange = INT32): ValueRange {
  return !a.nan && a.low >= bounds.low && a.high <= bounds.high
    ? integers(Math.trunc(a.low) + 0, Math.trunc(a.high) + 0)
    : bounds;
}

function and(a: ValueRange, b: ValueRange): ValueRange {
  const naturals = [wrapped(a), wrapped(b)].filter(({ low }) => low >= 0);
  return naturals.length > 0 ? integers(0, Math.min(...naturals.map(({ high }) => high))) : INT32;
}

function orLike(a: ValueRange, b: ValueRange): ValueRange {
  if (onlyValue(b) === 0) return wrapped(a);
  const both = join(wrapped(a), wrapped(b));
  return both.low >= 0 ? integers(0, 2 ** (32 - Math.clz32(both.high)) - 1) : INT32;
}

function shiftRight(a: ValueRange, b: ValueRange): ValueRange {
  const count = onlyValue(b);
  if (count === undefined) return integers(Math.min(a.low, 0), Math.max(a.high, 0));
  return integers(Math.floor(a.low / 2 ** (count & 31)), Math.floor(a.high / 2 ** (count & 31)));
}

function shiftLeft(a: ValueRange, b: ValueRange): ValueRange {
  const count = onlyValue(b);
  return count === undefined ? INT32 : wrapped(multiply(wrapped(a), exactly(2 ** (count & 31))));
}

function comparison(
  always: (a: ValueRange, b: ValueRange) => boolean,
  never: (a: ValueRange, b: ValueRange) => boolean,
): (a: ValueRange, b: ValueRange) => ValueRange {
  return (a, b) => {
    if (never(a, b)) return exactly(0);
    return always(a, b) && !a.nan && !b.nan ? exactly(1) : BOOLEAN;
  };
}

const less = comparison(
  (a, b) => a.high < b.low,
  (a, b) => a.low >= b.high,
);
const atMost = comparison(
  (a, b) => a.high <= b.low,
  (a, b) => a.low > b.high,
);
const equal = comparison(
  (a, b) => a.low === b.high && a.high === b.low,
  (a, b) => a.low > b.high || a.high < b.low,
);
const not = (a: ValueRange): ValueRange => integers(1 - a.high, 1 - a.low);

function index(a: ValueRange, length: ValueRange): ValueRange {
  const low = Math.min(Math.max(Math.ceil(a.low), 0), NATURAL.high);
  // Where the check always fails, nothing uses its result.
  return integers(low, Math.max(low, Math.min(Math.floor(a.high), Math.ceil(length.high) - 1, NATURAL.high)));
}

export function passesCheck(a: ValueRange, length: ValueRange): boolean {
  return isWhole(length) && isWholeIn(a, integers(0, length.low - 1));
}

const RULES: Record<string, (a: ValueRange, b: ValueRange, c: ValueRange) => ValueRange> = {
  '+': add,
  '-': (a, b) => add(a, negate(b)),
  '*': multiply,
  '/': divide,
  '%': remainder,
  '&': and,
  '|': orLike,
  '^': orLike,
  '<<': shiftLeft,
  '>>': (a, b) => shiftRight(wrapped(a), b),
  '>>>': (a, b) => shiftRight(wrapped(a, UINT32), b),
  '<': less,
  '<=': atMost,
  '>': (a, b) => less(b, a),
  '>=': (a, b) => atMost(b, a),
  '==': equal,
  '!=': (a, b) => not(equal(a, b)),
  not,
  and: chosen(Math.min),
  or: chosen(Math.max),
  select: (test, a, b) => {
    if (test.low === 1) return a;
    return test.high === 0 ? b : join(a, b);
  },
  copy: (a) => a,
  checked: index,
  within: index,
  fits: (a) => index(a, NATURAL),
  negate,
  abs: absolute,
  min: chosen(Math.min),
  max: chosen(Math.max),
  floor: (a) => ({ ...rounded(Math.floor)(a), negativeZero: a.negativeZero }),
  ceil: rounded(Math.ceil),
  round: rounded(Math.round),
  trunc: rounded(Math.trunc),
  sign: (a) => ({ ...rounded(Math.sign)(a), negativeZero: a.negativeZero }),
  sqrt: (a) =>
    spanning([Math.sqrt(Math.max(a.low, 0)), Math.sqrt(Math.max(a.high, 0))], {
      ...a,
      integer: false,
      nan: a.nan || a.low < 0,
    }),
  imul: (a, b) => wrapped(multiply(wrapped(a), wrapped(b))),
  clz32: () => integers(0, 32),
};

export function resultOf(name: string, [a, b, c]: readonly ValueRange[]): ValueRange {
  return RULES[name]?.(a!, b!, c!) ?? ANY;
}

/** What is known of `a`, given that `a <comparison> b` holds. */
export function narrowed(a: ValueRange, comparisonName: string, b: ValueRange): ValueRange {
  let { low, high } = a;
  if (['<', '<=', '=='].includes(comparisonName)) {
    const highestInteger = comparisonName === '<' ? Math.ceil(b.high) - 1 : Math.floor(b.high);
    high = Math.min(high, a.integer ? highestInteger : b.high);
  }
  if (['>', '>=', '=='].includes(comparisonName)) {
    const lowestInteger = comparisonName === '>' ? Math.floor(b.low) + 1 : Math.ceil(b.low);
    low = Math.max(low, a.integer ? lowestInteger : b.low);
  }
  return low <= high && comparisonName !== '!=' ? spanning([low, high], { ...a, nan: false }) : a;
}
