// A body, split into the part that workers run and the ordered statements that the master replays.
import { compileFunction } from 'node:vm';
import type { Body } from '../compiler/body.js';
import type { Strictness } from '../compiler/instrument/index.js';
import { splitStatements, type OrderedStatement } from '../compiler/ordered/holes.js';
import { inferOrdering, mayBeCaught } from '../compiler/ordered/infer.js';
import { isWithin, mentionsIn, type Mention } from '../compiler/ordered/mentions.js';
import { arePlain, logCode, loggedParts, replayCode } from '../compiler/ordered/replay.js';
import { MUTATING_METHOD } from '../compiler/paths.js';
import { contains, findNode, isLoop, textOf, type Node } from '../compiler/syntax.js';
import { usesOf, type Uses } from '../compiler/unit.js';
import { accessOf } from '../heap/private-fields.js';
import type { TapeReader } from '../heap/tape.js';
import { Closure } from '../heap/units.js';
import type { Scope, Variable } from '../heap/variables.js';
import { plainClaims } from './claims.js';
import type { Knowledge } from './knowledge.js';
import { peekRoot } from './peek.js';
import { refuse } from '../runtime/refusal.js';

export interface Origin {
  readonly file: string;
  readonly line: number;
}

type Replay = (log: TapeReader, variables: readonly Variable[], privateField: typeof privateFieldOf) => number;

const plans = new WeakMap<Body, Map<string, OrderingPlan>>();
const mentionsByBody = new WeakMap<Body, Mention[]>();

function mentionsOf(body: Body): Mention[] {
  if (!mentionsByBody.has(body)) mentionsByBody.set(body, mentionsIn(body, body.region));
  return mentionsByBody.get(body)!;
}

/** `mayOrder` says which roots are allowed to be ordered. */
export function planFor(
  body: Body,
  scope: Scope,
  knowledge: Knowledge,
  mayOrder: (root: string) => boolean,
): OrderingPlan {
  const roots = [...new Set(mentionsOf(body).map(({ root }) => root))];
  const collections = roots.filter((root) => isCollection(peekRoot(scope, root)));
  const banned = new Set([...knowledge.banned, ...roots.filter((root) => !mayOrder(root))]);
  const key = JSON.stringify([collections, [...knowledge.promoted], [...banned]]);
  const known = plans.get(body) ?? new Map<string, OrderingPlan>();
  plans.set(body, known);
  if (!known.has(key)) {
    const ordering = inferOrdering(body, {
      isCollection: (root) => collections.includes(root),
      promoted: knowledge.promoted,
      banned,
    });
    if (ordering.fault) {
      const text = textOf(body.unit.tree, ordering.fault.node).split('\n')[0];
      refuse('ordered-flows-back', `The statement \`${text}\` cannot wait its turn: it ${ordering.fault.why}.`);
    }
    known.set(key, new OrderingPlan(body, splitStatements(body, ordering), ordering.roots));
  }
  const plan = known.get(key)!;
  // An array's key may turn out to be `length`, which refuses most values.
  const mayHitLength = ({ root, rest }: Mention): boolean => rest.length > 0 && Array.isArray(peekRoot(scope, root));
  const cannotThrow = (): boolean =>
    plan.isPlain && !knowledge.hasEscapes && !plan.mentions.some(mayHitLength) && !!plainClaims(plan.mentions, scope);
  const unfit = plan.statements.filter(
    (statement) => awaitsOnMaster(statement) || (mayBeCaught(body, statement.span) && !cannotThrow()),
  );
  if (unfit.length === 0) return plan;
  const unfitRoots = unfit.flatMap(({ mentions }) => mentions.map(({ root }) => root));
  return planFor(body, scope, knowledge, (root) => mayOrder(root) && !unfitRoots.some((each) => isWithin(each, root)));
}

