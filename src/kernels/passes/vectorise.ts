// Represents the code, and chooses in each nest the loop whose iterations run side by side, by the cost model.
// Lanes are independent iterations, so each does the serial operations in the serial order.
import { Costs, tripsOf } from '../analysis/cost.js';
import { Definitions } from '../analysis/definitions.js';
import { obstacleOf } from '../analysis/obstacles.js';
import { MARKED_LOOP, type Loop, type Operation, type Statement } from '../ir.js';
import type { Estimate } from '../kernel.js';
import { widthsOf, type Machine } from '../machine.js';
import type { Code } from '../program.js';
import { loopsIn, statementsIn, withBodies } from '../walk.js';
import { represent } from './represent.js';

/** The model is rough, so vectorising a loop must promise this much less time than what is inside it does. */
const WORTHWHILE = 0.9;
/** A compiler takes long to optimise a vectorised body with more statements than this, times its vectors. */
const MAX_SIZE = 2000;

export interface Vectorised {
  readonly code: Code;
  readonly estimate: Estimate;
  /** By the loops' ids: why each one could not be vectorised, if so. */
  readonly obstacles: ReadonlyMap<number, string | undefined>;
}

/** The marked loop is taken to run `iterations` times in a call. */
export function vectorise(specialised: Code, iterations: number, machine: Machine): Vectorised {
  const definitions = new Definitions(specialised.body);
  const loops = loopsIn(specialised.body);
  const widths = widthsOf(machine);
  const obstaclesAt = new Map(
    loops.map((loop) => [loop.id, widths.map((lanes) => obstacleOf(loop, specialised, definitions, lanes))]),
  );
  const obstacles = new Map([...obstaclesAt].map(([id, byWidth]) => [id, byWidth.at(-1)]));
  const trips = new Map(loops.map((loop) => [loop.id, tripsOf(loop, definitions)])).set(MARKED_LOOP, iterations);
  const code = represent(specialised);
  const costs = new Costs(code, trips, machine);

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
  return { code: { ...code, body }, estimate, obstacles };
}

function countsInIntegers({ test, step }: Loop): boolean {
  const { name, args } = step!.value as Operation;
  return /^i32.*_s$/.test((test as Operation).name) && /^i32\.(add|sub)$/.test(name) && args[1]!.kind === 'constant';
}
