// Lowers calls of the language's own functions, constructors, and methods of arrays and strings.
import type { AnyNode, Node } from 'acorn';
import { constant, ELEMENT_BYTES, operation, type Element, type Expression } from '../ir.js';
import { ARRAY_METHODS, methodFor } from './array-methods.js';
import type { Builder } from './builder.js';
import { numberOf, present, scalarOf, shapeOf } from './data.js';
import { plainPrototype } from './escapes.js';
import { helperAt } from './helpers.js';
import { append, fillWithZeros, newList } from './locals.js';
import type { Call, Lowerer } from './lowerer.js';
import { callMath, callVariadic } from './math.js';
import { partOf } from './members.js';
import { isArray, truthOf } from './operators.js';
import {
  appendAll,
  arrayKindOf,
  copyOfSequence,
  requireBuiltInMethod,
  sequenceOf,
  type Sequence,
} from './sequences.js';
import { codeUnitsOf, isString, singleCodeOf, wholeCodePoint } from './strings.js';
import { arithmetic, comparison, isScalar, NEVER, OPAQUE, UNDEFINED } from './values.js';
import type { List, Text, Value } from './values.js';

const STRING_METHODS = ['charCodeAt', 'charAt', 'codePointAt', 'at', 'indexOf', 'lastIndexOf', 'includes', 'split'];
export const VARIADIC = ['min', 'max', 'hypot'];

export function builtinNameOf(builder: Builder, value: Value): string | undefined {
  const shape = shapeOf(builder, value);
  return shape?.kind === 'builtin' ? shape.name : undefined;
}

