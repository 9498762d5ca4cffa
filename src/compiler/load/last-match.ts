// `RegExp.$1` and its kin hold the last match on one thread, whoever made it: the program, a worker's chunk or parfor.
// So loops run serially in a program that may look back at an earlier match.
import { ancestorsOf, contains, findNode, isFunction, memberName, type Node, type Tree } from '../syntax.js';
import type { Edits } from './edits.js';

export const LAST_MATCH_REFUSAL =
  'Its file reads RegExp.$1 or its kin, other than straight after testing for a match, and workers do not set them.';

const MATCH_PROPERTY = /^(\$[1-9_&+`']|input|lastMatch|lastParen|leftContext|rightContext)$/;
const MATCHING_METHOD = /^(test|exec|match)$/;

const verdicts = new WeakMap<Tree, boolean>();

export function readsEarlierMatch(tree: Tree): boolean {
  const isSuchRead = (node: Node): boolean => readsMatch(node) && !followsOwnMatch(tree, node);
  if (!verdicts.has(tree)) verdicts.set(tree, tree.text.includes('RegExp') && !!findNode(tree.program, isSuchRead));
  return verdicts.get(tree)!;
}

/** Such a file may also call a function of another file's that has a marked loop. It tells the runtime as it starts. */
export function announceMatchReads(tree: Tree, edits: Edits): void {
  const first = readsEarlierMatch(tree) && tree.program.body.find((statement) => !('directive' in statement));
  if (first) edits.insert(first.start, ';__parfor.readsLastMatch=true;');
}

function readsMatch(node: Node): boolean {
  const isRegExp = (part: Node | null | undefined): boolean => part?.type === 'Identifier' && part.name === 'RegExp';
  if (node.type === 'VariableDeclarator') return node.id.type === 'ObjectPattern' && isRegExp(node.init);
  if (node.type !== 'MemberExpression' || !isRegExp(node.object)) return false;
  return node.computed || MATCH_PROPERTY.test(memberName(node) ?? '');
}

/** As in `if (pattern.test(text)) use(RegExp.$1)`, with no marked loop in between. */
function followsOwnMatch(tree: Tree, read: Node): boolean {
  for (const outer of ancestorsOf(tree, read)) {
    if (isFunction(outer)) return false;
    const [test, guarded] = conditionOf(outer) ?? [];
    if (test?.type !== 'CallExpression' || !contains(guarded!, read)) continue;
    const { callee } = test;
    if (callee.type === 'MemberExpression' && MATCHING_METHOD.test(memberName(callee) ?? ''))
      return !tree.text.slice(outer.start, read.start).includes('@parallel');
  }
  return false;
}

/** A test, and the code that runs straight after it has passed. */
function conditionOf(node: Node): [test: Node, guarded: Node] | undefined {
  if (node.type === 'IfStatement' || node.type === 'ConditionalExpression') return [node.test, node.consequent];
  return node.type === 'LogicalExpression' && node.operator === '&&' ? [node.left, node.right] : undefined;
}
