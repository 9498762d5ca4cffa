// The schedules whose chunk sizes follow from the counts alone. docs/schedules.md gives their formulas.

import type { Range } from '../../protocol/work.js';
import type { Schedule } from '../../settings/schedule.js';

/** The size of the next chunk, before clamping. It is called once for each chunk, in order. */
type NextSize = (remaining: number) => number;

/** The next chunk's size, for a schedule that needs no measurements. `auto` stands for `factoring` here. */
export function fixedSizes(schedule: Schedule, iterations: number, workers: number): NextSize {
  const nextSize = unclampedSizes(schedule, iterations, workers);
  return (remaining) => clampSize(schedule, nextSize(remaining), remaining);
}

export function clampSize(schedule: Schedule, size: number, remaining: number): number {
  return Math.min(remaining, Math.max(schedule.min ?? 1, size));
}

/** The end of every chunk, for a job whose chunks must not depend on timing. */
export function boundsFor(schedule: Schedule, range: Range, workers: number): number[] {
  const nextSize = fixedSizes(schedule, range.end - range.start, workers);
  const bounds: number[] = [];
  for (let end = range.start; end < range.end;) {
    end += nextSize(range.end - end);
    bounds.push(end);
  }
  return bounds;
}

function unclampedSizes(schedule: Schedule, iterations: number, workers: number): NextSize {
  switch (schedule.name) {
    case 'static':
      return () => Math.ceil(iterations / workers);
    case 'dynamic':
      return () => schedule.size ?? 1;
    case 'gss':
      return (remaining) => Math.ceil(remaining / workers);
    case 'auto':
    case 'factoring':
      return factoring(workers);
    case 'tss':
      return trapezoid(iterations, workers);
    case 'qss':
      return quadratic(iterations, workers, schedule.delta);
  }
}

function factoring(workers: number): NextSize {
  let chunks = 0;
  let size = 0;
  return (remaining) => {
    if (chunks++ % workers === 0) size = Math.ceil(remaining / (2 * workers));
    return size;
  };
}

function trapezoid(iterations: number, workers: number): NextSize {
  const first = Math.ceil(iterations / (2 * workers));
  const last = 1;
  const steps = Math.max(2, Math.ceil((2 * iterations) / (first + last)));
  const decrement = Math.floor((first - last) / (steps - 1));
  let chunks = 0;
  return () => first - chunks++ * decrement;
}

function quadratic(iterations: number, workers: number, givenDelta: number | undefined): NextSize {
  const first = iterations / (2 * workers);
  const last = 1;
  const wantedChunks = 3 * workers;
  const fittedDelta = (4 * (first + last)) / ((6 * iterations) / wantedChunks - first - last);
  // Between 4/3 and 4 the curve never rises.
  const delta = givenDelta ?? Math.min(4, Math.max(4 / 3, fittedDelta));
  const middle = (first + last) / delta;
  const steps = (6 * iterations) / (first + 4 * middle + last);
  const slope = (4 * middle - last - 3 * first) / steps;
  const curvature = (2 * first + 2 * last - 4 * middle) / steps ** 2;
  let chunks = 0;
  return () => {
    const step = chunks++;
    return Math.ceil(first + slope * step + curvature * step ** 2);
  };
}
