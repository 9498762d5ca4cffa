// Which elements of an outer array a run of iterations can use. This is a proof, as nothing checks it on the worker.
//
//   for (let x = 0; x < w; x++) sum += pixels[y * w + x];     y in 10..19, w = 100: pixels[1000..2000]
import { pathUsesOf } from './accesses.js';
import type { Body } from './body.js';
import { blockOf, identifierOf, keywordOf, onlyValueOf, type Variable } from './scopes.js';
import { contains, findNode, type Node, type Tree } from './syntax.js';
import { outerNameOf } from './unit.js';

/** Both ends are included. */
export type Interval = readonly [number, number];

/** The values of what an index is made of. Undefined for one that may be anything. */
export interface Known {
  counter(name: string): Interval | undefined;
  /** An outer variable that holds a number, which no worker changes. */
  constant(name: string): number | undefined;
}

const MOST_DEFINITIONS = 8;
const ARITHMETIC = /^(Literal|Identifier|(Sequence|Update|Assignment|Binary|Unary)Expression)$/;

/** The indices of each outer variable that the code uses only as `a[index]`, or to read `a.length`. */
export function indicesIn({ unit }: Body): Map<string, Node[]> {
  const indices = new Map<string, Node[]>();
  const usedOtherwise = new Set<string>();
  for (const { base, steps, outer, assigner } of pathUsesOf(unit)) {
    if (outer === undefined) continue;
    const [key] = steps;
    const isLength = key === 'length' && !(assigner && steps.length === 1);
    if (key === undefined || isCalled(unit.tree, unit.tree.parentOf(base)!)) usedOtherwise.add(outer);
    else if (typeof key !== 'string') indices.set(outer, [...(indices.get(outer) ?? []), key]);
    else if (!isLength) usedOtherwise.add(outer);
  }
  for (const name of usedOtherwise) indices.delete(name);
  return indices;
}

/** The function would get the array as its `this`. */
function isCalled(tree: Tree, member: Node): boolean {
  const parent = tree.parentOf(member);
  if (parent?.type === 'ChainExpression') return isCalled(tree, parent);
  if (parent?.type === 'TaggedTemplateExpression') return parent.tag === member;
  return parent?.type === 'CallExpression' && parent.callee === member;
}

/** Whether the loop's counters move on a worker by the very steps that were predicted on the main thread. */
export function hasSteadySteps({ unit, update, counters }: Body, constant: Known['constant']): boolean {
  const isUnsteady = (node: Node): boolean => {
    const outer = outerNameOf(unit, node);
    if (outer !== undefined) return constant(outer) === undefined;
    if (node.type !== 'Identifier') return !ARITHMETIC.test(node.type);
    const variable = unit.scopes.variableAt(node);
    return !variable || !counters.includes(node.name) || !changesOnlyIn(variable, update!);
  };
  return !!update && !findNode(update, isUnsteady);
}

function changesOnlyIn({ references }: Variable, update: Node): boolean {
  return references.every((use) => !use.isWrite() || use.init || contains(update, identifierOf(use)));
}

/** Rounding never reverses an order, so arithmetic on the ends bounds that on the values between them. */
export function intervalOf(body: Body, index: Node, known: Known, depth = 0): Interval | undefined {
  const of = (node: Node): Interval | undefined => intervalOf(body, node, known, depth);
  switch (index.type) {
    case 'Literal':
      return typeof index.value === 'number' ? around([index.value]) : undefined;
    case 'Identifier':
      return depth < MOST_DEFINITIONS ? valuesOf(body, index, known, depth + 1) : undefined;
    case 'UnaryExpression': {
      const argument = index.operator === '-' ? of(index.argument) : undefined;
      return argument && [-argument[1], -argument[0]];
    }
    case 'BinaryExpression': {
      const [a, b] = [of(index.left), of(index.right)];
      if (!a || !b) return undefined;
      if (index.operator === '+') return around([a[0] + b[0], a[1] + b[1]]);
      if (index.operator === '-') return around([a[0] - b[1], a[1] - b[0]]);
      return index.operator === '*' ? around([a[0] * b[0], a[0] * b[1], a[1] * b[0], a[1] * b[1]]) : undefined;
    }
    default:
      return undefined;
  }
}

export function around(values: readonly number[]): Interval | undefined {
  return values.every(Number.isFinite) ? [Math.min(...values), Math.max(...values)] : undefined;
}

function valuesOf(
  body: Body,
  use: Extract<Node, { type: 'Identifier' }>,
  known: Known,
  depth: number,
): Interval | undefined {
  const { unit, region } = body;
  if (outerNameOf(unit, use) !== undefined) return around([known.constant(use.name) ?? NaN]);
  const variable = unit.scopes.variableAt(use);
  if (!variable || !/^(let|const)$/.test(keywordOf(variable) ?? '')) return undefined;
  const of = (node: Node | null | undefined): Interval | undefined =>
    node ? intervalOf(body, node, known, depth) : undefined;
  const loop = blockOf(variable.scope);
  const isCounter = loop.type === 'ForStatement' && loop.update && changesOnlyIn(variable, loop.update);
  if (!contains(region, loop)) return isCounter && contains(region, use) ? known.counter(use.name) : undefined;
  if (!isCounter || onlyValueOf(variable)) return of(onlyValueOf(variable));

  // In the body of `for (let x = first; x < limit; x += step)`.
  const { test, update } = loop;
  const isIt = (node: Node): boolean => unit.scopes.variableAt(node) === variable;
  const declarator = variable.defs[0]!.node as Extract<Node, { type: 'VariableDeclarator' }>;
  const adds = update?.type === 'AssignmentExpression' && update.operator === '+=' && isIt(update.left);
  const rises = adds
    ? (of(update.right)?.[0] ?? -1) >= 0
    : update?.type === 'UpdateExpression' && update.operator === '++' && isIt(update.argument);
  const isBounded = test?.type === 'BinaryExpression' && /^<=?$/.test(test.operator) && isIt(test.left);
  if (!rises || !isBounded || declarator.id.type !== 'Identifier' || !contains(loop.body, use)) return undefined;
  const [first, limit] = [of(declarator.init), of(test.right)];
  return first && limit && around([first[0], limit[1]]);
}
