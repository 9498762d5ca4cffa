// An ordered statement is split in two. A worker evaluates its holes and logs their values; the main thread runs the rest.
//
//   total += weight(i) * 2;     worker: log(weight(i) * 2)     main thread: total += hole0;
import { mentionsIn, onlyStores, type Mention, type StateUse } from '../accesses.js';
import type { Body } from '../body.js';
import { fateOf, isAlwaysEvaluated } from '../flow.js';
import { isWithin, pathOf } from '../paths.js';
import { assignedBy, childrenOf, contains, findNode, isFunction, memberName, thisOwnerOf } from '../syntax.js';
import type { Node, NodeOf } from '../syntax.js';
import { outerNameOf } from '../unit.js';
import { isInFunctionOf, type OrderedSection } from './sections.js';

export interface Hole {
  readonly node: Node;
  /** The value is only put somewhere, so what is inside it does not matter yet. */
  readonly isStored: boolean;
}

export interface OrderedStatement {
  readonly section: OrderedSection;
  readonly holes: readonly Hole[];
  /** The outer state that the main thread's part uses. */
  readonly mentions: readonly Mention[];
}

export interface Ordering {
  readonly sections: readonly OrderedSection[];
  /** The outer state that only ordered statements use. */
  readonly roots: readonly string[];
  /** Outer variables that belong to the iteration all the same. */
  readonly temporaries: readonly string[];
  /** The places that can be assigned without an exception, and without any code being run. */
  readonly quiet: readonly StateUse[];
}

const CONSTANT = /^(undefined|NaN|Infinity)$/;

export function splitStatements(body: Body, ordering: Ordering): OrderedStatement[] {
  const rooted = mentionsIn(body).filter((mention) => ordering.roots.some((root) => isWithin(mention.root, root)));
  const statements: OrderedStatement[] = [];
  for (const section of ordering.sections) {
    // It is in a function that the main thread makes, and so runs there as it is.
    if (isOnMainThread(statements, section)) continue;
    const nodes = holesOf(body, section, ordering, rooted);
    const mentions = mentionsIn(body, section).filter(({ node }) => !nodes.some((hole) => contains(hole, node)));
    const holes = nodes.map((node) => ({ node, isStored: isStored(body, node, rooted) }));
    statements.push({ section, mentions, holes });
  }
  return statements;
}

export function isOnMainThread(statements: readonly OrderedStatement[], code: { start: number; end: number }): boolean {
  return statements.some(
    ({ section, holes }) => contains(section, code) && !holes.some((hole) => contains(hole.node, code)),
  );
}

function holesOf(body: Body, section: OrderedSection, ordering: Ordering, rooted: readonly Mention[]): Node[] {
  const { unit, counters } = body;
  const { tree, scopes } = unit;
  const inner = ordering.sections.filter((other) => other !== section && contains(section, other));
  const isLoggedApart = (node: Node): boolean => inner.some((other) => contains(other, node));
  const carried = rooted.filter(({ node }) => contains(section, node) && !isLoggedApart(node));
  const isDeclaredIn = (code: OrderedSection | Node, node: Node): boolean =>
    !!scopes.variableAt(node)?.identifiers.some((id) => contains(code, id as unknown as Node));
  // The variables of a callback inside an expression are that expression's own affair.
  const reachesOut = (node: Node, part: Node): boolean =>
    (isDeclaredIn(section, part) && !isDeclaredIn(node, part)) ||
    (!isLoggedApart(part) && assignedBy(part).some((target) => !isDeclaredIn(node, pathOf(target).base)));
  const needsMainThread = (node: Node): boolean =>
    carried.some(({ node: use }) => contains(node, use) || (contains(use, node) && use.start === node.start)) ||
    !!findNode(node, (part) => reachesOut(node, part));
  const isOfIteration = (node: Node): boolean => {
    const outer = outerNameOf(unit, node);
    if (outer !== undefined) return counters.includes(outer) || ordering.temporaries.includes(outer);
    if (node.type === 'ThisExpression') return !contains(section, thisOwnerOf(tree, node));
    return !!scopes.referenceAt(node) && !isDeclaredIn(section, node);
  };
  // Once the main thread's part has acted, a hole would be evaluated too early, or when it should not be at all.
  let hasActed = false;
  const isHole = (node: Node, isCertain: boolean): boolean => {
    if (isOfIteration(node)) return true;
    const outer = outerNameOf(unit, node);
    if (CONSTANT.test(outer ?? '') || !isPlainValue(body, node) || needsMainThread(node)) return false;
    if (section.isExplicit) {
      const { base, steps } = pathOf(node);
      return isCertain && !hasActed && isOfIteration(base) && steps.every((step) => typeof step === 'string');
    }
    // A closure may run after the loop, and must then see an outer variable as it has become.
    return (isCertain && !hasActed) || (outer !== undefined && !isInFunctionOf(tree, section, node));
  };

  const holes: Node[] = [];
  const visit = (node: Node, isCertain: boolean): void => {
    if (!section.nodes.includes(node) && isHole(node, isCertain)) return void holes.push(node);
    for (const child of new Set(childrenOf(node))) {
      if (node.type === 'Property' && node.shorthand && child !== node.value) continue;
      visit(child, isCertain && isAlwaysEvaluated(node, child));
    }
    if (node.type === 'CallExpression') hasActed ||= !isReadOnlyCall(body, node);
    else if (assignedBy(node).length > 0) hasActed ||= !isQuietAssignment(node, carried, ordering);
    else hasActed ||= /^(Continue|Throw)Statement$|^(New|TaggedTemplate)Expression$/.test(node.type);
  };
  for (const node of section.nodes) visit(node, true);
  return holes;
}

