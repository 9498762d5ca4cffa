// Where the cores' time went. Every core has the whole run to spend, so the parts add up to the run times the cores.
import { sum } from '../figures.js';
import { gainOf, serialTimeOf, type Gain, type Timed } from '../gain.js';
import type { LoopCosts } from '../report.js';
import { totalOf, type Analysis, type TracedWork } from './analyse.js';

/** For one loop, call or task, in milliseconds of one core. */
export interface Account {
  readonly usefulMs: number;
  readonly captureMs: number;
  readonly warmUpMs: number;
  /** How much longer the workers took than the main thread would have. Zero where that is not known. */
  readonly guardsMs: number;
  readonly commitMs: number;
  readonly droppedMs: number;
  readonly transferMs: number;
  readonly idleMs: number;
}

/** The run's own figures for a loop are used where the trace has them. Otherwise its spans stand in. */
export function timedOf(work: TracedWork): Timed {
  const { loop, mainMs, workers, wallMs } = work;
  const workerMs = totalOf(work, 'computeMs');
  const costs: LoopCosts = loop?.costs ?? {
    serialMs: mainMs.serial,
    captureMs: mainMs.snapshot,
    compareMs: mainMs.compare,
    commitMs: mainMs.commit,
    waitMs: mainMs.wait,
    workerMs,
    droppedMs: work.lostMs * workers,
    warmUpMs: (work.openMs + work.waitingMs) * workers,
  };
  const isCompiled = loop ? loop.engine === 'compiled' : mainMs.compile > 0;
  return { wallMs, costs, isCompiled, isParallel: isCompiled || costs.workerMs > 0 };
}

export function gainOfRun(analysis: Analysis): Gain {
  return gainOf(analysis.works.map(timedOf), analysis);
}

export function accountOf(work: TracedWork, cores: number): Account {
  const timed = timedOf(work);
  const { costs, wallMs } = timed;
  const computeMs = costs.serialMs + costs.workerMs;
  const usefulMs = timed.isParallel && !timed.isCompiled ? Math.min(computeMs, serialTimeOf(timed)) : computeMs;
  const spent = {
    usefulMs,
    captureMs: costs.captureMs + costs.compareMs,
    warmUpMs: costs.warmUpMs + work.mainMs.compile,
    guardsMs: computeMs - usefulMs,
    commitMs: costs.commitMs,
    droppedMs: costs.droppedMs,
    transferMs: work.transferMs * work.workers,
  };
  return { ...spent, idleMs: Math.max(0, wallMs * cores - sum(Object.values(spent))) };
}

/** The run's time outside everything that ran in parallel. */
export function serialPartMs({ works, totalMs }: Analysis): number {
  return Math.max(0, totalMs - sum(works.filter((work) => timedOf(work).isParallel).map(({ wallMs }) => wallMs)));
}

export function accountOfRun(analysis: Analysis): Account & { readonly besideSerialMs: number } {
  const { works, cores, parsingMs } = analysis;
  const accounts = (isParallel: boolean): Account[] =>
    works.filter((work) => timedOf(work).isParallel === isParallel).map((work) => accountOf(work, cores));
  const [parallel, serial] = [accounts(true), accounts(false)];
  const total = (field: keyof Account, of: readonly Account[] = [...parallel, ...serial]): number =>
    sum(of.map((account) => account[field]));
  // A loop that stayed serial is in the serial part, but for what trying it cost.
  const serialMs = serialPartMs(analysis);
  const mainThreadTriesMs = total('captureMs', serial) + total('commitMs', serial);
  const workerTriesMs = total('warmUpMs', serial) + total('droppedMs', serial) + total('transferMs', serial);
  return {
    usefulMs: total('usefulMs', parallel) + Math.max(0, serialMs - parsingMs - mainThreadTriesMs),
    besideSerialMs: Math.max(0, serialMs * (cores - 1) - workerTriesMs),
    captureMs: total('captureMs'),
    warmUpMs: total('warmUpMs') + parsingMs,
    guardsMs: total('guardsMs'),
    commitMs: total('commitMs'),
    droppedMs: total('droppedMs'),
    transferMs: total('transferMs'),
    idleMs: total('idleMs', parallel),
  };
}
