// A body, split into the part that workers run and the ordered statements that the main thread replays. What this file
// returns is plain data that depends on nothing but the body's text and the hints, so it can be cached by content.
import { isWrite, mentionsIn, withoutNodes, type Mention, type StateUse } from '../accesses.js';
import type { Body } from '../body.js';
import { fateOf } from '../flow.js';
import { pathOf, variableOf } from '../paths.js';
import { contains, findNode, isFunction, textOf, walk, type Node } from '../syntax.js';
import { usesOf } from '../unit.js';
import { writesIn, type WriteSummary } from '../writes.js';
import { replayCode, replayVariables, workerSource } from './code.js';
import { isOnMainThread, splitStatements, type OrderedStatement } from './holes.js';
import { inferOrdering, isKnownTaker, leavesWork, promotableRoots, takerOf } from './infer.js';
import type { CallbackTaker, Hints, OrderingFault } from './infer.js';
import { quoteOfHole } from './quote.js';
import { around, forEachReceiver, isStatement } from './sections.js';

export { ignoresResultOf } from '../flow.js';

/** What must be known of a body before it is split: about what to give hints. */
export interface BodyOutline {
  /** Each use of outer state, the loop's head included. */
  readonly uses: readonly StateUse[];
  readonly promotableRoots: readonly string[];
  /** The assignments that may come before a hole in their statement. */
  readonly earlyAssignments: readonly StateUse[];
  /** Only those that are passed a function which may change outer state. */
  readonly callbackTakers: readonly CallbackTaker[];
}

export interface SplitStatement {
  /** The text of each. */
  readonly holes: readonly string[];
  /** The outer state that the main thread's part uses. */
  readonly uses: readonly StateUse[];
  /** Whether the body could catch what it throws, which on the main thread it could not. */
  readonly mayBeCaught: boolean;
  /** Whether the main thread's part would have to wait, which a replay cannot. */
  readonly awaits: boolean;
  /** Whether it relies on a `forEach` being the language's own. */
  readonly trustsForEach: boolean;
  /** Whether it reads state before a hole that may run code. */
  readonly readsEarly: boolean;
}

export interface SplitBody {
  readonly fault?: OrderingFault | undefined;
  /** The outer state that only ordered statements use. */
  readonly roots: readonly string[];
  readonly statements: readonly SplitStatement[];
  /** Whether the main thread's parts, given plain data, can neither throw nor run other code nor look inside a hole. */
  readonly isPlain: boolean;
  /** The outer functions that must stay what they are, since their text has been relied on. */
  readonly reliesOn: readonly string[];
  readonly worker: {
    readonly source: string;
    /** The writes to outer state that it spells out. */
    readonly writes: readonly StateUse[];
    readonly hasWork: boolean;
  };
  readonly replay: {
    /** By the number in a hole's name: how the engine would have quoted the hole in an error's message. */
    readonly quotes: readonly string[];
    /** For `reduce`: what the callback calls its accumulator. */
    readonly accumulatorName: string | undefined;
    readonly variables: readonly string[];
    readonly code: string;
    /** Quicker, and right where no other code can run meanwhile. */
    readonly codeAlone: string;
    readonly writes: WriteSummary;
    /** Every property name and short string in it. */
    readonly names: readonly string[];
  };
}

export function outlineOf(body: Body): BodyOutline {
  const promotable = promotableRoots(body);
  const callbackTakers: CallbackTaker[] = [];
  walk(body.region, (node) => {
    const changesState = isFunction(node) && mentionsIn(body, node).some(({ root }) => promotable.includes(root));
    const taker = changesState ? takerOf(body, node) : undefined;
    if (taker) callbackTakers.push(taker);
  });
  const isEarly = ({ assigner, rest }: Mention): boolean =>
    !!assigner && rest.length <= 1 && fateOf(body.unit.tree, assigner) === undefined;
  return {
    uses: mentionsIn(body, body.unit.node).map(withoutNodes),
    promotableRoots: promotable,
    earlyAssignments: mentionsIn(body).filter(isEarly).map(withoutNodes),
    callbackTakers,
  };
}