/** An expression whose value is all that matters: no callee, target, key's name or literal. */
function isPlainValue({ unit }: Body, node: Node): boolean {
  const parent = unit.tree.parentOf(node)!;
  const isExpression = /Expression$|^TemplateLiteral$/.test(node.type);
  if (node.type === 'Identifier' ? !unit.scopes.referenceAt(node) : !isExpression) return false;
  if (mayHoldFunction(node) || parent.type === 'ExpressionStatement') return false;
  if (parent.type === 'VariableDeclarator') return parent.init === node;
  if (parent.type === 'MemberExpression') return parent.property === node || isWholeCall(node);
  if (parent.type === 'CallExpression' || parent.type === 'NewExpression') return parent.callee !== node;
  if (parent.type === 'UnaryExpression' && parent.operator === 'typeof') return false;
  const isTarget =
    /Pattern$|^RestElement$|^TaggedTemplate|^Chain/.test(parent.type) ||
    unit.tree.parentOf(parent)?.type === 'ObjectPattern';
  return !isTarget && !assignedBy(parent).includes(node);
}

/** A function cannot be logged. One that is passed to a call is unlikely to be part of the call's value. */
function mayHoldFunction(node: Node): boolean {
  if (isFunction(node) || node.type === 'ClassExpression') return true;
  return node.type !== 'CallExpression' && childrenOf(node).some(mayHoldFunction);
}

/** A call in an optional chain may end the chain, which its value alone does not show. */
function isWholeCall(node: Node): boolean {
  return node.type === 'CallExpression' && !findNode(node, (part) => 'optional' in part && part.optional);
}

function isReadOnlyCall({ unit }: Body, { callee }: NodeOf<'CallExpression'>): boolean {
  if (callee.type !== 'MemberExpression') return false;
  return outerNameOf(unit, callee.object) === 'Math' || /^(get|has)$/.test(memberName(callee) ?? '');
}

/**
 * `nextId++` and `groups[key] ??= []` neither throw nor run code, and workers keep away from what they change. So it
 * makes no difference whether a hole is evaluated before them or after.
 */
function isQuietAssignment(node: Node, carried: readonly Mention[], { quiet }: Ordering): boolean {
  const target = carried.find(({ assigner }) => assigner === node);
  if (!target || assignedBy(node).length > 1) return false;
  if (!quiet.some(({ root, rest }) => root === target.root && rest.length === target.rest.length)) return false;
  if (node.type === 'UpdateExpression') return target.rest.length === 0;
  if (node.type !== 'AssignmentExpression' || node.left !== target.node) return false;
  const addsNumber = target.rest.length === 0 && node.right.type === 'Literal' && node.right.bigint === undefined;
  return addsNumber || /^(\?\?|\|\|)?=$/.test(node.operator);
}

function isStored({ unit: { tree } }: Body, hole: Node, rooted: readonly Mention[]): boolean {
  let value = hole;
  let parent = tree.parentOf(hole)!;
  while (/^(Array|Object)Expression$/.test(parent.type) || (parent.type === 'Property' && parent.value === value)) {
    value = parent;
    parent = tree.parentOf(parent)!;
  }
  const isAssigned = parent.type === 'AssignmentExpression' && parent.operator === '=' && parent.right === value;
  const target = rooted.find(({ assigner, call }) => (isAssigned ? assigner : call) === parent);
  if (!target || target.rest.length > 0 || (isAssigned && tree.parentOf(target.node) !== parent)) return false;
  const isKey = parent.type === 'CallExpression' && parent.arguments[0] === value;
  if (isKey && /^(get|has|set|add|delete)$/.test(target.method ?? '')) return true;
  const isUnused = fateOf(tree, parent) !== undefined;
  return isUnused && rooted.every((other) => !isWithin(other.root, target.root) || onlyStores(other));
}
