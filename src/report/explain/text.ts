import { printable, type Paint } from '../../diagnostics/terminal.js';
import { bar, duration, percent } from '../figures.js';
import { adviceFor } from './advice.js';
import type { Analysis, TracedWork } from './analyse.js';
import {
  headlinesOf,
  NO_ADVICE,
  NODE_COLUMNS,
  nodeRowsOf,
  outlineOf,
  sharesOfRun,
  sharesOfWork,
  shownWorks,
  titleOfShares,
  type Share,
} from './facts.js';
import { listingOf, type ListedLine } from './listing.js';

const BAR_WIDTH = 24;
const TEXT_WIDTH = 96;
/** Of a longer listing, only the lines with notes are shown. */
const MOST_LISTED_LINES = 25;

export function explainAsText(analysis: Analysis, paint: Paint): string {
  const heading = (text: string): string => `\n${paint('bold', printable(text))}`;
  const advice = adviceFor(analysis).flatMap(({ title, text, costMs }, index) => [
    `  ${index + 1}. ${paint('yellow', printable(title))} (up to ${duration(costMs)})`,
    ...wrapped(text, '     '),
  ]);
  const [gain, scale] = headlinesOf(analysis);
  const lines = [
    paint('bold', gain),
    scale,
    heading(titleOfShares(analysis)),
    ...shareLines(sharesOfRun(analysis)),
    heading('What would help most'),
    ...(advice.length > 0 ? advice : [`  ${NO_ADVICE}`]),
    ...shownWorks(analysis).flatMap((work) => [heading(work.name), ...workLines(work, analysis, paint)]),
  ];
  return `${lines.join('\n')}\n`;
}

function workLines(work: TracedWork, analysis: Analysis, paint: Paint): string[] {
  const nodes = nodeRowsOf(work);
  const blocks = [
    shareLines(sharesOfWork(work, analysis)),
    listingLines(listingOf(work), paint),
    nodes.length > 0 ? table([NODE_COLUMNS, ...nodes]) : [],
  ];
  return [...wrapped(outlineOf(work), '  '), ...blocks.flatMap((block) => (block.length > 0 ? ['', ...block] : []))];
}

function listingLines(listing: readonly ListedLine[], paint: Paint): string[] {
  const width = String(listing.at(-1)?.line).length;
  const shown = listing.length > MOST_LISTED_LINES ? listing.filter(({ notes }) => notes.length > 0) : listing;
  const gutter = (text: string): string => paint('dim', `  ${text.padStart(width)} │`);
  return shown.flatMap(({ line, code, notes }) => {
    const indent = ' '.repeat(Math.min(code.search(/\S|$/), TEXT_WIDTH / 2));
    const noted = notes
      .flatMap((note) => wrapped(`↑ ${note}`, indent))
      .map((text) => `${gutter('')} ${paint('cyan', text)}`);
    return [`${gutter(String(line))} ${printable(code).slice(0, TEXT_WIDTH)}`, ...noted];
  });
}

function shareLines(shares: readonly Share[]): string[] {
  return table(shares.map(({ label, ms, share }) => [label, duration(ms), percent(share), bar(share, BAR_WIDTH)]));
}

/** The first column is aligned to the left, and the others to the right. */
function table(rows: readonly (readonly string[])[]): string[] {
  const widths = (rows[0] ?? []).map((_, column) => Math.max(...rows.map((row) => row[column]!.length)));
  const padded = (cell: string, column: number): string =>
    column === 0 ? cell.padEnd(widths[0]!) : cell.padStart(widths[column]!);
  return rows.map((row) => `  ${printable(row.map(padded).join('  '))}`);
}

function wrapped(text: string, indent: string): string[] {
  const line = new RegExp(`\\S.{0,${TEXT_WIDTH - indent.length}}(?=\\s|$)|\\S+`, 'g');
  return (printable(text).match(line) ?? []).map((part) => indent + part);
}
