// The figures that the terminal and the page both show, as text.
import { count, duration, percent, plural } from '../figures.js';
import { totalOf, utilisationOf, type Analysis, type Work } from './analyse.js';

export interface Share {
  readonly label: string;
  readonly ms: number;
  /** Of the whole, from 0 to 1. */
  readonly share: number;
}

export const NO_ADVICE = 'Nothing stands out: no single overhead took 5% of the run.';

export const NODE_COLUMNS = ['node', 'chunks', 'iterations', 'computing', 'network'];

export function headlineOf({ totalMs, droppedEvents }: Analysis): string {
  const lacking = droppedEvents > 0 ? ` The trace was full, and lacks the last ${plural(droppedEvents, 'event')}.` : '';
  return `The program ran for ${duration(totalMs)}.${lacking}`;
}

export function sharesOfRun({ works, parsingMs, elsewhereMs, totalMs }: Analysis): Share[] {
  const parts = works.map(({ name, wallMs }): [string, number] => [name, wallMs]);
  return sharesOf([...parts, ['parsing', parsingMs], ['the rest of the program', elsewhereMs]], totalMs);
}

/** They overlap: the master commits while workers compute. */
export function sharesOfWork(work: Work): Share[] {
  const { masterMs } = work;
  return sharesOf(
    [
      ['computing, per worker', totalOf(work, 'computeMs') / (work.workers || 1)],
      ['serial', masterMs.serial],
      ['compiling', masterMs.compile],
      ['snapshot', masterMs.snapshot + work.openMs],
      ['waiting for workers', work.waitingMs],
      ['scheduling', work.schedulingMs],
      ['transfers, per worker', work.transferMs],
      ['commits', masterMs.commit],
      ['idle at the end', work.unevenMs],
      ['lost to failures', work.lostMs],
    ],
    work.wallMs,
  );
}

export function outlineOf(work: Work): string {
  if (work.jobs === 0) return `${duration(work.wallMs)}, all on the main thread`;
  return [
    duration(work.wallMs),
    `${plural(totalOf(work, 'iterations'), 'iteration')} in ${plural(totalOf(work, 'chunks'), 'chunk')}`,
    ...(work.jobs > 1 ? [plural(work.jobs, 'job')] : []),
    `${plural(work.workers, 'worker')} (${work.backend})`,
    `schedule ${work.schedule}`,
    `utilisation ${percent(utilisationOf(work))}`,
    ...(work.failures > 0 ? [`${plural(work.failures, 'failure')}, ${plural(work.retries, 're-execution')}`] : []),
  ].join(', ');
}

export function nodeRowsOf({ nodes }: Work): string[][] {
  return [...nodes].map(([name, { chunks, iterations, computeMs, networkMs }]) => [
    name,
    count(chunks),
    count(iterations),
    duration(computeMs),
    duration(networkMs),
  ]);
}

function sharesOf(parts: readonly [string, number][], wholeMs: number): Share[] {
  return parts.filter(([, ms]) => ms > 0).map(([label, ms]) => ({ label, ms, share: Math.min(1, ms / wholeMs) }));
}
