// The unit that a worker calls: a marked loop, or the callback of a marked array method, as a function of its own.
import { identifierOf } from './scopes.js';
import type { MarkableMethod, SiteDescriptor, SiteVariable } from './site.js';
import { assignedBy, findNode, isFunction, isLoop, parseTree, textOf, walk } from './syntax.js';
import type { FunctionNode, Loop, Node, NodeOf, Tree } from './syntax.js';
import { parseUnit, type Unit } from './unit.js';

interface ParsedBody {
  readonly unit: Unit;
  /** The code of one iteration. */
  readonly region: Node;
  /** The variables that the loop's head gives to each iteration. */
  readonly counters: readonly string[];
  /** Those of a counted loop. */
  readonly test?: Node | undefined;
  readonly update?: Node | undefined;
}

export interface Body extends ParsedBody {
  /** Text that determines all the rest, by which what is worked out from a body can be cached. */
  readonly key: string;
  /** The outer variables that no function has captured. */
  readonly uncaptured: readonly SiteVariable[];
  /** A callback's parameter for the item's index. */
  readonly indexName?: string | undefined;
  /** For `reduce`: the name that `ACCUMULATOR` has replaced. */
  readonly accumulatorName?: string | undefined;
  /** Whether nothing looks at what the callback returns. */
  readonly dropsResult?: boolean;
  /** Whether the caller waits for it all the same, if it is a promise. */
  readonly awaitsResult?: boolean;
}

/** The parameter through which a loop's unit is told its iterations. */
export const CHUNK = '__pfChunk';
/** The outer variable that stands for `reduce`'s running value. */
export const ACCUMULATOR = '__pfAccumulator';

/**
 * `for (let i = 0; i < n; i++) BODY` becomes
 * `(chunk) => { for (let i = chunk.counter(0); chunk.next() ? i < n : chunk.end(i); i++) BODY }`.
 */
export function loopBody(site: SiteDescriptor): Body {
  const uncaptured = site.variables.filter(({ by }) => by === 'value');
  // With its plan in the cache, a loop may never need its tree.
  let parsed: ParsedBody | undefined;
  const parse = (): ParsedBody => (parsed ??= parseLoop(site));
  return {
    key: JSON.stringify([site.source, site.outerLabels, site.awaits, uncaptured]),
    uncaptured,
    get unit() {
      return parse().unit;
    },
    get region() {
      return parse().region;
    },
    get counters() {
      return parse().counters;
    },
    get test() {
      return parse().test;
    },
    get update() {
      return parse().update;
    },
  };
}

function parseLoop({ source, outerLabels, awaits }: SiteDescriptor): ParsedBody {
  const wrap = (code: string): string =>
    `${awaits ? 'async' : ''}(${CHUNK})=>{${outerLabels.map((label) => `${label}:`).join('')}do{${code}\n}while(0)}`;
  const hoisted = withoutVar(parseTree(wrap(source), 'fragment'));
  const tree = parseTree(hoisted, 'fragment');
  const loop = markedLoopIn(tree);
  const { head, opening, counters } = loop.type === 'ForStatement' ? countedHead(tree, loop) : itemHead(tree, loop);
  const before = hoisted.slice(0, loop.start);
  // The line break keeps an `@ordered` comment between the head and the body.
  const gap = tree.comments.filter(({ start, end }) => start > lastOfHead(loop) && end <= loop.body.start);
  const body = `{${opening}${gap.map((comment) => `${textOf(tree, comment)}\n`).join('')}${textOf(tree, loop.body)}\n}`;
  const unit = parseUnit(before + head + body + hoisted.slice(loop.end))!;
  const rewritten = markedLoopIn(unit.tree) as NodeOf<'ForStatement'>;
  const test = (rewritten.test as NodeOf<'ConditionalExpression'>).consequent;
  return { unit, region: rewritten.body, counters, test, update: rewritten.update ?? undefined };
}

type MarkedLoop = Exclude<Loop, { type: 'WhileStatement' | 'DoWhileStatement' }>;

function markedLoopIn({ program }: Tree): MarkedLoop {
  return findNode(program, (node) => isLoop(node) && node.type !== 'DoWhileStatement') as MarkedLoop;
}

function lastOfHead(loop: MarkedLoop): number {
  return loop.type === 'ForStatement'
    ? (loop.update ?? loop.test ?? loop.init ?? { end: loop.start }).end
    : loop.right.end;
}

interface Head {
  readonly head: string;
  readonly opening: string;
  readonly counters: string[];
}

function countedHead(tree: Tree, { init, test, update }: NodeOf<'ForStatement'>): Head {
  const declared = init?.type === 'VariableDeclaration' ? init.declarations.map(({ id }) => textOf(tree, id)) : [];
  const counters = new Set(declared);
  // In `for (i = n; i--; )` it is the test that counts.
  const counting = update ?? test;
  if (counting) {
    walk(counting, (node) => {
      for (const target of assignedBy(node)) if (target.type === 'Identifier') counters.add(target.name);
    });
  }
  const starts = [...counters].map((name, index) => `${name}=${CHUNK}.counter(${index})`);
  const outer = starts.slice(declared.length);
  const first = declared.length > 0 ? `let ${starts.slice(0, declared.length)}` : '';
  const setOuter = declared.length > 0 && outer.length > 0 ? `,__pfOuter=(${outer})` : outer.join();
  const goesOn = `${CHUNK}.next()?(${test ? textOf(tree, test) : 'true'}):${CHUNK}.end(${[...counters]})`;
  return {
    head: `for(${first}${setOuter};${goesOn};${update ? textOf(tree, update) : ''})`,
    opening: '',
    counters: [...counters],
  };
}

