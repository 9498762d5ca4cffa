// V8 computes a value as late as it can, and so inside a loop with branches, again in every pass, even where the
// program computed it before the loop. Storing it somewhere before the loop keeps it there.
import type { Expression, LoopStatement } from '../ir.js';
import { LOG_BYTES } from '../kernel.js';
import { argumentsOf, assignedIn, expressionsOf, keyOf, partsOf, statementsIn } from '../walk.js';

/** The margin after the log's buffer is never read. */
export function pinText(type: string, value: string): string {
  return `(${type}.store offset=${LOG_BYTES} (local.get $workspace) ${value})`;
}

/** The operands that a loop does not change, of those expressions in it that are `chosen`. */
export function steadyOperands(loop: LoopStatement, chosen: (expression: Expression) => boolean): Expression[] {
  const changing = assignedIn([loop]);
  const isSteady = (operand: Expression): boolean =>
    partsOf(operand).every((part) => part.kind !== 'load' && (part.kind !== 'read' || !changing.has(part.variable)));
  const users = statementsIn([loop]).flatMap(expressionsOf).flatMap(partsOf);
  const operands = users.filter((user) => !isSteady(user) && chosen(user)).flatMap(argumentsOf);
  return [
    ...new Map(operands.filter(isSteady).map((operand) => [`${operand.type} ${keyOf(operand)}`, operand])).values(),
  ];
}
