// The engine quotes the source in some errors, and would quote a marked loop's rewritten source. These are its words
// for the source as it was written.
import type { SiteDescriptor } from '../../compiler/site.js';
import type { Node } from '../../compiler/syntax.js';

/** `iterable` is the text after `of`. The engine has one message for both faults of a call. */
export function notIterable(iterable: string, value?: unknown): TypeError {
  const node = expressionOf(iterable);
  const withoutCalls = (part: Node): string => quote(part).replaceAll('(...)', '');
  if (node.type === 'CallExpression') {
    return new TypeError(`${withoutCalls(node.callee)} is not a function or its return value is not iterable`);
  }
  if (!/^(Chain|Logical|Conditional)Expression$/.test(node.type)) {
    return new TypeError(`${node.type === 'ObjectExpression' ? iterable : withoutCalls(node)} is not iterable`);
  }
  const isShown = value === null || typeof value === 'number' || typeof value === 'boolean';
  const described = isShown ? `${typeof value} ${value}` : typeof value;
  return new TypeError(`${described} is not iterable (cannot read property Symbol(Symbol.iterator))`);
}

/** For either kind of `for…of`, and a value that is not null or undefined. */
export function notIterableIn({ iterable, isForAwait }: SiteDescriptor): TypeError {
  if (!isForAwait) return notIterable(iterable!);
  const node = expressionOf(iterable!);
  const fault = node.type === 'CallExpression' ? 'is not a function or its return value is' : 'is';
  return new TypeError(`${quote(node)} ${fault} not async iterable`);
}

export function notAMethod(receiver: string, method: string): TypeError {
  return new TypeError(`${quote(expressionOf(receiver))}.${method} is not a function`);
}

function expressionOf(text: string): Node {
  const { parseTree } = require('../../compiler/syntax.js') as typeof import('../../compiler/syntax.js');
  // An async function, since the text may await.
  const [statement] = parseTree(`async () => (${text}\n)`, 'fragment').program.body;
  const arrow = statement?.type === 'ExpressionStatement' ? statement.expression : undefined;
  return arrow?.type === 'ArrowFunctionExpression' ? arrow.body : statement!;
}

function quote(node: Node): string {
  switch (node.type) {
    case 'Identifier':
      return node.name;
    case 'PrivateIdentifier':
      return `#${node.name}`;
    case 'ThisExpression':
      return 'this';
    case 'Literal':
      return typeof node.value === 'string' ? `"${node.value}"` : String(node.value);
    case 'ChainExpression':
      return quote(node.expression);
    case 'CallExpression':
      return `${quote(node.callee)}(...)`;
    case 'BinaryExpression':
    case 'LogicalExpression':
      return `(${quote(node.left)} ${node.operator} ${quote(node.right)})`;
    case 'MemberExpression': {
      const { object, property, computed, optional } = node;
      const isString = property.type === 'Literal' && typeof property.value === 'string';
      if (computed && !isString) return `${quote(object)}${optional ? '?.' : ''}[${quote(property)}]`;
      return `${quote(object)}${optional ? '?.' : '.'}${isString ? String(property.value) : quote(property)}`;
    }
    default:
      return '(intermediate value)';
  }
}
