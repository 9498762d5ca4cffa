// Gives each worker its own copy of a scratch array, which iterations share but always write before they read it.
// Each element is stamped by the iteration that writes it, and reading one with another stamp bails out.
//   work[p] = x; … work[q]    →    copy[p] = x; stamps[p] = iteration + 1; … copy[q], if stamps[q] is iteration + 1
// At the end of a call, the stamped elements go to the program's array as ordered statements.
import { assign, constant, END, ITERATION, load, operation, read, store, when } from '../ir.js';
import type { Expression, LoopStatement, Statement } from '../ir.js';
import type { Program } from '../program.js';
import { expressionsOf, loopsIn, partsOf, rewrite, statementsIn, withExpressions } from '../walk.js';

/** Every call goes through all the stamps. */
export const MAX_SCRATCH_LENGTH = 2 ** 16;

/** Whether the text writes the array first, and reads it later. */
export function looksLikeScratch({ body }: Program, array: number): boolean {
  const loads = (statement: Statement): boolean =>
    expressionsOf(statement)
      .flatMap(partsOf)
      .some((part) => part.kind === 'load' && part.array === array);
  const statements = statementsIn(body);
  const firstStore = statements.findIndex((statement) => statement.kind === 'store' && statement.array === array);
  return statements.findIndex(loads) > firstStore;
}

export function privatise(program: Program, array: number, capacity: number): Program {
  const { name, element } = program.arrays[array]!;
  const arrays = [...program.arrays, { name, element, capacity }, { name, element: 'Int32Array', capacity } as const];
  const [copy, stamps] = [arrays.length - 2, arrays.length - 1];
  const stamp = operation('+', 'f64', read(ITERATION), constant(1));
  const variables = [...program.variables, { name: 'an index', type: 'f64' } as const];
  const index = read(variables.length - 1);

  const redirected = (expression: Expression): Expression => {
    if (!('args' in expression)) return expression;
    const args = expression.args.map(redirected);
    if (expression.kind !== 'load' || expression.array !== array) return { ...expression, args };
    const zero = operation('checked', 'f64', operation('^', 'f64', load(stamps, args[0]!), stamp), constant(1));
    return load(copy, operation('+', 'f64', args[0]!, zero));
  };
  const body = rewrite(program.body, (original) => {
    const statement = withExpressions(original, redirected);
    if (statement.kind !== 'store' || statement.array !== array) return [statement];
    return [
      assign(index.variable, statement.position),
      store(copy, index, statement.value),
      store(stamps, index, stamp),
    ];
  });
  const writeBack: LoopStatement = {
    kind: 'loop',
    id: Math.max(0, ...loopsIn(body).map(({ id }) => id)) + 2 ** 16,
    title: `the copying of ${name}`,
    test: operation('<', 'bool', index, constant(capacity)),
    body: [when(operation('!=', 'bool', load(stamps, index), constant(0)), store(array, index, load(copy, index)))],
    step: assign(index.variable, operation('+', 'f64', index, constant(1))),
  };
  return {
    ...program,
    variables,
    arrays,
    setUp: [...(program.setUp ?? []), { kind: 'allocate', array: stamps, length: constant(capacity) }],
    body: [...body, when(operation('==', 'bool', stamp, read(END)), assign(index.variable, constant(0)), writeBack)],
  };
}
