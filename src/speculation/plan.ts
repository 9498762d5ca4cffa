// The plan of a body: which statements are ordered, given what its variables hold and what earlier rounds have shown.
import { types } from 'node:util';
import { compileFunction } from 'node:vm';
import { cacheKey, readCache, writeCache } from '../cache/index.js';
import type { StateUse } from '../compiler/accesses.js';
import type { Body } from '../compiler/body.js';
import { UNKNOWN } from '../compiler/header.js';
import type { Strictness } from '../compiler/instrument/index.js';
import type { CallbackTaker, Hints } from '../compiler/ordered/infer.js';
import type { BodyOutline, SplitBody, SplitStatement } from '../compiler/ordered/split.js';
import { isWithin, variableOf } from '../compiler/paths.js';
import { parseUnit, type Unit } from '../compiler/unit.js';
import type { Capture } from '../heap/capture.js';
import { isObject } from '../heap/graph.js';
import { isNative } from '../heap/hosts.js';
import { accessOf } from '../heap/private-fields.js';
import type { TapeReader } from '../heap/tape.js';
import { Closure, unitOf } from '../heap/units.js';
import type { Scope, Variable } from '../heap/variables.js';
import { VIEW_CLASSES } from '../protocol/views.js';
import { refuse } from '../runtime/refusal.js';
import { isQuietlyAssignable, plainClaims } from './claims.js';
import type { Knowledge } from './knowledge.js';
import { peekMember, peekRoot } from './peek.js';

export interface Origin {
  readonly file: string;
  readonly line: number;
}

type Replay = (log: TapeReader, variables: readonly Variable[], privateField: typeof privateFieldOf) => number;
type Learned = Pick<Knowledge, 'promoted' | 'banned' | 'hasEscapes'>;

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

/** `mayOrder` says which roots are allowed to be ordered. Throws a Refusal. */
export function planFor(
  body: Body,
  scope: Scope,
  knowledge: Learned,
  mayOrder: (root: string) => boolean,
): OrderingPlan {
  const { uses } = outlineOf(body);
  // Without the loader, no variable can be assigned from outside its own code.
  const isUnassignable = ({ root, rest, assignment }: StateUse): boolean =>
    !!assignment && rest.length === 0 && !root.includes('.') && !scope.variable(root).write;
  const forbidden = uses.filter((use) => !mayOrder(use.root) || isUnassignable(use)).map(({ root }) => root);
  const banned = new Set([...knowledge.banned, ...forbidden]);
  const fixed = { ...hintsFromData(body, scope), promoted: [...knowledge.promoted].sort() };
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
      refuse('ordered-flows-back', 'An ordered statement could throw where the body would catch it.');
  }
}

/**
 * A statement such as `image.append(pixel)` shows only at run time that it carries state. Given the node in which
 * iterations met, this orders the statements that lead to it, where that leaves the workers something to do.
 */
export function promote(
  { code, capture, plan }: { code: { body: Body; scope: Scope }; capture: Capture; plan: OrderingPlan },
  knowledge: Learned,
  id: number,
): boolean {
  const { body, scope } = code;
  const holders = new Set<unknown>();
  for (let at = id; at >= 0; at = capture.origins.parents[at]!) holders.add(capture.nodes[at]);
  const holdsIt = (root: string): boolean => {
    const value = peekRoot(scope, root);
    return holders.has(isObject(value) ? value : scope.variable(variableOf(root)));
  };
  const isNew = (root: string): boolean =>
    !knowledge.promoted.has(root) && !knowledge.banned.has(root) && !plan.roots.includes(root);
  for (const root of outlineOf(body).promotableRoots.filter((each) => isNew(each) && holdsIt(each))) {
    knowledge.promoted.add(root);
    const promoted = planFor(body, scope, knowledge, (each) => !plan.hints.banned.includes(each));
    if (promoted.roots.includes(root) && promoted.leavesWorkToWorkers) return true;
    knowledge.promoted.delete(root);
  }
  return false;
}

export class OrderingPlan {
  /** The outer state that the main thread's parts use. */
  readonly uses: readonly StateUse[];
  readonly #replays = new Map<string, Replay>();
  #workerUnit: Unit | undefined;

