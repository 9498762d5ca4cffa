// Guesses the cycles that represented code takes, to choose between ways of running it.
import { ELEMENT_BYTES, type Expression, type LoopStatement, type Statement } from '../ir.js';
import { costOf, hasVectorForm, isShift, type Machine } from '../machine.js';
import type { KernelCode } from '../program.js';
import { exitsFrom, expressionsOf, partsOf } from '../walk.js';
import type { Definitions } from './definitions.js';
import { rangeOf } from './intervals.js';
import { Lanes, passWidthsOf } from './lanes.js';

/** For a loop whose length depends on the data. */
const GUESSED_TRIPS = 32;
/** Lanes that have left a loop wait for the last one. */
const DIVERGENCE = 1.3;
const LOOP_COST = 2;
const BRANCH_COST = 2;
/** Writing a value to the log, and running its statement on the main thread. */
const LOG_COST = 6;
const FIRST_LEVEL_BYTES = 32 * 1024;
/** A vector that comes from the next level, and goes back there. */
const SECOND_LEVEL_COST = 3;

/** The number of passes of a loop, if the ranges of its ends tell it. It reads code that is not yet represented. */
export function tripsOf(loop: LoopStatement, definitions: Definitions): number | undefined {
  const counting = definitions.countingOf(loop);
  if (!counting) return undefined;
  const [first, bound] = [rangeOf(counting.first), rangeOf(counting.bound)];
  const isRising = counting.stride > 0;
  const most = (isRising ? bound.high - first.low : first.high - bound.low) + counting.comparison.length - 1;
  const least = (isRising ? bound.low - first.high : first.low - bound.high) + counting.comparison.length - 1;
  return least > 0 || least === most ? Math.max(0, (most + least) / 2 / Math.abs(counting.stride)) : undefined;
}

export class Costs {
  constructor(
    private readonly code: KernelCode,
    /** By the loops' ids. */
    private readonly trips: ReadonlyMap<number, number | undefined>,
    /** By the arrays' numbers. */
    private readonly capacities: readonly number[],
    private readonly machine: Machine,
  ) {}

  /** Of statements as they stand, with their vectorised loops. */
  of(body: readonly Statement[], pass?: Pass): number {
    return body.reduce((total, statement) => total + this.statement(statement, pass), 0);
  }

  private statement(statement: Statement, pass: Pass | undefined): number {
    const own = expressionsOf(statement)
      .flatMap(partsOf)
      .reduce((total, part) => total + this.part(part, pass), 0);
    const masks = pass?.lanes.diverges(statement) ? 2 * this.vectorsIn(pass) : 0;
    switch (statement.kind) {
      case 'assign':
        return own + (pass?.lanes.blended.has(statement.variable) ? this.vectorsIn(pass) : 0);
      case 'store':
        return own + this.access(statement.array, statement.position, pass);
      case 'log':
        return own + LOG_COST * statement.args.length * (pass?.width ?? 1);
      case 'if': {
        // One iteration takes one arm; lanes that differ take both.
        const arms = this.of(statement.body, pass) + this.of(statement.otherwise, pass);
        return own + BRANCH_COST + masks + (masks && !exitsFrom([statement]) ? arms : arms / 2);
      }
      case 'block':
        return this.of(statement.body, pass) * (masks ? DIVERGENCE : 1);
      case 'loop':
        return this.loop(statement, own + masks, pass) * (masks ? DIVERGENCE : 1);
      default:
        return own;
    }
  }

  private loop(loop: LoopStatement, head: number, pass: Pass | undefined): number {
    const trips = this.trips.get(loop.id) ?? GUESSED_TRIPS;
    const single = head + LOOP_COST + this.of(loop.body, pass);
    if (!loop.lanes) return trips * single;
    const lanes = new Lanes(loop);
    const isKnown = this.trips.get(loop.id) !== undefined;
    let [left, cost] = [trips, 0];
    for (const width of passWidthsOf(loop, this.machine)) {
      const rest = isKnown ? left % width : Math.min(left, width / 2);
      cost += ((left - rest) / width) * (head + LOOP_COST + this.of(loop.body, { lanes, width }));
      left = rest;
    }
    return cost + left * single;
  }

  private part(part: Expression, pass: Pass | undefined): number {
    if (part.kind === 'load') return this.access(part.array, part.args[0]!, pass);
    if (part.kind !== 'operation' || part.name === 'input') return 0;
    const isScalar = !pass || pass.lanes.strideOf(part) !== undefined;
    if (part.name === 'checked') return isScalar ? BRANCH_COST : BRANCH_COST + this.vectorsIn(pass);
    const cost = costOf(part.name);
    if (isScalar) return part.type === 'f64' ? cost : cost / 2;
    if (!hasVectorForm(part.name) || (isShift(part.name) && pass.lanes.strideOf(part.args[1]!) !== 0))
      return pass.width * (cost + 3);
    const { doubles, integers } = this.machine;
    return (cost * pass.width) / (part.name.startsWith('i32') && part.type === 'i32' ? integers : doubles);
  }

  /** Whether the lanes' own arrays are too large for the first-level cache. WebAssembly's loads are too narrow to tell. */
  private overflowsCache({ lanes, width }: Pass): boolean {
    const bytes = [...lanes.privateArrays].reduce(
      (sum, array) => sum + this.capacities[array]! * ELEMENT_BYTES[this.code.arrays[array]!.element],
      0,
    );
    return this.machine.tier === 'native' && bytes * width > FIRST_LEVEL_BYTES;
  }

  private vectorsIn({ width }: Pass): number {
    return width / this.machine.doubles;
  }

  private access(array: number, position: Expression, pass: Pass | undefined): number {
    if (!pass) return 1;
    const stride = pass.lanes.strideOf(position);
    if (pass.lanes.privateArrays.has(array))
      return stride === 0 ? this.vectorsIn(pass) * (this.overflowsCache(pass) ? SECOND_LEVEL_COST : 1) : 4 * pass.width;
    if (stride === 0) return 2;
    if (stride === 1) return this.vectorsIn(pass) * (ELEMENT_BYTES[this.code.arrays[array]!.element] === 8 ? 1 : 2 / 3);
    return pass.width * (stride === undefined ? 3 : 1.5);
  }
}

interface Pass {
  readonly lanes: Lanes;
  readonly width: number;
}
