// A section is the piece of a body that is ordered as one: some statements that follow one another in a block, or an
// expression whose value nothing uses. This file finds the smallest one around a use of state, and says which cannot be.
import type { Body } from '../body.js';
import { fateOf } from '../flow.js';
import { pathOf } from '../paths.js';
import { blockOf, identifierOf, isReassigned, keywordOf } from '../scopes.js';
import { ancestorsOf, contains, findNode, isFunction, isLoop, targetsOf, walk } from '../syntax.js';
import type { FunctionNode, Node, NodeOf, Tree } from '../syntax.js';
import { outerNameOf, type Unit } from '../unit.js';

export interface OrderedSection {
  readonly nodes: readonly Node[];
  readonly start: number;
  readonly end: number;
  /** Marked with `@ordered`. */
  readonly isExplicit: boolean;
}

/** Built-ins whose calls take little time, and none of which is a loop's own state. */
export const QUICK_GLOBAL =
  /^(Math|Number|String|BigInt|Boolean|Array|Object|Date|parseInt|parseFloat|console|process|Map|Set|\w+\d+Array)$/;
const QUICK_METHOD =
  /^(push|unshift|add|set|get|has|delete|at|slice|concat|join|includes|indexOf|pad(Start|End)|to(Fixed|String|Precision))$/;

/** A guess, by its name, that a call may take a good part of an iteration's time. */
export function mayBeWork(unit: Unit, node: Node): boolean {
  if (node.type !== 'CallExpression' && node.type !== 'NewExpression') return false;
  const { base, steps } = pathOf(node.callee);
  const method = steps.at(-1);
  return (
    !QUICK_GLOBAL.test(outerNameOf(unit, base) ?? '') && !(typeof method === 'string' && QUICK_METHOD.test(method))
  );
}

export function sectionOf(nodes: readonly Node[], isExplicit = false): OrderedSection {
  return { nodes, start: nodes[0]!.start, end: nodes.at(-1)!.end, isExplicit };
}

export function isStatement({ type }: Node): boolean {
  return /Statement$|Declaration$/.test(type);
}

/** The nodes of the body around a section, innermost first. */
export function around({ unit, region }: Body, section: OrderedSection): Node[] {
  return [...ancestorsOf(unit.tree, section.nodes[0]!)].filter((node) => contains(region, node));
}

/** Whether one section lies in a function that another makes. Workers may then run the function, and log the one. */
export function isInFunctionOf(tree: Tree, outer: OrderedSection, node: Node): boolean {
  return [...ancestorsOf(tree, node)].some((each) => isFunction(each) && contains(outer, each));
}

/** The call to which a function is passed, where it is written. */
export function callTaking(tree: Tree, fn: Node): NodeOf<'CallExpression'> | undefined {
  const call = tree.parentOf(fn);
  const isPassed = call?.type === 'CallExpression' && call.callee !== fn;
  return isPassed && call.arguments.every(({ type }) => type !== 'SpreadElement') ? call : undefined;
}

/** What stands before `.forEach(fn)`. */
export function forEachReceiver(tree: Tree, fn: FunctionNode): Node | undefined {
  const call = callTaking(tree, fn);
  if (fn.async || call?.arguments[0] !== fn || call.callee.type !== 'MemberExpression') return undefined;
  const isInChain = [...ancestorsOf(tree, call)].some(({ type }) => type === 'ChainExpression');
  const { object } = call.callee;
  return pathOf(call.callee).steps.at(-1) === 'forEach' && object.type !== 'Super' && !isInChain ? object : undefined;
}

/** `ignoresResult` says whether nothing looks at what a function returns. */
export function sectionAround(
  body: Body,
  use: Node,
  ignoresResult: (fn: FunctionNode) => boolean,
): OrderedSection | undefined {
  const { tree } = body.unit;
  for (const node of ancestorsOf(tree, use)) {
    if (!contains(body.region, node)) return undefined;
    if (isStatement(node)) return sectionFrom(body, node);
    const fate = fateOf(tree, node);
    const isUnused = fate === 'dropped' || (fate !== undefined && ignoresResult(fate));
    if (isUnused && tree.parentOf(node)!.type !== 'ExpressionStatement') return sectionOf([node]);
  }
  return undefined;
}

