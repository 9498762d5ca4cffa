// Finds which positions of an array a loop's iteration touches, as a linear function of its counter.
//   for (j…) for (k = 0; k < 3; k++) out[base + 4 * j + k]    →    4 × j + base + (0 to 2)
import type { Expression, LoopStatement, Statement } from '../ir.js';
import { isWhole } from '../range.js';
import { assignedIn, expressionsIn, statementsIn } from '../walk.js';
import type { Definitions } from './definitions.js';
import { rangeOf } from './intervals.js';

/** A sum of multiples of variables, and a rest from `low` to `high` that moves in multiples of `grid`. */
interface Linear {
  readonly terms: ReadonlyMap<number, number>;
  readonly low: number;
  readonly high: number;
  readonly grid: number;
}

/** The terms are variables that the loop does not change. */
export interface Footprint extends Linear {
  readonly stride: number;
}

/** Keeps every sum of terms far from where doubles round. */
const MAX_TERM = 2 ** 45;

export function positionsIn(body: readonly Statement[], array: number): Expression[] {
  return [
    ...expressionsIn(body).flatMap((part) => (part.kind === 'load' && part.array === array ? part.args : [])),
    ...statementsIn(body).flatMap((store) => (store.kind === 'store' && store.array === array ? [store.position] : [])),
  ];
}

/** Undefined unless all the positions move alike. */
export function footprintOf(
  loop: LoopStatement,
  positions: Expression[],
  definitions: Definitions,
): Footprint | undefined {
  const counter = loop.step!.variable;
  const linearOf = linearIn(assignedIn(loop.body), definitions);
  const [first, ...others] = positions.map(linearOf);
  if (!first) return undefined;
  let { low, high, grid } = first;
  for (const other of others) {
    if (!other || sum(first, scaled(other, -1)).terms.size > 0) return undefined;
    grid = gcd(gcd(grid, other.grid), Math.abs(other.low - low));
    [low, high] = [Math.min(low, other.low), Math.max(high, other.high)];
  }
  const terms = new Map([...first.terms].filter(([variable]) => variable !== counter));
  return { stride: first.terms.get(counter) ?? 0, terms, low, high, grid };
}

/** Whether no two of `count` neighbouring iterations touch the same position. `step` is that of the counter. */
export function keepsApart({ stride, low, high, grid }: Footprint, step: number, count: number): boolean {
  const distance = Math.abs(stride * step);
  return distance > high - low || (distance > 0 && distance * (count - 1) < grid);
}

function linearIn(changing: Set<number>, definitions: Definitions): (atom: Expression) => Linear | undefined {
  const expanded = new Map<number, Linear | undefined>();
  const expand = (value: Expression | undefined): Linear | undefined => {
    if (value?.kind !== 'operation') return undefined;
    if (!['+', '-', '*', 'negate', 'within', 'checked', 'copy'].includes(value.name)) return undefined;
    const a = linearOf(value.args[0]!);
    if (!a || value.name === 'negate') return a && scaled(a, -1);
    if (/^\w/.test(value.name)) return a;
    const b = linearOf(value.args[1]!);
    if (!b) return undefined;
    if (value.name !== '*') return sum(a, scaled(b, value.name === '+' ? 1 : -1));
    const isConstant = ({ terms, low, high }: Linear): boolean => terms.size === 0 && low === high;
    if (isConstant(a)) return scaled(b, a.low);
    return isConstant(b) ? scaled(a, b.low) : undefined;
  };
  const linearOf = (atom: Expression): Linear | undefined => {
    const range = rangeOf(atom);
    if (!isWhole(range) || Math.max(-range.low, range.high) > MAX_TERM) return undefined;
    const bounded = { terms: new Map(), low: range.low, high: range.high, grid: range.low === range.high ? 0 : 1 };
    if (atom.kind !== 'read') return bounded;
    const { variable } = atom;
    if (!expanded.has(variable)) expanded.set(variable, expand(definitions.of(variable)));
    const linear = expanded.get(variable);
    if (!linear)
      return changing.has(variable) ? bounded : { terms: new Map([[variable, 1]]), low: 0, high: 0, grid: 0 };
    // A test or a check may have shown more than the arithmetic does.
    return linear.terms.size === 0 && range.high - range.low < linear.high - linear.low ? bounded : linear;
  };
  return linearOf;
}

function sum(a: Linear, b: Linear): Linear {
  const terms = new Map(a.terms);
  for (const [variable, factor] of b.terms) {
    terms.set(variable, (terms.get(variable) ?? 0) + factor);
    if (terms.get(variable) === 0) terms.delete(variable);
  }
  return { terms, low: a.low + b.low, high: a.high + b.high, grid: gcd(a.grid, b.grid) };
}

function scaled({ terms, low, high, grid }: Linear, by: number): Linear {
  return {
    terms: new Map(by === 0 ? [] : [...terms].map(([variable, factor]) => [variable, factor * by])),
    low: Math.min(low * by, high * by) + 0,
    high: Math.max(low * by, high * by) + 0,
    grid: grid * Math.abs(by),
  };
}

function gcd(a: number, b: number): number {
  return b === 0 ? a : gcd(b, a % b);
}
