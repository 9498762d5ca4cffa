// The marker for a loop: as a comment in its file, or as a flag where the file is a package's.
import { readFileSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { sep } from 'node:path';
import { displayPath, ParforError } from '../diagnostics/index.js';
import { isInstalled } from '../loader/files.js';
import { locateMark } from '../loader/marks.js';
import type { TunedLoop } from './search.js';

const PACKAGES_FOLDER = `${sep}node_modules${sep}`;
/** A comment that speaks of the next line must stay next to it. */
const DIRECTIVE =
  /^\s*\/[/*]\s*(@ts-(ignore|expect-error)|prettier-ignore|[\w-]*(disable|ignore)[- ]next|biome-ignore)/;

/** A value for `--loop`. */
export function markOf({ loop, clauses }: TunedLoop, name: string = loop.file): string {
  return [`${name}:${loop.line}`, ...clauses].join(' ');
}

/** What the user writes. */
export function markerOf(choice: TunedLoop, program: string): string {
  if (!isInstalled(choice.loop.file)) return `// ${commentOf(choice)}`;
  return `--loop ${shellWord(markOf(choice, shortNameOf(choice.loop.file, program)))}`;
}

export function shellWord(word: string): string {
  if (/^[\w@%+=:,./-]+$/.test(word)) return word;
  return /["$`\\!]/.test(word) ? `'${word.replaceAll("'", `'\\''`)}'` : `"${word}"`;
}

function commentOf({ clauses }: TunedLoop): string {
  return ['@parallel', ...clauses].join(' ');
}

/** From the package's name on, if `--loop` finds the same file by that. */
function shortNameOf(file: string, program: string): string {
  const name = file.slice(file.lastIndexOf(PACKAGES_FOLDER) + PACKAGES_FOLDER.length).replaceAll(sep, '/');
  try {
    if (locateMark({ file: name, line: 1, clauses: '' }, program).file === realpathSync.native(file)) return name;
  } catch {
    // It is a package's own dependency, or lies in a package manager's store.
  }
  return displayPath(file);
}

/** Returns the files that it changed. It changes none if one of them is newer than `readAt`. */
export function writeMarkers(choices: readonly TunedLoop[], readAt: number): string[] {
  const wanted = choices.filter(
    ({ loop, clauses }) => !isInstalled(loop.file) && (loop.kind !== 'marked' || clauses.length > 0),
  );
  const files = [...new Set(wanted.map(({ loop }) => loop.file))];
  const changed = files.find((file) => statSync(file).mtimeMs > readAt && statSync(file).mtimeMs <= Date.now());
  if (changed)
    throw new ParforError({ code: 'source-changed', message: `${displayPath(changed)} changed during the trials.` });
  for (const file of files) {
    const bytes = readFileSync(file);
    // Latin-1 keeps every byte of a file that is not UTF-8.
    const encoding = Buffer.from(bytes.toString()).equals(bytes) ? 'utf8' : 'latin1';
    const text = withMarkers(
      bytes.toString(encoding),
      wanted.filter(({ loop }) => loop.file === file),
    );
    try {
      writeFileSync(file, text, encoding);
    } catch (cause) {
      const message = `${displayPath(file)} cannot be written: ${(cause as Error).message}.`;
      throw new ParforError({ code: 'unwritable-file', message, advice: 'Add the marker by hand.' }, { cause });
    }
  }
  return files;
}

export function withMarkers(text: string, choices: readonly TunedLoop[]): string {
  const byteOrderMark = text.startsWith('\uFEFF') ? '\uFEFF' : '';
  const lines = text.slice(byteOrderMark.length).split(/(?<=[\n\u2028\u2029]|\r(?!\n))/);
  // From the end, so that the lines above keep their numbers.
  for (const choice of choices.toSorted((one, other) => other.loop.line - one.loop.line)) addMarker(lines, choice);
  return byteOrderMark + lines.join('');
}

function addMarker(lines: string[], choice: TunedLoop): void {
  const { line, column, kind } = choice.loop;
  const own = lines[line - 1]!;
  if (kind === 'marked') {
    // A marker may stand between a label and its loop.
    const isBelow = /^\s*[\w$]+:\s*$/.test(own) && /@parallel/i.test(lines[line] ?? '');
    const at = isBelow ? line : lines.slice(0, line).findLastIndex((text) => /@parallel/i.test(text));
    lines[at] = lines[at]!.replace(/@parallel/i, () => commentOf(choice));
    return;
  }
  const before = own.slice(0, column);
  if (before.trim() !== '') {
    lines[line - 1] = `${before}/* ${commentOf(choice)} */ ${own.slice(column)}`;
    return;
  }
  const ending = [own, ...lines].map((text) => /\r\n$|[\r\n]$/.exec(text)?.[0]).find(Boolean) ?? '\n';
  let at = line - 1;
  while (DIRECTIVE.test(lines[at - 1] ?? '')) at--;
  lines.splice(at, 0, `${before}// ${commentOf(choice)}${ending}`);
}
