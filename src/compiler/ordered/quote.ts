// V8 quotes the code that failed in some TypeErrors. A replay has names in place of its holes, so it needs to know how
// those would have been quoted.
import { memberName, textOf, type Node, type Tree } from '../syntax.js';

const UNQUOTED = '(intermediate value)';

function quoted(tree: Tree, node: Node): string {
  const quote = (part: Node): string => quoted(tree, part);
  switch (node.type) {
    case 'Identifier':
    case 'ThisExpression':
      return textOf(tree, node);
    case 'Literal':
      return typeof node.value === 'string' ? `"${node.value}"` : String(node.value);
    case 'TemplateLiteral':
      return node.expressions.map(quote).join('') || `"${node.quasis[0]!.value.cooked}"`;
    case 'ChainExpression':
      return quote(node.expression);
    case 'MemberExpression': {
      const isNamed = !node.computed || (node.property.type === 'Literal' && typeof node.property.value === 'string');
      if (isNamed) return `${quote(node.object)}${node.optional ? '?' : ''}.${memberName(node)}`;
      return `${quote(node.object)}${node.optional ? '?.' : ''}[${quote(node.property)}]`;
    }
    case 'CallExpression':
      return `${quote(node.callee)}(...)`;
    case 'UnaryExpression':
      return `(${node.operator}${node.operator.length > 1 ? ' ' : ''}${quote(node.argument)})`;
    case 'BinaryExpression':
    case 'LogicalExpression': {
      const isChain = 'operator' in node.left && node.left.type === node.type && node.left.operator === node.operator;
      return `(${isChain ? quote(node.left).slice(1, -1) : quote(node.left)} ${node.operator} ${quote(node.right)})`;
    }
    default:
      return UNQUOTED.repeat(node.type === 'ConditionalExpression' ? 3 : 1);
  }
}

/** V8 words the error differently where what is not iterable comes from a call, so such a hole stays one in a replay. */
export function isIteratedCall(tree: Tree, node: Node): boolean {
  const parent = tree.parentOf(node)!;
  const target = parent.type === 'VariableDeclarator' ? parent.id : 'left' in parent && parent.left;
  const isIterated =
    /^(SpreadElement|ForOfStatement)$/.test(parent.type) || (!!target && target.type === 'ArrayPattern');
  return isIterated && node.type === 'CallExpression';
}

/** What the name of this hole stands for in an error's message. */
export function quoteOfHole(tree: Tree, node: Node): string {
  return quoted(tree, node.type === 'CallExpression' && isIteratedCall(tree, node) ? node.callee : node);
}
