import { readFileSync } from 'node:fs';
import { catalogue, type Code } from './catalogue/index.js';
import type { Diagnostic, Label, Place } from './diagnostic.js';
import { displayPath } from './paths.js';
import { printable, unpainted, type Paint } from './terminal.js';

export type Heading = 'ran serially' | 'warning' | 'error';

/** A minified file is one long line: show only this much of it, around the label. */
const MAX_EXCERPT_WIDTH = 120;
const EXCERPT_LEAD = 30;

export function render(diagnostic: Diagnostic<Code>, heading: Heading, paint: Paint = unpainted): string {
  const { code, place, message } = diagnostic;
  const where = place ? `${paint('bold', nameOf(place))} ` : '';
  const title = `parfor: ${where}${paint(heading === 'error' ? 'red' : 'yellow', heading)} ${paint('dim', `[${code}]`)}`;
  const advice = diagnostic.advice ?? catalogue[code].advice;
  const body = [...message.split('\n'), ...excerpts(diagnostic, paint), ...(advice ? advice.split('\n') : [])];
  return `${title}\n${body.map((line) => `  ${line}\n`).join('')}`;
}

function nameOf(place: Place): string {
  return `${displayPath(place.file)}:${place.line}`;
}

/** The source lines that a diagnostic names, with their labels. */
export function excerpts({ place, labels = [] }: Diagnostic, paint: Paint): string[] {
  const shown = labels.length > 0 || !place ? labels : [{ ...place, text: '' }];
  const gutterWidth = Math.max(0, ...shown.map((label) => String(label.line).length));
  const gutter = (text: string): string => paint('dim', `${text.padStart(gutterWidth)} │`);
  const lines: string[] = [];
  let currentFile = place?.file;
  let lastExcerpt = '';
  for (const label of shown) {
    const source = sourceLine(label);
    if (source === undefined) {
      if (label.text) lines.push(`${nameOf(label)}: ${label.text}`);
      continue;
    }
    if (label.file !== currentFile) lines.push(`in ${displayPath(label.file)}:`);
    currentFile = label.file;
    const { text, underline } = excerpt(source, label);
    const numbered = `${gutter(String(label.line))} ${text}`;
    if (numbered !== lastExcerpt) lines.push(numbered);
    lastExcerpt = numbered;
    if (underline) lines.push(`${gutter('')} ${paint('cyan', underline)}`);
  }
  return lines;
}

function sourceLine({ file, line }: Place): string | undefined {
  try {
    return new TextDecoder().decode(readFileSync(file)).split(/\r\n?|\n/)[line - 1];
  } catch {
    return undefined;
  }
}

function excerpt(source: string, label: Label): { text: string; underline: string } {
  const column = label.column ?? Math.max(0, source.search(/\S/));
  const start = source.length > MAX_EXCERPT_WIDTH ? Math.max(0, column - EXCERPT_LEAD) : 0;
  const text = printable(source.slice(start, start + MAX_EXCERPT_WIDTH)).trimEnd();
  if (label.column === undefined && !label.text) return { text, underline: '' };

  const indent = column - start;
  const toLineEnd = text.length - indent;
  const wanted = label.length ?? (label.column === undefined ? toLineEnd : 1);
  const width = Math.max(1, Math.min(wanted, toLineEnd));
  const before = Math.floor(width / 2);
  const middle = label.text || width === 1 ? '┬' : '─';
  const rule = '─'.repeat(before) + middle + '─'.repeat(width - before - 1);
  return { text, underline: `${' '.repeat(indent)}${rule} ${label.text}`.trimEnd() };
}
