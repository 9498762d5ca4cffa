// Which scopes are entered at most once in a run of their file. A bundle keeps all its code in one such function.
import { blockOf, declaredIn, identifierOf, isReassigned, type Scope, type Scopes } from './scopes.js';
import { ancestorsOf, contains, isFunction, isLoop, memberName, type FunctionNode, type Node } from './syntax.js';
import type { NodeOf, Tree } from './syntax.js';

export function runsOnce(tree: Tree, scopes: Scopes, scope: Scope): boolean {
  const block = blockOf(scope);
  const isCalledOnce = (fn: FunctionNode): boolean =>
    !!immediateCallOf(tree, scopes, fn) || isFactory(tree, scopes, fn);
  const mayRepeat = (node: Node): boolean =>
    isLoop(node) || node.type === 'PropertyDefinition' || (isFunction(node) && !isCalledOnce(node));
  return ![block, ...ancestorsOf(tree, block)].some(mayRepeat);
}

/** `(function () {})()` or `(function () {}).call(this)`, where the function has no way to reach itself. */
function immediateCallOf(tree: Tree, scopes: Scopes, fn: FunctionNode): NodeOf<'CallExpression'> | undefined {
  const parent = tree.parentOf(fn)!;
  const callee = parent.type === 'MemberExpression' && memberName(parent) === 'call' ? parent : fn;
  const call = tree.parentOf(callee)!;
  return call.type === 'CallExpression' && call.callee === callee && !seesItself(scopes, fn) ? call : undefined;
}

function seesItself(scopes: Scopes, fn: FunctionNode): boolean {
  const scope = scopes.scopeOpenedBy(fn)!;
  const ownName = fn.id ? scope.upper?.set.get(fn.id.name) : undefined;
  return !!ownName?.references.length || !!scope.set.get('arguments')?.references.length;
}

/** The argument of a UMD wrapper, which in each of its branches calls it or hands it to AMD's `define`. */
function isFactory(tree: Tree, scopes: Scopes, fn: FunctionNode): boolean {
  const call = tree.parentOf(fn)!;
  if (call.type !== 'CallExpression' || !isFunction(call.callee) || seesItself(scopes, fn)) return false;
  const wrapper = call.callee;
  const parameter = wrapper.params[call.arguments.indexOf(fn as NodeOf<'FunctionExpression'>)];
  if (parameter?.type !== 'Identifier' || call.arguments.some(({ type }) => type === 'SpreadElement')) return false;
  const variable = declaredIn(scopes.scopeOpenedBy(wrapper)!, parameter.name)!;
  if (seesItself(scopes, wrapper) || isReassigned(variable)) return false;
  const uses = variable.references.map(identifierOf);
  const isOneCall = (use: NodeOf<'Identifier'>): boolean => {
    const parent = tree.parentOf(use)!;
    const { callee } = parent.type === 'CallExpression' ? parent : { callee: undefined };
    const isDefine = callee?.type === 'Identifier' && callee.name === 'define' && !scopes.variableAt(callee);
    const repeats = [...ancestorsOf(tree, use)].find((outer) => isLoop(outer) || isFunction(outer)) !== wrapper;
    return (callee === use || isDefine) && !repeats;
  };
  const areExclusive = (first: Node, second: Node): boolean => {
    const fork = [...ancestorsOf(tree, first)].find((outer) => contains(outer, second))!;
    const isBranching = fork.type === 'IfStatement' || fork.type === 'ConditionalExpression';
    return isBranching && !contains(fork.test, first) && !contains(fork.test, second);
  };
  return uses.every((use, at) => isOneCall(use) && uses.slice(0, at).every((earlier) => areExclusive(earlier, use)));
}
