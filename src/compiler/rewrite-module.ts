// The load-time rewrite of one file. It only adds text, and keeps every line where it is.
import { placeAssertions } from './load/assertions.js';
import { Edits } from './load/edits.js';
import { addThisHandles, Handles } from './load/handles.js';
import { announceMatchReads } from './load/last-match.js';
import type { ModuleToRewrite } from './load/marked.js';
import { parseFile } from './load/parse-file.js';
import { exposePrivateFields } from './load/private-fields.js';
import { writeSerialLoop } from './load/serial-loop.js';
import type { EarlyPackages } from './site.js';

export type { ModuleToRewrite };

/**
 * Throws a ParforError for a bad marker or mark, and the parser's error for code that it cannot read. `loopLines` are
 * the original lines of the marked loops.
 */
export function rewriteModule(module: ModuleToRewrite): {
  code: string;
  loopLines: number[];
  early?: EarlyPackages | undefined;
} {
  const { tree, scopes, marked, isWhole } = parseFile(module);
  const edits = new Edits(module.code);
  const handles = new Handles(tree, scopes, isWhole);
  for (const [index, each] of marked.entries()) {
    writeSerialLoop({ tree, scopes, handles, edits, file: module.file, avoidsTry: !!module.avoidsTry }, each, index);
  }
  announceMatchReads(tree, edits);
  exposePrivateFields(tree, edits);
  addThisHandles(tree, edits);
  handles.write(edits, module.file);
  if (!module.originalPosition) placeAssertions(tree, edits);
  const perWorker =
    marked.some(({ clauses }) => clauses.perWorker) &&
    (require('./load/per-worker.js') as typeof import('./load/per-worker.js'));
  const early = perWorker ? perWorker.earlyPackagesOf({ tree, scopes, handles, file: module.file }, marked) : undefined;
  return { code: edits.apply(), loopLines: marked.map(({ line }) => line), early };
}
