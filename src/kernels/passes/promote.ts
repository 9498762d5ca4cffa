// Keeps an element that a loop adds to in a variable, as long as the loop runs.
//   for (k…) c[p] += x    →    t = c[p]; for (k…) t += x; c[p] = t
import { positionsIn } from '../analysis/footprint.js';
import {
  assign,
  load,
  read,
  store,
  type Expression,
  type LoopStatement,
  type Statement,
  type KernelVariable,
} from '../ir.js';
import type { Program } from '../program.js';
import { allocatedIn, disturbs, exitsFrom, keyOf, rewrite, storedIn, withExpressions } from '../walk.js';

export function promote(program: Program): Program {
  const variables = [...program.variables];
  const body = rewrite(program.body, (statement) =>
    statement.kind === 'loop' ? promoted(statement, program, variables) : [statement],
  );
  return { ...program, variables, body };
}

function promoted(original: LoopStatement, { arrays }: Program, variables: KernelVariable[]): Statement[] {
  if (!original.step || exitsFrom(original.body)) return [original];
  const [before, after]: [Statement[], Statement[]] = [[], []];
  let loop = original;
  for (const array of storedIn(original.body)) {
    const { name, element } = arrays[array]!;
    const [position, ...others] = positionsIn([original], array) as [Expression, ...Expression[]];
    // Only a store that every pass makes shows that the element exists, if there is any pass.
    const isAlways = original.body.some((statement) => statement.kind === 'store' && statement.array === array);
    const isOne =
      others.length > 0 &&
      others.every((other) => keyOf(other) === keyOf(position)) &&
      !disturbs([original], [position]);
    if (element !== 'Float64Array' || !isAlways || !isOne || allocatedIn(original.body).has(array)) continue;
    if (positionsIn([{ ...original, body: [] }], array).length > 0) continue;
    const variable = variables.push({ name, type: 'f64' }) - 1;
    const reading = (expression: Expression): Expression => {
      if (expression.kind === 'load' && expression.array === array) return read(variable);
      return 'args' in expression ? { ...expression, args: expression.args.map(reading) } : expression;
    };
    const body = rewrite(loop.body, (inner) => {
      const statement = withExpressions(inner, reading);
      return [statement.kind === 'store' && statement.array === array ? assign(variable, statement.value) : statement];
    });
    loop = { ...loop, body };
    before.push(assign(variable, load(array, position)));
    after.push(store(array, position, read(variable)));
  }
  return before.length === 0
    ? [original]
    : [{ kind: 'if', test: original.test, body: [...before, loop, ...after], otherwise: [] }];
}
