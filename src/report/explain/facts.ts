// The figures that the terminal and the page both show, as text.
import { count, duration, plural, sum } from '../figures.js';
import { describeCeiling, describeGain } from '../gain.js';
import { accountOf, accountOfRun, gainOfRun, timedOf, type Account } from './accounts.js';
import { totalOf, type Analysis, type TracedWork } from './analyse.js';

export interface Share {
  readonly label: string;
  readonly ms: number;
  /** Of the whole, from 0 to 1. */
  readonly share: number;
}

export const NO_ADVICE = 'No single change would save 2% of the run.';

export const NODE_COLUMNS = ['node', 'chunks', 'iterations', 'computing', 'network'];

/** A loop below this share of the run, such as one that `--auto` marked in passing, gets no section of its own. */
const LEAST_SHOWN_SHARE = 0.01;

/** The gain, and then what puts it in scale. */
export function headlinesOf(analysis: Analysis): [gain: string, scale: string] {
  const { totalMs, droppedEvents } = analysis;
  const gain = gainOfRun(analysis);
  const lacking = droppedEvents > 0 ? ` The trace was full, and lacks the last ${plural(droppedEvents, 'event')}.` : '';
  return [
    `The program ran for ${duration(totalMs)}: ${describeGain(gain)}.`,
    `For this program, ${describeCeiling(gain)}.${lacking}`,
  ];
}

export function titleOfShares({ cores }: Analysis): string {
  return `Where the time of ${plural(cores, 'core')} went`;
}

export function shownWorks({ works, totalMs }: Analysis): TracedWork[] {
  return works.filter(
    ({ wallMs, jobs, loop }, index) => index === 0 || jobs > 0 || loop?.reason || wallMs >= totalMs * LEAST_SHOWN_SHARE,
  );
}

export function sharesOfRun(analysis: Analysis): Share[] {
  const account = accountOfRun(analysis);
  return sharesOf(account, account.besideSerialMs);
}

/** None where they would only repeat those of the run. */
export function sharesOfWork(work: TracedWork, { cores, works }: Analysis): Share[] {
  const parallel = works.filter((each) => timedOf(each).isParallel);
  return parallel.length > 1 && parallel.includes(work) ? sharesOf(accountOf(work, cores), 0) : [];
}

export function outlineOf(work: TracedWork): string {
  if (work.jobs === 0) return `${duration(work.wallMs)}${timedOf(work).isParallel ? '' : ', all on the main thread'}`;
  return [
    duration(work.wallMs),
    `${plural(totalOf(work, 'iterations'), 'iteration')} in ${plural(totalOf(work, 'chunks'), 'chunk')}`,
    ...(work.jobs > 1 ? [plural(work.jobs, 'job')] : []),
    `${plural(work.workers, 'worker')} (${work.backend})`,
    `schedule ${work.schedule}`,
    ...(work.failures > 0 ? [`${plural(work.failures, 'failure')}, ${plural(work.retries, 're-execution')}`] : []),
  ].join(', ');
}

export function nodeRowsOf({ nodes }: TracedWork): string[][] {
  return [...nodes].map(([name, { chunks, iterations, computeMs, networkMs }]) => [
    name,
    count(chunks),
    count(iterations),
    duration(computeMs),
    duration(networkMs),
  ]);
}

function sharesOf(account: Account, besideSerialMs: number): Share[] {
  const parts: [string, number][] = [
    ["the program's own work", account.usefulMs],
    ['idle during its serial part', besideSerialMs],
    ['capture and comparing', account.captureMs],
    ['warm-up', account.warmUpMs],
    ['guards and cold code', account.guardsMs],
    ['commits and ordered statements', account.commitMs],
    ['dropped work', account.droppedMs],
    ['transfers', account.transferMs],
    ['imbalance and waiting', account.idleMs],
  ];
  const wholeMs = sum(parts.map(([, ms]) => ms));
  return parts.filter(([, ms]) => ms > 0).map(([label, ms]) => ({ label, ms, share: ms / wholeMs }));
}
