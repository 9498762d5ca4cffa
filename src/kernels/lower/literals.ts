// Lowers array and object literals.
import type { ArrayExpression, ObjectExpression } from 'acorn';
import { constant } from '../ir.js';
import { aspectOf, present, shapeOf, plainPrototype } from './data.js';
import { append, newInstance, newList, newTuple } from './locals.js';
import type { Lowerer } from './lowerer.js';
import { nameOf, partOf } from './members.js';
import { appendAll, copyOfSequence, fixedElementsOf, lowerSequence } from './sequences.js';
import type { ListValue, LoweringScope, Value } from './values.js';

export function lowerArray(lowerer: Lowerer, node: ArrayExpression, scope: LoweringScope): Value {
  const { builder } = lowerer;
  const key = builder.keyFor(node);
  const [only] = node.elements;
  if (!only)
    return node.elements.length === 0 ? newList(builder, key, { grows: true }, constant(0)) : builder.unsupported();
  if (node.elements.length === 1 && only.type === 'SpreadElement')
    return copyOfSequence(builder, key, lowerSequence(lowerer, only.argument, scope));
  // The elements are kept apart until an array of unknown length is spread.
  const values: Value[] = [];
  let list: ListValue | undefined;
  for (const element of node.elements) {
    if (!element) return builder.unsupported();
    const sequence = element.type === 'SpreadElement' ? lowerSequence(lowerer, element.argument, scope) : undefined;
    const fixed = sequence ? fixedElementsOf(sequence) : [lowerer.value(element, scope)];
    values.push(...(fixed ?? []).map((value) => builder.held(value)));
    if (!fixed) list ??= newList(builder, key, { grows: true }, constant(0));
    if (!list) continue;
    for (const value of values.splice(0)) append(builder, list, value);
    if (!fixed) appendAll(builder, list, sequence!);
  }
  return list ?? newTuple(builder, key, values);
}

export function lowerObject(lowerer: Lowerer, node: ObjectExpression, scope: LoweringScope): Value {
  const { builder } = lowerer;
  // A name that is given twice keeps its first position, as in a Map.
  const fields = new Map<string, Value>();
  for (const property of node.properties) {
    if (property.type === 'SpreadElement') {
      for (const [name, value] of ownFieldsOf(lowerer, lowerer.value(property.argument, scope)))
        fields.set(name, builder.held(value()));
      continue;
    }
    const name = nameOf(property.key, property.computed);
    if (!name || name === '__proto__' || property.kind !== 'init') return builder.unsupported(property);
    fields.set(name, builder.held(lowerer.value(property.value, scope)));
  }
  const object = newInstance(builder, builder.keyFor(node), plainPrototype(builder));
  for (const [name, value] of fields) object.addField!(name, value);
  return object;
}

/** The fields that spreading copies. Each is read when its function is called. */
export function ownFieldsOf(lowerer: Lowerer, given: Value): [string, () => Value][] {
  const { builder } = lowerer;
  const source = builder.held(present(builder, given));
  let names = source.kind === 'instance' && source.prototype !== undefined ? [...source.fields.keys()] : undefined;
  if (source.kind === 'never' || shapeOf(builder, source)?.kind === 'unknown') names = [];
  if (source.kind === 'reference' && builder.shapeAt(source.place).kind === 'object') {
    const keys = builder.shapeAt(aspectOf(builder, source.place, 'keys'));
    if (keys.kind === 'keys') names = keys.names.split(',').filter(Boolean);
  }
  if (!names) return builder.mismatch('spreads an object whose fields are not known');
  return names.filter((name) => !name.startsWith('#')).map((name) => [name, () => partOf(lowerer, source, name).get()]);
}
