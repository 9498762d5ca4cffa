// Says why neighbouring iterations of a loop cannot run side by side. It reads code that is not yet represented.
import { MAX_LANE_ARRAY_LENGTH, type LoopStatement } from '../ir.js';
import type { KernelCode } from '../program.js';
import { allocatedIn, contains, exitsFrom, loopsIn, storedIn } from '../walk.js';
import type { Definitions } from './definitions.js';
import { footprintOf, keepsApart, positionsIn } from './footprint.js';

/** Undefined if `lanes` of them can. */
export function obstacleOf(
  loop: LoopStatement,
  { variables, arrays }: KernelCode,
  definitions: Definitions,
  lanes: number,
): string | undefined {
  const counting = definitions.countingOf(loop);
  if (!counting) return 'it does not count in fixed steps between small integers';
  if (exitsFrom(loop.body)) return 'it may be left early';
  const carried = definitions.carriedBy(loop).find((variable) => variable !== counting.counter);
  if (carried !== undefined)
    return `${variables[carried]!.name} carries over from one pass to the next, or out of the loop`;
  if (contains(loopsIn(loop.body), 'log')) return 'a loop inside it has an ordered statement';
  const own = allocatedIn(loop.body);
  if ([...own].some((array) => (arrays[array]!.capacity ?? 0) > MAX_LANE_ARRAY_LENGTH)) return 'it makes a large array';
  for (const array of storedIn(loop.body)) {
    if (own.has(array)) continue;
    const footprint = footprintOf(loop, positionsIn(loop.body, array), definitions);
    if (!footprint || !keepsApart(footprint, counting.stride, lanes)) {
      return `its passes may share elements of ${arrays[array]!.name}`;
    }
  }
  return undefined;
}
