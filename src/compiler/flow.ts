// What the shape of the code proves: what is evaluated for certain, what is assigned first, which values go unused.
import { pathUsesOf, type Mention } from './accesses.js';
import { identifierOf, isReassigned, type Variable } from './scopes.js';
import { ancestorsOf, childrenOf, contains, isFunction, isLoop } from './syntax.js';
import type { FunctionNode, Node, Tree } from './syntax.js';
import type { Unit } from './unit.js';

/** Whether a child is evaluated, before any later one is, whenever its parent runs to its end. */
export function isAlwaysEvaluated(parent: Node, child: Node): boolean {
  switch (parent.type) {
    case 'IfStatement':
    case 'ConditionalExpression':
      return child === parent.test;
    case 'LogicalExpression':
      return child === parent.left;
    case 'AssignmentExpression':
      // A pattern is taken apart after the value to its right has been evaluated.
      if (child === parent.left) return !child.type.endsWith('Pattern');
      return !/^(&&|\|\||\?\?)=$/.test(parent.operator);
    case 'VariableDeclarator':
      return child === parent.init;
    case 'ForStatement':
      return child === parent.init;
    case 'SwitchCase':
      return child !== parent.test;
    case 'CallExpression':
    case 'MemberExpression':
      // Anywhere in an optional chain, what follows the first link may be skipped.
      return child.start === parent.start || !hasOptionalLink(parent);
    default:
      return (
        !isFunction(parent) && !isLoop(parent) && !/^(Switch|Try|Class|AssignmentPattern|Labeled)/.test(parent.type)
      );
  }
}

function hasOptionalLink(node: Node): boolean {
  if (node.type === 'CallExpression') return node.optional || hasOptionalLink(node.callee);
  return node.type === 'MemberExpression' && (node.optional || hasOptionalLink(node.object));
}

/** Whether, in each run of the region, a place is assigned before it is read. `mentions` are all of that place's. */
export function isTemporary(tree: Tree, region: Node, mentions: readonly Mention[]): boolean {
  const setsIt = ({ assignment, assigner, rest }: Mention): boolean =>
    rest.length === 0 && !!assigner && (assignment === 'store' || isLoop(assigner));
  const setters = new Set(mentions.filter(setsIt).map(({ assigner }) => assigner!));
  const known = new Map<Node, boolean>();
  const alwaysSets = (node: Node | null | undefined): boolean => {
    if (!node) return false;
    if (!known.has(node)) {
      const isChoice = node.type === 'IfStatement' || node.type === 'ConditionalExpression';
      const sets =
        (setters.has(node) && !isLoop(node)) ||
        (isChoice && alwaysSets(node.consequent) && alwaysSets(node.alternate)) ||
        childrenOf(node).some((child) => isAlwaysEvaluated(node, child) && alwaysSets(child));
      known.set(node, sets);
    }
    return known.get(node)!;
  };
  const isSetBefore = ({ node: read }: Mention): boolean => {
    for (const outer of ancestorsOf(tree, read)) {
      // A declared function may be called before the statements above it have run.
      if (!contains(region, outer) || outer.type === 'FunctionDeclaration') return false;
      if (isLoop(outer) && setters.has(outer) && contains(outer.body, read)) return true;
      const earlier = childrenOf(outer).filter(({ end }) => end <= read.start);
      if (earlier.some((child) => isAlwaysEvaluated(outer, child) && alwaysSets(child))) return true;
    }
    return false;
  };
  return setters.size > 0 && mentions.every((mention) => setsIt(mention) || isSetBefore(mention));
}

/** Where an expression's value ends up, if no code of its own function looks at it: nowhere, or as that one's result. */
export function fateOf(tree: Tree, node: Node): 'dropped' | FunctionNode | undefined {
  const parent = tree.parentOf(node)!;
  switch (parent.type) {
    case 'ExpressionStatement':
      return 'dropped';
    case 'UnaryExpression':
      return parent.operator === 'void' ? 'dropped' : undefined;
    case 'SequenceExpression':
      return parent.expressions.at(-1) === node ? fateOf(tree, parent) : 'dropped';
    case 'LogicalExpression':
      return parent.right === node ? fateOf(tree, parent) : undefined;
    case 'ConditionalExpression':
      return parent.test === node ? undefined : fateOf(tree, parent);
    case 'ForStatement':
      return parent.update === node ? 'dropped' : undefined;
    case 'ArrowFunctionExpression':
      return parent.body === node ? parent : undefined;
    case 'ReturnStatement':
      return [...ancestorsOf(tree, parent)].find(isFunction);
    default:
      return undefined;
  }
}

/** Whether a function never looks at what the callback in one of its parameters returns. */
export function ignoresResultOf(unit: Unit, position: number): boolean {
  const { node: fn, tree, scopes } = unit;
  if (!isFunction(fn) || fn.params.some(({ type }) => type === 'RestElement')) return false;
  const parameter = fn.params[position];
  const name = parameter?.type === 'AssignmentPattern' ? parameter.left : parameter;
  const isHidden = pathUsesOf(unit).some(
    ({ base }) => base.type === 'Identifier' && /^(arguments|eval)$/.test(base.name),
  );
  const variable = name?.type === 'Identifier' ? scopes.scopeOpenedBy(fn)?.set.get(name.name) : undefined;
  if (!variable || isHidden) return false;

  const isItself = (callee: Node): boolean => {
    const own = scopes.variableAt(callee);
    return own?.identifiers[0] === (fn.id as unknown) && !!own && !isReassigned(own);
  };
  const isHarmless = (use: Node): boolean => {
    const parent = tree.parentOf(use)!;
    if (parent.type === 'CallExpression' && parent.callee === use) {
      const chain = tree.parentOf(parent)!;
      return fateOf(tree, chain.type === 'ChainExpression' ? chain : parent) === 'dropped';
    }
    if (parent.type === 'CallExpression') {
      const isSpread = parent.arguments.some(({ type }) => type === 'SpreadElement');
      return isItself(parent.callee) && parent.arguments[position] === use && !isSpread;
    }
    if (parent.type === 'LogicalExpression') return parent.operator === '&&' && parent.left === use;
    return use === name || /^(IfStatement|UnaryExpression|BinaryExpression)$/.test(parent.type);
  };
  return (variable as Variable).references.every((reference) => isHarmless(identifierOf(reference)));
}
