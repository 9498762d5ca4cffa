// The load-time rewrite of one file. It only adds text, and keeps every line where it is.
import { Edits } from './load/edits.js';
import { addThisHandles, Handles } from './load/handles.js';
import { findMarked, type ModuleToRewrite } from './load/marked.js';
import { exposePrivateFields } from './load/private-fields.js';
import { writeSerialLoop } from './load/serial-loop.js';
import { analyseScopes, type Scopes } from './scopes.js';
import { parseTree, type Tree } from './syntax.js';

export type { ModuleToRewrite };

/** Throws a ParforError for a bad marker or mark. `loopLines` are the original lines of the marked loops. */
export function rewriteModule(module: ModuleToRewrite): { code: string; loopLines: number[] } {
  let tree: Tree;
  let scopes: Scopes;
  try {
    tree = parseTree(module.code, module.format);
    scopes = analyseScopes(tree);
  } catch {
    // Node reports a syntax error best. Code that is only nested too deeply runs as it is.
    return { code: module.code, loopLines: [] };
  }
  const marked = findMarked(tree, module);
  const edits = new Edits(module.code);
  const handles = new Handles(tree, scopes);
  for (const [index, each] of marked.entries()) {
    writeSerialLoop({ tree, scopes, handles, edits, file: module.file }, each, index);
  }
  exposePrivateFields(tree, edits);
  addThisHandles(tree, edits);
  handles.write(edits, module.file);
  return { code: edits.apply(), loopLines: marked.map(({ line }) => line) };
}
