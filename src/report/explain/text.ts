import { printable, type Paint } from '../../diagnostics/terminal.js';
import { bar, duration, percent } from '../figures.js';
import { adviceFor } from './advice.js';
import type { Analysis, Work } from './analyse.js';
import {
  headlineOf,
  NO_ADVICE,
  NODE_COLUMNS,
  nodeRowsOf,
  outlineOf,
  sharesOfRun,
  sharesOfWork,
  type Share,
} from './facts.js';

const BAR_WIDTH = 24;
const TEXT_WIDTH = 96;

export function explainAsText(analysis: Analysis, paint: Paint): string {
  const heading = (text: string): string => `\n${paint('bold', printable(text))}`;
  const advice = adviceFor(analysis).flatMap(({ title, text, costMs }, index) => [
    `  ${index + 1}. ${paint('yellow', printable(title))} (up to ${duration(costMs)})`,
    ...wrapped(text, '     '),
  ]);
  const lines = [
    headlineOf(analysis),
    heading('Where the time went'),
    ...shareLines(sharesOfRun(analysis)),
    ...analysis.works.flatMap((work) => [heading(work.name), ...workLines(work)]),
    heading('What would help most'),
    ...(advice.length > 0 ? advice : [`  ${NO_ADVICE}`]),
  ];
  return `${lines.join('\n')}\n`;
}

function workLines(work: Work): string[] {
  const nodes = nodeRowsOf(work);
  return [
    ...wrapped(outlineOf(work), '  '),
    '',
    ...shareLines(sharesOfWork(work)),
    ...(nodes.length > 0 ? ['', ...table([NODE_COLUMNS, ...nodes])] : []),
  ];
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
