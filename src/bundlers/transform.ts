// The plugin's two steps: one for each source file before bundling, and one for each file that the bundler writes.
import { parseTree, type Tree } from '../compiler/syntax.js';
import { rewriteModule } from '../compiler/rewrite-module.js';
import { placeFinder } from '../compiler/load/marked.js';
import { ParforError } from '../diagnostics/error.js';
import { BUNDLE_RUNTIME } from '../loader/bundle.js';
import { detectFormat, isTypeScript, type Format } from '../loader/files.js';
import { compileText } from '../loader/typescript/transpile.js';
import { hasPlaceholders, protectMarkers, restoreMarkers } from './placeholders.js';

/** Stands for the bundle's own path while it is rewritten, as it may be moved before it runs. */
const OWN_PATH = '<parfor bundle>';

/** Undefined for a file without markers. `isSource` is false where a loader has compiled TypeScript already. */
export function beforeBundling(
  text: string,
  file: string,
  isSource: boolean,
): { code: string; map: string } | undefined {
  const compiled = isSource && isTypeScript(file) ? compileText(text, file, 'module') : undefined;
  const code = compiled?.code ?? text;
  const format = detectFormat(code, file);
  const module = { code, file, format, marks: [], originalPosition: compiled?.originalPosition };
  const edited = protectMarkers(parse(code, file, format), module);
  if (!edited.hasChanged()) return undefined;
  const map = compiled?.map ?? edited.generateMap({ source: file, hires: 'boundary', includeContent: true }).toString();
  return { code: edited.toString(), map };
}

/** The file with its marked loops rewritten as the loader would, so that plain `node` runs them in parallel. */
export function afterBundling(code: string, file: string, format: Format, warn: (message: string) => void): string {
  if (!hasPlaceholders(code)) return code;
  const tree = parse(code, file, format);
  const placeAt = placeFinder({ code, file, format, marks: [] });
  const restored = restoreMarkers(tree, (offset) => {
    warn(`${file}:${placeAt(offset).line}: the minifier took a marked statement apart, so it will run serially.`);
  });
  const rewritten = rewriteModule({ code: withRuntime(restored, tree, format), file: OWN_PATH, format, marks: [] });
  if (hasPlaceholders(restored)) warn(`${file} holds its modules as strings, so its marked loops will run serially.`);
  const ownPath = format === 'module' ? 'import.meta.filename' : '__filename';
  return rewritten.code.replaceAll(JSON.stringify(OWN_PATH), ownPath);
}

/** After a shebang and "use strict". Nothing before that place has changed. */
function withRuntime(code: string, { program }: Tree, format: Format): string {
  const directive = program.body.findLast((statement) => 'directive' in statement);
  const at = directive?.end ?? /^(#!.*\r?\n)?/.exec(code)![0].length;
  const statement = format === 'module' ? `import${BUNDLE_RUNTIME};` : `require(${BUNDLE_RUNTIME});`;
  return `${code.slice(0, at)}${directive ? ';' : ''}${statement}${code.slice(at)}`;
}

function parse(code: string, file: string, format: Format): Tree {
  try {
    return parseTree(code, format);
  } catch (cause) {
    const message = `${file} has a marker, and parfor cannot parse it: ${(cause as Error).message}.`;
    throw new ParforError({ code: 'syntax-error', message }, { cause });
  }
}
