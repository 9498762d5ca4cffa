// Lowers calls and `new`: finds what is called, evaluates the arguments, and hands over to a built-in or to inlining.
import type { AnyNode, CallExpression, NewExpression } from 'acorn';
import { UNSEEN_HELPER } from '../declined.js';
import { AS_SCALAR } from '../forms.js';
import { constant } from '../ir.js';
import { METHODS_TEXT } from './array-methods.js';
import { callBuiltin, callBuiltInMethod, constructArray, filledArray } from './builtin-calls.js';
import { hasBuiltInMethod, push, VARIADIC } from './builtin-calls.js';
import { builtinNameOf, numberOf, present, scalarOf, shapeOf } from './data.js';
import { helperAt } from './helpers.js';
import { construct, inline } from './inline.js';
import { intrinsic } from './intrinsics.js';
import { after, lowerAll, type Call, type Lowerer } from './lowerer.js';
import { callVariadic } from './math.js';
import { dependsOnVariant, memberTarget, nameOf, operandsOf, partOf } from './members.js';
import {
  copyOfSequence,
  fixedElementsOf,
  iteratorCallIn,
  lowerSequence,
  requireBuiltInMethod,
  type Sequence,
} from './sequences.js';
import { constructSet } from './sets.js';
import { comparison, isScalar, NEVER, OPAQUE, UNDEFINED, type LoweringScope, type Value } from './values.js';
import { byOption, byVariant } from './variants.js';

export function lowerCall(lowerer: Lowerer, node: CallExpression, scope: LoweringScope, isUsed: boolean): Value {
  const { builder } = lowerer;
  const { callee } = node;
  if (callee.type === 'Super') {
    (scope.constructParent ?? builder.unsupported())(fixedArguments(lowerer, node, scope));
    return OPAQUE;
  }
  if (callee.type === 'Identifier' && callee.name === AS_SCALAR)
    return scalarOf(builder, lowerer.value(node.arguments[0]!, scope));
  if (callee.type === 'Identifier' && builder.text === METHODS_TEXT && callee.name.startsWith('$'))
    return intrinsic(lowerer, callee.name, lowerAll(lowerer, node.arguments, scope), node);
  if (callee.type !== 'MemberExpression')
    return callWith(lowerer, node, scope, builder.held(lowerer.value(callee, scope)), OPAQUE, isUsed);

  const name = nameOf(callee.property, callee.computed);
  const filled = name === 'fill' ? lowerFilledArray(lowerer, node, callee.object, scope) : undefined;
  if (filled) return filled;
  const operands = operandsOf(lowerer, callee, scope);
  const receiver = builder.held(present(builder, operands[0]!));
  if (name && hasBuiltInMethod(builder, receiver, name)) {
    if (name === 'push') return push(lowerer, receiver, lowerArguments(lowerer, node, scope), isUsed);
    return callBuiltInMethod(lowerer, name, { receiver, args: fixedArguments(lowerer, node, scope), node, isUsed });
  }
  if (name && callee.object.type !== 'Super' && dependsOnVariant(builder, receiver, name)) {
    const args = fixedArguments(lowerer, node, scope).map((arg) => builder.held(arg));
    return byVariant(builder, receiver, (each) =>
      callOneOf(lowerer, { callee: partOf(lowerer, each, name).get(), receiver: each, args, node, isUsed }),
    );
  }
  return callWith(
    lowerer,
    node,
    scope,
    memberTarget(lowerer, callee, operands.with(0, receiver)).get(),
    receiver,
    isUsed,
  );
}

function callWith(
  lowerer: Lowerer,
  node: CallExpression,
  scope: LoweringScope,
  callee: Value,
  receiver: Value,
  isUsed: boolean,
): Value {
  const { builder } = lowerer;
  const name = builtinNameOf(builder, callee);
  if (name && VARIADIC.includes(name))
    return callVariadic(builder, name, lowerArguments(lowerer, node, scope), (arg) => numberOf(builder, arg));
  const helper = callee.kind === 'reference' ? helperAt(builder, callee.place) : callee;
  if (!name && helper?.kind !== 'closure' && !['never', 'choice'].includes(callee.kind))
    refuseToCall(lowerer, callee, node.callee);
  const parameters = helper?.kind === 'closure' ? helper.node.params.length : undefined;
  return lowerer.call({ callee, receiver, args: fixedArguments(lowerer, node, scope, parameters), node, isUsed });
}

export function callValue(lowerer: Lowerer, call: Call): Value {
  const { builder } = lowerer;
  const { callee } = call;
  if (callee.kind === 'never') return NEVER;
  if (callee.kind === 'choice') {
    const args = call.args.map((arg) => builder.held(arg));
    return byOption(builder, callee, (option) => callOneOf(lowerer, { ...call, callee: option, args }));
  }
  const name = builtinNameOf(builder, callee);
  if (name) return callBuiltin(lowerer, name, call);
  const helper = callee.kind === 'reference' ? helperAt(builder, callee.place) : callee;
  return helper?.kind === 'closure' ? inline(lowerer, helper, call) : refuseToCall(lowerer, callee);
}

/** The results of several functions need not be alike where nothing uses them. */
function callOneOf(lowerer: Lowerer, call: Call): Value {
  const result = lowerer.call(call);
  return call.isUsed ? result : UNDEFINED;
}

