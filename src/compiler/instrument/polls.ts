// Where code looks up to see whether its chunk must stop. A chunk that has read a stale value may loop, recurse or
// allocate for ever. A call that has never run costs the optimised code nothing, while one that has run can halve the
// speed of a tight loop. So each loop counts its turns in a local, and most never get as far as polling.
import { identifierOf } from '../scopes.js';
import { contains, findNode, isFunction, isLoop, memberName, textOf, walk } from '../syntax.js';
import type { FunctionNode, Loop, Node, Tree } from '../syntax.js';
import type { Unit } from '../unit.js';
import { isCallOfMath } from './held.js';
import { HOOKS, isHooks } from './names.js';

/** Fuel is shared by all code, and the worker sizes its supply by the clock. */
const SPEND_FUEL = `if(--${HOOKS}.fuel<0)${HOOKS}.poll();`;

/** Turns between two polls, less one: of a loop of bare arithmetic, and of one whose turns may take longer. */
const ARITHMETIC_TURNS = 2 ** 24 - 1;
const OTHER_TURNS = 2 ** 10 - 1;

/** As built-ins, these call nothing back and keep nothing. */
const INERT_METHOD = /^(charAt|charCodeAt|codePointAt|startsWith|endsWith|indexOf|includes|has|pop|test)$/;
const LOOPING_METHOD = /^(every|filter|flatMap|forEach|reduce|some)$/;
/** One call of these can take megabytes. */
const BULK_ALLOCATOR = /(Array|Buffer)$|^(alloc\w*|concat|from|map|repeat|split|structuredClone)$/;

export interface Polls {
  /** Statements for before the loop, and for the start of each turn. */
  readonly entry: string;
  readonly turn: string;
}

export function pollsOfLoop(unit: Unit, loop: Loop): Polls {
  if (findNode(loop, allocatesInBulk, true)) return { entry: '', turn: SPEND_FUEL };
  const mayAllocate = !!findNode(loop, (node) => isCall(unit, node) || /^(New|Object|Array)Expr/.test(node.type), true);
  const isInnermost = !findNode(loop.body, isLoop, true);
  // The code around it polls. One whose bound is out of reach ends with its worker.
  if (!mayAllocate && isInnermost && countsToBound(unit, loop)) return { entry: '', turn: '' };
  const turns = `__pfT${loop.start}`;
  const mask = mayAllocate || !isInnermost ? OTHER_TURNS : ARITHMETIC_TURNS;
  return {
    entry: `${mayAllocate ? SPEND_FUEL : ''}let ${turns}=0;`,
    turn: `if((${turns}=${turns}+1&${mask})===0)${HOOKS}.poll();`,
  };
}

/**
 * A recursion that does not branch soon overflows the stack. One that does has a loop, or a function that makes two
 * calls: of one callee, or with computed numbers. A poll in every function that makes two calls would slow a parser by
 * a tenth, so any other runaway recursion ends with its worker.
 */
export function pollOfFunction(unit: Unit, fn: FunctionNode): string {
  const callees = new Set<string>();
  let steppingCalls = 0;
  let polls = false;
  walk(fn.body, (node) => {
    // A loop that calls spends fuel itself.
    if (polls || isFunction(node) || isLoop(node)) return false;
    polls = allocatesInBulk(node);
    if (node.type !== 'CallExpression' || !isCall(unit, node)) return true;
    const { callee } = node;
    const name = callee.type === 'MemberExpression' ? memberName(callee) : textOf(unit.tree, callee);
    const mayRecur = callee.type !== 'MemberExpression' || name === ownKeyOf(unit.tree, fn);
    if (node.arguments.some(({ type }) => type === 'BinaryExpression')) steppingCalls++;
    polls ||= steppingCalls > 1 || (mayRecur && callees.has(name ?? '')) || LOOPING_METHOD.test(name ?? '');
    callees.add(name ?? '');
    return true;
  });
  return polls ? SPEND_FUEL : '';
}

function ownKeyOf(tree: Tree, fn: FunctionNode): string | undefined {
  const parent = tree.parentOf(fn);
  if (parent?.type !== 'Property' && parent?.type !== 'MethodDefinition') return fn.id?.name;
  return textOf(tree, parent.key);
}

/** A call that may run any code. */
function isCall(unit: Unit, node: Node): boolean {
  if (node.type !== 'CallExpression' || isCallOfMath(unit, node)) return false;
  const { callee } = node;
  if (callee.type !== 'MemberExpression') return true;
  if (isHooks(callee.object)) return false;
  return !INERT_METHOD.test(memberName(callee) ?? '');
}

function allocatesInBulk(node: Node): boolean {
  if (node.type !== 'CallExpression' && node.type !== 'NewExpression') return false;
  const { callee } = node;
  const name = callee.type === 'MemberExpression' ? memberName(callee) : callee.type === 'Identifier' && callee.name;
  return !!name && name !== 'isArray' && BULK_ALLOCATOR.test(name);
}

/** Such as `for (…; i < n; i++)`, where only the head changes `i`; or a loop over an object's keys. */
function countsToBound({ scopes }: Unit, loop: Loop): boolean {
  if (loop.type === 'ForInStatement') return true;
  if (loop.type !== 'ForStatement' || loop.test?.type !== 'BinaryExpression' || !loop.update) return false;
  const step = stepOf(loop.update);
  const counter = step && scopes.variableAt(step.counter);
  if (!counter || scopes.variableAt(loop.test.left) !== counter || loop.test.operator[0] !== step.comparison)
    return false;
  return !counter.references.some((reference) => reference.isWrite() && contains(loop.body, identifierOf(reference)));
}

function stepOf(update: Node): { counter: Node; comparison: string } | undefined {
  if (update.type !== 'UpdateExpression' && update.type !== 'AssignmentExpression') return undefined;
  const comparison = update.operator[0] === '+' ? '<' : '>';
  if (update.type === 'UpdateExpression') return { counter: update.argument, comparison };
  const isConstant = update.right.type === 'Literal' && Number(update.right.value) >= 1;
  return isConstant && /^[+-]=$/.test(update.operator) ? { counter: update.left, comparison } : undefined;
}
