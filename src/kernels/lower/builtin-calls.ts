// Lowers calls of the language's own functions, constructors, and methods of arrays and strings.
import type { Node } from 'acorn';
import { constant, ELEMENT_BYTES, operation, type Element, type Expression } from '../ir.js';
import { ARRAY_METHODS } from './array-methods.js';
import type { Builder } from './builder.js';
import { builtinNameOf, lengthOf, numberOf, plainPrototype, present, scalarOf, shapeOf } from './data.js';
import { callMethod } from './intrinsics.js';
import { ownFieldsOf } from './literals.js';
import { append, change, fillWithZeros, newList, newTuple, requireNoHoles } from './locals.js';
import type { Call, Lowerer } from './lowerer.js';
import { callMath, callVariadic } from './math.js';
import { partOf } from './members.js';
import { isArray, truthOf } from './operators.js';
import {
  arrayKindOf,
  boundedIndex,
  copyOfSequence,
  requireBuiltInMethod,
  sequenceOf,
  type Sequence,
} from './sequences.js';
import { callSetMethod, SET_METHODS } from './sets.js';
import { isConsistentOrder } from './sorting.js';
import { callStringMethod, STRING_METHODS } from './string-methods.js';
import { isString, toNumber } from './strings.js';
import {
  arithmetic,
  comparison,
  isScalar,
  negation,
  OPAQUE,
  textOf,
  UNDEFINED,
  type ListValue,
  type Value,
} from './values.js';

export const VARIADIC = ['min', 'max', 'hypot'];

export function callBuiltin(lowerer: Lowerer, name: string, call: Call): Value {
  const { builder } = lowerer;
  const { args, receiver, node } = call;
  const [first = UNDEFINED] = args;
  if (VARIADIC.includes(name)) return callVariadic(builder, name, args, (arg) => numberOf(builder, arg));
  if (name === 'Array') return constructArray(lowerer, name, args, node);
  if (SET_METHODS.includes(name)) return callSetMethod(lowerer, name, call);
  if (name === 'Number' && args.length > 0) return toNumber(builder, first);
  if (name === 'parseInt') return parseInteger(builder, args);
  if (name === 'values')
    return newTuple(
      builder,
      builder.keyFor(node),
      ownFieldsOf(lowerer, first).map(([, value]) => builder.held(value())),
    );
  if (name === 'freeze') return freeze(builder, first);
  if (name === 'assign') {
    for (const source of args.slice(1))
      for (const [key, value] of ownFieldsOf(lowerer, source)) partOf(lowerer, first, key).set(builder.held(value()));
    return first;
  }
  if (name === 'fromCharCode' && args.length === 1)
    return { kind: 'character', code: arithmetic('&', numberOf(builder, first), constant(0xffff)) };
  // Outside strict mode, `this` is never a primitive.
  const isObject =
    first.kind === 'instance' || shapeOf(builder, first)?.kind === 'object' || arrayKindOf(builder, first);
  if (name === 'call')
    return lowerer.call({ ...call, callee: receiver, receiver: isObject ? first : OPAQUE, args: args.slice(1) });
  if (name === 'apply' && args.length === 2 && VARIADIC.includes(builtinNameOf(builder, receiver) ?? ''))
    return callVariadic(builder, builtinNameOf(builder, receiver)!, [sequenceOf(lowerer, args[1]!)], (arg) =>
      numberOf(builder, arg),
    );
  if (name === 'isView' || name === 'toString') {
    const kind =
      arrayKindOf(builder, present(builder, name === 'isView' ? first : receiver)) ??
      builder.mismatch('asks about more than an array');
    return name === 'isView'
      ? constant(Number(kind !== 'plain'), 'bool')
      : textOf(`[object ${kind === 'plain' ? 'Array' : kind}]`);
  }
  if (name === 'isArray') return isArray(builder, first);
  if (name === 'Boolean') return truthOf(builder, first);
  if (name === 'from' && args.length <= 2 && builtinNameOf(builder, receiver)) return arrayFrom(lowerer, call);
  return (
    callMath(name, args.length, (at) => scalarOf(builder, args[at]!)) ??
    builder.mismatch('is not a call that kernels know')
  );
}

/** `new Array(n)`, or a typed array of a length or of another array's numbers. */
export function constructArray(lowerer: Lowerer, name: string, args: Value[], node: Node): Value {
  const { builder } = lowerer;
  const [key, first] = [builder.keyFor(node), present(builder, args[0] ?? constant(0))];
  const typed = Object.hasOwn(ELEMENT_BYTES, name) ? (name as Element) : undefined;
  if ((!typed && name !== 'Array') || args.length > 1) builder.mismatch('makes an object that kernels do not know');
  if (args.length === 0 && !typed) return newList(builder, key, { grows: true }, constant(0));
  const isLength = isScalar(first) || !arrayKindOf(builder, first) || shapeOf(builder, first)?.kind === 'unknown';
  if (isLength && scalarOf(builder, first).type === 'f64')
    return newList(builder, key, { typed, hasHoles: !typed }, scalarOf(builder, first));
  if (!typed || isLength) builder.mismatch('makes an object that kernels do not know');
  return callMethod(lowerer, 'fromItems', newList(builder, `${key} kind`, { typed }, constant(0)), [first], node);
}

/** `new Array(n).fill(value)`, which never has holes. */
export function filledArray(builder: Builder, node: Node, length: Expression, given: Value): Value {
  const [list, value] = [newList(builder, builder.keyFor(node), {}, length), builder.held(given)];
  const isZero = value.kind === 'constant' && value.type === 'f64' && Object.is(value.value, 0);
  const { item } = list.structure;
  if (isZero && item?.kind === 'scalar' && item.type === 'f64') fillWithZeros(builder, list);
  else
    builder.repeat('the filling of an array', list.length.get() as Expression, (index) =>
      list.at(index, { isNew: true }).set(value),
    );
  return list;
}

