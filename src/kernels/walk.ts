// Ways through the intermediate form that the passes share.
import type { Expression, LoopStatement, Statement } from './ir.js';

export function argumentsOf(expression: Expression): readonly Expression[] {
  return 'args' in expression ? expression.args : [];
}

/** The expression and everything in it. */
export function partsOf(expression: Expression): Expression[] {
  const parts: Expression[] = [];
  addParts(expression, parts);
  return parts;
}

// These walks are most of the compiler's time, so they fill one array rather than joining many.
function addParts(expression: Expression, parts: Expression[]): void {
  parts.push(expression);
  if ('args' in expression) for (const arg of expression.args) addParts(arg, parts);
}

function addStatements(body: readonly Statement[], all: Statement[]): void {
  for (const statement of body) {
    all.push(statement);
    if ('body' in statement) addStatements(statement.body, all);
    if (statement.kind === 'if') addStatements(statement.otherwise, all);
    if (statement.kind === 'loop' && statement.step) all.push(statement.step);
  }
}

/** The expressions that a statement itself evaluates, without those of the statements in it. */
export function expressionsOf(statement: Statement): readonly Expression[] {
  switch (statement.kind) {
    case 'assign':
      return [statement.value];
    case 'store':
      return [statement.position, statement.value];
    case 'if':
    case 'loop':
      return [statement.test];
    case 'allocate':
      return [statement.length];
    case 'put':
    case 'log':
      return statement.args;
    default:
      return [];
  }
}

export function childrenOf(statement: Statement): readonly Statement[] {
  if (statement.kind === 'if') return [...statement.body, ...statement.otherwise];
  if (statement.kind === 'loop' && statement.step) return [...statement.body, statement.step];
  return 'body' in statement ? statement.body : [];
}

/** The statements and all those in them, in the order of the text. */
export function statementsIn(body: readonly Statement[]): Statement[] {
  const all: Statement[] = [];
  addStatements(body, all);
  return all;
}

export function expressionsIn(body: readonly Statement[]): Expression[] {
  const parts: Expression[] = [];
  for (const statement of statementsIn(body))
    for (const expression of expressionsOf(statement)) addParts(expression, parts);
  return parts;
}

export function assignedIn(body: readonly Statement[]): Set<number> {
  const variables = new Set<number>();
  for (const statement of statementsIn(body)) if (statement.kind === 'assign') variables.add(statement.variable);
  return variables;
}

export function storedIn(body: readonly Statement[]): Set<number> {
  return arraysOf(body, 'store');
}

export function allocatedIn(body: readonly Statement[]): Set<number> {
  return arraysOf(body, 'allocate');
}

function arraysOf(body: readonly Statement[], kind: 'store' | 'allocate'): Set<number> {
  const arrays = new Set<number>();
  for (const statement of statementsIn(body)) if (statement.kind === kind) arrays.add(statement.array);
  return arrays;
}

/** Whether running `body` could change the value of any of the expressions. */
export function disturbs(body: readonly Statement[], expressions: readonly Expression[]): boolean {
  if (body.length === 0) return false;
  const [assigned, stored] = [assignedIn(body), storedIn(body)];
  const changes = (part: Expression): boolean =>
    (part.kind === 'read' && assigned.has(part.variable)) || (part.kind === 'load' && stored.has(part.array));
  return expressions.flatMap(partsOf).some(changes);
}

/** Whether `body` has an exit from a block that is around it. */
export function exitsFrom(body: readonly Statement[]): boolean {
  const statements = statementsIn(body);
  const labels = new Set(statements.flatMap((statement) => (statement.kind === 'block' ? [statement.label] : [])));
  return statements.some((statement) => statement.kind === 'exit' && !labels.has(statement.label));
}

export function isCheck(expression: Expression): boolean {
  return expression.kind === 'operation' && (expression.name === 'checked' || expression.name === 'fits');
}

/** Equal for expressions of the same structure. */
export function keyOf(expression: Expression): string {
  if (expression.kind === 'constant') return Object.is(expression.value, -0) ? '-0' : `${expression.value}`;
  if (expression.kind === 'read') return `v${expression.variable}`;
  const head = expression.kind === 'load' ? `a${expression.array}` : expression.name;
  return `${head}(${expression.args.map(keyOf).join()})`;
}

/** The whole number that the expression adds to the variable, if that is all that it does. */
export function offsetFrom(expression: Expression, variable: number): number | undefined {
  if (expression.kind === 'read') return expression.variable === variable ? 0 : undefined;
  if (expression.kind !== 'operation' || (expression.name !== '+' && expression.name !== '-')) return undefined;
  const [inner, amount] = expression.args as [Expression, Expression];
  const offset = offsetFrom(inner, variable);
  if (offset === undefined || amount.kind !== 'constant' || (amount.value | 0) !== amount.value) return undefined;
  return expression.name === '+' ? offset + amount.value : offset - amount.value;
}

export function loopsIn(body: readonly Statement[]): LoopStatement[] {
  return statementsIn(body).filter((statement) => statement.kind === 'loop');
}

export function contains(body: readonly Statement[], ...kinds: Statement['kind'][]): boolean {
  return statementsIn(body).some((statement) => kinds.includes(statement.kind));
}

/** The variable of each read, as often as it is read. */
export function readsIn(body: readonly Statement[]): number[] {
  const variables: number[] = [];
  for (const part of expressionsIn(body)) if (part.kind === 'read') variables.push(part.variable);
  return variables;
}

/** True only if the end of `body` is never reached. */
export function alwaysLeaves(body: readonly Statement[]): boolean {
  const last = body.at(-1);
  if (last?.kind === 'if') return alwaysLeaves(last.body) && alwaysLeaves(last.otherwise);
  return last?.kind === 'exit' || last?.kind === 'bail';
}

/** The statement, with `change` applied to each list of statements directly in it. */
export function withBodies(statement: Statement, change: (body: Statement[]) => Statement[]): Statement {
  if (statement.kind === 'if')
    return { ...statement, body: change(statement.body), otherwise: change(statement.otherwise) };
  return 'body' in statement ? { ...statement, body: change(statement.body) } : statement;
}

/** Replaces every statement, the inner ones first. */
export function rewrite(body: readonly Statement[], replace: (statement: Statement) => Statement[]): Statement[] {
  const result: Statement[] = [];
  const inside = (inner: Statement[]): Statement[] => rewrite(inner, replace);
  for (const statement of body) for (const each of replace(withBodies(statement, inside))) result.push(each);
  return result;
}

/** The statement, with `change` applied to each expression that it evaluates itself. */
export function withExpressions(statement: Statement, change: (expression: Expression) => Expression): Statement {
  switch (statement.kind) {
    case 'assign':
      return { ...statement, value: change(statement.value) };
    case 'store':
      return { ...statement, position: change(statement.position), value: change(statement.value) };
    case 'if':
      return { ...statement, test: change(statement.test) };
    case 'loop': {
      const { test, step } = statement;
      return { ...statement, test: change(test), step: step && { ...step, value: change(step.value) } };
    }
    case 'allocate':
      return { ...statement, length: change(statement.length) };
    case 'put':
    case 'log':
      return { ...statement, args: statement.args.map(change) };
    default:
      return statement;
  }
}
