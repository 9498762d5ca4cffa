// What is known of a number. Booleans count as 0 and 1.

export interface ValueRange {
  readonly low: number;
  readonly high: number;
  /** Every finite value is an integer. */
  readonly integer: boolean;
  readonly nan: boolean;
  readonly negativeZero: boolean;
}

export const ANY: ValueRange = { low: -Infinity, high: Infinity, integer: false, nan: true, negativeZero: true };
export const INT32 = integers(-(2 ** 31), 2 ** 31 - 1);
export const UINT32 = integers(0, 2 ** 32 - 1);

/** A range that keeps growing jumps to the next of these. Each leaves room for some arithmetic within 32 bits. */
const LIMITS = [
  0,
  2 ** 10,
  2 ** 15,
  2 ** 20,
  2 ** 30,
  2 ** 31 - 1,
  2 ** 31,
  2 ** 32 - 1,
  Number.MAX_SAFE_INTEGER,
  Infinity,
];

export function integers(low: number, high: number): ValueRange {
  return { low, high, integer: true, nan: false, negativeZero: false };
}

export function exactly(value: number): ValueRange {
  if (Number.isNaN(value)) return ANY;
  return {
    ...integers(value + 0, value + 0),
    integer: value === Math.floor(value),
    negativeZero: Object.is(value, -0),
  };
}

/** The one value of the range, if it has only one. */
export function onlyValue({ low, high, nan, negativeZero }: ValueRange): number | undefined {
  return low === high && !nan && !negativeZero ? low + 0 : undefined;
}

/** Whether every value is an integer that doubles add and multiply without rounding. -0 counts as 0. */
export function isWhole({ low, high, integer, nan }: ValueRange): boolean {
  return integer && !nan && low >= Number.MIN_SAFE_INTEGER && high <= Number.MAX_SAFE_INTEGER;
}

/** As `isWhole`, within these bounds. */
export function isWholeIn(range: ValueRange, bounds: ValueRange): boolean {
  return isWhole(range) && range.low >= bounds.low && range.high <= bounds.high;
}

export function covers(outer: ValueRange, inner: ValueRange): boolean {
  const flags =
    (inner.integer || !outer.integer) && (outer.nan || !inner.nan) && (outer.negativeZero || !inner.negativeZero);
  return flags && outer.low <= inner.low && outer.high >= inner.high;
}

export function join(a: ValueRange, b: ValueRange): ValueRange {
  return {
    low: Math.min(a.low, b.low),
    high: Math.max(a.high, b.high),
    integer: a.integer && b.integer,
    nan: a.nan || b.nan,
    negativeZero: a.negativeZero || b.negativeZero,
  };
}

/** Covers both, and so much more that a range can be widened only a few times. */
export function widen(old: ValueRange, seen: ValueRange): ValueRange {
  const both = join(old, seen);
  const limits = both.integer ? LIMITS : [0, Infinity];
  return {
    ...both,
    low: both.low < old.low ? 0 - limits.find((limit) => limit >= -both.low)! : both.low,
    high: both.high > old.high ? limits.find((limit) => limit >= both.high)! : both.high,
  };
}
