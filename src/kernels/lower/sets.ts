// A Set of a few numbers that an iteration makes, as backtracking searches do, is a list that is searched.
import type { Node } from 'acorn';
import { constant } from '../ir.js';
import { use } from './copying.js';
import { aspectOf, builtinNameOf, numberOf, scalarOf } from './data.js';
import { callMethod } from './intrinsics.js';
import { newInstance, newList } from './locals.js';
import type { Call, Lowerer } from './lowerer.js';
import { partOf } from './members.js';
import { fixedElementsOf, sequenceOf } from './sequences.js';
import { SET_ITEMS, UNDEFINED, type Value } from './values.js';

export const SET_METHODS = ['has', 'add', 'delete', 'clear', 'get size'];

/** `place` is that of the constructor. */
export function constructSet(lowerer: Lowerer, place: number, [items]: Value[], node: Node): Value {
  const { builder } = lowerer;
  const set = newInstance(builder, builder.keyFor(node), aspectOf(builder, place, 'instances'));
  set.addField!(SET_ITEMS, newList(builder, builder.keyFor(node), {}, constant(0)));
  if (!items) return set;
  const [callee, sequence] = [partOf(lowerer, set, 'add').get(), sequenceOf(lowerer, items)];
  if (builtinNameOf(builder, callee) !== 'add') builder.mismatch('calls an add that is not the built-in one');
  const add = (item: Value): unknown => lowerer.call({ callee, receiver: set, args: [item], node, isUsed: false });
  const fixed = fixedElementsOf(sequence);
  if (fixed) fixed.forEach(add);
  else builder.repeat('the filling of a Set', sequence.length(), (index) => add(sequence.at(index)));
  return set;
}

export function callSetMethod(lowerer: Lowerer, name: string, { receiver, args, node }: Call): Value {
  const { builder } = lowerer;
  if (receiver.kind !== 'instance' || !receiver.fields.has(SET_ITEMS))
    return builder.mismatch('uses a Set that the iteration has not made');
  use(builder, receiver);
  const items = receiver.fields.get(SET_ITEMS)!.get();
  const length = partOf(lowerer, items, 'length');
  if (name === 'get size') return length.get();
  if (name === 'clear') {
    length.set(constant(0));
    return UNDEFINED;
  }
  const [item = UNDEFINED] = args;
  if (scalarOf(builder, item).type === 'bool') builder.mismatch('puts a boolean in a Set');
  const result = callMethod(lowerer, name === 'has' ? 'includes' : name, items, [numberOf(builder, item)], node);
  return name === 'add' ? receiver : result;
}
