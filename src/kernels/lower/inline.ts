// Inlines a helper, with `return` as an exit from a block, and runs a class's constructors on a new instance.
import type { AnyNode, MethodDefinition, Node } from 'acorn';
import { METHODS_TEXT } from './array-methods.js';
import type { Builder } from './builder.js';
import { aspectOf } from './data.js';
import { helperAt, type ClassSource } from './helpers.js';
import { LocalVariable, newInstance, newTuple } from './locals.js';
import { atNode, type Call, type Lowerer } from './lowerer.js';
import { defineField, nameOf, readOnly } from './members.js';
import { bind, namesIn } from './patterns.js';
import { constant } from '../ir.js';
import { OPAQUE, LoweringScope, UNDEFINED, type ClosureValue, type Instance, type Value } from './values.js';

/** Calls that are nested this deep come from a recursion that passes a new function each time. */
const MAX_NESTING = 40;

export function inline(lowerer: Lowerer, helper: ClosureValue, { receiver, args, node, isUsed }: Call): Value {
  const { builder, recursion } = lowerer;
  if (helper.node.async || helper.node.generator) builder.mismatch('calls an async function or a generator');
  // All arguments are evaluated before a default value can change anything.
  const needsHolding = helper.node.params.some((param) => param.type !== 'Identifier');
  const given = args.map((arg, at) => (needsHolding || at >= helper.node.params.length ? builder.held(arg) : arg));
  const source = helper.text.slice(helper.node.start, helper.node.end);
  // A recursion need not pass on a receiver that it never uses.
  const self = helper.node.type !== 'ArrowFunctionExpression' && /\b(this|super)\b/.test(source) ? receiver : OPAQUE;
  return recursion.call(helper, [self, ...given], node, ([own, ...values], isRecursive) => {
    const counts = helper.node.params.some(({ type }) => type === 'RestElement') || /\barguments\b/.test(source);
    if (isRecursive && counts) builder.mismatch('is recursive, and counts its arguments');
    return inSource(builder, helper, node, () => lowerFunction(lowerer, helper, own!, values, isUsed || isRecursive));
  });
}

/** Runs `lower` on nodes of another text, which a call has led to. */
function inSource<Result>(
  builder: Builder,
  { node, text, scope }: ClosureValue | ClassSource,
  call: Node,
  lower: () => Result,
): Result {
  const { text: outerText, calls, site } = builder;
  if (calls.split('/').length > MAX_NESTING) builder.mismatch('nests calls too deeply');
  [builder.calls, builder.text] = [builder.keyFor(call), text];
  if (text !== METHODS_TEXT) builder.site = { node, text, within: scope.within };
  const result = lower();
  [builder.text, builder.calls, builder.site] = [outerText, calls, site];
  return result;
}

function lowerFunction(lowerer: Lowerer, helper: ClosureValue, receiver: Value, args: Value[], isUsed: boolean): Value {
  const { builder } = lowerer;
  const { node } = helper;
  const named = new LoweringScope(helper.scope);
  // Whether a name in a helper's source is its own shows only in the running program.
  if (node.type === 'FunctionExpression' && node.id && !('isMethod' in helper))
    named.locals.set(node.id.name, readOnly(builder, helper));
  const scope = new LoweringScope(named);
  if (node.type !== 'ArrowFunctionExpression') {
    scope.locals.set('this', readOnly(builder, receiver));
    scope.locals.set('arguments.length', readOnly(builder, constant(args.length)));
  }
  for (const name of node.params.flatMap(namesIn)) scope.locals.set(name, 'pending');
  node.params.forEach((param, at) =>
    atNode(builder, param, () => {
      if (param.type !== 'RestElement') bind(lowerer, param, args[at] ?? UNDEFINED, scope, false);
      else bind(lowerer, param.argument, newTuple(builder, builder.keyFor(param), args.slice(at)), scope, false);
    }),
  );
  const { body } = node;
  if (body.type !== 'BlockStatement') {
    if (isUsed) return lowerer.value(body, scope);
    lowerer.effects(body, scope);
    return UNDEFINED;
  }
  for (const [name, declaration] of hoistedNames(body)) {
    if (scope.locals.has(name)) builder.unsupported(declaration, 'is declared twice');
    scope.locals.set(name, new LocalVariable(builder, builder.keyFor(declaration), name, 'declared'));
  }
  const result = isUsed
    ? new LocalVariable(builder, `${builder.calls} result`, "a helper's result", 'result')
    : undefined;
  const inner = new LoweringScope(scope);
  inner.isFunctionBody = true;
  builder.block((label) => {
    lowerer.statements(body.body, inner, { breaks: new Map(), continues: new Map(), returns: { label, result } });
    if (!builder.isUnreachable) result?.set(UNDEFINED);
  });
  return result?.get() ?? UNDEFINED;
}

