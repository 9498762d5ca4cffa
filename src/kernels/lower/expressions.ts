// Lowers expressions. Their effects become statements, and what is left is pure:  a[k++] * 2  →  t = k; k = t + 1; a[t] * 2
import type * as acorn from 'acorn';
import { callsHost } from '../builtins.js';
import { constant, operation, type Expression, type Statement } from '../ir.js';
import { partsOf } from '../walk.js';
import type { Builder } from './builder.js';
import { lowerCall, lowerNew } from './calls.js';
import { numberOf, scalarOf, shapeOf } from './data.js';
import { lowerArray, lowerObject } from './literals.js';
import { after, lowerAll, type Lowerer } from './lowerer.js';
import { memberTarget, namedTarget, nameOf, operandsOf } from './members.js';
import { binary, isNullish, truthOf, typeOf } from './operators.js';
import { lowerMaybe } from './optional.js';
import { chosen } from './locals.js';
import { destructure } from './patterns.js';
import { toNumber } from './strings.js';
import { arithmetic, FALSE, isScalar, negation, NULL, textOf, TRUE, UNDEFINED } from './values.js';
import type { LoweringScope, Target, Value } from './values.js';

export function lowerValue(lowerer: Lowerer, node: acorn.AnyNode, scope: LoweringScope): Value {
  const { builder } = lowerer;
  switch (node.type) {
    case 'Literal':
      if (typeof node.value === 'boolean') return node.value ? TRUE : FALSE;
      if (typeof node.value === 'string') return textOf(node.value);
      if (node.raw === 'null') return NULL;
      return typeof node.value === 'number' ? constant(node.value) : builder.unsupported();
    case 'Identifier':
      return namedTarget(lowerer, node.name, scope).get();
    case 'ThisExpression':
      return namedTarget(lowerer, 'this', scope).get();
    case 'MemberExpression': {
      const isCount =
        node.object.type === 'Identifier' &&
        node.object.name === 'arguments' &&
        nameOf(node.property, node.computed) === 'length';
      if (isCount && scope.find('arguments.length')) return namedTarget(lowerer, 'arguments.length', scope).get();
      return memberTarget(lowerer, node, operandsOf(lowerer, node, scope)).get();
    }
    case 'ChainExpression':
      return lowerMaybe(lowerer, node, scope);
    case 'UnaryExpression':
      return lowerUnary(lowerer, node, scope);
    case 'BinaryExpression':
      return lowerBinary(lowerer, node, scope);
    case 'LogicalExpression':
      return lowerLogical(lowerer, node, node.operator, lowerLeft(lowerer, node, scope), () =>
        lowerer.value(node.right, scope),
      );
    case 'ConditionalExpression': {
      const [yes, no] = [node.consequent, node.alternate].map((arm) => () => lowerer.value(arm, scope));
      return choose(builder, node, lowerer.test(node.test, scope), yes!, no!);
    }
    case 'AssignmentExpression':
    case 'UpdateExpression':
      return lowerAssignment(lowerer, node, scope, true);
    case 'SequenceExpression':
      for (const earlier of node.expressions.slice(0, -1)) lowerer.effects(earlier, scope);
      return lowerer.value(node.expressions.at(-1)!, scope);
    case 'CallExpression':
      return lowerCall(lowerer, node, scope, true);
    case 'NewExpression':
      return lowerNew(lowerer, node, scope);
    case 'ArrowFunctionExpression':
    case 'FunctionExpression':
      return { kind: 'closure', node, text: builder.text, scope };
    case 'ArrayExpression':
      return lowerArray(lowerer, node, scope);
    case 'ObjectExpression':
      return lowerObject(lowerer, node, scope);
    default:
      return builder.unsupported();
  }
}

export function lowerEffects(lowerer: Lowerer, node: acorn.AnyNode, scope: LoweringScope): void {
  const { builder } = lowerer;
  const branch = (test: Expression, yes: acorn.AnyNode, no?: acorn.AnyNode): void =>
    builder.ifElse(
      test,
      () => lowerer.effects(yes, scope),
      () => no && lowerer.effects(no, scope),
    );
  if (node.type === 'SequenceExpression') {
    for (const part of node.expressions) lowerer.effects(part, scope);
  } else if (node.type === 'AssignmentExpression' || node.type === 'UpdateExpression') {
    lowerAssignment(lowerer, node, scope, false);
  } else if (node.type === 'ConditionalExpression') {
    branch(lowerer.test(node.test, scope), node.consequent, node.alternate);
  } else if (node.type === 'LogicalExpression' && node.operator !== '??') {
    const test = lowerer.test(node.left, scope);
    branch(node.operator === '&&' ? test : negation(test), node.right);
  } else {
    // Reading it might throw.
    builder.held(node.type === 'CallExpression' ? lowerCall(lowerer, node, scope, false) : lowerer.value(node, scope));
  }
}

