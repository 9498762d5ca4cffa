// Where the variables of flattened code get their values, and how its loops count.
import type { Expression, LoopStatement, Operation, Statement } from '../ir.js';
import { integers, isWholeIn, type ValueRange } from '../range.js';
import { assignedIn, statementsIn } from '../walk.js';
import { rangeOf } from './intervals.js';

/** Within these bounds, a counter can run a few passes ahead without leaving 32 bits. */
const COUNTER = integers(-(2 ** 30) - 2 ** 29, 2 ** 30 + 2 ** 29);
const MAX_STRIDE = 2 ** 24;

/** A loop that moves a 32-bit counter by a constant towards a 32-bit bound. */
export interface Counting {
  readonly counter: number;
  readonly first: Expression;
  readonly comparison: string;
  readonly bound: Expression;
  readonly stride: number;
}

export class Definitions {
  private readonly operations = new Map<number, Expression>();
  private readonly firstValues = new Map<number, Expression>();
  private readonly loops = new Map<number, LoopStatement>();
  /** For each loop's id, the variables that are assigned before it. */
  private readonly earlier = new Map<number, Set<number>>();

  constructor(body: readonly Statement[]) {
    for (const statement of statementsIn(body)) {
      if (statement.kind === 'loop') this.earlier.set(statement.id, new Set(this.firstValues.keys()));
      if (statement.kind === 'loop' && statement.step) this.loops.set(statement.step.variable, statement);
      if (statement.kind !== 'assign' || this.loops.has(statement.variable)) continue;
      ('args' in statement.value ? this.operations : this.firstValues).set(statement.variable, statement.value);
    }
  }

  /** The operation or load that defines a variable. Missing for a variable where paths meet. */
  of(variable: number): Expression | undefined {
    return this.operations.get(variable);
  }

  /** The variables that take values from one pass of a loop to the next or out of it, and perhaps a few more. */
  carriedBy(loop: LoopStatement): number[] {
    return [...assignedIn([loop])].filter((variable) => this.earlier.get(loop.id)!.has(variable));
  }

  firstValueOf(counter: number): Expression {
    return this.firstValues.get(counter)!;
  }

  /** How the loop counts whose counter this is. */
  countingBy(counter: number): Counting | undefined {
    const loop = this.loops.get(counter);
    return loop && this.countingOf(loop);
  }

  countingOf({ test, step }: LoopStatement): Counting | undefined {
    if (!step || test.kind !== 'operation') return undefined;
    const { name, args } = step.value as Operation;
    const amount = args[1]!;
    if (amount.kind !== 'constant' || !Number.isInteger(amount.value) || Math.abs(amount.value) > MAX_STRIDE)
      return undefined;
    const stride = name === '+' ? amount.value : -amount.value;
    const [first, bound] = [this.firstValueOf(step.variable), test.args[1]!];
    const fits = (range: ValueRange): boolean => isWholeIn(range, COUNTER);
    const approaches = test.name.startsWith('<') ? stride > 0 : stride < 0;
    if (!approaches || !fits(rangeOf(first)) || rangeOf(first).negativeZero || !fits(rangeOf(bound))) return undefined;
    return { counter: step.variable, first, comparison: test.name, bound, stride };
  }
}
