// Computes the length of a list from the counter of the loop that fills it, so that its passes no longer depend on
// each other and their checks can go.
//   for (j = 0; j < n; j++) { length = length + 1; … }    →    total = length + n; for (…) { length = start + j + 1; … }
import { assign, constant, operation, read } from '../ir.js';
import type { Expression, LoopStatement, Statement, KernelVariable } from '../ir.js';
import type { Program } from '../program.js';
import { exitsFrom, offsetFrom, rewrite, statementsIn, withExpressions } from '../walk.js';

const ONE = constant(1);
const compute = (name: string, ...args: Expression[]): Expression => operation(name, 'f64', ...args);

interface Growth {
  /** The list's length. */
  readonly variable: number;
  readonly dimension: Expression;
  /** How far from the counter the element is that is assigned. Missing if one is pushed. */
  readonly offset: number | undefined;
}

export function countGrowth(program: Program): Program {
  const variables = [...program.variables];
  const body = rewrite(program.body, (statement) =>
    statement.kind === 'loop' ? withGrowthCounted(statement, variables) : [statement],
  );
  return { ...program, variables, body };
}

function withGrowthCounted(loop: LoopStatement, variables: KernelVariable[]): Statement[] {
  const { test, step } = loop;
  if (!step || test.kind !== 'operation' || !test.name.startsWith('<') || exitsFrom(loop.body)) return [loop];
  const counter = read(step.variable);
  if (offsetFrom(step.value, step.variable) !== 1) return [loop];
  const [before, starts, after]: [Statement[], Statement[], Statement[]] = [[], [], []];
  const held = (value: Expression): Expression => {
    before.push(assign(variables.push({ name: 'a temporary', type: 'f64' }) - 1, value));
    return read(variables.length - 1);
  };
  let parts = loop.body.map((statement) => [statement]);
  for (const [at, statement] of loop.body.entries()) {
    const growth = growthOf(statement, step.variable);
    if (!growth || !isOnlyGrowth(loop, at, growth)) continue;
    const { variable, dimension, offset } = growth;
    // The counter starts at a whole number, so it takes each up to the bound.
    held(compute('checked', compute('abs', counter), constant(2 ** 30)));
    const [first, start] = [held(counter), held(read(variable))];
    const bound =
      test.name === '<' ? compute('ceil', test.args[1]!) : compute('+', compute('floor', test.args[1]!), ONE);
    const passes = held(compute('max', compute('-', bound, first), constant(0)));
    if (offset !== undefined) held(compute('checked', compute('+', first, constant(offset)), compute('+', start, ONE)));
    /** The length when the counter has this value and the pass has not begun. */
    const lengthAt = (value: Expression): Expression =>
      offset === undefined
        ? compute('+', start, compute('-', value, first))
        : compute('max', start, compute('+', value, constant(offset)));
    const total = held(compute('fits', lengthAt(compute('+', first, passes)), dimension));
    parts = parts.map((part, index) => {
      if (index === at) return [assign(variable, lengthAt(compute('+', counter, ONE)))];
      return offset === undefined
        ? part
        : withoutChecks(part, { variable, counter: step.variable, total, filled: index > at ? offset + 1 : offset });
    });
    starts.push(assign(variable, lengthAt(counter)));
    after.push(assign(variable, total));
  }
  return [...before, { ...loop, body: [...starts, ...parts.flat()] }, ...after];
}

/** Undefined unless the statement makes room to push, or to assign an element at a fixed distance from the counter. */
function growthOf(statement: Statement, counter: number): Growth | undefined {
  if (statement.kind !== 'assign' || statement.value.kind !== 'operation' || statement.value.name !== 'fits')
    return undefined;
  const { variable } = statement;
  const [length, dimension] = statement.value.args as [Expression, Expression];
  if (offsetFrom(length, variable) === 1) return { variable, dimension, offset: undefined };
  if (length.kind !== 'operation' || length.name !== 'max' || offsetFrom(length.args[0]!, variable) !== 0)
    return undefined;
  const end = offsetFrom(length.args[1]!, counter);
  return end === undefined ? undefined : { variable, dimension, offset: end - 1 };
}

/** Later assignments to the same element or to earlier ones change nothing. */
function isOnlyGrowth({ body, step }: LoopStatement, at: number, { variable, offset }: Growth): boolean {
  const changesIn = (statements: Statement[]): Statement[] =>
    statementsIn(statements).filter((other) => other.kind === 'assign' && other.variable === variable);
  const isWithin = (later: Statement): boolean =>
    offset !== undefined && (growthOf(later, step!.variable)?.offset ?? Infinity) <= offset;
  return changesIn(body.slice(0, at)).length === 0 && changesIn(body.slice(at + 1)).every(isWithin);
}

/** The list is known to have the elements below the counter plus `filled`. */
function withoutChecks(
  statements: Statement[],
  { variable, counter, total, filled }: { variable: number; counter: number; total: Expression; filled: number },
): Statement[] {
  const loosened = (expression: Expression): Expression => {
    if (!('args' in expression)) return expression;
    const [index, bound] = expression.args as [Expression, Expression];
    if (expression.kind === 'operation' && expression.name === 'checked') {
      const isSure = (offsetFrom(index, counter) ?? Infinity) < filled + (offsetFrom(bound, variable) ?? -Infinity);
      if (isSure && offsetFrom(bound, variable)! <= 1) return compute('checked', index, total);
    }
    return { ...expression, args: expression.args.map(loosened) };
  };
  return rewrite(statements, (inner) =>
    inner.kind === 'assign' && inner.variable === variable ? [] : [withExpressions(inner, loosened)],
  );
}
