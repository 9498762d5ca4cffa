// What `parfor tune` prints: for people, and for tools.
import { resolve } from 'node:path';
import { catalogue, type Code } from '../diagnostics/catalogue/index.js';
import { displayPath } from '../diagnostics/paths.js';
import { excerpts } from '../diagnostics/render.js';
import { printable, type Paint } from '../diagnostics/terminal.js';
import { isInstalled } from '../loader/files.js';
import { duration, percent, plural, times } from '../report/figures.js';
import type { FallbackReason } from '../report/report.js';
import type { Tuning } from './index.js';
import { markerOf, shellWord } from './markers.js';
import type { TunedProgram } from './runs.js';
import type { Finding } from './search.js';

const JSON_VERSION = 1;

export function tuningAsJson({ loops, speedup, serialMs, note }: Tuning, program: TunedProgram): string {
  const rounded = (value: number | undefined): number | null => (value === undefined ? null : Number(value.toFixed(3)));
  const entries = loops.map((finding) => ({
    file: displayPath(finding.loop.file),
    line: finding.loop.line,
    share: rounded(finding.loop.share),
    speedup: rounded(finding.speedup),
    marker: finding.reason ? null : markerOf(finding, program.file),
    reason: finding.reason && { ...finding.reason, variable: finding.reason.variable ?? null },
  }));
  const whole = { version: JSON_VERSION, serialMs: Math.round(serialMs), speedup: rounded(speedup), note };
  return `${JSON.stringify({ ...whole, loops: entries }, undefined, 2)}\n`;
}

export function tuningAsText(tuning: Tuning, program: TunedProgram, paint: Paint): string {
  if (tuning.note) return `${tuning.note}\n`;
  // A loop that was not tried is of no interest once another has gained.
  const shown = tuning.loops.filter(({ reason }) => tuning.speedup === undefined || reason?.code !== 'not-tried');
  const paragraphs = [
    ...shown.map((finding) => findingText(finding, program, paint)),
    paint('bold', verdictOf(tuning)),
  ];
  return `${paragraphs.join('\n\n')}\n`;
}

function verdictOf({ speedup, serialMs, cores }: Tuning): string {
  if (speedup === undefined) return 'No loop gains, so there is nothing to mark.';
  return `${duration(serialMs)} becomes ${duration(serialMs / speedup)}: ${times(speedup)} on ${plural(cores, 'core')}, with equal output.`;
}

/** What the user does next. `written` is undefined without `--write`. */
export function nextSteps({ loops }: Tuning, program: TunedProgram, written: readonly string[] | undefined): string {
  const chosen = loops.filter(({ reason }) => !reason);
  if (chosen.length === 0) return '';
  const flags = chosen.filter(({ loop }) => isInstalled(loop.file)).map((finding) => markerOf(finding, program.file));
  const commandLine = program.commandLine.map(shellWord);
  const lines = (written ?? []).map((file) => `Wrote to ${displayPath(file)}.`);
  if (!written && chosen.some((finding) => !isInstalled(finding.loop.file) && !isThere(finding))) {
    lines.push(`To write the markers: ${['parfor tune --write', ...commandLine].join(' ')}`);
  }
  lines.push(`To run it: ${['parfor run', ...flags, ...commandLine].join(' ')}`);
  return lines.map((line) => `${printable(line)}\n`).join('');
}

function isThere({ loop, clauses }: Finding): boolean {
  return loop.kind === 'marked' && clauses.length === 0;
}

function findingText(finding: Finding, program: TunedProgram, paint: Paint): string {
  const { loop, speedup, reason } = finding;
  const heading = [
    paint('bold', printable(`${displayPath(loop.file)}:${loop.line}`)),
    `${percent(loop.share)} of the run`,
  ];
  if (speedup !== undefined) heading.push(paint(reason ? 'dim' : 'green', times(speedup)));
  if (reason) heading.push(paint('yellow', `do not mark [${reason.code}]`));
  const body = reason ? obstacleLines(finding, reason, paint) : markerLines(finding, program, paint);
  return [heading.join('  '), ...body.map((line) => `  ${line}`)].join('\n');
}

function markerLines(finding: Finding, program: TunedProgram, paint: Paint): string[] {
  const { loop, clauses } = finding;
  const source = excerpts({ code: '', message: '', place: { file: loop.file, line: loop.line } }, paint);
  if (isThere(finding)) return ['It is marked already.', ...source];
  const caveat = [
    `With ${clauses.join(' ')} the result is outside the promise. It stayed equal in both trials,`,
    'which is evidence for this input alone.',
  ];
  return [paint('green', printable(markerOf(finding, program.file))), ...source, ...(clauses.length > 0 ? caveat : [])];
}

function obstacleLines({ loop }: Finding, reason: FallbackReason, paint: Paint): string[] {
  const labels = reason.labels?.map((label) => ({ ...label, file: resolve(label.file) }));
  const place = { file: loop.file, line: loop.line };
  const isGeneral = reason.code === 'not-worth-it' || !Object.hasOwn(catalogue, reason.code);
  const advice = reason.advice ?? (isGeneral ? '' : catalogue[reason.code as Code].advice);
  const linesOf = (text: string): string[] => text.split('\n').filter(Boolean).map(printable);
  return [...linesOf(reason.message), ...excerpts({ code: '', message: '', place, labels }, paint), ...linesOf(advice)];
}
