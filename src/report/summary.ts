import { availableParallelism } from 'node:os';
import { count, duration, percent, plural, sum } from './figures.js';
import { describeCeiling, describeGain, gainOf, type Timed } from './gain.js';
import type { Figures, LoopReport } from './report.js';

/** The line that a terminal shows at exit. */
export function summaryOf({ loops, calls, tasks }: Figures, totalMs: number): string {
  const parts = loops.length > 0 ? [...aboutGain(loops, totalMs, tasks), aboutLoops(loops)] : [];
  if (calls > 0) parts.push(plural(calls, 'library call'));
  if (tasks > 0) parts.push(plural(tasks, 'task call'));
  return `parfor: ${[...parts, `${duration(totalMs)} in all`].join('; ')}`;
}

/** Declared tasks keep no such figures, so with them only a trace can tell. */
function aboutGain(loops: readonly LoopReport[], totalMs: number, tasks: number): string[] {
  const timed = loops.flatMap(({ totalMs: wallMs, costs, workerIterations, engine }): Timed[] => {
    const isCompiled = engine === 'compiled';
    return costs ? [{ wallMs, costs, isCompiled, isParallel: isCompiled || workerIterations > 0 }] : [];
  });
  if (tasks > 0 || !timed.some(({ isParallel }) => isParallel)) return [];
  const isRemote = loops.some(({ networkMs }) => Object.keys(networkMs).some((node) => node !== 'local'));
  const cores = isRemote ? 1 + Math.max(...loops.map(({ workers }) => workers)) : availableParallelism();
  const gain = gainOf(timed, { totalMs, cores, parsingMs: parsingMsOf(loops) });
  return [describeGain(gain), describeCeiling(gain)];
}

/** The loops of one file share its figure. */
function parsingMsOf(loops: readonly LoopReport[]): number {
  return sum(new Map(loops.map(({ file, parsingMs }) => [file, parsingMs])).values());
}

function aboutLoops(loops: readonly LoopReport[]): string {
  const parallel = loops.filter((loop) => loop.workerIterations > 0 || loop.engine === 'compiled');
  const refused = loops.filter((loop) => loop.reason).length;
  if (parallel.length === 0) {
    return `no gain: ${plural(loops.length, 'loop')} ran serially${refused > 0 ? '' : ', as workers would not have paid'}`;
  }
  const iterations = sum(parallel.map((loop) => loop.iterations));
  const onWorkers = sum(parallel.map((loop) => loop.workerIterations));
  const workers = plural(Math.max(...parallel.map((loop) => loop.workers)), 'worker');
  const compiled = parallel.filter((loop) => loop.engine === 'compiled').length;
  return [
    `${percent(onWorkers / iterations)} of ${count(iterations)} iterations on ${workers}`,
    ...(compiled > 0 ? [`${plural(compiled, 'loop')} compiled`] : []),
    ...(refused > 0 ? [`${refused} fell back to serial`] : []),
  ].join(', ');
}
