import { count, duration, percent, plural, sum } from './figures.js';
import type { Figures, LoopReport } from './report.js';

/** The line that a terminal shows at exit. */
export function summaryOf({ loops, calls, tasks }: Figures, totalMs: number): string {
  const parts = [];
  if (loops.length > 0) parts.push(aboutLoops(loops));
  if (calls > 0) parts.push(plural(calls, 'library call'));
  if (tasks > 0) parts.push(plural(tasks, 'task call'));
  return `parfor: ${[...parts, `${duration(totalMs)} in all`].join('; ')}`;
}

function aboutLoops(loops: readonly LoopReport[]): string {
  const took = `${plural(loops.length, 'loop')} took ${duration(sum(loops.map((loop) => loop.totalMs)))}`;
  const iterations = sum(loops.map((loop) => loop.iterations));
  const onWorkers = sum(loops.map((loop) => loop.workerIterations));
  const refused = loops.filter((loop) => loop.reason).length;
  if (onWorkers === 0) return `${took}, serially${refused > 0 ? '' : ', which was faster than using workers'}`;
  const workers = plural(Math.max(...loops.map((loop) => loop.workers)), 'worker');
  const compiled = loops.filter((loop) => loop.engine === 'compiled').length;
  return [
    took,
    `${percent(onWorkers / iterations)} of ${count(iterations)} iterations on ${workers}`,
    ...(compiled > 0 ? [`${compiled} compiled`] : []),
    ...(refused > 0 ? [`${refused} fell back to serial`] : []),
  ].join(', ');
}
