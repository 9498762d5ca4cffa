// `RegExp.$1` and its kin hold the last match on one thread, whoever made it: the program, a worker's chunk or parfor.
// So the loops of a file that may look back at an earlier match run serially.
import { ancestorsOf, contains, findNode, isFunction, memberName, type Node, type Tree } from '../syntax.js';

export const LAST_MATCH_REFUSAL =
  'Its file reads RegExp.$1 or its kin, other than straight after testing for a match, and workers do not set them.';

const MATCH_PROPERTY = /^(\$[1-9_&+`']|input|lastMatch|lastParen|leftContext|rightContext)$/;
const MATCHING_METHOD = /^(test|exec|match)$/;

/**
 * A function that calls its argument and then repeats the last match, with a pattern that looks back to the start of
 * the input for each group. It is code, since even loading a module of parfor's would make a match.
 */
export const KEEPING_LAST_MATCH = [
  '(action=>{const R=/$/.constructor,{input,lastMatch,leftContext,lastParen}=R,',
  'groups=[R.$1,R.$2,R.$3,R.$4,R.$5,R.$6,R.$7,R.$8,R.$9,lastParen];action();',
  'const again=R("(?<=^"+groups.map(group=>`(?=[^]{${input.indexOf(group)}}([^]{${group.length}}))`).join("")',
  '+`[^]{${leftContext.length}})[^]{${lastMatch.length}}`,"y");again.lastIndex=leftContext.length;again.exec(input)})',
].join('');

const verdicts = new WeakMap<Tree, boolean>();

export function readsEarlierMatch(tree: Tree): boolean {
  const isSuchRead = (node: Node): boolean => readsMatch(node) && !followsOwnMatch(tree, node);
  if (!verdicts.has(tree)) verdicts.set(tree, tree.text.includes('RegExp') && !!findNode(tree.program, isSuchRead));
  return verdicts.get(tree)!;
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
    const isBranch = outer.type === 'IfStatement' || outer.type === 'ConditionalExpression';
    if (!isBranch || !contains(outer.consequent, read) || outer.test.type !== 'CallExpression') continue;
    const { callee } = outer.test;
    if (callee.type === 'MemberExpression' && MATCHING_METHOD.test(memberName(callee) ?? ''))
      return !tree.text.slice(outer.start, read.start).includes('@parallel');
  }
  return false;
}
