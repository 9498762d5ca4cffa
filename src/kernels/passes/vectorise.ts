// Represents the code, and chooses in each nest the loop whose iterations run side by side, by the cost model.
// Lanes are independent iterations, so each does the serial operations in the serial order.
import { Costs, tripsOf } from '../analysis/cost.js';
import { Definitions } from '../analysis/definitions.js';
import { obstacleOf } from '../analysis/obstacles.js';
import { MARKED_LOOP, type LoopStatement, type Operation, type Statement } from '../ir.js';
import type { Estimate, Facts } from '../kernel.js';
import { layOut } from '../layout.js';
import { widthsOf, type Machine } from '../machine.js';
import type { KernelCode } from '../program.js';
import { loopsIn, statementsIn, withBodies } from '../walk.js';
import { COPIES, jam } from './jam.js';
import { represent } from './represent.js';

/** The model is rough, so vectorising a loop must promise this much less time than what is inside it does. */
const WORTHWHILE = 0.9;
/** A compiler takes long to optimise a vectorised body with more statements than this, times its vectors. */
const MAX_SIZE = 2000;

export interface Vectorised {
  readonly code: KernelCode;
  readonly estimate: Estimate;
  /** The loops that are unrolled, with the loops in them merged. */
  readonly unrolled: readonly LoopStatement[];
  /** By the loops' ids: why each one could not be vectorised, if so. */
  readonly obstacles: ReadonlyMap<number, string | undefined>;
}

/** The marked loop is taken to run `iterations` times in a call. */
export function vectorise(specialised: KernelCode, facts: Facts, iterations: number, machine: Machine): Vectorised {
  const definitions = new Definitions(specialised.body);
  const loops = loopsIn(specialised.body);
  const widths = widthsOf(machine);
  const obstaclesAt = new Map(
    loops.map((loop) => [loop.id, widths.map((lanes) => obstacleOf(loop, specialised, definitions, lanes))]),
  );
  const obstacles = new Map([...obstaclesAt].map(([id, byWidth]) => [id, byWidth.at(-1)]));
  const trips = new Map(loops.map((loop) => [loop.id, tripsOf(loop, definitions)])).set(MARKED_LOOP, iterations);
  const code = represent(specialised);
  const costs = new Costs(code, trips, layOut(specialised, facts, machine).capacities, machine);

  const best = (statement: Statement): Statement => {
    let chosen = withBodies(statement, (body) => body.map(best));
    if (statement.kind !== 'loop' || obstacles.get(statement.id) || !countsInIntegers(statement)) return chosen;
    let least = costs.of([chosen]) * WORTHWHILE;
    for (const [at, lanes] of widths.entries()) {
      const size = (statementsIn(statement.body).length * lanes) / machine.doubles;
      if (size > MAX_SIZE || obstaclesAt.get(statement.id)![at]) continue;
      const cost = costs.of([{ ...statement, lanes }]);
      if (cost < least) [chosen, least] = [{ ...statement, lanes }, cost];
    }
    return chosen;
  };
  const body = code.body.map(best);
  const estimate = {
    scalar: costs.of(code.body) / iterations,
    compiled: costs.of(body) / iterations,
    certain: ![...trips.values()].includes(undefined),
  };
  // V8 keeps too few vectors in registers for the copies.
  if (machine.tier === 'wasm') return { code: { ...code, body }, estimate, unrolled: [], obstacles };
  const counted = new Set(loopsIn(body).flatMap((loop) => (loop.step && countsInIntegers(loop) ? [loop.id] : [])));
  const independent = loops.filter(
    (loop) => counted.has(loop.id) && !obstacleOf(loop, specialised, definitions, COPIES),
  );
  const jammed = jam({ ...code, body }, new Set(independent.map(({ id }) => id)), machine);
  return { code: jammed.code, estimate, unrolled: jammed.loops, obstacles };
}

function countsInIntegers({ test, step }: LoopStatement): boolean {
  const { name, args } = step!.value as Operation;
  return /^i32.*_s$/.test((test as Operation).name) && /^i32\.(add|sub)$/.test(name) && args[1]!.kind === 'constant';
}