export function lowerTest(lowerer: Lowerer, node: acorn.AnyNode, scope: LoweringScope): Expression {
  const { builder } = lowerer;
  if (node.type !== 'LogicalExpression' || node.operator === '??') return truthOf(builder, lowerer.value(node, scope));
  const left = guardsItsObject(builder, node)
    ? truthOf(builder, lowerMaybe(lowerer, node.left, scope))
    : lowerer.test(node.left, scope);
  return scalarOf(
    builder,
    lowerLogical(lowerer, node, node.operator, left, () => lowerer.test(node.right, scope)),
  );
}

/** As in `grid[y] && grid[y][x]`. */
function guardsItsObject({ text }: Builder, { operator, left, right }: acorn.LogicalExpression): boolean {
  const object = text.slice(left.start, left.end);
  return (
    operator === '&&' &&
    left.type === 'MemberExpression' &&
    ['[', '.'].some((next) => text.slice(right.start, right.end).includes(object + next))
  );
}

function lowerLeft(lowerer: Lowerer, node: acorn.LogicalExpression, scope: LoweringScope): Value {
  const expectsNothing = node.operator !== '&&' || guardsItsObject(lowerer.builder, node);
  return expectsNothing ? lowerMaybe(lowerer, node.left, scope) : lowerer.value(node.left, scope);
}

function lowerLogical(
  { builder }: Lowerer,
  node: acorn.Node,
  operator: string,
  given: Value,
  right: () => Value,
): Value {
  const isBoolean = isScalar(given) && given.type === 'bool';
  const left = isBoolean && operator !== '??' ? given : builder.held(given);
  const whole = (): Value => (left.kind === 'optional' ? left.value : left);
  if (operator === '??') return choose(builder, node, isNullish(builder, left), right, whole);
  const test = truthOf(builder, left);
  if (operator === '||') return choose(builder, node, test, isBoolean ? () => TRUE : whole, right);
  const isObject = left.kind === 'optional' && !isScalar(left.value) && test === left.isPresent;
  return choose(builder, node, test, right, () => (isBoolean ? FALSE : (isObject && left.otherwise) || left));
}

/** `test ? yes() : no()`, without a branch where both may be evaluated. */
function choose(builder: Builder, node: acorn.Node, test: Expression, yes: () => Value, no: () => Value): Value {
  if (test.kind === 'constant') return test.value ? yes() : no();
  const values: Value[] = [];
  const [statements, result] = builder.capture(() => {
    const noting = (arm: () => Value) => (): Value => {
      const [own, value] = builder.capture(arm);
      builder.emit(...own);
      if (isScalar(value) && isHarmless(builder, own, value)) values.push(value);
      return value;
    };
    return chosen(builder, node, test, noting(yes), noting(no));
  });
  const [a, b] = values as Expression[];
  if (!a || !b || a.type !== b.type || !isScalar(result)) {
    builder.emit(...statements);
    return result;
  }
  for (const statement of statements)
    if (statement.kind === 'if')
      builder.emit(...[...statement.body, ...statement.otherwise].filter((inner) => builder.eventOf(inner)));
  if (a.type === 'bool' && a.kind === 'constant' && a.value) return operation('or', 'bool', test, b);
  if (b.type === 'bool' && b.kind === 'constant' && !b.value) return operation('and', 'bool', test, a);
  return operation('select', a.type, test, a, b);
}

/** Whether an arm may be evaluated even when it is not chosen. */
function isHarmless(builder: Builder, statements: Statement[], value: Expression): boolean {
  const isRisky = (part: Expression): boolean =>
    part.kind === 'load' || (part.kind === 'operation' && (part.name === 'checked' || callsHost(part.name)));
  const onlyLooks = (statement: Statement): boolean => ['use', 'view'].includes(builder.eventOf(statement)?.kind ?? '');
  return statements.every(onlyLooks) && !partsOf(value).some(isRisky);
}

