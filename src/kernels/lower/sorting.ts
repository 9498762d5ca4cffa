// Tells whether a comparison function is one for which every stable sort gives the same result.
import type { AnyNode, Node } from 'acorn';
import { constant } from '../ir.js';
import { assignedIn } from '../walk.js';
import { helperAt } from './helpers.js';
import type { Lowerer } from './lowerer.js';
import { partOf } from './members.js';
import type { ClosureValue, Value } from './values.js';

/** Names, and the strings and property names that only look like them. */
const WORDS = /'[^']*'|"[^"]*"|\.\s*[\w$]+|[\w$]+/g;

/** It must be the difference of one key of its two arguments, as `(p, q) => q.score - p.score` is, and have no effect. */
export function isConsistentOrder(lowerer: Lowerer, list: Value, compare: Value, node: Node): boolean {
  const { builder } = lowerer;
  const helper = compare.kind === 'reference' ? helperAt(builder, compare.place) : compare;
  if (helper?.kind !== 'closure' || !isDifference(helper)) return false;
  const variables = builder.variables.length;
  const [statements] = builder.branch(() => {
    const args = [0, 1].map((index) => builder.held(partOf(lowerer, list, constant(index)).get()));
    lowerer.call({ callee: compare, receiver: { kind: 'opaque' }, args, node, isUsed: true });
  });
  return !builder.changesData(statements) && [...assignedIn(statements)].every((variable) => variable >= variables);
}

function isDifference({ node: { params, body }, text }: ClosureValue): boolean {
  const [only] = body.type === 'BlockStatement' && body.body.length === 1 ? body.body : [];
  const result = only?.type === 'ReturnStatement' ? only.argument : body;
  if (params.length !== 2 || result?.type !== 'BinaryExpression' || result.operator !== '-') return false;
  const sides = params.map((param) => new Map(pathsIn(param, '@')));
  /** The text with paths for the names of one parameter. Undefined if it uses the other. */
  const keyOf = ({ start, end }: Node, side: number): string | undefined => {
    const source = text.slice(start, end);
    if (/[`{]|=>|\barguments\b|\.\.\./.test(source) || source.match(WORDS)?.some((word) => sides[1 - side]!.has(word)))
      return undefined;
    return source.replace(WORDS, (word) => sides[side]!.get(word) ?? word).replace(/\s+/g, '');
  };
  const isSimple = params.every(({ start, end }) => !/=|\.\.\.|\]\s*:/.test(text.slice(start, end)));
  return (
    isSimple &&
    [0, 1].some(
      (side) => keyOf(result.left, side) !== undefined && keyOf(result.left, side) === keyOf(result.right, 1 - side),
    )
  );
}

function pathsIn(pattern: AnyNode | null, path: string): [name: string, path: string][] {
  if (pattern?.type === 'Identifier') return [[pattern.name, path]];
  if (pattern?.type === 'ArrayPattern')
    return pattern.elements.flatMap((element, at) => pathsIn(element, `${path}[${at}]`));
  if (pattern?.type !== 'ObjectPattern') return [];
  return pattern.properties.flatMap((property) => {
    if (property.type !== 'Property') return [];
    const key = property.key as { name?: string; value?: unknown };
    return pathsIn(property.value, `${path}.${key.name ?? String(key.value)}`);
  });
}
