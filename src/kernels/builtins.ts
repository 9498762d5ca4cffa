// The built-in functions that kernels know, by how they are compiled.

/** One machine operation, or a few. */
export const INLINE_MATH = ['abs', 'ceil', 'clz32', 'floor', 'fround', 'round', 'sign', 'sqrt', 'trunc'];

/** The engine's own code is called for these, since another implementation would differ in the last bit. */
export const HOST_MATH =
  'acos acosh asin asinh atan atanh cbrt cos cosh exp expm1 log log10 log1p log2 sin sinh tan tanh'.split(' ');

export const OTHER_MATH = ['atan2', 'hypot', 'imul', 'max', 'min', 'pow'];

export const NUMBER_TESTS = ['isFinite', 'isInteger', 'isNaN', 'isSafeInteger'];

/** A read this far before the start of an array can be known to give undefined. */
export const NEAR_EDGE = 16;

/** `Math.hypot` as V8 computes it, and as kernels do once they have seen that the running engine agrees. */
export function scaledHypot(values: readonly number[]): number {
  const largest = values.reduce((most, value) => (Math.abs(value) > most ? Math.abs(value) : most), 0);
  const scale = largest === 0 ? 1 : largest;
  let [sum, lost] = [0, 0];
  for (const value of values) {
    const term = (value / scale) * (value / scale) - lost;
    const next = sum + term;
    [sum, lost] = [next, next - sum - term];
  }
  return largest === Infinity ? largest : Math.sqrt(sum) * scale;
}

export function callsHost(operation: string): boolean {
  return HOST_MATH.includes(operation) || ['atan2', '**', '%'].includes(operation);
}