function sectionFrom({ unit, region }: Body, statement: Node): OrderedSection | undefined {
  const block = unit.tree.parentOf(statement)!;
  const following = block.type === 'BlockStatement' ? block.body.slice(block.body.indexOf(statement as never)) : [];
  if (statement.type === 'IfStatement' && statement.consequent.type === 'ContinueStatement' && following.length > 0) {
    // `if (score <= best) continue;` guards all that follows it. If that calls anything, it may be the loop's work.
    const hasWork = following.some((each) => findNode(each, (node) => mayBeWork(unit, node)));
    return hasWork ? undefined : sectionOf(following);
  }
  if (statement.type === 'ExpressionStatement' || statement.type === 'IfStatement') return sectionOf([statement]);
  if (statement.type !== 'VariableDeclaration' || following.length === 0 || !contains(region, block)) return undefined;

  // A declaration takes along the statements that use its variables.
  let last = 0;
  for (let index = 0; index <= last; index++) {
    const declaration = following[index]!;
    if (declaration.type !== 'VariableDeclaration') continue;
    for (const target of declaration.declarations.flatMap(({ id }) => targetsOf(id))) {
      const declared = unit.scopes.scopeOpenedBy(block)?.set.get((target as NodeOf<'Identifier'>).name);
      for (const use of (declared ?? unit.scopes.variableAt(target))?.references ?? []) {
        const user = following.findIndex((each) => contains(each, identifierOf(use)));
        last = Math.max(last, user);
      }
    }
  }
  return sectionOf(following.slice(0, last + 1));
}

/** Sections that overlap become one. Those in the functions of an inferred one stay apart, after it. */
export function merged(tree: Tree, sections: readonly OrderedSection[]): OrderedSection[] {
  const result: OrderedSection[] = [];
  for (const section of sections.toSorted((a, b) => a.start - b.start || b.end - a.end)) {
    const at = result.findLastIndex(({ end }) => end > section.start);
    const outer = result[at];
    const isApart = !outer || (!outer.isExplicit && isInFunctionOf(tree, outer, section.nodes[0]!));
    if (isApart) result.push(section);
    else if (outer.end < section.end) {
      result[at] = sectionOf([...new Set([...outer.nodes, ...section.nodes])], outer.isExplicit || section.isExplicit);
    }
  }
  return result;
}

/** Completes "It …". */
export function whyNotOrderable(body: Body, section: OrderedSection): string | undefined {
  if (section.isExplicit && around(body, section).some((node) => node.type === 'TryStatement'))
    return 'stands in a try statement, which could catch what it throws';
  let why: string | undefined;
  for (const statement of section.nodes) walk(statement, (node) => void (why ??= obstacleAt(body, section, node)));
  return why;
}

function obstacleAt({ unit, counters }: Body, section: OrderedSection, node: Node): string | undefined {
  const { tree, scopes } = unit;
  if (leaves(tree, section, node) && !isInFunctionOf(tree, section, node)) return 'decides where the iteration goes on';
  if (node.type === 'Super' || node.type === 'MetaProperty') return 'uses super or a meta property';
  const callee = node.type === 'CallExpression' ? node.callee : undefined;
  if (callee?.type === 'MemberExpression' && callee.property.type === 'PrivateIdentifier')
    return 'calls a private method';

  const reference = scopes.referenceAt(node);
  if (!reference) return undefined;
  const { name } = identifierOf(reference);
  const variable = outerNameOf(unit, node) ? undefined : reference.resolved;
  if (variable?.identifiers.some((id) => contains(section, id as unknown as Node))) {
    const isUsedOutside =
      !contains(section, blockOf(variable.scope)) &&
      variable.references.some((use) => !contains(section, identifierOf(use)));
    return isUsedOutside ? `declares ${name}, which the rest of the body uses` : undefined;
  }
  const isCounter = counters.includes(name);
  if (reference.isWrite() && (variable || isCounter)) return `assigns ${name}, which belongs to the iteration`;
  // A closure made on the main thread would keep a copy of the iteration's variable.
  const changes = variable ? !isCounter && (isReassigned(variable) || keywordOf(variable) === 'var') : isCounter;
  return changes && isInFunctionOf(tree, section, node) ? `makes a closure over ${name}, which changes` : undefined;
}

/** An inferred statement may await, if that turns out to be in one of its holes. */
function leaves(tree: Tree, section: OrderedSection, node: Node): boolean {
  if (node.type === 'AwaitExpression') return section.isExplicit;
  if (node.type === 'ReturnStatement' || node.type === 'YieldExpression') return true;
  if (node.type !== 'BreakStatement' && node.type !== 'ContinueStatement') return false;
  const target = [...ancestorsOf(tree, node)].find((outer) => {
    if (node.label) return outer.type === 'LabeledStatement' && outer.label.name === node.label.name;
    return isLoop(outer) || (outer.type === 'SwitchStatement' && node.type === 'BreakStatement');
  });
  if (!target) return true;
  if (contains(section, target)) return false;
  return node.type === 'BreakStatement' || !!node.label || !endsBody(tree, section, target);
}

/** Then to continue is only to end the section. */
function endsBody(tree: Tree, section: OrderedSection, loop: Node): boolean {
  let last = section.nodes.at(-1)!;
  for (let outer = tree.parentOf(last)!; outer !== loop; outer = tree.parentOf(outer)!) {
    if (outer.type !== 'BlockStatement' || outer.body.at(-1) !== last) return false;
    last = outer;
  }
  return true;
}
