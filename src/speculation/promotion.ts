// A statement such as `image.append(pixel)`, or a `results.push(r)` in a function that the body calls, shows only at
// run time that it carries state. After a conflict it is promoted: from then on it is ordered.
import type { StateUse } from '../compiler/accesses.js';
import { functionBody, type Body } from '../compiler/body.js';
import { variableOf } from '../compiler/paths.js';
import type { Unit } from '../compiler/unit.js';
import type { Capture } from '../heap/capture.js';
import { isObject } from '../heap/graph.js';
import { strictnessOf, unitOf } from '../heap/units.js';
import type { Scope, Variables } from '../heap/variables.js';
import { areCompatible, plainClaims } from './claims.js';
import { peekRoot } from './peek.js';
import { OrderingPlan, outlineOf, planFor, type Learned, type OrderedCallee } from './plan.js';

interface BodyInScope {
  readonly body: Body;
  readonly scope: Scope;
}

interface PromotedCallee {
  readonly fn: object;
  readonly body: Body;
  readonly prefix: string;
  readonly promoted: Set<string>;
}

interface Promotions {
  /** Closures of one text come and go, so only the latest is kept. */
  readonly callees: Map<Unit, PromotedCallee>;
  last?: OrderingPlan;
}

/** State that more functions than this use is seldom a mere result. */
const MOST_USERS = 8;

const promotionsByLoop = new WeakMap<Learned, Promotions>();

/** Orders the statements that lead to the node in which iterations met, if the workers are left something to do. */
export function promote(
  { code, capture, plan }: { code: BodyInScope; capture: Capture; plan: OrderingPlan },
  knowledge: Learned,
  id: number,
): boolean {
  const holders = new Set<unknown>();
  for (let at = id; at >= 0; at = capture.origins.parents[at]!) holders.add(capture.nodes[at]);
  const mayOrder = (root: string): boolean => !plan.hints.banned.includes(root);
  if (promoteInCallees(capture, id, holders, knowledge, () => wholePlan(code, capture.variables, knowledge, mayOrder)))
    return true;
  const isNew = (root: string): boolean =>
    !knowledge.promoted.has(root) && !knowledge.banned.has(root) && !plan.roots.includes(root);
  for (const root of rootsLeadingTo(holders, code).filter(isNew)) {
    knowledge.promoted.add(root);
    const promoted = planFor(code.body, code.scope, knowledge, mayOrder);
    if (promoted.roots.includes(root) && promoted.leavesWorkToWorkers) return true;
    knowledge.promoted.delete(root);
  }
  return false;
}

function rootsLeadingTo(holders: ReadonlySet<unknown>, { body, scope }: BodyInScope): string[] {
  return outlineOf(body).promotableRoots.filter((root) => {
    const value = peekRoot(scope, root);
    return holders.has(isObject(value) ? value : scope.variable(variableOf(root)));
  });
}

/** All the callees that change the state are promoted together, or none. */
function promoteInCallees(
  capture: Capture,
  id: number,
  holders: ReadonlySet<unknown>,
  knowledge: Learned,
  planNow: () => OrderingPlan,
): boolean {
  // What holds a function only leads to the state through that function's code.
  const data = new Set<unknown>();
  for (const node of holders) {
    if (typeof node === 'function' && node !== capture.nodes[id]) break;
    data.add(node);
  }
  const users = capture.functions.slice(1).filter(({ variables }) => {
    return [...variables.values()].some(
      (variable) => data.has(variable) || (isObject(variable.read()) && data.has(variable.read())),
    );
  });
  if (users.length > MOST_USERS) return false;
  const promotions = promotionsByLoop.get(knowledge) ?? { callees: new Map<Unit, PromotedCallee>() };
  promotionsByLoop.set(knowledge, promotions);
  const { callees } = promotions;
  const candidates = users.flatMap(({ id: at, closure }, place) => {
    const fn = capture.nodes[at] as object;
    const unit = typeof fn === 'function' ? unitOf(fn) : undefined;
    if (!unit || unit.isMethod || unit.isClass) return [];
    const known = callees.get(unit);
    const { body, prefix } = known ?? { body: functionBody(unit), prefix: `callee ${callees.size}.${place}: ` };
    const isNew = (root: string): boolean => known?.fn !== fn || !known.promoted.has(root);
    const roots = rootsLeadingTo(data, { body, scope: closure.scope }).filter(isNew);
    return roots.length > 0 ? [{ fn, unit, body, prefix, known, roots }] : [];
  });
  if (candidates.length === 0) return false;

  // A function that has one sum or list often has more, and finding each by a conflict would cost a round.
  for (const takesAll of [true, false]) {
    for (const { fn, unit, body, prefix, known, roots } of candidates) {
      const others = takesAll ? outlineOf(body).uses.filter(accumulates) : [];
      const promoted = new Set([...(known?.promoted ?? []), ...roots, ...others.map(({ root }) => root)]);
      callees.set(unit, { fn, body, prefix, promoted });
    }
    const ordered = new Map(planNow().callees.map(({ fn, plan }) => [fn, plan.roots]));
    if (candidates.every(({ fn, roots }) => roots.every((root) => ordered.get(fn)?.includes(root)))) return true;
  }
  for (const { unit, known } of candidates) {
    if (known) callees.set(unit, known);
    else callees.delete(unit);
  }
  return false;
}

function accumulates({ assignment, method, rest }: StateUse): boolean {
  return rest.length === 0 && (assignment === 'update' || method === 'push');
}

/**
 * The plan of a body with those of its promoted callees. Nothing is known of who calls these, so their statements are
 * ordered only where no statement at all can throw or run other code. Throws a Refusal.
 */
export function wholePlan(
  { body, scope }: BodyInScope,
  variables: Variables,
  knowledge: Learned,
  mayOrder: (root: string) => boolean,
): OrderingPlan {
  const own = planFor(body, scope, knowledge, mayOrder);
  const promotions = promotionsByLoop.get(knowledge);
  if (!promotions?.callees.size || !own.split.isPlain || knowledge.hasEscapes || !plainClaims(own.uses, scope))
    return own;

  const callees: OrderedCallee[] = [];
  let firstStatement = own.statements.length;
  for (const { fn, body: ofCallee, prefix, promoted } of promotions.callees.values()) {
    const inner = variables.scopeOf(fn);
    const learned = { promoted, banned: new Set<string>(), hasEscapes: false };
    const isAllowed = (root: string): boolean => mayOrder(root) && !knowledge.banned.has(prefix + root);
    const plan = planFor(ofCallee, inner, learned, isAllowed, firstStatement);
    const callee = { fn, prefix, plan, scope: inner, isStrict: strictnessOf(fn, inner) !== false };
    if (plan.statements.length === 0 || !areCompatible([{ plan: own, scope }, ...callees, callee])) continue;
    callees.push(callee);
    firstStatement += plan.statements.length;
  }
  if (callees.length === 0) return own;
  const { last } = promotions;
  const isAsBefore = ({ plan, scope: inner }: OrderedCallee, at: number): boolean =>
    last!.callees[at]!.plan === plan && last!.callees[at]!.scope === inner;
  if (last?.split === own.split && last.callees.length === callees.length && callees.every(isAsBefore)) return last;
  return (promotions.last = new OrderingPlan(body, own.split, own.hints, callees));
}
