// Node reads the source map of a module that it imports from a data: URL, but does not apply it to stack traces.
import { findSourceMap } from 'node:module';
import { fileURLToPath } from 'node:url';
import { types } from 'node:util';

const BUNDLE_PLACE = /(file:\/\/\S+\.bundle):(\d+):(\d+)/g;

/** Points the stack of an error from a bundled worker, and those of its causes, at the user's own lines. */
export function withSourceStack(thrown: unknown): unknown {
  const seen = new Set<Error>();
  for (let error = thrown; types.isNativeError(error) && !seen.has(error); error = error.cause) {
    seen.add(error);
    // Unlike an assignment, this does not throw on a frozen error.
    if (typeof error.stack === 'string') Reflect.set(error, 'stack', error.stack.replace(BUNDLE_PLACE, sourcePlace));
  }
  return thrown;
}

function sourcePlace(place: string, bundle: string, line: string, column: string): string {
  const origin = findSourceMap(bundle)?.findOrigin(Number(line), Number(column));
  if (!origin || !('fileName' in origin)) return place;
  const file = origin.fileName.startsWith('file:///') ? fileURLToPath(origin.fileName) : origin.fileName;
  return `${file}:${origin.lineNumber}:${origin.columnNumber}`;
}