function arrayFrom(lowerer: Lowerer, { receiver, args, node }: Call): Value {
  const { builder } = lowerer;
  const [source, ...rest] = [present(builder, args[0] ?? UNDEFINED), ...args.slice(1)] as [Value, ...Value[]];
  if (source.kind === 'instance' && source.prototype !== undefined) {
    if (source.prototype !== plainPrototype(builder)) builder.mismatch('goes through an object');
    return callMethod(
      lowerer,
      'fromLength',
      receiver,
      [numberOf(builder, partOf(lowerer, source, 'length').get()), ...rest],
      node,
    );
  }
  // A typed array takes all the items before it maps any.
  const isLive = builtinNameOf(builder, receiver) === 'Array' && !isString(builder, source);
  const items = isLive ? source : copyOfSequence(builder, `${builder.keyFor(node)} items`, sequenceOf(lowerer, source));
  if (source.kind !== 'never' && !arrayKindOf(builder, items)) builder.mismatch('does not go through an array');
  return callMethod(lowerer, 'fromItems', receiver, [items, ...rest], node);
}

/** Whether `receiver.name(…)` is for `callBuiltInMethod`. */
export function hasBuiltInMethod(builder: Builder, receiver: Value, name: string): boolean {
  if (shapeOf(builder, receiver)?.kind === 'unknown')
    return [...ARRAY_METHODS, ...STRING_METHODS, 'push'].includes(name);
  return isString(builder, receiver) || arrayKindOf(builder, receiver) !== undefined;
}

export function callBuiltInMethod(
  lowerer: Lowerer,
  name: string,
  { receiver, args, node, isUsed }: Omit<Call, 'callee'>,
): Value {
  const { builder } = lowerer;
  const isText =
    isString(builder, receiver) || (shapeOf(builder, receiver)?.kind === 'unknown' && !ARRAY_METHODS.includes(name));
  if (!(isText ? STRING_METHODS : ARRAY_METHODS).includes(name)) builder.mismatch('is not a call that kernels know');
  requireBuiltInMethod(builder, receiver, name);
  if (isText) return callStringMethod(lowerer, name, receiver, args) ?? callMethod(lowerer, name, receiver, args, node);
  if (name === 'subarray') return subarray(builder, receiver, args);
  if (receiver.kind === 'list' && name !== 'fill') requireNoHoles(builder, receiver);
  if (name === 'sort' || name === 'toSorted') {
    const isOrder = args[0]
      ? isConsistentOrder(lowerer, receiver, args[0], node)
      : arrayKindOf(builder, receiver) !== 'plain';
    if (!isOrder) builder.mismatch('sorts by more than a difference, so that the result may depend on the algorithm');
  }
  return callMethod(lowerer, name, receiver, args.length === 0 && name === 'fill' ? [UNDEFINED] : args, node, isUsed);
}

function subarray(builder: Builder, list: Value, args: Value[]): Value {
  if (list.kind !== 'reference') return builder.mismatch('takes a part of an array that the iteration makes');
  const whole = lengthOf(builder, list);
  const [from, to] = [args[0] ?? constant(0), args[1] ?? whole].map((arg) =>
    boundedIndex(builder, numberOf(builder, arg), whole),
  );
  const length = arithmetic('max', arithmetic('-', to!, from!), constant(0));
  return builder.held({
    ...list,
    part: { start: list.part ? arithmetic('+', list.part.start, from!) : from!, length },
  });
}

/** Of a digit, or of a number that is written without an exponent. */
function parseInteger(builder: Builder, [given = UNDEFINED, radix = constant(10)]: Value[]): Expression {
  const isKnown = given.kind === 'character' || (given.kind !== 'text' && scalarOf(builder, given).type === 'f64');
  if (!isKnown || radix.kind !== 'constant' || radix.value !== 10) builder.mismatch('is not a call that kernels know');
  const number = builder.hold(toNumber(builder, given));
  const size = arithmetic('abs', number);
  const isPlain = operation(
    'and',
    'bool',
    comparison('>=', size, constant(1e-6)),
    comparison('<', size, constant(2 ** 53)),
  );
  builder.bailIf(negation(operation('or', 'bool', isPlain, comparison('==', number, constant(0)))));
  return arithmetic('trunc', arithmetic('+', number, constant(0)));
}

function freeze(builder: Builder, object: Value): Value {
  if (object.kind !== 'instance' || !object.addField || !builder.isStraightSince(object.object))
    return builder.mismatch('freezes more than an object that has just been made');
  if (!object.isFrozen) change(builder, object);
  object.isFrozen = true;
  return object;
}

/** `list.push(…)`. */
export function push(lowerer: Lowerer, list: Value, args: readonly (Value | Sequence)[], isUsed: boolean): Value {
  const { builder, escapes } = lowerer;
  requireBuiltInMethod(builder, list, 'push');
  if (list.kind === 'choice') builder.mismatch('pushes onto one of several arrays');
  if (list.kind === 'instance') {
    list.becomeList();
    return builder.bail();
  }
  const add = (value: Value): void =>
    list.kind === 'reference' ? escapes.push(list, value) : append(builder, list as ListValue, value);
  for (const arg of args.map((each) => ('kind' in each ? builder.held(each) : each))) {
    if ('kind' in arg) add(arg);
    else builder.repeat('the spreading of an array', arg.length(), (index) => add(arg.at(index)));
  }
  return isUsed ? partOf(lowerer, list, 'length').get() : UNDEFINED;
}