const hoisted = new WeakMap<Node, Map<string, Node>>();

/** The names that `var` declares anywhere in a function's body, and where. */
function hoistedNames(body: Node): Map<string, Node> {
  if (hoisted.has(body)) return hoisted.get(body)!;
  const names = new Map<string, Node>();
  hoisted.set(body, names);
  const visit = (node: AnyNode): void => {
    if (node.type.includes('Function')) return;
    if (node.type === 'VariableDeclaration' && node.kind === 'var')
      for (const { id } of node.declarations) for (const name of namesIn(id)) names.set(name, id);
    for (const child of Object.values(node).flat()) if (typeof child?.type === 'string') visit(child);
  };
  visit(body as AnyNode);
  return names;
}

/** `new Class(…args)`, for a class or a constructor function at this place. */
export function construct(lowerer: Lowerer, place: number, args: Value[], node: Node): Value {
  const { builder } = lowerer;
  const instance = newInstance(builder, builder.keyFor(node), aspectOf(builder, place, 'instances'));
  initialise(lowerer, place, instance, args, node);
  return instance;
}

function initialise(lowerer: Lowerer, place: number, instance: Instance, args: Value[], node: Node): void {
  const { builder } = lowerer;
  const helper = helperAt(builder, place);
  if (!helper || (helper.kind === 'closure' && helper.isMethod))
    return builder.mismatch('makes an object that kernels do not know');
  const run = (callee: ClosureValue): void => {
    const result = lowerer.call({ callee, receiver: instance, args, node, isUsed: true });
    if (result !== instance && result.kind !== 'nullish' && result.kind !== 'never')
      builder.mismatch('has a constructor that returns something else');
  };
  if (helper.kind === 'closure') return run(helper);

  const { superClass, body } = helper.node;
  const constructor = body.body.find(
    (member): member is MethodDefinition => member.type === 'MethodDefinition' && member.kind === 'constructor',
  );
  const scope = new LoweringScope(helper.scope);
  let isInitialised = false;
  const start = (parentArgs: Value[]): void => {
    if (isInitialised || !builder.isStraightSince(instance.object))
      builder.mismatch('may not call `super` exactly once');
    isInitialised = true;
    if (superClass) initialise(lowerer, aspectOf(builder, place, 'prototype'), instance, parentArgs, superClass);
    inSource(builder, helper, node, () => defineFields(lowerer, helper, instance));
  };
  scope.constructParent = superClass ? start : undefined;
  if (!superClass || !constructor) start(args);
  if (!constructor) return;
  const [beforeSuper] = helper.text.slice(constructor.start, constructor.end).split(/\bsuper\s*\(/);
  if (superClass && /\bthis\b/.test(beforeSuper!))
    builder.mismatch('has a constructor that uses `this` before `super`');
  run({ kind: 'closure', node: constructor.value, text: helper.text, scope });
  if (!isInitialised && !builder.isOutdated) builder.mismatch('may not call `super` exactly once');
}

function defineFields(lowerer: Lowerer, helper: ClassSource, instance: Instance): void {
  const { builder } = lowerer;
  const scope = new LoweringScope(helper.scope);
  scope.locals.set('this', readOnly(builder, instance));
  for (const member of helper.node.body.body) {
    if (member.type !== 'PropertyDefinition' || member.static) continue;
    atNode(builder, member, () => {
      const name = nameOf(member.key, member.computed) ?? builder.unsupported();
      defineField(builder, instance, name, member.value ? lowerer.value(member.value, scope) : UNDEFINED);
    });
  }
}
