// The operations that the ranges of their operands make needless, for `specialise`.
//   Math.max(x, 0) with x from 2 to 9    →    x            x % 10 with x from 10 to 19    →    x - 10
import { maybeNegative, rangeOf, resultOf } from '../analysis/intervals.js';
import { constant, type Expression, type Operation } from '../ir.js';
import { isWhole, onlyValue, type ValueRange } from '../range.js';
import { keyOf } from '../walk.js';

type Form = Required<Pick<Operation, 'name' | 'args' | 'range'>>;

export function simplified(name: string, args: readonly Expression[]): Form | undefined {
  const form = (simpler: string, ...operands: Expression[]): Form => {
    return { name: simpler, args: operands, range: resultOf(simpler, operands.map(rangeOf)) };
  };
  const [a, b, c] = args as [Expression, Expression, Expression];
  if (name === 'select' && a.kind === 'constant') return form('copy', a.value ? b : c);
  if (['floor', 'ceil', 'trunc'].includes(name) && rangeOf(a).integer) return form('copy', a);
  if ((name === '==' || name === '!=') && keyOf(a) === keyOf(b) && !rangeOf(a).nan)
    return form('copy', constant(Number(name === '=='), 'bool'));
  if (!['min', 'max', '%'].includes(name)) return undefined;
  const [left, right] = [rangeOf(a), rangeOf(b)];
  if (name === '%') {
    const divisor = onlyValue(right);
    if (!divisor || !isWhole(left) || !isWhole(right) || maybeNegative(left) || divisor < 0) return undefined;
    const multiple = left.low - (left.low % divisor);
    return left.high - multiple < divisor ? form('-', a, constant(multiple)) : undefined;
  }
  if (isAtMost(left, right)) return form('copy', name === 'min' ? a : b);
  return isAtMost(right, left) ? form('copy', name === 'min' ? b : a) : undefined;
}

function isAtMost(a: ValueRange, b: ValueRange): boolean {
  return a.high <= b.low && ![a, b].some(({ nan, negativeZero }) => nan || negativeZero);
}
