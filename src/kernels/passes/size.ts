// Chooses how many elements each list that an iteration makes has room for, from the ranges of its lengths.
//   fits(n + 1, dimension), with n from 0 to 120    →    checked(n + 1, 122), in arrays of 121 elements
import { rangeOf } from '../analysis/intervals.js';
import { constant, MAX_LANE_ARRAY_LENGTH, operation, type Constant, type Expression } from '../ir.js';
import type { KernelCode, Program } from '../program.js';
import { expressionsIn, rewrite, withExpressions } from '../walk.js';

/** For one array in one thread's workspace. Pages that are never touched cost nothing. */
const MAX_ELEMENTS = 2 ** 22;

export function isUnsized(part: Expression): boolean {
  return part.kind === 'operation' && part.name === 'fits';
}

/** `trial` is the program, specialised as it stands. */
export function size(program: Program, trial: KernelCode): Program {
  const bounds = new Map<number, number>();
  for (const part of expressionsIn(trial.body)) {
    if (part.kind !== 'operation' || part.name !== 'fits') continue;
    const [dimension, { high }] = [(part.args[1] as Constant).value, rangeOf(part)];
    // A length that nothing bounds is that of a list which is pushed to, and such lists are usually short.
    bounds.set(dimension, Math.max(bounds.get(dimension) ?? 0, high > MAX_ELEMENTS ? MAX_LANE_ARRAY_LENGTH : high));
  }
  const boundOf = (dimension: number): number => bounds.get(dimension) ?? 0;
  const capacityOf = (dimensions: readonly number[]): number =>
    dimensions.reduce((product, each) => product * boundOf(each), 1);
  for (const { dimensions = [] } of program.arrays) {
    while (capacityOf(dimensions) > MAX_ELEMENTS) {
      const largest = dimensions.reduce((a, b) => (boundOf(b) > boundOf(a) ? b : a));
      // Rows a power of two apart would compete for the same lines of the cache.
      bounds.set(largest, Math.floor(boundOf(largest) * 0.7));
    }
  }
  const sized = (expression: Expression): Expression => {
    if (!('args' in expression)) return expression;
    const args = expression.args.map(sized);
    const name = expression.kind === 'operation' ? expression.name : undefined;
    if (name === 'capacity') return constant(boundOf((args[0] as Constant).value));
    if (name === 'fits')
      return operation('checked', 'f64', args[0]!, constant(boundOf((args[1] as Constant).value) + 1));
    return { ...expression, args };
  };
  return {
    ...program,
    arrays: program.arrays.map((array) =>
      array.dimensions ? { ...array, capacity: Math.max(1, capacityOf(array.dimensions)) } : array,
    ),
    body: rewrite(program.body, (statement) => [withExpressions(statement, sized)]),
  };
}