function refuseToCall({ builder }: Lowerer, callee: Value, node?: AnyNode): never {
  return builder.mismatch(
    shapeOf(builder, callee)?.kind === 'unknown' ? UNSEEN_HELPER : 'is not a function that can be inlined',
    node,
  );
}

export function lowerNew(lowerer: Lowerer, node: NewExpression, scope: LoweringScope): Value {
  const { builder } = lowerer;
  const callee = lowerer.value(node.callee, scope);
  if (callee.kind === 'never') return NEVER;
  if (shapeOf(builder, callee)?.kind === 'unknown') refuseToCall(lowerer, callee, node.callee);
  const name = builtinNameOf(builder, callee);
  if (callee.kind !== 'reference' || !(name ?? helperAt(builder, callee.place)))
    return builder.mismatch('makes an object that kernels do not know');
  builder.held(callee);
  const args = fixedArguments(lowerer, node, scope).map((arg) => builder.held(arg));
  if (name === 'Set') return constructSet(lowerer, callee.place, args, node);
  return name ? constructArray(lowerer, name, args, node) : construct(lowerer, callee.place, args, node);
}

/** Undefined unless the call is `new Array(n).fill(value)`. */
function lowerFilledArray(
  lowerer: Lowerer,
  call: CallExpression,
  array: AnyNode,
  scope: LoweringScope,
): Value | undefined {
  const { builder } = lowerer;
  if (array.type !== 'NewExpression' && array.type !== 'CallExpression') return undefined;
  if (
    array.callee.type !== 'Identifier' ||
    array.callee.name !== 'Array' ||
    array.arguments.length !== 1 ||
    call.arguments.length > 1
  )
    return undefined;
  if (builtinNameOf(builder, lowerer.value(array.callee, scope)) !== 'Array') return undefined;
  const [length, value = UNDEFINED] = lowerAll(lowerer, [...array.arguments, ...call.arguments], scope);
  if (isScalar(length!) && length.type === 'bool') builder.mismatch('makes an object that kernels do not know');
  const list = filledArray(builder, call, numberOf(builder, length!), value);
  requireBuiltInMethod(builder, list, 'fill');
  return list;
}

/** An array that is spread stays a sequence, unless the number of its elements is known. */
function lowerArguments(
  lowerer: Lowerer,
  node: CallExpression | NewExpression,
  scope: LoweringScope,
): (Value | Sequence)[] {
  const { builder } = lowerer;
  const values: Value[] = [];
  const sequences = new Map<number, Sequence>();
  for (const arg of node.arguments) {
    // A sequence is read only when all the arguments are there.
    const [statements, parts] = builder.capture(() => after(builder, values, () => lowerArgument(lowerer, arg, scope)));
    if (sequences.size > 0 && builder.changesData(statements))
      builder.unsupported(arg, 'may change an array that is spread before it');
    builder.emit(...statements);
    if (!Array.isArray(parts)) sequences.set(values.length, parts);
    values.push(...(Array.isArray(parts) ? parts : [OPAQUE]));
  }
  return values.map((value, at) => sequences.get(at) ?? value);
}

function lowerArgument(lowerer: Lowerer, node: AnyNode, scope: LoweringScope): Value[] | Sequence {
  const { builder } = lowerer;
  if (node.type !== 'SpreadElement') return [lowerer.value(node, scope)];
  const sequence = lowerSequence(lowerer, node.argument, scope);
  return fixedElementsOf(sequence)?.map((value) => builder.held(value)) ?? sequence;
}

/** An array that is spread last must have just enough elements for the `parameters` that are left. */
function fixedArguments(
  lowerer: Lowerer,
  node: CallExpression | NewExpression,
  scope: LoweringScope,
  parameters?: number,
): Value[] {
  const { builder } = lowerer;
  const [first, ...others] = node.arguments;
  const isFrom =
    node.callee.type === 'MemberExpression' && nameOf(node.callee.property, node.callee.computed) === 'from';
  if (isFrom && first && iteratorCallIn(first)?.name === 'keys')
    return lowerAll(lowerer, others, scope, [copyOfKeys(lowerer, node, first, scope)]);
  const args = lowerArguments(lowerer, node, scope);
  return args.flatMap((arg, at) => {
    if ('kind' in arg) return [arg];
    if (parameters === undefined || at < args.length - 1 || at > parameters)
      return builder.mismatch('spreads an array whose length is not known');
    builder.bailIf(comparison('!=', arg.length(), constant(parameters - at)));
    return Array.from({ length: parameters - at }, (_, index) => builder.held(arg.at(constant(index))));
  });
}

/** The argument of `Array.from(xs.keys())`. */
function copyOfKeys(
  lowerer: Lowerer,
  call: CallExpression | NewExpression,
  keys: AnyNode,
  scope: LoweringScope,
): Value {
  const { builder } = lowerer;
  const receiver =
    call.callee.type === 'MemberExpression' && call.callee.object.type === 'Identifier'
      ? lowerer.value(call.callee.object, scope)
      : OPAQUE;
  if (!builtinNameOf(builder, receiver)) builder.unsupported(keys);
  return copyOfSequence(builder, builder.keyFor(keys), lowerSequence(lowerer, keys, scope));
}
