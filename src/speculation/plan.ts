// The plan of a body: which statements are ordered, given what its variables hold and what earlier rounds have shown.
import { types } from 'node:util';
import { cacheKey, readCache, writeCache } from '../cache/index.js';
import type { StateUse } from '../compiler/accesses.js';
import type { Body } from '../compiler/body.js';
import { UNKNOWN } from '../compiler/header.js';
import type { Strictness } from '../compiler/instrument/index.js';
import type { CallbackTaker, Hints } from '../compiler/ordered/infer.js';
import type { BodyOutline, SplitBody, SplitStatement } from '../compiler/ordered/split.js';
import { isWithin } from '../compiler/paths.js';
import { parseUnit, type Unit } from '../compiler/unit.js';
import { isNative } from '../heap/hosts.js';
import { Closure, unitOf } from '../heap/units.js';
import type { Scope } from '../heap/variables.js';
import { VIEW_CLASSES } from '../protocol/views.js';
import { refuse } from '../runtime/refusal.js';
import { isQuietlyAssignable, plainClaims } from './claims.js';
import type { Knowledge } from './knowledge.js';
import { peekMember, peekRoot } from './peek.js';
import { joined, replayOf, type Origin, type LogReplay } from './replay.js';

export { privateFieldOf, type Origin } from './replay.js';

export type Learned = Pick<Knowledge, 'promoted' | 'banned' | 'hasEscapes'>;

/** A function that the body calls, some of whose own statements are ordered. */
export interface OrderedCallee {
  readonly fn: object;
  /** Stands before its roots, to tell them from the body's. */
  readonly prefix: string;
  readonly plan: OrderingPlan;
  readonly scope: Scope;
  readonly isStrict: boolean;
}

// The analysis is loaded only where the cache lacks an answer.
const analysis = (): typeof import('../compiler/ordered/split.js') => require('../compiler/ordered/split.js');

const answersByBody = new WeakMap<Body, Map<string, unknown>>();
const plansByBody = new WeakMap<Body, OrderingPlan[]>();
const plansBySplit = new WeakMap<SplitBody, OrderingPlan>();

/** An answer that depends on nothing but a body's text and the question is kept in memory and on disk. */
function cached<Answer>(body: Body, question: unknown, work: () => Answer): Answer {
  const answers = answersByBody.get(body) ?? new Map<string, unknown>();
  answersByBody.set(body, answers);
  const text = JSON.stringify(question);
  if (!answers.has(text)) {
    const key = cacheKey('ordering', body.key, text);
    const stored = readCache(key);
    answers.set(text, stored ? JSON.parse(stored.toString()) : work());
    if (!stored) writeCache(key, JSON.stringify(answers.get(text)));
  }
  return answers.get(text) as Answer;
}

export function outlineOf(body: Body): BodyOutline {
  return cached(body, 'outline', () => analysis().outlineOf(body));
}

function splitOf(body: Body, hints: Hints): SplitBody {
  return cached(body, hints, () => analysis().splitBody(body, hints));
}

/** Hints that make no difference give the very same plan, so that a snapshot can be kept for as long as its plan is. */
function planOf(body: Body, split: SplitBody, hints: Hints): OrderingPlan {
  if (!plansBySplit.has(split)) {
    const known = plansByBody.get(body) ?? [];
    const same = known.find((plan) => JSON.stringify(plan.split) === JSON.stringify(split));
    plansBySplit.set(split, same ?? new OrderingPlan(body, split, hints));
    if (!same) plansByBody.set(body, [...known, plansBySplit.get(split)!]);
  }
  return plansBySplit.get(split)!;
}

/** The hints that come from the data. Apart from a table that is assigned in mid-statement, it looks into no object. */
function hintsFromData(body: Body, scope: Scope): Pick<Hints, 'collections' | 'quiet' | 'ignoringResults'> {
  const { uses, earlyAssignments, callbackTakers } = outlineOf(body);
  const receivers = new Set(uses.filter(({ method }) => method).map(({ root }) => root));
  const isCollection = (value: unknown): boolean => Array.isArray(value) || types.isMap(value) || types.isSet(value);
  const ignoresResult = ({ path, position }: CallbackTaker): boolean => {
    const fn = peekRoot(scope, path);
    const unit = typeof fn === 'function' && !types.isProxy(fn) ? unitOf(fn) : undefined;
    return !!unit && cached(body, [unit.source, position], () => analysis().ignoresResultOf(unit, position));
  };
  return {
    collections: [...receivers].filter((root) => isCollection(peekRoot(scope, root))),
    quiet: earlyAssignments.filter((use) => isQuietlyAssignable(use, scope)),
    ignoringResults: callbackTakers.filter(ignoresResult),
  };
}

