// The read/write analysis. One walk over a function lists every access path in it, and what is done with it there.
// Ordered statements, write summaries, index bounds and `parfor loops` are all worked out from that list.
//
//   counts[key(x)] += 1;     counts[…] is updated, key is called, x is read
import type { Body } from './body.js';
import { leadingNames, MUTATING_METHOD, pathOf, type AccessPath } from './paths.js';
import { onlyValueOf } from './scopes.js';
import { assignedBy, contains, walk, type Node, type NodeOf } from './syntax.js';
import { outerNameOf, type Unit } from './unit.js';

/** A whole access path: `a.b[c]`, but not the `a.b` inside it. */
export interface PathUse extends AccessPath {
  readonly node: Node;
  /** The outer variable at which it starts, if it does. */
  readonly outer: string | undefined;
  /** The assignment, update, `delete` or loop head whose target it is. */
  readonly assigner: Node | undefined;
  /** The call whose callee it is. */
  readonly call: NodeOf<'CallExpression' | 'NewExpression'> | undefined;
}

/** A use of state that outlives an iteration. It is plain data, so a plan that lists such uses can be stored. */
export interface StateUse {
  /** The variable and the names that follow it, without a called method's: `this.counts` for `this.counts.get(k)`. */
  readonly root: string;
  /** The steps after the root. A computed key is null. */
  readonly rest: readonly (string | null)[];
  readonly method?: string | undefined;
  /** A store does not look at the old value. */
  readonly assignment?: 'store' | 'update' | undefined;
}

/** Such a use, with its place in the tree. */
export interface Mention extends StateUse, Pick<PathUse, 'node' | 'assigner' | 'call'> {
  /** `rest`, with the expressions of its keys. */
  readonly keys: readonly (string | Node)[];
}

const usesByUnit = new WeakMap<Unit, readonly PathUse[]>();
const mentionsByBody = new WeakMap<Body, readonly Mention[]>();

/** In source order. */
export function pathUsesOf(unit: Unit): readonly PathUse[] {
  if (!usesByUnit.has(unit)) usesByUnit.set(unit, findPathUses(unit));
  return usesByUnit.get(unit)!;
}

function findPathUses(unit: Unit): PathUse[] {
  const uses: PathUse[] = [];
  const assigners = new Map<Node, Node>();
  const visit = (node: Node, parent: Node | undefined): void => {
    for (const target of assignedBy(node)) assigners.set(target, node);
    const isPath = node.type === 'MemberExpression' || node.type === 'ThisExpression' || unit.scopes.referenceAt(node);
    if (!isPath || (parent?.type === 'MemberExpression' && parent.object === node)) return;
    const { base, steps } = pathOf(node);
    const isCalled = (parent?.type === 'CallExpression' || parent?.type === 'NewExpression') && parent.callee === node;
    const call = isCalled ? parent : undefined;
    uses.push({ node, base, steps, outer: outerNameOf(unit, base), assigner: assigners.get(node), call });
  };
  for (const part of unit.parts) walk(part, visit);
  return uses;
}

/** The uses of outer state in some part of a body's unit. The loop's counters are not among them. */
export function mentionsIn(body: Body, code: { start: number; end: number } = body.region): Mention[] {
  if (!mentionsByBody.has(body)) {
    const ofState = pathUsesOf(body.unit).filter(({ outer }) => outer && !body.counters.includes(outer));
    mentionsByBody.set(body, ofState.map(mentionOf));
  }
  return mentionsByBody.get(body)!.filter(({ node }) => contains(code, node));
}

function mentionOf({ node, base, steps, outer, assigner, call }: PathUse): Mention {
  const last = steps.at(-1);
  const method = call?.type === 'CallExpression' && typeof last === 'string' ? last : undefined;
  const receiver = method === undefined ? steps : steps.slice(0, -1);
  const names = leadingNames({ base, steps: receiver });
  const keys = receiver.slice(names.length);
  const rest = keys.map((key) => (typeof key === 'string' ? key : null));
  const isStore = assigner?.type === 'AssignmentExpression' && assigner.operator === '=';
  const assignment = assigner && (isStore ? 'store' : 'update');
  return { root: [outer, ...names].join('.'), rest, method, assignment, node, keys, assigner, call };
}

export function withoutNodes({ root, rest, method, assignment }: StateUse): StateUse {
  return { root, rest, method, assignment };
}

export function isWrite({ assignment, method }: StateUse): boolean {
  return !!assignment || MUTATING_METHOD.test(method ?? '');
}

/** Whether this use of a root puts something into it without looking at what is there. */
export function onlyStores({ assignment, method, rest }: StateUse): boolean {
  if (rest.length > 0) return false;
  return method ? /^(push|unshift|add|set|delete|has)$/.test(method) : assignment === 'store';
}

/** Whether a key is a sum of multiples of a counter, so that each iteration is likely to have slots of its own. */
export function followsIteration(body: Body, key: Node): boolean {
  if (key.type === 'BinaryExpression' && /^[-+*]$/.test(key.operator)) {
    return followsIteration(body, key.left) || followsIteration(body, key.right);
  }
  if (key.type !== 'Identifier') return false;
  if (body.counters.includes(key.name) || body.indexName === key.name) return true;
  const value = onlyValueOf(body.unit.scopes.variableAt(key));
  return value !== undefined && value.end < key.start && followsIteration(body, value);
}
