// Lowers an element or a field that the program expects may be missing, as `grid[y - 1]?.[x] ?? 0` does.
// Anywhere else, an index outside its array bails out.
import type { AnyNode, MemberExpression } from 'acorn';
import { constant, operation, type Expression } from '../ir.js';
import { NEAR_EDGE } from '../builtins.js';
import { aspectOf, numberOf, shapeOf } from './data.js';
import { atNode, lowerAll, type Lowerer } from './lowerer.js';
import { memberTarget, nameOf, partOf } from './members.js';
import { isNullish } from './operators.js';
import { chosen } from './locals.js';
import { arrayKindOf } from './sequences.js';
import { arithmetic, comparison, isScalar, UNDEFINED, type LoweringScope, type Value } from './values.js';

export function lowerMaybe(lowerer: Lowerer, node: AnyNode, scope: LoweringScope): Value {
  const inner = node.type === 'ChainExpression' ? node.expression : node;
  if (inner.type === 'MemberExpression' && inner.object.type !== 'Super' && !isArguments(inner.object))
    return atNode(lowerer.builder, node, () => lowerChain(lowerer, inner, scope, true, (value) => value));
  return node.type === 'ChainExpression' ? lowerer.builder.unsupported(node) : lowerer.value(node, scope);
}

function isArguments(node: AnyNode): boolean {
  return node.type === 'Identifier' && node.name === 'arguments';
}

/** `rest` lowers the links after this one, which a `?.` skips too. */
function lowerChain(
  lowerer: Lowerer,
  node: AnyNode,
  scope: LoweringScope,
  mayBeMissing: boolean,
  rest: (value: Value) => Value,
): Value {
  const { builder } = lowerer;
  if (node.type === 'CallExpression' && builder.text.slice(node.start, node.callee.end + 2).includes('?.'))
    builder.unsupported(node);
  if (node.type !== 'MemberExpression' || node.object.type === 'Super') return rest(lowerer.value(node, scope));
  const link = (object: Value): Value => rest(lowerLink(lowerer, node, object, scope, mayBeMissing));
  return lowerChain(lowerer, node.object, scope, node.optional, (given) => {
    if (!node.optional) return link(given);
    const object = builder.held(given);
    const skipped = { ...node, start: node.object.end };
    return chosen(
      builder,
      skipped,
      isNullish(builder, object),
      () => UNDEFINED,
      () => link(object.kind === 'optional' ? object.value : object),
    );
  });
}

function lowerLink(
  lowerer: Lowerer,
  node: MemberExpression,
  object: Value,
  scope: LoweringScope,
  mayBeMissing: boolean,
): Value {
  const { builder } = lowerer;
  const isIndexed = node.computed && nameOf(node.property, true) === undefined;
  const operands = lowerAll(lowerer, isIndexed ? [node.property] : [], scope, [object]);
  const [list, key] = operands as [Value, Value | undefined];
  const isKnownArray =
    arrayKindOf(builder, list) && shapeOf(builder, list)?.kind !== 'unknown' && list.kind !== 'choice';
  const isForwarded = list.kind === 'reference' && key && isScalar(key) && lowerer.escapes.written(list, key);
  if (!mayBeMissing || !key || !isScalar(key) || key.type === 'bool' || !isKnownArray || isForwarded)
    return memberTarget(lowerer, node, operands).get();
  if (list.kind === 'reference' && builder.shapeAt(aspectOf(builder, list.place, 'edges')).kind === 'other')
    builder.mismatch('reads an array that has properties with negative names');
  const [steady, index] = [builder.held(list), builder.hold(key)];
  const length: Expression = numberOf(
    builder,
    steady.kind === 'list' ? steady.filled.get() : partOf(lowerer, steady, 'length').get(),
  );
  const isInside = operation('and', 'bool', comparison('>=', index, constant(0)), comparison('<', index, length));
  return chosen(
    builder,
    node,
    isInside,
    () => partOf(lowerer, steady, index).get(),
    () => {
      if (steady.kind === 'list') builder.record({ kind: 'use', object: steady.object, view: steady.view });
      // Any other number could be the name of a property.
      builder.bailIf(comparison('!=', index, arithmetic('trunc', index)));
      builder.hold(arithmetic('checked', arithmetic('+', index, constant(NEAR_EDGE)), constant(2 ** 31 - 1)));
      return UNDEFINED;
    },
  );
}
