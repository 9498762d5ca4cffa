// The passes that every tier shares: from a lowered loop and the facts at entry to specialised code for the workers.
import { sliceOf, staysInPlace } from './analysis/slices.js';
import { decline } from './declined.js';
import type { Facts } from './kernel.js';
import { flatten } from './passes/flatten.js';
import { isAccumulated, order } from './passes/order.js';
import { looksLikeScratch, MAX_SCRATCH_LENGTH, privatise } from './passes/privatise.js';
import { promote } from './passes/promote.js';
import { replayOf } from './passes/replay.js';
import { reshape } from './passes/reshape.js';
import { isUnsized, size } from './passes/size.js';
import { specialise } from './passes/specialise.js';
import type { KernelCode, Program } from './program.js';
import { dataArraysOf, inputsOf } from './signature.js';
import { expressionsIn, storedIn } from './walk.js';

export interface PreparedKernel {
  /** What the workers run. */
  readonly code: KernelCode;
  /** The same before its loops were unrolled and split, which shows each iteration's slices best. */
  readonly whole: KernelCode;
  readonly replay: string | undefined;
  /** The arrays that only the main thread writes. */
  readonly ordered: ReadonlySet<number>;
}

export function prepare(program: Program, facts: Facts): PreparedKernel {
  const hasLists = program.arrays.some(({ dimensions }) => dimensions) || expressionsIn(program.body).some(isUnsized);
  const trial = hasLists && specialise(flatten(order(program, new Set()).program, inputsOf(program)), facts);
  const { split, whole, replay, ordered } = separate(trial ? size(program, trial) : program, facts);
  const reshaped = reshape(split, whole);
  const code = reshaped ? specialise(flatten(reshaped, inputsOf(program)), facts) : whole;
  return { code, whole, replay, ordered };
}

interface Separated extends Omit<PreparedKernel, 'code'> {
  /** The workers' part, before it is specialised. */
  readonly split: Program;
}

/** Splits the work between the workers and the main thread. Which arrays iterations share shows only in specialised code. */
function separate(program: Program, facts: Facts): Separated {
  const inputs = inputsOf(program);
  const splitWith = (unsplit: Program, ordered: Set<number>): Separated => {
    const parts = order(unsplit, ordered);
    const split = promote(parts.program);
    const whole = specialise(flatten(split, inputs), facts);
    return { split, whole, replay: replayOf(unsplit, parts.ordered, whole), ordered };
  };
  const unshared = splitWith(program, new Set());
  const written = storedIn(program.body);
  const shared = new Set<number>();
  let privatised = program;
  dataArraysOf(program).forEach((array, at) => {
    if (!written.has(array) || sliceOf(unshared.whole, array)) return;
    shared.add(array);
    const { capacity } = facts.arrays[at]!;
    const { name, source } = program.arrays[array]!;
    const refuse = (): never => decline(`its iterations may share elements of ${name}${program.whereWritten(name)}`);
    if (source?.from !== 'values') refuse();
    if (capacity <= MAX_SCRATCH_LENGTH && looksLikeScratch(program, array) && staysInPlace(unshared.whole, array)) {
      privatised = privatise(privatised, array, capacity);
    } else if (!isAccumulated(program, array)) {
      refuse();
    }
  });
  return shared.size === 0 ? unshared : splitWith(privatised, shared);
}
