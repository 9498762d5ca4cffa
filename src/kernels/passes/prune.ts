// Removes assignments that nothing needs, and the branches and blocks that are then empty. Bounds checks stay.
import type { Expression, Statement } from '../ir.js';
import type { KernelCode } from '../program.js';
import { expressionsOf, isCheck, partsOf, rewrite, statementsIn } from '../walk.js';

export function prune(code: KernelCode): KernelCode {
  const statements = statementsIn(code.body);
  const needed = neededVariables(statements);
  const labels = new Set(statements.flatMap((statement) => (statement.kind === 'exit' ? [statement.label] : [])));
  const body = rewrite(code.body, (statement) => {
    if (statement.kind === 'assign') return needed.has(statement.variable) ? [statement] : [];
    if (statement.kind === 'if') return statement.body.length + statement.otherwise.length > 0 ? [statement] : [];
    return statement.kind === 'block' && !labels.has(statement.label) ? statement.body : [statement];
  });
  return statementsIn(body).length < statements.length ? prune({ ...code, body }) : code;
}

function neededVariables(statements: readonly Statement[]): Set<number> {
  const needed = new Set<number>();
  const need = (expression: Expression): void => {
    for (const part of partsOf(expression)) if (part.kind === 'read') needed.add(part.variable);
  };
  const values = new Map<number, Expression[]>();
  for (const statement of statements) {
    if (statement.kind === 'loop' && statement.step) needed.add(statement.step.variable);
    if (statement.kind !== 'assign') {
      expressionsOf(statement).forEach(need);
      continue;
    }
    values.set(statement.variable, [...(values.get(statement.variable) ?? []), statement.value]);
    if (isCheck(statement.value)) needed.add(statement.variable);
  }
  for (const variable of needed) values.get(variable)?.forEach(need);
  return needed;
}
