// Whether one iteration could take long. A loop of a few such iterations does not spend one of them on a probe.
import { onlyValueOf, type Scopes } from '../scopes.js';
import { findNode, isFunction, isLoop, memberName, type Node } from '../syntax.js';

const QUICK_OWNER = /^(Math|console|Number|String|Object|Array|JSON)$/;
const REPEATING_METHOD =
  /^(map|flatMap|forEach|filter|reduce(Right)?|find(Last)?(Index)?|some|every|from|sort|toSorted)$/;
/** The language's other methods are taken to be quick. */
const QUICK_METHODS = new Set(
  [Array, String, Number, Map, Set, RegExp, Object].flatMap(({ prototype }) => Object.getOwnPropertyNames(prototype)),
);

/** `isCallback` says that the code is a function, or its name, which will be called. */
export function mayTakeLong(scopes: Scopes, code: Node, isCallback: boolean, callers: readonly Node[] = []): boolean {
  if (isCallback && code.type === 'Identifier') return calleeMayTakeLong(scopes, code, callers);
  const isSlow = (node: Node): boolean => {
    if (node.type !== 'CallExpression' && node.type !== 'NewExpression') return isLoop(node);
    const repeats = node.callee.type === 'MemberExpression' && REPEATING_METHOD.test(memberName(node.callee) ?? '');
    return repeats || calleeMayTakeLong(scopes, node.callee, callers);
  };
  return (isCallback && code.type === 'MemberExpression') || findNode(code, isSlow) !== undefined;
}

/** Past this depth of calls, the search is not worth its time. */
const DEEPEST = 3;

function calleeMayTakeLong(scopes: Scopes, callee: Node, callers: readonly Node[]): boolean {
  if (callee.type === 'MemberExpression') {
    const isQuickOwner = callee.object.type === 'Identifier' && QUICK_OWNER.test(callee.object.name);
    return !isQuickOwner && !QUICK_METHODS.has(memberName(callee) ?? '');
  }
  const variable = scopes.variableAt(callee);
  if (!variable) return callee.type !== 'Identifier';
  const fn = variable.defs[0]?.type === 'FunctionName' ? (variable.defs[0].node as Node) : onlyValueOf(variable);
  if (!fn || !isFunction(fn) || callers.includes(fn) || callers.length >= DEEPEST) return true;
  // In a large file, bodies are left out of the tree.
  if (fn.body.type === 'BlockStatement' && fn.body.body.length === 0) return true;
  return mayTakeLong(scopes, fn, false, [...callers, fn]);
}
