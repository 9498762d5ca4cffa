// Binds names and takes values apart, in declarations, parameters and assignments.
import type { AnyNode, Identifier } from 'acorn';
import { constant } from '../ir.js';
import type { Builder } from './builder.js';
import { present, scalarOf, shapeOf } from './data.js';
import { chosen, LocalVariable } from './locals.js';
import { atNode, type Lowerer } from './lowerer.js';
import { nameOf, partOf, readOnly } from './members.js';
import { isNullish } from './operators.js';
import { copyOfSequence, sequenceOf } from './sequences.js';
import { UNDEFINED, type LoweringScope, type Value } from './values.js';

export function namesIn(pattern: AnyNode | null): string[] {
  if (pattern?.type === 'Identifier') return [pattern.name];
  if (pattern?.type === 'AssignmentPattern') return namesIn(pattern.left);
  if (pattern?.type === 'RestElement') return namesIn(pattern.argument);
  if (pattern?.type === 'ArrayPattern') return pattern.elements.flatMap(namesIn);
  if (pattern?.type !== 'ObjectPattern') return [];
  return pattern.properties.flatMap((property) => namesIn(property.type === 'Property' ? property.value : property));
}

/** Declares the names of a pattern in `scope`. */
export function bind(
  lowerer: Lowerer,
  pattern: AnyNode,
  whole: Value,
  scope: LoweringScope,
  isConstant: boolean,
): void {
  const { builder } = lowerer;
  destructure(lowerer, pattern, whole, scope, (target, part) => {
    const { name } = target as Identifier;
    if (isConstant) return void scope.locals.set(name, readOnly(builder, builder.held(part, name)));
    const value = looksLikeNumber(builder, target as Identifier, part) ? scalarOf(builder, part) : part;
    scope.locals.set(name, new LocalVariable(builder, builder.keyFor(target), name, value));
  });
}

/** With no running program to ask, a variable that is counted with is taken for a number. */
function looksLikeNumber(builder: Builder, { name, end }: Identifier, value: Value): boolean {
  if (shapeOf(builder, value)?.kind !== 'unknown') return false;
  const word = `(?<![\\w$.])${name.replaceAll('$', '\\$')}(?![\\w$])`;
  return new RegExp(`${word}\\s*(\\+\\+|--|([-+*/%&|^]|<<|>>>?)=)|(\\+\\+|--)${word}`).test(builder.text.slice(end));
}

/** Gives each name or member expression of a pattern its part. */
export function destructure(
  lowerer: Lowerer,
  pattern: AnyNode,
  whole: Value,
  scope: LoweringScope,
  take: (target: AnyNode, part: Value) => void,
): void {
  const { builder } = lowerer;
  const inner = (node: AnyNode, part: () => Value): void =>
    atNode(builder, node, () => destructure(lowerer, node, part(), scope, take));
  if (pattern.type === 'AssignmentPattern') {
    const given = builder.held(whole);
    const isMissing = isNullish(builder, given, 'undefined');
    const otherwise = (): Value =>
      given.kind === 'optional' && given.otherwise.value === 'undefined' ? given.value : given;
    inner(pattern.left, () =>
      chosen(builder, pattern, isMissing, () => lowerer.value(pattern.right, scope), otherwise),
    );
  } else if (pattern.type === 'ObjectPattern') {
    const object = builder.held(present(builder, whole));
    for (const property of pattern.properties) {
      if (property.type !== 'Property') return builder.unsupported(property);
      const name = nameOf(property.key, property.computed) ?? builder.unsupported(property);
      inner(property.value, () => partOf(lowerer, object, name).get());
    }
  } else if (pattern.type === 'ArrayPattern') {
    const sequence = sequenceOf(lowerer, whole);
    pattern.elements.forEach((element, index) => {
      const isPastTheEnd = index >= (sequence.tuple?.fields.size ?? Infinity);
      if (element?.type === 'RestElement')
        inner(element.argument, () => copyOfSequence(builder, builder.keyFor(element), sequence, index));
      else if (element) inner(element, () => (isPastTheEnd ? UNDEFINED : sequence.at(constant(index))));
      // Skipping a character is right only if it is a whole one.
      else if (!isPastTheEnd) builder.held(sequence.at(constant(index)));
    });
  } else {
    take(pattern, whole);
  }
}