export function splitBody(body: Body, hints: Hints): SplitBody {
  const { unit } = body;
  const ordering = inferOrdering(body, hints);
  const { fault, roots, temporaries } = ordering;
  const statements = splitStatements(body, ordering);
  const { firstStatement = 0 } = hints;
  const isCallee = hints.firstStatement !== undefined;
  const forEachReceivers = new Set<Node>();
  const reliesOn = new Set<string>();
  const describe = (statement: OrderedStatement): SplitStatement => {
    const { section, holes, mentions } = statement;
    const outers = around(body, section);
    const [first] = section.nodes as [Node];
    const resultOf = isStatement(first) ? undefined : fateOf(unit.tree, first);
    let mayBeCaught = isCallee || outers.some(({ type }) => type === 'TryStatement');
    // Like a statement that may be caught, one that could make a promise for the caller must turn out to be plain.
    mayBeCaught ||= resultOf === unit.node && !!body.awaitsResult;
    let trustsForEach = false;
    for (const fn of section.isExplicit ? [] : outers.filter(isFunction)) {
      const taker = takerOf(body, fn);
      const receiver = isKnownTaker(hints, taker) ? undefined : forEachReceiver(unit.tree, fn);
      const isChecked = !!receiver && (!!hints.checksForEach || fn === resultOf);
      if (isChecked) forEachReceivers.add(receiver);
      else if (fn === resultOf) reliesOn.add(taker!.path);
      mayBeCaught ||= !isChecked;
      trustsForEach ||= isChecked;
    }
    const isLeftToWait = (node: Node): boolean =>
      node.type === 'AwaitExpression' && !holes.some((hole) => contains(hole.node, node));
    return {
      holes: holes.map(({ node }) => textOf(unit.tree, node)),
      uses: mentions.map(withoutNodes),
      mayBeCaught,
      trustsForEach,
      readsEarly: hasEarlyRead(statement, (read, hole) => !isPendingCall(read, hole)),
      awaits: section.nodes.some((node) => findNode(node, isLeftToWait, true)),
    };
  };
  const described = statements.map(describe);

  const inCallbacks = statements.filter(({ section }) => isCallee || around(body, section).some(isFunction));
  const nodes = statements.flatMap(({ section }) => section.nodes);
  const holes = statements.flatMap((statement) => statement.holes.map(({ node }) => node));
  const variables = replayVariables(statements);
  const isAssigned = (name: string): boolean =>
    mentionsIn(body).some(({ root, assignment }) => assignment && root === name);
  const unseen = body.uncaptured.filter(({ name, constant }) => !constant || !isAssigned(name));
  const isOnWorker = ({ node, root, rest }: Mention): boolean =>
    !isOnMainThread(statements, node) && (rest.length > 0 || !temporaries.includes(root));
  return {
    fault,
    roots,
    statements: described,
    isPlain: arePlain(statements),
    reliesOn: [...reliesOn],
    worker: {
      source: workerSource(body, {
        statements,
        firstStatement,
        temporaries,
        forEachReceivers,
        exclusive: exclusive(statements, inCallbacks),
      }),
      writes: mentionsIn(body).filter(isWrite).filter(isOnWorker).map(withoutNodes),
      hasWork: leavesWork(body, statements),
    },
    replay: {
      quotes: holes.map((hole) => quoteOfHole(unit.tree, hole)),
      accumulatorName: body.accumulatorName,
      variables,
      code: replayCode(
        body,
        statements,
        firstStatement,
        unseen.map(({ name }) => name),
      ),
      codeAlone: replayCode(body, statements, firstStatement, variables),
      writes: replayWrites(body, statements),
      names: nodes.flatMap((node) => [
        ...usesOf(unit, [node], (part) => (holes.includes(part) ? [] : undefined)).names,
      ]),
    },
  };
}