function itemHead(tree: Tree, loop: NodeOf<'ForOfStatement' | 'ForInStatement'>): Head {
  const { left } = loop;
  const take = `${textOf(tree, left)}=${'await' in loop && loop.await ? 'await ' : ''}${CHUNK}.item()`;
  const opening = left.type === 'VariableDeclaration' ? `${take};` : `(${take});`;
  return { head: `for(;${CHUNK}.next()?true:${CHUNK}.end();)`, opening, counters: [] };
}

/** A `var` in a loop belongs to the function around it, so here it is only an assignment. */
function withoutVar(tree: Tree): string {
  const edits: Splice[] = [];
  const wrapper = findNode(tree.program, isFunction)!;
  walk(wrapper, (node, parent) => {
    if (node !== wrapper && (isFunction(node) || node.type === 'StaticBlock')) return false;
    if (node.type !== 'VariableDeclaration' || node.kind !== 'var') return true;
    const isEach = (parent?.type === 'ForOfStatement' || parent?.type === 'ForInStatement') && parent.left === node;
    const isInit = parent?.type === 'ForStatement' && parent.init === node;
    const assignments = node.declarations.filter(({ init }) => init).map((declarator) => textOf(tree, declarator));
    const expression = assignments.length === 1 ? `void(${assignments})` : `void(${[...assignments, 0]})`;
    const assigning = isInit ? expression : `${expression};`;
    const text = isEach ? ` ${textOf(tree, node.declarations[0]!)}` : assigning;
    edits.push({ start: node.start, end: node.end, text });
    return false;
  });
  return spliced(tree.text, edits);
}

interface Splice {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

function spliced(text: string, edits: readonly Splice[]): string {
  const fromLast = edits.toSorted((a, b) => b.start - a.start);
  return fromLast.reduce((code, edit) => code.slice(0, edit.start) + edit.text + code.slice(edit.end), text);
}

/** Any function, as if it were one iteration. */
export function functionBody(unit: Unit): Body {
  return { key: unit.tree.text, unit, region: unit.node.body, counters: [], uncaptured: [] };
}

/**
 * What `reduce`'s callback returns is assigned to the accumulator, in a statement that can be ordered. `isAwaited` says
 * that the caller waits for each result before it goes on. Undefined for a callback that can only be called as it is.
 */
export function callbackBody(callback: Unit, method: MarkableMethod, isAwaited = false): Body | undefined {
  const { node, tree, isMethod } = callback;
  if (!isFunction(node) || (node.async && !isAwaited) || node.generator || isMethod) return undefined;
  let unit: Unit | undefined = callback;
  if (method === 'reduce' && node.body.type !== 'BlockStatement') {
    const arrow = tree.text.lastIndexOf('=>', node.body.start) + 2;
    unit = parseUnit(`${tree.text.slice(node.start, arrow)}{return(${textOf(tree, node.body)})}`);
  }
  if (unit && method === 'reduce') unit = withAccumulator(unit);
  if (!unit) return undefined;
  const index = node.params[method === 'reduce' ? 2 : 1];
  return {
    ...functionBody(unit),
    key: `${method} ${isAwaited} ${unit.tree.text}`,
    indexName: index?.type === 'Identifier' ? index.name : undefined,
    accumulatorName: method === 'reduce' ? textOf(tree, node.params[0]!) : undefined,
    dropsResult: method === 'forEach',
    awaitsResult: isAwaited,
  };
}

function withAccumulator({ node, tree, scopes }: Unit): Unit | undefined {
  const fn = node as FunctionNode;
  const [parameter] = fn.params;
  const variable = scopes.all
    .flatMap((scope) => scope.variables)
    .find(({ identifiers }) => identifiers[0] === (parameter as unknown));
  const isSelfContained = !fn.id && !findNode(fn, (part) => part.type === 'Identifier' && part.name === 'arguments');
  if (!variable || !isSelfContained || findNode(fn.body, (part) => part.type === 'TryStatement')) return undefined;
  if (variable.references.some(({ from }) => from.variableScope !== variable.scope)) return undefined;
  const edits: Splice[] = variable.references.map(identifierOf).map((use) => {
    const parent = tree.parentOf(use);
    const key = parent?.type === 'Property' && parent.shorthand ? `${use.name}:` : '';
    return { start: use.start, end: use.end, text: key + ACCUMULATOR };
  });
  const renamed = parseUnit(spliced(tree.text, edits).slice(1, -2))!;

  const returns: Splice[] = [];
  const { body } = renamed.node as FunctionNode;
  walk(body, (part) => {
    if (part.type !== 'ReturnStatement') return !isFunction(part);
    const value = part.argument ? textOf(renamed.tree, part.argument) : 'undefined';
    const assignment = value === ACCUMULATOR ? '' : `${ACCUMULATOR}=(${value});`;
    returns.push({ start: part.start, end: part.end, text: `{${assignment}return}` });
    return false;
  });
  const alwaysReturns = (body as NodeOf<'BlockStatement'>).body.at(-1)?.type === 'ReturnStatement';
  if (!alwaysReturns) returns.push({ start: body.end - 1, end: body.end - 1, text: `;${ACCUMULATOR}=undefined;` });
  return parseUnit(spliced(renamed.tree.text, returns).slice(1, -2));
}
