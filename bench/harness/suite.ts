export interface Target {
  readonly atLeast?: number;
  readonly atMost?: number;
}

export interface Measurement {
  readonly value: number;
  /** The figures behind the value, such as both medians. */
  readonly detail?: string;
  /** The bounds that it broke, beside the row's target. */
  readonly broken?: readonly string[];
}

export interface BenchOptions {
  /** How many times to measure each contender. */
  readonly runs: number;
  /** Multiplies the work of the programs that can be sized. */
  readonly scale: number;
}

/** One figure. A file in bench/suites/ exports a list of these as `rows`. */
export interface Row {
  readonly name: string;
  readonly unit: string;
  /** A row with no target is only reported. */
  readonly target?: Target | undefined;
  measure(options: BenchOptions): Measurement | Promise<Measurement>;
}

/** Rows that share a measurement take it once, whichever of them are selected. */
export function once<Result>(measure: (options: BenchOptions) => Result): (options: BenchOptions) => Result {
  let taken: { result: Result } | undefined;
  return (options) => (taken ??= { result: measure(options) }).result;
}