export function callBuiltin(lowerer: Lowerer, name: string, call: Call): Value {
  const { builder } = lowerer;
  const { args, receiver, node } = call;
  const [first = UNDEFINED] = args;
  if (VARIADIC.includes(name)) return callVariadic(builder, name, args, (arg) => numberOf(builder, arg));
  if (name === 'Array') return constructArray(lowerer, name, args, node);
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
      list.at(index, true).set(value),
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

function callMethod(lowerer: Lowerer, name: string, receiver: Value, args: Value[], node: Node, isUsed = true): Value {
  const callee = methodFor(name, args.length) ?? lowerer.builder.mismatch('is not a call that kernels know');
  return lowerer.call({ callee, receiver, args, node, isUsed });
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
  if (isText) return callStringMethod(lowerer, name, receiver, args, node);
  if (receiver.kind === 'list' && receiver.structure.hasHoles && name !== 'fill') requireNoHoles(builder, receiver);
  if (name === 'sort') {
    const isOrder = args[0] ? isDifference(builder, args[0]) : arrayKindOf(builder, receiver) !== 'plain';
    if (!isOrder) builder.mismatch('sorts by more than a difference, so that the result may depend on the algorithm');
  }
  return callMethod(lowerer, name, receiver, args.length === 0 && name === 'fill' ? [UNDEFINED] : args, node, isUsed);
}

/** `list.push(…)`. */
export function push(lowerer: Lowerer, list: Value, args: readonly (Value | Sequence)[], isUsed: boolean): Value {
  const { builder, escapes } = lowerer;
  requireBuiltInMethod(builder, list, 'push');
  if (list.kind === 'instance') {
    list.becomeList();
    return builder.bail();
  }
  const add = (value: Value): void =>
    list.kind === 'reference' ? escapes.push(list, value) : append(builder, list as List, value);
  for (const arg of args.map((each) => ('kind' in each ? builder.held(each) : each))) {
    if ('kind' in arg) add(arg);
    else builder.repeat('the spreading of an array', arg.length(), (index) => add(arg.at(index)));
  }
  return isUsed ? partOf(lowerer, list, 'length').get() : UNDEFINED;
}

function requireNoHoles(builder: Builder, { length, filled }: List): void {
  builder.hold(
    arithmetic('checked', arithmetic('-', length.get() as Expression, filled.get() as Expression), constant(1)),
  );
}

/** As `(a, b) => a - b` and `(p, q) => q.score - p.score` are. Any stable sort then gives the same result. */
function isDifference(builder: Builder, compare: Value): boolean {
  const helper = compare.kind === 'reference' ? helperAt(builder, compare.place) : compare;
  if (helper?.kind !== 'closure') return false;
  const { params, body } = helper.node;
  const [only] = body.type === 'BlockStatement' && body.body.length === 1 ? body.body : [];
  const result = only?.type === 'ReturnStatement' ? only.argument : body;
  if (result?.type !== 'BinaryExpression' || result.operator !== '-') return false;
  const names = params.map((param) => (param.type === 'Identifier' ? param.name : undefined));
  /** The text of a path of names and indexes, with `@` for the parameter. Undefined if it has more, or the other one. */
  const pathOf = (node: AnyNode, own: string | undefined): string | undefined => {
    if (node.type === 'Identifier' && names.includes(node.name)) return node.name === own ? '@' : undefined;
    if (node.type === 'Identifier' || node.type === 'Literal') return helper.text.slice(node.start, node.end);
    if (node.type !== 'MemberExpression') return undefined;
    const parts = [
      pathOf(node.object, own),
      node.computed ? pathOf(node.property, own) : `.${(node.property as { name: string }).name}`,
    ];
    return parts.includes(undefined) ? undefined : `${parts[0]}[${parts[1]}]`;
  };
  const isMirrored = (left?: string, right?: string): boolean =>
    pathOf(result.left, left) !== undefined && pathOf(result.left, left) === pathOf(result.right, right);
  return names.length === 2 && !names.includes(undefined) && (isMirrored(...names) || isMirrored(names[1], names[0]));
}

function callStringMethod(lowerer: Lowerer, name: string, text: Value, args: Value[], node: Node): Value {
  const { builder } = lowerer;
  const [first = constant(0)] = args;
  if (name === 'split') {
    if (args.length !== 1 || first.kind !== 'text' || first.choices.join() !== '')
      builder.mismatch('is not a call that kernels know');
    return copyOfSequence(builder, builder.keyFor(node), sequenceOf(lowerer, text));
  }
  if (name.includes('ndexOf') || name === 'includes') {
    if (!singleCodeOf(first)) builder.mismatch('looks for more than one character');
  } else if (name !== 'at') {
    const code = codeUnitsOf(builder, text).at(numberOf(builder, first));
    if (name === 'charAt') return { kind: 'character', code };
    return name === 'codePointAt' ? wholeCodePoint(builder, code) : code;
  }
  return callMethod(lowerer, name, text, args, node);
}

/** The operations that array-methods.ts is written with. */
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
    case '$add':
      (first as List).at(numberOf(builder, second), true).set(third);
      return OPAQUE;
    case '$push':
      append(builder, first as List, second);
      return OPAQUE;
    case '$pushFlat': {
      const test = isArray(builder, second);
      const isFlattened = test.kind === 'constant' ? test.value : builder.mismatch('flattens what may not be an array');
      if (second.kind === 'list' && second.structure.hasHoles) requireNoHoles(builder, second);
      if (isFlattened) requireBuiltInMethod(builder, second, 'flat');
      if (isFlattened) appendAll(builder, first as List, sequenceOf(lowerer, second));
      else append(builder, first as List, second);
      return OPAQUE;
    }
    // An argument such as `slice` takes, as an index from 0 up to the length.
    case '$bound': {
      const [index, length] = [builder.hold(numberOf(builder, first)), numberOf(builder, second)];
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
      return arithmetic('checked', bounded, arithmetic('+', length, constant(1)));
    }
    case '$atLeast':
      return arithmetic('max', numberOf(builder, first), numberOf(builder, second));
    default:
      return callMethod(lowerer, (first as Text).choices[0]!, second, args.slice(2), node);
  }
}
