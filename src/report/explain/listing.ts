// A loop's source, with what the run found out beside the lines that it concerns.
import { duration, percent, times } from '../figures.js';
import { serialTimeOf } from '../gain.js';
import { timedOf } from './accounts.js';
import type { TracedWork } from './analyse.js';

export interface ListedLine {
  readonly line: number;
  readonly code: string;
  readonly notes: readonly string[];
}

export function listingOf(work: TracedWork): ListedLine[] {
  const { source, loop } = work;
  if (!source) return [];
  const notes = new Map<number, string[]>();
  const note = (line: number, text: string): unknown => notes.set(line, [...(notes.get(line) ?? []), text]);
  if (loop) note(source.line, verdictOf(work));
  if (loop?.reason) note(source.line, `[${loop.reason.code}] ${loop.reason.message}`);
  if (loop?.notCompiled) note(source.line, `not compiled: ${loop.notCompiled}`);
  for (const line of source.orderedLines ?? []) note(line, 'ordered: the main thread does this store, in order');

  const lines = source.text.split(/\r\n?|\n/);
  for (const { file, line, text } of loop?.reason?.labels ?? []) {
    const isListed = file === loop!.file && line >= source.line && line < source.line + lines.length;
    if (isListed) note(line, text);
    else note(source.line, `${file}:${line}: ${text}`);
  }
  return lines.map((code, index) => ({ line: source.line + index, code, notes: notes.get(source.line + index) ?? [] }));
}

function verdictOf(work: TracedWork): string {
  const { iterations, workerIterations, tier = 'wasm' } = work.loop!;
  const timed = timedOf(work);
  if (!timed.isParallel) return `${duration(work.wallMs)}, all on the main thread`;
  const isEstimated = timed.costs.serialEstimateMs !== undefined;
  return [
    duration(work.wallMs),
    ...(isEstimated ? [`about ${times(serialTimeOf(timed) / work.wallMs)} its serial speed`] : []),
    `${percent(workerIterations / iterations)} of its iterations on workers`,
    ...(timed.isCompiled ? [`compiled (${tier})`] : []),
  ].join(', ');
}
