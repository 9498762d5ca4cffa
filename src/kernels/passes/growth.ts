// Computes the length of a list from the counter of the loop that fills it, so that its passes no longer depend on
// each other and their checks can go.
//   for (j = 0; j < n; j++) { length = length + 1; … }    →    total = length + n; for (…) { length = first + j + 1; … }
import {
  assign,
  constant,
  operation,
  read,
  type Assign,
  type Expression,
  type Loop,
  type Statement,
  type Variable,
} from '../ir.js';
import type { Program } from '../program.js';
import { exitsFrom, keyOf, rewrite, statementsIn, withExpressions } from '../walk.js';

const ONE = constant(1);
const compute = (name: string, ...args: Expression[]): Expression => operation(name, 'f64', ...args);

export function countGrowth(program: Program): Program {
  const variables = [...program.variables];
  const body = rewrite(program.body, (statement) =>
    statement.kind === 'loop' ? withGrowthCounted(statement, variables) : [statement],
  );
  return { ...program, variables, body };
}

function withGrowthCounted(original: Loop, variables: Variable[]): Statement[] {
  const { test, step } = original;
  if (!step || test.kind !== 'operation' || !test.name.startsWith('<') || exitsFrom(original.body)) return [original];
  const counter = read(step.variable);
  if (keyOf(step.value) !== keyOf(compute('+', counter, ONE))) return [original];
  const [before, after]: [Statement[], Statement[]] = [[], []];
  const held = (value: Expression): Expression => {
    before.push(assign(variables.push({ name: 'a temporary', type: 'f64' }) - 1, value));
    return read(variables.length - 1);
  };
  let { body } = original;
  for (const [at, statement] of original.body.entries()) {
    const growth = statement.kind === 'assign' ? growthOf(statement, counter, original.body) : undefined;
    if (!growth) continue;
    const { variable, dimension, isPush } = growth;
    // The counter starts at a whole number, so it takes each up to the bound.
    held(compute('checked', compute('abs', counter), constant(2 ** 30)));
    const [first, start] = [held(counter), held(read(variable))];
    const bound =
      test.name === '<' ? compute('ceil', test.args[1]!) : compute('+', compute('floor', test.args[1]!), ONE);
    const passes = held(compute('max', compute('-', bound, first), constant(0)));
    if (!isPush) held(compute('checked', first, compute('+', start, ONE)));
    const lengthAt = (next: Expression): Expression =>
      isPush ? compute('+', start, compute('-', next, first)) : compute('max', start, next);
    const total = held(compute('fits', lengthAt(compute('+', first, passes)), dimension));
    const offset = body.length - original.body.length;
    body = body.flatMap((each, index) => {
      if (index === at + offset) return [assign(variable, lengthAt(compute('+', counter, ONE)))];
      return isPush ? [each] : withoutChecks(each, { variable, counter, total, isAdded: index > at + offset });
    });
    body.unshift(assign(variable, lengthAt(counter)));
    after.push(assign(variable, total));
  }
  return [...before, { ...original, body }, ...after];
}

/** Undefined unless the statement pushes, or assigns the element at the counter, and nothing else changes the length. */
function growthOf(
  { variable, value }: Assign,
  counter: Expression,
  body: readonly Statement[],
): { variable: number; dimension: Expression; isPush: boolean } | undefined {
  if (value.kind !== 'operation' || value.name !== 'fits') return undefined;
  if (statementsIn(body).filter((other) => other.kind === 'assign' && other.variable === variable).length > 1)
    return undefined;
  const forms = [compute('+', read(variable), ONE), compute('max', read(variable), compute('+', counter, ONE))];
  const form = forms.map(keyOf).indexOf(keyOf(value.args[0]!));
  return form < 0 ? undefined : { variable, dimension: value.args[1]!, isPush: form === 0 };
}

/** An index below the counter is below the length, and so is the counter once its element `isAdded`. */
function withoutChecks(
  statement: Statement,
  { variable, counter, total, isAdded }: { variable: number; counter: Expression; total: Expression; isAdded: boolean },
): Statement[] {
  const isCounter = (index: Expression): boolean => keyOf(index) === keyOf(counter);
  const isEarlier = (index: Expression): boolean =>
    index.kind === 'operation' &&
    index.name === '-' &&
    isCounter(index.args[0]!) &&
    index.args[1]!.kind === 'constant' &&
    index.args[1]!.value > 0;
  const [length, oneMore] = [keyOf(read(variable)), keyOf(compute('+', read(variable), ONE))];
  const loosened = (expression: Expression): Expression => {
    if (!('args' in expression)) return expression;
    const [index, bound] = expression.args as [Expression, Expression];
    if (expression.kind === 'operation' && expression.name === 'checked') {
      const isSure =
        keyOf(bound) === length
          ? isEarlier(index) || (isAdded && isCounter(index))
          : keyOf(bound) === oneMore && isCounter(index);
      if (isSure) return compute('checked', index, total);
    }
    return { ...expression, args: expression.args.map(loosened) };
  };
  return rewrite([statement], (inner) => [withExpressions(inner, loosened)]);
}
