// Which statements wait for their turn on the main thread. This is only a guess at what will pay: each commit checks
// that the rest of the body did not use what they change.
//
//   const c = counts.get(k) ?? 0;    the seed is `counts.set`; every other use of `counts` must be ordered with it,
//   counts.set(k, c + 1);            and a declaration takes along the statements that use its variable
import { followsIteration, mentionsIn, pathUsesOf, type Mention } from '../accesses.js';
import type { Body } from '../body.js';
import { fateOf, isTemporary } from '../flow.js';
import { findMarkers } from '../markers.js';
import { isWithin, pathOf, variableOf } from '../paths.js';
import { blockOf } from '../scopes.js';
import { ancestorsOf, contains, findNode, isLoop, textOf, type FunctionNode, type Node } from '../syntax.js';
import { outerNameOf } from '../unit.js';
import { isOnMainThread, splitStatements, type OrderedStatement, type Ordering } from './holes.js';
import { callTaking, forEachReceiver, isInFunctionOf, mayBeWork, merged, QUICK_GLOBAL } from './sections.js';
import { sectionAround, sectionOf, whyNotOrderable, type OrderedSection } from './sections.js';

/** What the data, and earlier runs of the loop, have shown. It is plain data, as it is part of a plan's key. */
export interface Hints {
  /** Roots that hold an Array, a Map or a Set. */
  readonly collections: readonly string[];
  readonly quiet: Ordering['quiet'];
  /** Roots whose tracked writes have conflicted. */
  readonly promoted: readonly string[];
  /** Roots that must not be ordered. */
  readonly banned: readonly string[];
  /** The functions, among the body's `callbackTakers`, that never look at what their callback returns. */
  readonly ignoringResults: readonly CallbackTaker[];
  /** Whether workers are to make sure that each `forEach` around a statement is the built-in, which catches nothing. */
  readonly checksForEach?: boolean;
  /**
   * Given for a function that the body calls: the number of its first statement in the log. Only what has been promoted
   * is ordered there, and any caller may catch what it throws.
   */
  readonly firstStatement?: number;
}

/** An outer function to which the body passes a function that it makes, and the place of that argument. */
export interface CallbackTaker {
  readonly path: string;
  readonly position: number;
}

/** An `@ordered` statement that cannot be. */
export interface OrderingFault {
  readonly statement: string;
  /** Completes "It …". */
  readonly why: string;
}

export interface InferredOrdering extends Ordering {
  readonly fault?: OrderingFault;
}

type SeedGroup = Pick<Ordering, 'roots' | 'sections'>;

const COLLECTING_METHOD = /^(push|unshift|add|set|delete)$/;

export function inferOrdering(body: Body, hints: Hints): InferredOrdering {
  return new Inference(body, hints).run();
}

/** The roots that could be promoted: those of the assignments, and of the calls whose results are not used. */
export function promotableRoots(body: Body): string[] {
  const changes = mentionsIn(body).filter(({ assignment, call, root }) => {
    const isCommand = call?.type === 'CallExpression' && fateOf(body.unit.tree, call) !== undefined;
    return !QUICK_GLOBAL.test(root) && (assignment || isCommand);
  });
  return [...new Set(changes.map(({ root }) => root))];
}

export function takerOf(body: Body, fn: Node): CallbackTaker | undefined {
  const call = callTaking(body.unit.tree, fn);
  const callee = call && mentionsIn(body, call).find((mention) => mention.call === call);
  if (!callee || callee.rest.length > 0) return undefined;
  const path = callee.method === undefined ? callee.root : `${callee.root}.${callee.method}`;
  return { path, position: call.arguments.indexOf(fn as never) };
}

export function isKnownTaker({ ignoringResults }: Hints, taker: CallbackTaker | undefined): boolean {
  return ignoringResults.some(({ path, position }) => path === taker?.path && position === taker.position);
}

/** Whether workers have anything left to do that may take time. */
export function leavesWork(body: Body, statements: readonly OrderedStatement[]): boolean {
  const { unit, region } = body;
  const isOwnCall = (node: Node): boolean => textOf(unit.tree, node).startsWith('__pf');
  const isWork = (node: Node): boolean => isLoop(node) || (node.type === 'CallExpression' && !isOwnCall(node));
  return findNode(region, (node) => isWork(node) && !isOnMainThread(statements, node)) !== undefined;
}

class Inference {
  readonly #mentions: readonly Mention[];
  readonly #explicit: OrderedSection[] = [];

  constructor(
    private readonly body: Body,
    private readonly hints: Hints,
  ) {
    this.#mentions = mentionsIn(body);
  }