function awaitsOnMaster({ span, holes }: OrderedStatement): boolean {
  const isLeft = (node: Node): boolean =>
    node.type === 'AwaitExpression' && !holes.some((hole) => contains(hole.node, node));
  return span.nodes.some((node) => findNode(node, isLeft, true));
}

function isCollection(value: unknown): boolean {
  return Array.isArray(value) || value instanceof Map || value instanceof Set;
}

export class OrderingPlan {
  /** The outer state that the master's parts use. */
  readonly mentions: readonly Mention[];
  readonly isPlain: boolean;
  readonly #uses: Uses;
  readonly #replays = new Map<boolean, { variables: readonly string[]; run: Replay }>();

  constructor(
    readonly body: Body,
    readonly statements: readonly OrderedStatement[],
    readonly roots: readonly string[],
  ) {
    this.mentions = statements.flatMap(({ mentions }) => mentions);
    this.isPlain = arePlain(statements);
    this.#uses = usesOf(body.unit, body.unit.parts, (node) => loggedParts(statements, node));
  }

  /** The workers' part. */
  closure(scope: Scope, strict: Strictness): Closure {
    return new Closure(this.body.unit, scope, strict, this.#uses, (node, emitter) =>
      logCode(this.statements, node, emitter),
    );
  }

  /** The writes to outer state that the workers' part spells out. */
  get writes(): Mention[] {
    const isWrite = ({ assignment, method }: Mention): boolean => !!assignment || MUTATING_METHOD.test(method ?? '');
    return mentionsOf(this.body).filter((mention) => isWrite(mention) && !this.#isOnMaster(mention.node));
  }

  get leavesWorkToWorkers(): boolean {
    const isWork = (node: Node): boolean => (isLoop(node) || node.type === 'CallExpression') && !this.#isOnMaster(node);
    return findNode(this.body.region, isWork) !== undefined;
  }

  /** The roots for whose sake the master uses a path: its own, or else those of the statements that name it. */
  rootsAround(path: string): string[] {
    const own = this.roots.filter((root) => isWithin(path, root) || isWithin(root, path));
    if (own.length > 0) return own;
    const users = this.statements.filter(({ mentions }) => mentions.some(({ root }) => root === path));
    const beside = users.flatMap(({ mentions }) => mentions);
    return this.roots.filter((root) => beside.some((mention) => isWithin(mention.root, root)));
  }

  /** `isAlone` says that no other code can run meanwhile. */
  replay(scope: Scope, strict: boolean, isAlone: boolean, origin: Origin): ((log: TapeReader) => number) | undefined {
    if (this.statements.length === 0) return undefined;
    if (!this.#replays.has(isAlone)) {
      const { variables, code } = replayCode(this.body, this.statements, strict, isAlone);
      const options = { filename: origin.file, lineOffset: origin.line - 1 };
      this.#replays.set(isAlone, {
        variables,
        run: compileFunction(code, ['__pfLog', '__pfVariables', '__pfPrivate'], options) as Replay,
      });
    }
    const { variables: names, run } = this.#replays.get(isAlone)!;
    const variables = names.map((name) => scope.variable(name));
    return (log) => {
      try {
        return run(log, variables, privateFieldOf);
      } catch (error) {
        if (error instanceof TypeError) error.message = this.#asWritten(error.message, names);
        throw error;
      }
    };
  }

  /** The engine quotes the code that failed. */
  #asWritten(message: string, names: readonly string[]): string {
    const holes = this.statements.length === 1 ? this.statements[0]!.holes : [];
    return message
      .replace(/__pfVariables\[(\d+)\]\.v(\.bind\(\.\.\.\))?/g, (_, slot: string) => names[Number(slot)]!)
      .replace(/__pfH(\d+)/g, (all, at: string) =>
        holes[Number(at)] ? textOf(this.body.unit.tree, holes[Number(at)]!.node) : all,
      );
  }

  #isOnMaster(node: Node): boolean {
    return this.statements.some(
      ({ span, holes }) => contains(span, node) && !holes.some((hole) => contains(hole.node, node)),
    );
  }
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
