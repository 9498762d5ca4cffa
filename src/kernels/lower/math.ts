// The built-in functions of numbers, as operations.
import { HOST_MATH, INLINE_MATH } from '../builtins.js';
import { assign, constant, operation, read, type Expression } from '../ir.js';
import type { Builder } from './builder.js';
import type { Sequence } from './sequences.js';
import { arithmetic, comparison, numberFrom, type Value } from './values.js';

/** A call with more arguments may overflow the engine's stack. */
const MOST_ARGUMENTS = 2 ** 15;

/** Undefined if kernels do not know the function. `scalarAt` gives an argument, and is asked only for those that count. */
export function callMath(name: string, count: number, scalarAt: (at: number) => Expression): Expression | undefined {
  if (count === 0) return undefined;
  const first = numberFrom(scalarAt(0));
  if (INLINE_MATH.includes(name) || HOST_MATH.includes(name)) return arithmetic(name, first);
  if (['atan2', 'imul', 'pow'].includes(name))
    return count < 2 ? undefined : arithmetic(name === 'pow' ? '**' : name, first, numberFrom(scalarAt(1)));
  if (scalarAt(0).type === 'bool') return undefined;
  if (name === 'isNaN') return comparison('!=', first, first);
  if (name === 'isFinite') return comparison('<', arithmetic('abs', first), constant(Infinity));
  if (name === 'isSafeInteger')
    return operation(
      'and',
      'bool',
      callMath('isInteger', 1, scalarAt)!,
      comparison('<', arithmetic('abs', first), constant(2 ** 53)),
    );
  if (name !== 'isInteger') return undefined;
  return comparison('==', arithmetic('-', first, arithmetic('trunc', first)), constant(0));
}

/** `Math.min`, `Math.max` and `Math.hypot`, whose arguments may be spread from arrays. */
export function callVariadic(
  builder: Builder,
  name: string,
  args: readonly (Value | Sequence)[],
  numberOf: (value: Value) => Expression,
): Expression {
  /** Folds the arguments into some variables, and gives the first of those. */
  const fold = (starts: number[], step: (state: Expression[], x: Expression) => Expression[]): Expression => {
    const variables = starts.map(() => builder.variable({ name: `the result of Math.${name}`, type: 'f64' }));
    const assignAll = (values: Expression[]): void =>
      values.map((value) => builder.hold(value)).forEach((value, at) => builder.emit(assign(variables[at]!, value)));
    const take = (value: Value): void =>
      assignAll(
        step(
          variables.map((variable) => read(variable)),
          numberOf(value),
        ),
      );
    assignAll(starts.map((start) => constant(start)));
    for (const arg of args) {
      if ('kind' in arg) take(arg);
      else
        builder.repeat(
          `the arguments of Math.${name}`,
          arithmetic('checked', arg.length(), constant(MOST_ARGUMENTS)),
          (index) => take(arg.at(index)),
        );
    }
    return read(variables[0]!);
  };
  if (name !== 'hypot') {
    const isFixed = args.length > 0 && args.every((arg) => 'kind' in arg);
    if (isFixed) return args.map(numberOf).reduce((left, right) => arithmetic(name, left, right));
    return fold([name === 'min' ? Infinity : -Infinity], ([best], x) => [arithmetic(name, best!, x)]);
  }
  // The steps of `scaledHypot` in builtins.ts. A comparison passes over NaN, which then shows in the sum.
  const select = (...operands: Expression[]): Expression => operation('select', 'f64', ...operands);
  const largest = fold([0], ([most], x) => [
    select(comparison('>', arithmetic('abs', x), most!), arithmetic('abs', x), most!),
  ]);
  const scale = builder.hold(select(comparison('==', largest, constant(0)), constant(1), largest));
  const sum = fold([0, 0], ([total, lost], x) => {
    const part = builder.hold(arithmetic('/', x, scale));
    const term = builder.hold(arithmetic('-', arithmetic('*', part, part), lost!));
    const next = builder.hold(arithmetic('+', total!, term));
    return [next, arithmetic('-', arithmetic('-', next, total!), term)];
  });
  return select(
    comparison('==', largest, constant(Infinity)),
    largest,
    arithmetic('*', arithmetic('sqrt', sum), scale),
  );
}