  run(): InferredOrdering {
    const { body, hints } = this;
    const isCallee = hints.firstStatement !== undefined;
    for (const { name, statement } of isCallee ? [] : findMarkers(body.unit.tree)) {
      if (name !== 'ordered' || !statement || !contains(body.region, statement)) continue;
      const section = sectionOf([statement], true);
      const why = whyNotOrderable(body, section);
      const text = textOf(body.unit.tree, statement).split('\n', 1)[0]!;
      if (why) return { ...this.#orderingOf({ roots: [], sections: [] }), fault: { statement: text, why } };
      this.#explicit.push(section);
    }
    const sections = [...this.#explicit];
    const roots = new Set<string>();
    const seeds = this.#mentions.filter((mention) => this.#isSeed(mention));
    // Those in callbacks come first, so that the statement which makes the callback need not take it along.
    const depthOf = ({ node }: Mention): number =>
      Number(isInFunctionOf(body.unit.tree, sectionOf([body.region]), node));
    for (const seed of new Set(seeds.toSorted((a, b) => depthOf(b) - depthOf(a)).map(({ root }) => root))) {
      const group = roots.has(seed) ? undefined : this.#groupOf(seed, { roots: [...roots], sections });
      for (const root of group?.roots ?? []) roots.add(root);
      sections.push(...(group?.sections ?? []));
    }
    for (const { node, root, method } of this.#mentions) {
      // A worker cannot know which file a descriptor stands for.
      if ((method ?? root) !== 'writeSync' || isCallee || hints.banned.includes(root)) continue;
      const section = this.#sectionAround(node);
      if (section?.nodes[0]!.type === 'ExpressionStatement') sections.push(section);
    }
    return this.#orderingOf({ roots: [...roots], sections });
  }

  #orderingOf({ roots, sections }: SeedGroup): Ordering {
    const { unit, region, uncaptured } = this.body;
    const all = mentionsIn(this.body, unit.node);
    const isOfIteration = (name: string): boolean => {
      const own = all.filter(({ root }) => variableOf(root) === name);
      const isOrdered = own.some(({ node, assignment }) => assignment && sections.some((each) => contains(each, node)));
      if (isOrdered || roots.some((root) => variableOf(root) === name)) return false;
      // `point.x = 0` reads `point`.
      const uses = own.map((use) => (use.root === name ? use : { ...use, assignment: undefined, assigner: undefined }));
      return own.every(({ node }) => contains(region, node)) && isTemporary(unit.tree, region, uses);
    };
    const candidates = uncaptured.filter(({ constant, unseenAfterThrow }) => unseenAfterThrow && !constant);
    const temporaries = candidates.map(({ name }) => name).filter(isOfIteration);
    return { roots, sections: merged(unit.tree, sections), temporaries, quiet: this.hints.quiet };
  }

  #isSeed(mention: Mention): boolean {
    const { root, rest, method, assigner } = mention;
    if (this.hints.promoted.includes(root)) return true;
    if (this.hints.firstStatement !== undefined) return false;
    if (method) return rest.length > 0 ? method === 'push' && !this.#hasOwnSlot(mention) : this.#collects(mention);
    if (!assigner || this.#hasOwnSlot(mention)) return false;
    const same = this.#mentions.filter((other) => isWithin(other.root, root));
    const readsItself = (node: Node): boolean => same.some((other) => !other.assignment && contains(node, other.node));
    const isBlind = (use: Mention): boolean =>
      !!use.assigner && (isLoop(use.assigner) || (use.assignment === 'store' && !readsItself(use.assigner)));
    // What is assigned before it is read is a temporary.
    if (isBlind(same[0]!)) return false;
    if (!isBlind(mention)) return true;
    const isTestOfIt = (node: Node): boolean =>
      ('test' in node && !isLoop(node) && !!node.test && readsItself(node.test)) ||
      (node.type === 'LogicalExpression' && readsItself(node.left));
    return [...ancestorsOf(this.body.unit.tree, assigner)].some(isTestOfIt);
  }

  #collects({ root, method }: Mention): boolean {
    return COLLECTING_METHOD.test(method ?? '') && this.hints.collections.includes(root);
  }

