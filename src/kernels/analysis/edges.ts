// Finds the passes at the ends of a loop that are treated differently from the others, as the edge of an image is.
//   for (x = 0; x < 100; x++) a[Math.max(x - 2, 0)]    →    the passes from 3 up to 100 are alike
import type { Expression, LoopStatement } from '../ir.js';
import { onlyValue } from '../range.js';
import { expressionsIn } from '../walk.js';
import type { Definitions } from './definitions.js';
import { footprintOf } from './footprint.js';
import { rangeOf } from './intervals.js';

/** The edges run one iteration at a time, so they must be a small part of the loop. */
const MAX_EDGE_SHARE = 1 / 8;

const DECIDING = ['min', 'max', '<', '<=', '>', '>=', '==', '!=', '%'];

/** The counter's first value and the one after its last, for a loop whose passes are the same at every entry. */
export function fixedEndsOf(
  loop: LoopStatement,
  definitions: Definitions,
): { first: number; end: number; stride: number } | undefined {
  const counting = definitions.countingOf(loop);
  if (!counting) return undefined;
  const { comparison, stride } = counting;
  const [first, bound] = [counting.first, counting.bound].map((atom) => onlyValue(rangeOf(atom)));
  if (first === undefined || bound === undefined) return undefined;
  const distance = (bound - first) * Math.sign(stride) + (comparison.endsWith('=') ? 1 : 0);
  return { first, end: first + Math.max(0, Math.ceil(distance / Math.abs(stride))) * stride, stride };
}

/** The counter's values between the edges. Undefined if it has no edges. */
export function middleOf(loop: LoopStatement, definitions: Definitions): { from: number; to: number } | undefined {
  const ends = fixedEndsOf(loop, definitions);
  if (ends?.stride !== 1) return undefined;
  const { first, end } = ends;
  const most = (end - first) * MAX_EDGE_SHARE;
  let [from, to] = [first, end];
  const consider = (moving: Expression, low: number, high: number): void => {
    // Away from one edge, a clamp is its operand, which meets the other edge.
    const value = moving.kind === 'read' ? definitions.of(moving.variable) : undefined;
    if (value?.kind === 'operation' && ['min', 'max', 'abs', 'select'].includes(value.name))
      for (const operand of value.args) consider(operand, low, high);
    const footprint = footprintOf(loop, [moving], definitions);
    if (!footprint?.stride || footprint.terms.size > 0) return;
    // The counter's values at which the moving side can be level with the other.
    const level = [low - footprint.high, high - footprint.low].map((gap) => gap / footprint.stride);
    const [start, stop] = [Math.floor(Math.min(...level)), Math.ceil(Math.max(...level)) + 1];
    if (stop <= first + most) from = Math.max(from, stop);
    else if (start >= end - most) to = Math.min(to, start);
  };
  for (const part of expressionsIn(loop.body)) {
    if (part.kind !== 'operation' || !DECIDING.includes(part.name)) continue;
    const [a, b] = part.args as [Expression, Expression];
    consider(a, rangeOf(b).low, rangeOf(b).high);
    consider(b, rangeOf(a).low, rangeOf(a).high);
    if (part.name === '%') consider(a, 2 * rangeOf(b).low, 2 * rangeOf(b).high);
  }
  return from > first || to < end ? { from, to } : undefined;
}
