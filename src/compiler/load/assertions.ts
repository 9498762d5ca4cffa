// On older Nodes a failed `assert(x)` quotes the code that the file on disk has at the call's line and column. The rewrite
// keeps lines but not columns, so a call that it has moved tells the runtime where it was.
import { textOf, walk, type Tree } from '../syntax.js';
import type { Edits } from './edits.js';

const ASSERTION = /^(?:ok|strict|(assert|strict)(?:\.(ok|strict))?)$/;
const LINE_END = /\r\n|[\n\r\u2028\u2029]/;

/** Later ones quote the code as the engine has it, with the help of this module. */
function quotesFromDisk(): boolean {
  require('node:assert');
  const { moduleLoadList } = process as unknown as { moduleLoadList: string[] };
  return !moduleLoadList.some((name) => name.endsWith('/error_source'));
}

/** Call after all other edits. */
export function placeAssertions(tree: Tree, edits: Edits): void {
  if (!tree.text.includes('assert')) return;
  walk(tree.program, (node) => {
    if (node.type !== 'CallExpression' || node.arguments.length !== 1 || node.callee.end - node.callee.start > 20)
      return;
    const { callee } = node;
    const [, owner, member] = ASSERTION.exec(textOf(tree, callee)) ?? [null, null];
    const lineStart = tree.text.lastIndexOf('\n', callee.start) + 1;
    if (owner === null || !edits.hasAnyWithin({ start: lineStart, end: callee.start }) || !quotesFromDisk()) return;
    // The engine places a method's call at its name.
    const lines = tree.text.slice(0, member ? callee.end - member.length : callee.start).split(LINE_END);
    edits.wrap(callee, '__parfor.asserting(', `,${member ? owner : 'void 0'},${lines.length},${lines.at(-1)!.length})`);
  });
}
