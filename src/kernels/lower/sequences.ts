// What `for…of`, spreading and destructuring go through: arrays, strings, and an array's keys, values or entries.
import type { AnyNode } from 'acorn';
import { constant, operation, type Expression } from '../ir.js';
import type { Builder } from './builder.js';
import { numberOf, present, shapeOf } from './data.js';
import { append, newList, newTuple } from './locals.js';
import type { Lowerer } from './lowerer.js';
import { nameOf, partOf } from './members.js';
import { codeUnitsOf, isString, wholeCodePoint } from './strings.js';
import {
  arithmetic,
  comparison,
  isArrayLiteral,
  optionsOf,
  type Instance,
  type ListValue,
  type LoweringScope,
  type Value,
} from './values.js';

export interface Sequence {
  /** Set for an array literal, whose elements need not be alike. */
  readonly tuple?: Instance | undefined;
  length(): Expression;
  at(index: Expression): Value;
}

/** `plain` for an ordinary array, the element's type for a typed one, and undefined for what is not an array. */
export function arrayKindOf(builder: Builder, value: Value): ListValue['structure']['typed'] | 'plain' {
  if (value.kind === 'list') return value.structure.typed ?? 'plain';
  const shape = shapeOf(builder, value.kind === 'choice' ? optionsOf(value)[0]! : value);
  if (shape?.kind === 'list') return shape.typed ?? 'plain';
  return isArrayLiteral(value) || shape?.kind === 'unknown' ? 'plain' : undefined;
}

/** Declines unless the method of this name is the language's own. */
export function requireBuiltInMethod(builder: Builder, receiver: Value, name: string): void {
  if (receiver.kind === 'choice')
    return optionsOf(receiver).forEach((list) => requireBuiltInMethod(builder, list, name));
  const of = isString(builder, receiver) ? 'string' : arrayKindOf(builder, receiver)!;
  const parent = receiver.kind === 'reference' && of !== 'string' ? receiver.place : undefined;
  const method = builder.place({ step: 'method', parent, name, of }, name);
  if (builder.shapeAt(method).kind === 'other') builder.mismatch(`calls a ${name} that is not the built-in one`);
}

/** An argument such as `slice` takes, as an index from 0 up to the length. */
export function boundedIndex(builder: Builder, given: Expression, length: Expression): Expression {
  const index = builder.hold(given);
  if (index.kind === 'constant' && Object.is(index.value, 0)) return index;
  builder.bailIf(comparison('!=', index, arithmetic('trunc', index)));
  const fromEnd = arithmetic('max', arithmetic('+', length, index), constant(0));
  const bounded = operation(
    'select',
    'f64',
    comparison('<', index, constant(0)),
    fromEnd,
    arithmetic('min', index, length),
  );
  return builder.hold(arithmetic('checked', bounded, arithmetic('+', length, constant(1))));
}

export function sequenceOf(lowerer: Lowerer, given: Value): Sequence {
  const { builder } = lowerer;
  const value = builder.held(present(builder, given));
  if (isString(builder, value)) {
    const units = codeUnitsOf(builder, value);
    return {
      length: () => units.length,
      at: (index) => ({ kind: 'character', code: wholeCodePoint(builder, units.at(index)) }),
    };
  }
  if (value.kind !== 'never' && !arrayKindOf(builder, value)) builder.mismatch('does not go through an array');
  return {
    tuple: isArrayLiteral(value) ? value : undefined,
    length: () => numberOf(builder, partOf(lowerer, value, 'length').get()),
    at: (index) => partOf(lowerer, value, index).get(),
  };
}

/** The array and the method of `xs.keys()` and its like, which have no value of their own in a kernel. */
export function iteratorCallIn(node: AnyNode): { list: AnyNode; name: string } | undefined {
  if (node.type !== 'CallExpression' || node.callee.type !== 'MemberExpression' || node.arguments.length > 0)
    return undefined;
  const name = nameOf(node.callee.property, node.callee.computed);
  return name && ['keys', 'values', 'entries'].includes(name) ? { list: node.callee.object, name } : undefined;
}

export function lowerSequence(lowerer: Lowerer, node: AnyNode, scope: LoweringScope): Sequence {
  const { builder } = lowerer;
  const call = iteratorCallIn(node);
  const value = present(builder, lowerer.value(call?.list ?? node, scope));
  const { tuple, length, at } = sequenceOf(lowerer, value);
  if (!call || value.kind === 'never') return { tuple, length, at };
  requireBuiltInMethod(builder, value, call.name);
  const entry = (index: Expression): Value => newTuple(builder, builder.keyFor(node), [index, at(index)]);
  return { length, at: { keys: (index: Expression) => index, values: at, entries: entry }[call.name]! };
}

/** The elements from `first` on, if their number is known. */
export function fixedElementsOf({ tuple, at }: Sequence, first = 0): Value[] | undefined {
  return (
    tuple && Array.from({ length: Math.max(0, tuple.fields.size - first) }, (_, index) => at(constant(first + index)))
  );
}

export function appendAll(builder: Builder, list: ListValue, sequence: Sequence): void {
  const fixed = fixedElementsOf(sequence);
  if (fixed) for (const value of fixed) append(builder, list, value);
  else
    builder.repeat('the spreading of an array', sequence.length(), (index) =>
      append(builder, list, sequence.at(index)),
    );
}

/** A new array of the elements from `first` on. */
export function copyOfSequence(builder: Builder, key: string, sequence: Sequence, first = 0): Value {
  const fixed = fixedElementsOf(sequence, first);
  if (fixed) return newTuple(builder, key, fixed);
  const rest =
    first === 0
      ? sequence.length()
      : arithmetic('max', arithmetic('-', sequence.length(), constant(first)), constant(0));
  const length = builder.hold(rest);
  const list = newList(builder, key, { grows: false }, length);
  builder.repeat('the copying of an array', length, (index) => {
    list
      .at(index, { isNew: true, isDistinct: true })
      .set(sequence.at(first === 0 ? index : arithmetic('+', index, constant(first))));
  });
  return list;
}