/** `mayOrder` says which roots are allowed to be ordered. `firstStatement` is for a callee. Throws a Refusal. */
export function planFor(
  body: Body,
  scope: Scope,
  knowledge: Learned,
  mayOrder: (root: string) => boolean,
  firstStatement?: number,
): OrderingPlan {
  const { uses } = outlineOf(body);
  const forbidden = uses.map(({ root }) => root).filter((root) => !mayOrder(root));
  const banned = new Set([...knowledge.banned, ...forbidden]);
  const fixed = {
    ...hintsFromData(body, scope),
    ...(firstStatement !== undefined && { firstStatement }),
    promoted: [...knowledge.promoted].sort(),
  };
  for (let checksForEach = false; ;) {
    const hints: Hints = { ...fixed, banned: [...banned].sort(), checksForEach };
    const split = splitOf(body, hints);
    const { fault } = split;
    if (fault)
      refuse('ordered-flows-back', `The statement \`${fault.statement}\` cannot wait its turn: it ${fault.why}.`);
    const plan = planOf(body, split, hints);
    const unfit = plan.unfitStatements(scope, knowledge);
    if (unfit.length === 0) return plan;
    if (!checksForEach && unfit.some(({ mayBeCaught }) => mayBeCaught)) {
      checksForEach = true;
      continue;
    }
    const known = banned.size;
    for (const { root } of unfit.flatMap((statement) => statement.uses)) banned.add(root);
    for (const root of plan.roots) if ([...banned].some((each) => isWithin(each, root))) banned.add(root);
    if (banned.size === known)
      refuse('ordered-flows-back', 'An ordered statement assigns a variable that cannot be assigned.');
  }
}

export class OrderingPlan {
  /** The outer state that the main thread's parts use. */
  readonly uses: readonly StateUse[];
  #workerUnit: Unit | undefined;

  constructor(
    readonly body: Body,
    readonly split: SplitBody,
    readonly hints: Hints,
    readonly callees: readonly OrderedCallee[] = [],
  ) {
    this.uses = split.statements.flatMap(({ uses }) => uses);
  }

  /** By their numbers in a log. */
  get statements(): readonly SplitStatement[] {
    return [...this.split.statements, ...this.callees.flatMap(({ plan }) => plan.statements)];
  }

  get roots(): readonly string[] {
    return this.split.roots;
  }

  /** The writes to outer state that the workers' part spells out. */
  get writes(): readonly StateUse[] {
    return this.split.worker.writes;
  }

  get leavesWorkToWorkers(): boolean {
    return this.split.worker.hasWork;
  }

  /** The workers' part. */
  closure(scope: Scope, strict: Strictness): Closure {
    return new Closure(this.#unit, scope, strict);
  }

  /** What workers run in place of a function that the body calls, if that has ordered statements. */
  unitInPlaceOf(fn: object): Unit | undefined {
    const callee = this.callees.find((each) => each.fn === fn);
    return callee && callee.plan.#unit;
  }

  get #unit(): Unit {
    return (this.#workerUnit ??= parseUnit(this.split.worker.source)!);
  }

  /** Whether the data, as it now is, would have the body split in the same way. */
  fits(scope: Scope, knowledge: Learned): boolean {
    const { worker, replay } = splitOf(this.body, { ...this.hints, ...hintsFromData(this.body, scope) });
    const isSame = worker.source === this.split.worker.source && replay.code === this.split.replay.code;
    const calleesFit = this.callees.every((callee) => callee.plan.fits(callee.scope, knowledge));
    return isSame && calleesFit && this.unfitStatements(scope, knowledge).length === 0;
  }

  /** Those that the main thread could not replay as the body would have run them. */
  unfitStatements(scope: Scope, { hasEscapes }: Learned): SplitStatement[] {
    // An array's key may turn out to be `length`, which refuses most values.
    const mayHitLength = ({ root, rest }: StateUse): boolean => rest.length > 0 && Array.isArray(peekRoot(scope, root));
    const { uses } = this;
    const { statements } = this.split;
    const mayThrow =
      statements.some(({ mayBeCaught }) => mayBeCaught) &&
      (!this.split.isPlain || hasEscapes || uses.some(mayHitLength) || !plainClaims(uses, scope));
    const isUnassignable = ({ root, rest, assignment }: StateUse): boolean => {
      const variable = assignment && rest.length === 0 && !root.includes('.') ? scope.variable(root) : undefined;
      return !!variable && (variable.isAmbiguous || !variable.write);
    };
    return statements.filter(
      ({ awaits, mayBeCaught, trustsForEach, uses: own }) =>
        awaits || own.some(isUnassignable) || (mayBeCaught && mayThrow) || (trustsForEach && isForEachPatched()),
    );
  }

  /** The roots for whose sake the main thread uses a path: its own, or else those of the statements that name it. */
  rootsAround(path: string): string[] {
    if (this.callees.some(({ prefix }) => path.startsWith(prefix))) return [path];
    const own = this.roots.filter((root) => isWithin(path, root) || isWithin(root, path));
    if (own.length > 0) return own;
    const users = this.split.statements.filter(({ uses }) => uses.some(({ root }) => root === path));
    const beside = users.flatMap(({ uses }) => uses);
    return this.roots.filter((root) => beside.some((use) => isWithin(use.root, root)));
  }

  /** `isAlone` says that no other code can run meanwhile. */
  replay(scope: Scope, strict: boolean, isAlone: boolean, origin: Origin): LogReplay | undefined {
    if (this.statements.length === 0) return undefined;
    const own = replayOf(this.split, scope, strict, isAlone, origin);
    if (this.callees.length === 0) return own;
    const ofCallees = this.callees.map((callee) =>
      replayOf(callee.plan.split, callee.scope, callee.isStrict, isAlone, origin),
    );
    const splits = [this.split, ...this.callees.map(({ plan }) => plan.split)];
    return joined([own, ...ofCallees].flatMap((replay, at) => splits[at]!.statements.map(() => replay)));
  }
}

function isForEachPatched(): boolean {
  return [Array, Map, Set, ...VIEW_CLASSES].some(({ prototype }) => {
    const forEach = peekMember(prototype, 'forEach');
    return forEach === UNKNOWN || (typeof forEach === 'function' && !isNative(forEach));
  });
}
