// A file that parfor cannot rewrite still runs, as it is. That must not pass unsaid if it has a marked loop.
import { EXIT_STRICT, fail, warn, type Code, type Diagnostic } from '../diagnostics/index.js';
import { settings } from '../settings/index.js';

const MARKER = /\/[/*][\s!*/]*@parallel(?![\w@/.:-])/i;

let hasSaidWhy = false;

/** `markedLines` are those that `--loop` names in the file. */
export function reportNotRewritten(file: string, code: string, markedLines: readonly number[], cause: string): void {
  const at = code.search(MARKER);
  const line = at < 0 ? markedLines[0] : code.slice(0, at).split(/\r\n?|\n/).length;
  if (line === undefined) return;
  const message = `parfor could not rewrite this file, so its marked loops run serially: ${cause}`;
  reportSerialRun({ code: 'not-rewritten', message, place: { file, line } });
}

/** For a reason that is known before any loop has been reached. Under `--strict` it ends the program. */
export function reportSerialRun(diagnostic: Diagnostic<Code>): void {
  hasSaidWhy = true;
  if (settings().strict) fail(diagnostic, EXIT_STRICT);
  warn(diagnostic, 'ran serially');
}

export function hasReportedSerialRun(): boolean {
  return hasSaidWhy;
}
