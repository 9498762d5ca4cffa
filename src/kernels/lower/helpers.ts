// Parses the source of the functions and classes that a loop calls.
import { parseExpressionAt, type AnyNode, type ClassExpression, type Options } from 'acorn';
import type { Builder } from './builder.js';
import { LoweringScope, type ClosureValue } from './values.js';

/** A function is cut out of its class, where these would be declared. */
export const PARSE_OPTIONS: Options = {
  ecmaVersion: 'latest',
  checkPrivateFields: false,
  allowSuperOutsideMethod: true,
};

export interface ClassSource {
  readonly kind: 'class';
  readonly node: ClassExpression;
  readonly text: string;
  readonly scope: LoweringScope;
}

/** `isMethod` tells that it cannot be constructed. */
export type Helper = (ClosureValue & { readonly isMethod: boolean }) | ClassSource;

const parsed = new WeakMap<object, Map<number, Helper | undefined>>();

/** The same for every place that has the function. Undefined if the place has none whose source is known. */
export function helperAt(builder: Builder, place: number): Helper | undefined {
  const shape = builder.shapeAt(place);
  if (shape.kind !== 'function') return undefined;
  const known = parsed.get(builder.findings) ?? new Map<number, Helper | undefined>();
  parsed.set(builder.findings, known);
  if (!known.has(shape.first))
    known.set(shape.first, parseHelper(shape.source, new LoweringScope(undefined, shape.first)));
  return known.get(shape.first);
}

function parseHelper(source: string, scope: LoweringScope): Helper | undefined {
  for (const text of [`(${source}\n)`, `(class{${source}\n})`]) {
    let node: AnyNode;
    try {
      node = parseExpressionAt(text, 0, PARSE_OPTIONS);
    } catch {
      continue;
    }
    const member =
      text.startsWith('(class{') && !source.startsWith('class{') ? (node as ClassExpression).body.body[0] : undefined;
    if (member)
      return member.type === 'MethodDefinition'
        ? { kind: 'closure', node: member.value, text, scope, isMethod: true }
        : undefined;
    if (node.type === 'ClassExpression') return { kind: 'class', node, text, scope };
    if (node.type !== 'FunctionExpression' && node.type !== 'ArrowFunctionExpression') return undefined;
    scope.ownName = node.id?.name;
    return { kind: 'closure', node, text, scope, isMethod: node.type === 'ArrowFunctionExpression' };
  }
  return undefined;
}