function replayWrites({ unit }: Body, statements: readonly OrderedStatement[]): WriteSummary {
  const nodes = statements.flatMap(({ section }) => section.nodes);
  return writesIn(unit, nodes, (node) => isOnMainThread(statements, node));
}

/**
 * In `total += visit(tree, callback)`, `total` is read before the call, and a replay would read it after all that the
 * callback has logged. So while the holes of such a statement are evaluated, nothing else may be logged.
 */
function exclusive(
  statements: readonly OrderedStatement[],
  inCallbacks: readonly OrderedStatement[],
): Set<OrderedStatement> {
  const writes = inCallbacks.flatMap(({ mentions }) => mentions).filter(isWrite);
  const isVariable = ({ root, rest, method }: Mention): boolean => !method && rest.length === 0 && !root.includes('.');
  // Any object may be another under a second name, but a variable has only one.
  const mayChange = (write: Mention, read: Mention, hole: Node): boolean => {
    if (isVariable(write) || isVariable(read)) return write.root === variableOf(read.root);
    if (isPendingCall(read, hole)) return !!write.assignment && read.root.includes('.');
    return !!write.assignment || !!read.method || read.rest.length > 0 || /\.(length|size)\b/.test(read.root);
  };
  const mayRunOtherCode = !arePlain(inCallbacks);
  const mayBeStale = (read: Mention, hole: Node): boolean =>
    mayRunOtherCode || writes.some((write) => mayChange(write, read, hole));
  return new Set(statements.filter((statement) => hasEarlyRead(statement, mayBeStale)));
}

/** Whether the main thread's part reads state before a hole that may run code. */
function hasEarlyRead({ holes, mentions }: OrderedStatement, counts: (read: Mention, hole: Node) => boolean): boolean {
  const mayRunCode = holes.map(({ node }) => node).filter(({ type }) => type !== 'Identifier');
  return mayRunCode.some((hole) => mentions.some((read) => read.node.start < hole.start && counts(read, hole)));
}

/** `list.push(hole)` has looked up the list by then, but not into it. */
function isPendingCall({ method, rest, call }: Mention, hole: Node): boolean {
  return !!method && rest.length === 0 && contains(call!, hole);
}

const COLLECTION_METHOD = /^(push|unshift|add|set|get|has|delete)$/;

/** A chunk's writes need not be interleaved with plain statements. */
function arePlain(statements: readonly OrderedStatement[]): boolean {
  const mentions = statements.flatMap((statement) => statement.mentions);
  const assigned = mentions.filter(({ assignment, rest }) => assignment && rest.length === 0);
  const goesThrough = ({ root, method, rest }: Mention, through: string): boolean =>
    root.startsWith(`${through}.`) || (root === through && (!!method || rest.length > 0));
  const isPlainMention = (mention: Mention): boolean => {
    const { root, rest, method } = mention;
    if (assigned.some((each) => goesThrough(mention, each.root))) return false;
    if (root === 'Math') return method !== 'random' && rest.length === 0;
    return method ? COLLECTION_METHOD.test(method) && rest.length === 0 : rest.length <= 1 && !root.endsWith('.length');
  };
  const isTrouble = ({ holes }: OrderedStatement, node: Node): boolean => {
    if (holes.some((hole) => contains(hole.node, node))) return false;
    if (node.type === 'MemberExpression')
      return !mentions.some((mention) => pathOf(mention.node).base === pathOf(node).base);
    if (node.type === 'CallExpression') return !mentions.some(({ call, method }) => call === node && method);
    if (node.type === 'BinaryExpression') return node.operator === 'in' || node.operator === 'instanceof';
    if (node.type === 'Literal') return node.bigint !== undefined;
    return /Function|Class|Pattern|Spread|^(New|Throw|Tagged|For|While|DoWhile)/.test(node.type);
  };
  const hasTrouble = statements.some((each) =>
    each.section.nodes.some((node) => findNode(node, (part) => isTrouble(each, part))),
  );
  return !hasTrouble && mentions.every(isPlainMention);
}
