// What would help most. Each rule names one cost, and says how much sooner the run could end without it.
import { duration, plural, size } from '../figures.js';
import type { Timed } from '../gain.js';
import { accountOf, timedOf, type Account } from './accounts.js';
import { totalOf, type Analysis, type TracedWork } from './analyse.js';

export interface Advice {
  readonly title: string;
  readonly text: string;
  /** At most this much is to be won. */
  readonly costMs: number;
}

interface Subject extends Timed {
  readonly work: TracedWork;
  readonly account: Account;
  readonly cores: number;
}

type Rule = (subject: Subject) => Advice | Advice[];

/** A cost below this share of the run is within the noise of a measurement. */
const LEAST_SHARE = 0.02;
const MOST_ADVICE = 3;
/** How many times slower than the fastest a node must be, as iterations also differ in cost. */
const SLOW_NODE_RATIO = 1.5;

const ranSerially: Rule = ({ work, costs, cores, isParallel }) => {
  const reason = work.loop?.reason;
  const refusals = [...work.serialMs].filter(([code]) => code !== 'probe');
  const costOf = (ms: number): number => ms * (1 - 1 / cores);
  if (reason && !isParallel) {
    const text = [reason.message, reason.advice ?? `The manual's page of diagnostics explains [${reason.code}].`].join(
      ' ',
    );
    return { title: 'Ran serially', costMs: costOf(costs.serialMs), text };
  }
  if (refusals.length > 0 || isParallel) {
    return refusals.map(([code, ms]) => ({
      title: 'Ran serially',
      costMs: costOf(ms),
      text: `${duration(ms)} ran on the main thread because of [${code}]. ${reason?.message ?? "The run's diagnostic says what to change."}`,
    }));
  }
  const text =
    'Sharing it out would have cost more than it saved. Mark a loop with more work for each entry and for each object.';
  return { title: 'Left serial', costMs: costOf(costs.serialMs), text };
};

const capture: Rule = ({ work, costs, account }) => ({
  title: 'Heavy snapshot',
  costMs: account.captureMs,
  text:
    `The main thread spent ${duration(costs.captureMs)} capturing ${work.snapshotBytes > 0 ? size(work.snapshotBytes) : 'the input'}` +
    `${costs.compareMs > 0 ? `, and ${duration(costs.compareMs)} looking for changes to it` : ''}. ` +
    'Let the body reach less data and code, or keep bulk data in typed arrays.',
});

const warmUp: Rule = ({ account, cores }) => ({
  title: 'Warm-up',
  costMs: account.warmUpMs / cores,
  text:
    `Starting workers and loading code and data on them took ${duration(account.warmUpMs)}. ` +
    'That is paid once, so it shrinks beside longer work, and a second run finds much of it in the cache.',
});

const guards: Rule = ({ account, costs, cores }) => ({
  title: 'Slow workers',
  costMs: account.guardsMs / cores,
  text:
    `Workers took ${(costs.workerMs / (costs.workerMs - account.guardsMs)).toFixed(1)}× as long as the main thread would have: their ` +
    'code starts cold, and checks its use of shared objects. Let the body make its own temporaries, and store its result once.',
});

const orderedTail: Rule = ({ costs, wallMs, work, cores }) => ({
  title: 'Long ordered tail',
  // A small share of commits runs beside the workers, and takes only its own core.
  costMs: costs.commitMs > wallMs / 4 ? costs.commitMs : costs.commitMs / cores,
  text:
    `The main thread spent ${duration(costs.commitMs)} committing results in order, which ${plural(work.workers, 'worker')} ` +
    'cannot share. Do less in ordered statements, or return less from each iteration.',
});

const dropped: Rule = ({ account, work, cores }) => ({
  title: work.failures > 0 ? 'Failed chunks' : 'Dropped work',
  costMs: account.droppedMs / cores,
  text:
    work.failures > 0
      ? `${plural(work.failures, 'chunk')} failed, and the work was lost. The HTML page shows where and why.`
      : `Workers spent ${duration(account.droppedMs)} on chunks that came too late or had read stale values. ` +
        'Fill caches and lazy tables before the loop.',
});

const imbalance: Rule = ({ account, work, cores, isParallel, costs, wallMs }) => {
  // While the main thread captures, commits at length or runs a refused stretch, idle workers are those rules' matter.
  const explainedMs = account.captureMs + (costs.commitMs > wallMs / 4 ? costs.commitMs : 0);
  const refusedMs = [...work.serialMs].reduce((total, [code, ms]) => total + (code === 'probe' ? 0 : ms), 0);
  const costMs = isParallel ? (account.idleMs - (explainedMs + refusedMs) * (cores - 1)) / cores : 0;
  return {
    title: 'Idle cores',
    costMs,
    text: `Cores stood idle for ${duration(account.idleMs)} in all. ${cureForIdleness(work, cores)}`,
  };
};

function cureForIdleness({ workers, schedule, loop }: TracedWork, cores: number): string {
  if (workers > 0 && workers < cores - 1)
    return `Only ${plural(workers, 'worker')} ran: raise or remove the limit on workers.`;
  if (schedule !== '' && !schedule.startsWith('auto'))
    return `Try the schedule auto or factoring in place of ${schedule}.`;
  if (loop && loop.entries > 1)
    return `The loop was entered ${plural(loop.entries, 'time')}, and each entry ends with a wait. Mark a longer one.`;
  return 'Workers join only once a loop has proved long, and wait for its slowest iterations. Split those, or give it more work.';
}

const slowNodes: Rule = ({ work }) => {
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

const transfers: Rule = ({ work, account, cores }) => ({
  title: 'Costly transfers',
  costMs: account.transferMs / cores,
  text:
    `Each worker spent ${duration(work.transferMs)} on the input and results of ${plural(totalOf(work, 'chunks'), 'chunk')}. ` +
    'Move less data for each iteration, or use fewer, larger chunks.',
});

const RULES = [ranSerially, capture, warmUp, guards, orderedTail, dropped, imbalance, slowNodes, transfers];

/** The largest cost first. */
export function adviceFor({ works, totalMs, elsewhereMs, cores }: Analysis): Advice[] {
  const advice = works.flatMap((work) => {
    const subject = { ...timedOf(work), work, cores, account: accountOf(work, cores) };
    return RULES.flatMap((rule) => rule(subject)).map((found) => ({
      ...found,
      title: `${found.title} in ${work.name}`,
    }));
  });
  advice.push({
    title: 'Unmarked code',
    costMs: elsewhereMs * (1 - 1 / cores),
    text: `${duration(elsewhereMs)} went on start-up and on code that parfor was not given. To find more loops: parfor tune <program>`,
  });
  return advice
    .filter(({ costMs }) => costMs > 0 && costMs >= totalMs * LEAST_SHARE)
    .sort((a, b) => b.costMs - a.costMs)
    .slice(0, MOST_ADVICE);
}