  constructor(
    readonly body: Body,
    readonly split: SplitBody,
    readonly hints: Hints,
  ) {
    this.uses = split.statements.flatMap(({ uses }) => uses);
  }

  get statements(): readonly SplitStatement[] {
    return this.split.statements;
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
    return new Closure((this.#workerUnit ??= parseUnit(this.split.worker.source)!), scope, strict);
  }

  /** Whether the data, as it now is, would have the body split in the same way. */
  fits(scope: Scope, knowledge: Learned): boolean {
    const { worker, replay } = splitOf(this.body, { ...this.hints, ...hintsFromData(this.body, scope) });
    const isSame = worker.source === this.split.worker.source && replay.code === this.split.replay.code;
    return isSame && this.unfitStatements(scope, knowledge).length === 0;
  }

  /** Those that the main thread could not replay as the body would have run them. */
  unfitStatements(scope: Scope, { hasEscapes }: Learned): SplitStatement[] {
    // An array's key may turn out to be `length`, which refuses most values.
    const mayHitLength = ({ root, rest }: StateUse): boolean => rest.length > 0 && Array.isArray(peekRoot(scope, root));
    const { statements, uses } = this;
    const mayThrow =
      statements.some(({ mayBeCaught }) => mayBeCaught) &&
      (!this.split.isPlain || hasEscapes || uses.some(mayHitLength) || !plainClaims(uses, scope));
    return statements.filter(
      ({ awaits, mayBeCaught, trustsForEach }) =>
        awaits || (mayBeCaught && mayThrow) || (trustsForEach && isForEachPatched()),
    );
  }

  /** The roots for whose sake the main thread uses a path: its own, or else those of the statements that name it. */
  rootsAround(path: string): string[] {
    const own = this.roots.filter((root) => isWithin(path, root) || isWithin(root, path));
    if (own.length > 0) return own;
    const users = this.statements.filter(({ uses }) => uses.some(({ root }) => root === path));
    const beside = users.flatMap(({ uses }) => uses);
    return this.roots.filter((root) => beside.some((use) => isWithin(use.root, root)));
  }

  /** `isAlone` says that no other code can run meanwhile. */
  replay(scope: Scope, strict: boolean, isAlone: boolean, origin: Origin): ((log: TapeReader) => number) | undefined {
    if (this.statements.length === 0) return undefined;
    const { replay } = this.split;
    const code = (strict ? '"use strict";' : '') + (isAlone ? replay.codeAlone : replay.code);
    if (!this.#replays.has(code)) {
      const options = { filename: origin.file, lineOffset: origin.line - 1 };
      this.#replays.set(code, compileFunction(code, ['__pfLog', '__pfVariables', '__pfPrivate'], options) as Replay);
    }
    const run = this.#replays.get(code)!;
    const variables = replay.variables.map((name) => scope.variable(name));
    return (log) => {
      try {
        return run(log, variables, privateFieldOf);
      } catch (error) {
        if (error instanceof TypeError && String(error.message).includes('__pf'))
          error.message = this.#asWritten(error.message);
        throw error;
      }
    };
  }

  /** The engine quotes the code that failed. */
  #asWritten(message: string): string {
    const holes = this.statements.length === 1 ? this.statements[0]!.holes : [];
    const nameAt = (_: string, slot: string): string => this.split.replay.variables[Number(slot)]!;
    return message
      .replace(/__pfCall(\d+)\(\.\.\.\)/g, nameAt)
      .replace(/__pf[VL](\d+)(?:\.v\b)?/g, nameAt)
      .replace(/__pfH(\d+)/g, (all, at: string) => holes[Number(at)] ?? all);
  }
}

function isForEachPatched(): boolean {
  return [Array, Map, Set, ...VIEW_CLASSES].some(({ prototype }) => {
    const forEach = peekMember(prototype, 'forEach');
    return forEach === UNKNOWN || (typeof forEach === 'function' && !isNative(forEach));
  });
}

export function privateFieldOf(owner: object, name: string): { v: unknown } {
  const access = accessOf(owner, name);
  if (!access) throw new TypeError(`Cannot read private member ${name} from an object whose class did not declare it`);
  return {
    get v(): unknown {
      return access[1](owner);
    },
    set v(value: unknown) {
      access[2](owner, value);
    },
  };
}
