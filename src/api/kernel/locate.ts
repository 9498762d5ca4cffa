// Finds the line of a construct that keeps a loop from being compiled. What a kernel sees has been cut out of its file
// and stripped of types, so the construct is looked for by its text, with as much around it as still matches.
import { readFileSync } from 'node:fs';
import type { Excerpt } from '../../kernels/program.js';

/** The characters before and after the construct that are tried, in turn. */
const CONTEXTS = [
  [80, 80],
  [80, 0],
  [0, 80],
  [20, 0],
  [0, 20],
  [0, 0],
] as const;
/** A long construct is likely to have had types in it. */
const LONGEST_START = 24;

const squeezed = (text: string): string => text.replace(/\s+/g, '').replaceAll("'", '"');

/** Without `fromLine`, only a text that the file has once is trusted. */
export function lineOf(file: string, { text, start, end }: Excerpt, fromLine?: number): number | undefined {
  const lines = linesOf(file);
  const first = (fromLine ?? 1) - 1;
  const rest = lines.slice(first).join('');
  const searches = [
    ...CONTEXTS.map(([before, after]) => [start - before, end + after]),
    [start, Math.min(end, start + LONGEST_START)],
  ];
  for (const [from, to] of searches as [number, number][]) {
    const sought = squeezed(text.slice(Math.max(0, from), to));
    const found = rest.indexOf(sought);
    if (found < 0 || (!fromLine && rest.includes(sought, found + 1))) continue;
    let offset = found + squeezed(text.slice(Math.max(0, from), start)).length;
    return 1 + lines.findIndex((line, at) => at >= first && (offset -= line.length) < 0);
  }
  return undefined;
}

export function hasText(file: string, text: string): boolean {
  return linesOf(file).join('').includes(squeezed(text));
}

const files = new Map<string, string[]>();

function linesOf(file: string): string[] {
  if (!files.has(file)) {
    try {
      files.set(
        file,
        readFileSync(file, 'utf8')
          .split(/\r\n?|\n/)
          .map(squeezed),
      );
    } catch {
      files.set(file, []);
    }
  }
  return files.get(file)!;
}
