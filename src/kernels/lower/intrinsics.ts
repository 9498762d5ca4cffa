// Calls the methods of array-methods.ts, and lowers the operations that they are written with.
import type { Node } from 'acorn';
import { ELEMENT_BYTES, type Element, type Expression } from '../ir.js';
import { methodFor } from './array-methods.js';
import { builtinNameOf, numberOf } from './data.js';
import { append, change, newList, requireNoHoles } from './locals.js';
import type { Lowerer } from './lowerer.js';
import { partOf } from './members.js';
import { isArray } from './operators.js';
import { appendAll, arrayKindOf, boundedIndex, requireBuiltInMethod, sequenceOf } from './sequences.js';
import { arithmetic, NEVER, OPAQUE, type ListValue, type Text, type Value } from './values.js';

export function callMethod(
  lowerer: Lowerer,
  name: string,
  receiver: Value,
  args: Value[],
  node: Node,
  isUsed = true,
): Value {
  const callee = methodFor(name, args.length) ?? lowerer.builder.mismatch('is not a call that kernels know');
  return lowerer.call({ callee, receiver, args, node, isUsed });
}

export function intrinsic(lowerer: Lowerer, name: string, args: Value[], node: Node): Value {
  const { builder } = lowerer;
  const [first, second, third] = args as [Value, Value, Value];
  if (first.kind === 'never') return NEVER;
  switch (name) {
    // A new array of a length, of the kind of another array or of a constructor. It is filled with `$add`.
    case '$like': {
      const kind = builtinNameOf(builder, first) ?? arrayKindOf(builder, first);
      const typed = kind && Object.hasOwn(ELEMENT_BYTES, kind) ? (kind as Element) : undefined;
      return newList(builder, builder.keyFor(node), { typed }, numberOf(builder, second));
    }
    // `$copy`, `$move` and `$push` are for an element that no other element of the list is, and `$move` replaces one.
    case '$add':
    case '$copy':
      (first as ListValue).at(numberOf(builder, second), { isNew: true, isDistinct: name === '$copy' }).set(third);
      return OPAQUE;
    case '$move': {
      const index = numberOf(builder, second);
      if (first.kind === 'list') change(builder, first);
      const position =
        first.kind === 'list' && builder.hold(arithmetic('checked', index, first.filled.get() as Expression));
      (position ? first.at(position, { isDistinct: true }) : partOf(lowerer, first, index)).set(third);
      return OPAQUE;
    }
    case '$push':
      append(builder, first as ListValue, second, { isDistinct: true });
      return OPAQUE;
    case '$pushFlat': {
      const test = isArray(builder, second);
      const isFlattened = test.kind === 'constant' ? test.value : builder.mismatch('flattens what may not be an array');
      if (second.kind === 'list') requireNoHoles(builder, second);
      if (isFlattened) requireBuiltInMethod(builder, second, 'flat');
      if (isFlattened) appendAll(builder, first as ListValue, sequenceOf(lowerer, second));
      else append(builder, first as ListValue, second);
      return OPAQUE;
    }
    case '$bound':
      return boundedIndex(builder, numberOf(builder, first), numberOf(builder, second));
    case '$atLeast':
      return arithmetic('max', numberOf(builder, first), numberOf(builder, second));
    default:
      return callMethod(lowerer, (first as Text).choices[0]!, second, args.slice(2), node);
  }
}
