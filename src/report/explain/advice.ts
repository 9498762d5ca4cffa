// What would help most. Each rule names one cost, and says how much of the run it took.
import { duration, plural, size } from '../figures.js';
import { totalOf, type Analysis, type Work } from './analyse.js';

export interface Advice {
  readonly title: string;
  readonly text: string;
  /** At most this much is to be won. */
  readonly costMs: number;
}

/** A cost below this share of the run is not worth the reader's time. */
const MIN_SHARE = 0.05;
const MAX_ADVICE = 4;
/** How many times slower than the fastest a node must be, as iterations also differ in cost. */
const SLOW_NODE_RATIO = 1.5;

type Rule = (work: Work) => Advice | Advice[];

const unevenSchedule: Rule = ({ unevenMs, schedule }) => ({
  title: 'Uneven schedule',
  costMs: unevenMs,
  text:
    `Workers stood idle at the end for ${duration(unevenMs)} on average. ` +
    (schedule.startsWith('auto')
      ? 'A few iterations take far longer than the rest: split them, or put them first.'
      : `Try the schedule auto or factoring in place of ${schedule}.`),
});

const heavySnapshot: Rule = ({ masterMs, openMs, snapshotBytes, jobs }) => ({
  title: 'Heavy snapshot',
  costMs: masterMs.snapshot + openMs,
  text:
    `Capturing ${snapshotBytes > 0 ? size(snapshotBytes) : 'the input'} took ${duration(masterMs.snapshot)}, and opening it ` +
    `on the workers ${duration(openMs)}, over ${plural(jobs, 'job')}. Let the body reach less data, or keep it in typed arrays.`,
});

const orderedTail: Rule = ({ masterMs, wallMs, capacityMs, workers }) => ({
  title: 'Long ordered tail',
  // Commits run beside the workers, so a small share of them costs nothing.
  costMs: masterMs.commit > wallMs / 4 && capacityMs > 0 ? masterMs.commit : 0,
  text:
    `The main thread spent ${duration(masterMs.commit)} committing results in order, which ${plural(workers, 'worker')} ` +
    'cannot share. Do less in ordered statements, or return less from each iteration.',
});

const slowNodes: Rule = (work) => {
  const paces = [...work.nodes]
    .filter(([, node]) => node.iterations > 0 && node.computeMs > 0)
    .map(([name, node]) => ({ name, node, pace: node.computeMs / node.iterations }));
  const best = Math.min(...paces.map(({ pace }) => pace));
  return paces
    .filter(({ pace }) => pace > best * SLOW_NODE_RATIO)
    .map(({ name, node, pace }) => ({
      title: 'Slow node',
      costMs: (node.computeMs - node.iterations * best) / work.workers,
      text:
        `${name} took ${(pace / best).toFixed(1)}× as long for an iteration as the fastest node. ` +
        'Look at its load, or leave it out with --nodes.',
    }));
};

const transfers: Rule = (work) => ({
  title: 'Costly transfers',
  costMs: work.transferMs,
  text:
    `Each worker spent ${duration(work.transferMs)} on the input and results of ${plural(totalOf(work, 'chunks'), 'chunk')}. ` +
    'Use fewer, larger chunks (such as gss,min=100), or move less data for each iteration.',
});

const failures: Rule = ({ failures: failed, lostMs }) => ({
  title: 'Failed chunks',
  costMs: lostMs,
  text: `${plural(failed, 'chunk')} failed, and the work was lost. The HTML page shows where and why.`,
});

const waiting: Rule = ({ waitingMs }) => ({
  title: 'Waiting for workers',
  costMs: waitingMs,
  text: `${duration(waitingMs)} passed before a worker was ready. Workers start once, so this shrinks beside longer work.`,
});

const serialStretches: Rule = ({ serialMs }) =>
  [...serialMs].map(([reason, costMs]) => ({
    title: 'Ran serially',
    costMs,
    text:
      reason === 'probe'
        ? `${duration(costMs)} ran on the main thread, while workers started or would not have paid. Mark a longer loop around it.`
        : `${duration(costMs)} ran on the main thread because of [${reason}]. The run's diagnostic says what to change.`,
  }));

const RULES = [unevenSchedule, heavySnapshot, orderedTail, slowNodes, transfers, failures, waiting, serialStretches];

/** The largest cost first. */
export function adviceFor({ works, totalMs, elsewhereMs }: Analysis): Advice[] {
  const advice = works.flatMap((work) =>
    RULES.flatMap((rule) => rule(work)).map((found) => ({ ...found, title: `${found.title} in ${work.name}` })),
  );
  advice.push({
    title: 'Unmarked code',
    costMs: elsewhereMs,
    text: `${duration(elsewhereMs)} went on start-up and on code that parfor was not given. Look for more loops with: parfor loops <file>`,
  });
  return advice
    .filter(({ costMs }) => costMs > 0 && costMs >= totalMs * MIN_SHARE)
    .sort((a, b) => b.costMs - a.costMs)
    .slice(0, MAX_ADVICE);
}
