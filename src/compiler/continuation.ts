// Whether a function runs any more code after a call, before it returns or waits.
import { ancestorsOf, contains, isFunction, memberName, parseTree, walk } from './syntax.js';
import type { Node, NodeOf, Tree } from './syntax.js';
import { gatheringOf } from './markers.js';

/** `position` is one that the engine gives for the call. `endsAtTopLevel` says that nothing follows the file's own code. */
export function isLastBeforeWaiting(
  code: string,
  form: 'module' | 'commonjs',
  position: number,
  endsAtTopLevel: boolean,
): boolean {
  const tree = parseTree(code, form);
  const place = { start: position, end: position + 1 };
  let call: NodeOf<'CallExpression'> | undefined;
  walk(tree.program, (node) => {
    if (node.type === 'CallExpression' && contains(node, place)) call = node;
    return contains(node, place);
  });
  // A getter, or a conversion, may be called from anywhere.
  if (!call || call.arguments.some((argument) => contains(argument, place))) return false;
  if (!endsAtTopLevel && ![...ancestorsOf(tree, call)].some(isFunction)) return false;
  const outer = tree.parentOf(call)!;
  return isLast(tree, outer.type === 'CallExpression' && gatheringOf(outer) ? outer : call);
}

function isLast(tree: Tree, node: Node): boolean {
  const parent = tree.parentOf(node)!;
  switch (parent.type) {
    case 'AwaitExpression':
      return true;
    case 'MemberExpression': {
      const call = tree.parentOf(parent)!;
      const isChained = call.type === 'CallExpression' && call.callee === parent && parent.object === node;
      return (
        isChained &&
        /^(then|catch|finally)$/.test(memberName(parent) ?? '') &&
        call.arguments.every(isInert) &&
        isLast(tree, call)
      );
    }
    case 'ReturnStatement':
      return returnsAtOnce(tree, parent);
    case 'BlockStatement':
    case 'Program': {
      const rest = parent.body.filter(({ start }) => start >= node.end);
      return (
        rest.every((each) => isInert(each) || isOfParfor(tree, each)) &&
        (parent.type === 'Program' || isLast(tree, parent))
      );
    }
    case 'IfStatement':
    case 'ConditionalExpression':
      return parent.test !== node && isLast(tree, parent);
    case 'TryStatement':
      return !parent.finalizer && isLast(tree, parent);
    case 'UnaryExpression':
      return parent.operator === 'void' && isLast(tree, parent);
    case 'ExpressionStatement':
    case 'ChainExpression':
      return isLast(tree, parent);
    default:
      return isFunction(parent) && parent.body === node && !parent.generator;
  }
}

function returnsAtOnce(tree: Tree, statement: Node): boolean {
  for (const outer of ancestorsOf(tree, statement)) {
    if (isFunction(outer)) return !outer.generator;
    if (outer.type === 'ForOfStatement' || (outer.type === 'TryStatement' && outer.finalizer)) return false;
  }
  return true;
}

/** It changes nothing when it is evaluated. */
function isInert(node: Node): boolean {
  if (node.type === 'MemberExpression') return !node.computed && isInert(node.object);
  if (node.type === 'ExportNamedDeclaration') return !node.declaration || isInert(node.declaration);
  return isFunction(node) || /^(Identifier|Literal|EmptyStatement|ImportDeclaration)$/.test(node.type);
}

function isOfParfor({ text }: Tree, node: Node): boolean {
  return node.type === 'VariableDeclaration' && /^\w+ __pf/.test(text.slice(node.start, node.start + 12));
}