function lowerUnary(lowerer: Lowerer, { operator, argument }: acorn.UnaryExpression, scope: LoweringScope): Value {
  const { builder } = lowerer;
  if (operator === '!') return negation(lowerer.test(argument, scope));
  if (operator === 'typeof') return typeOf(builder, lowerMaybe(lowerer, argument, scope));
  if (operator === 'delete') builder.unsupported();
  if (operator === 'void') {
    lowerer.effects(argument, scope);
    return UNDEFINED;
  }
  const operand = toNumber(builder, lowerer.value(argument, scope), argument);
  if (operator === '~') return arithmetic('^', operand, constant(-1));
  if (operator === '+') return operand;
  return operand.kind === 'constant' ? constant(-operand.value) : arithmetic('negate', operand);
}

function lowerBinary(lowerer: Lowerer, { operator, left, right }: acorn.BinaryExpression, scope: LoweringScope): Value {
  const isMissing =
    (right.type === 'Identifier' && right.name === 'undefined') || (right.type === 'Literal' && right.raw === 'null');
  const [a, b] = isMissing
    ? lowerAll(lowerer, [right], scope, [lowerMaybe(lowerer, left, scope)])
    : lowerAll(lowerer, [left, right], scope);
  const { builder } = lowerer;
  const isArithmetic = !/^([=!]==?|in.*)$/.test(operator);
  // Naming the operand tells more than naming the operation.
  for (const [value, node] of [
    [a!, left],
    [b!, right],
  ] as const)
    if (isArithmetic && ['object', 'other', 'absent', 'list'].includes(shapeOf(builder, value)?.kind ?? ''))
      scalarOf(builder, value, node);
  return binary(builder, operator, a!, b!);
}

function lowerAssignment(
  lowerer: Lowerer,
  node: acorn.AssignmentExpression | acorn.UpdateExpression,
  scope: LoweringScope,
  isUsed: boolean,
): Value {
  const { builder } = lowerer;
  const left = node.type === 'UpdateExpression' ? node.argument : node.left;
  if (left.type !== 'Identifier' && left.type !== 'MemberExpression') {
    if (isUsed || node.type === 'UpdateExpression') return builder.unsupported();
    assignPattern(lowerer, left, lowerer.value(node.right, scope), scope);
    return UNDEFINED;
  }
  const earlier = left.type === 'MemberExpression' ? operandsOf(lowerer, left, scope) : [];
  const operands = earlier.length;
  const target = (): Target =>
    left.type === 'Identifier'
      ? namedTarget(lowerer, left.name, scope)
      : memberTarget(lowerer, left, earlier.slice(0, operands));
  if (node.type === 'AssignmentExpression' && ['&&=', '||=', '??='].includes(node.operator)) {
    earlier.forEach((operand, at) => (earlier[at] = builder.held(operand)));
    const assigned = (): Value => {
      const value = builder.held(lowerer.value(node.right, scope));
      target().set(value);
      return value;
    };
    return lowerLogical(lowerer, node, node.operator.slice(0, -1), target().get(), assigned);
  }

  let old =
    node.operator === '='
      ? undefined
      : numberOf(
          builder,
          after(builder, earlier, () => target().get()),
          left,
        );
  let value: Value;
  if (node.type === 'UpdateExpression') {
    if (isUsed) old = builder.hold(old!);
    value = arithmetic(node.operator[0]!, old!, constant(1));
  } else {
    if (old) earlier.push(old);
    value = after(builder, earlier, () => lowerer.value(node.right, scope));
    if (old) value = binary(builder, node.operator.slice(0, -1), earlier[operands]!, value);
  }
  if (isUsed) value = builder.held(value);
  target().set(value);
  return node.type === 'UpdateExpression' && !node.prefix ? old! : value;
}

export function assignPattern(lowerer: Lowerer, pattern: acorn.AnyNode, whole: Value, scope: LoweringScope): void {
  const { builder } = lowerer;
  destructure(lowerer, pattern, whole, scope, (target, part) => {
    const value = builder.held(part);
    if (target.type === 'Identifier') return namedTarget(lowerer, target.name, scope).set(value);
    // JavaScript evaluates a target before it reads the part, which shows only if that has an effect.
    const [statements, operands] = builder.capture(() => operandsOf(lowerer, target as acorn.MemberExpression, scope));
    if (whole.kind !== 'instance' && builder.changesData(statements)) builder.unsupported(target);
    builder.emit(...statements);
    memberTarget(lowerer, target as acorn.MemberExpression, operands).set(value);
  });
}