  /**
   * Whether iterations are likely to change different slots. Tracked writes then cost the main thread one store for
   * each slot, and ordered statements one for each time that they run. A wrong guess ends in a conflict, which promotes.
   */
  #hasOwnSlot({ keys, node, method }: Mention): boolean {
    const { unit, region } = this.body;
    const computed = keys.filter((key) => typeof key !== 'string');
    if (computed.some((key) => followsIteration(this.body, key))) return true;
    const loop = [...ancestorsOf(unit.tree, node)].find((outer) => isLoop(outer) && contains(region, outer));
    const [key] = computed;
    if (!loop || !key || method) return false;
    // As in `for (const other of all) forces[body.id].x += …`: the inner loop keeps to one slot.
    const parts = pathUsesOf(unit).filter((use) => contains(key, use.node));
    const variables = parts.map(({ base, call }) => (call ? undefined : unit.scopes.variableAt(base)));
    const isSteady = (variable: (typeof variables)[number]): boolean =>
      !!variable &&
      !contains(loop, blockOf(variable.scope)) &&
      !variable.references.some((use) => use.isWrite() && contains(loop, use.identifier as unknown as Node));
    return variables.length > 0 && variables.every(isSteady);
  }

  #sectionAround(use: Node): OrderedSection | undefined {
    const section = sectionAround(this.body, use, (fn) => this.#ignoresResult(fn));
    return section && !whyNotOrderable(this.body, section) ? section : undefined;
  }

  /** Workers check that a `forEach` is the built-in one. */
  #ignoresResult(fn: FunctionNode): boolean {
    const { body } = this;
    if (fn === body.unit.node) return !!body.dropsResult;
    if (fn.async || fn.generator) return false;
    const taker = takerOf(body, fn);
    if (isKnownTaker(this.hints, taker)) return true;
    const isOwnClass = !!taker && !this.hints.collections.includes(taker.path.replace(/\.forEach$/, ''));
    return !isOwnClass && !!forEachReceiver(body.unit.tree, fn);
  }

  /** Everything that must be ordered along with one root; undefined if some of it cannot be, or should not. */
  #groupOf(seed: string, settled: SeedGroup): SeedGroup | undefined {
    const { tree } = this.body.unit;
    const roots = new Set([seed]);
    const sections: OrderedSection[] = [];
    const isIn = (section: OrderedSection, node: Node): boolean =>
      contains(section, node) && (section.isExplicit || !isInFunctionOf(tree, section, node));
    for (const root of roots) {
      if (this.hints.banned.includes(root)) return undefined;
      for (const { node } of this.#mentions.filter((mention) => isWithin(mention.root, root))) {
        if ([...this.#explicit, ...sections].some((section) => isIn(section, node))) continue;
        const section = this.#sectionAround(node);
        if (!section && sections.some((each) => contains(each, node))) continue;
        if (!section) return undefined;
        sections.push(section);
        const changes = mentionsIn(this.body, section).filter((other) => other.assignment || this.#collects(other));
        for (const other of changes) roots.add(other.root);
      }
    }
    const group = { roots: [...roots], sections };
    return this.#takesWorkAway(seed, group, settled) ? undefined : group;
  }

  /** Whether the main thread's part is likely to hold the very work that should be shared. */
  #takesWorkAway(seed: string, group: SeedGroup, settled: SeedGroup): boolean {
    const { body } = this;
    const { unit } = body;
    const roots = [...settled.roots, ...group.roots];
    const statements = splitStatements(
      body,
      this.#orderingOf({ roots, sections: [...settled.sections, ...group.sections] }),
    );
    const findOnMainThread = (test: (node: Node) => boolean): boolean =>
      group.sections.some(({ nodes }) =>
        nodes.some((top) => findNode(top, (node) => test(node) && isOnMainThread(statements, node))),
      );
    if (findOnMainThread(isLoop)) return true;

    const rooted = this.#mentions.filter((mention) => group.roots.some((root) => isWithin(mention.root, root)));
    const hasState = (node: Node): boolean => rooted.some((mention) => contains(node, mention.node));
    // A method of the carried state, such as `image.append`, is the store itself.
    const isOtherWork = (node: Node): boolean => mayBeWork(unit, node) && 'callee' in node && !hasState(node.callee);
    if (!findOnMainThread(isOtherWork)) return false;
    if (!leavesWork(body, statements)) return true;
    const isHandedState = (node: Node): boolean =>
      isOtherWork(node) &&
      hasState(node) &&
      outerNameOf(unit, pathOf((node as { callee: Node }).callee).base) !== undefined;
    if (findOnMainThread(isHandedState)) {
      // `sum = combine(sum, work(i))` is worth ordering, but `state = work(state)` is not.
      const holes = statements
        .filter(({ mentions }) => mentions.some((each) => rooted.includes(each)))
        .flatMap((each) => each.holes);
      return !holes.some(({ node }) => findNode(node, (part) => mayBeWork(unit, part)));
    }
    // `if (!cache.has(key)) cache.set(key, work(key))` conflicts only where keys repeat, so it is tracked until it does.
    const isKeyed = rooted.some(
      ({ root, rest, method }) => root === seed && (rest.length > 0 || /^(get|has)$/.test(method ?? '')),
    );
    return isKeyed && !this.hints.promoted.includes(seed);
  }
}
