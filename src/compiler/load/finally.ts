// Which serial loops go without their `finally`, on an engine where it would slow the functions that they call.
import { getLineInfo } from 'acorn';
import type { SiteDescriptor } from '../site.js';
import { ancestorsInFunction, contains, findNode, type Node } from '../syntax.js';
import { mayTakeLong } from './length.js';
import type { Marked } from './marked.js';
import type { FileContext } from './site-variables.js';

/** Undefined for a loop that keeps it: one that it would not slow, or that has other ways out than an exception. */
export function linesIfWithoutFinally(
  { tree, scopes }: FileContext,
  marked: Marked,
): SiteDescriptor['linesWithoutFinally'] {
  if ('call' in marked || marked.loop.type !== 'ForStatement') return undefined;
  const { statement, loop } = marked;
  const inFunction = ancestorsInFunction(tree, statement);
  const outerLabels = inFunction.flatMap((node) => (node.type === 'LabeledStatement' ? [node.label.name] : []));
  const leavesOrWaits = (node: Node): boolean => {
    if (node.type === 'BreakStatement' || node.type === 'ContinueStatement')
      return outerLabels.includes(node.label?.name ?? '');
    return /^(Return|Await|Yield)/.test(node.type) || (node.type === 'ForOfStatement' && node.await);
  };
  const callsLongCode = (node: Node): boolean =>
    (node.type === 'CallExpression' || node.type === 'NewExpression') && mayTakeLong(scopes, node, false);
  const isInsideTry = inFunction.some((node) => node.type === 'TryStatement' && contains(node.block, statement));
  if (isInsideTry || findNode(loop, leavesOrWaits, true) || !findNode(loop.body, callsLongCode)) return undefined;
  return { first: getLineInfo(tree.text, statement.start).line, last: getLineInfo(tree.text, statement.end).line };
}
