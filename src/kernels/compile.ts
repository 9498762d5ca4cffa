// The pipeline: from a lowered loop and the facts at entry to a kernel.
import { sliceOf, staysInPlace } from './analysis/slices.js';
import { decline } from './declined.js';
import { moduleText } from './emit/module.js';
import { MARKED_LOOP } from './ir.js';
import type { Facts, Kernel, PlacedArray } from './kernel.js';
import { layOut } from './layout.js';
import { notesOn } from './notes.js';
import { flatten } from './passes/flatten.js';
import { isAccumulated, order } from './passes/order.js';
import { looksLikeScratch, MAX_SCRATCH_LENGTH, privatise } from './passes/privatise.js';
import { replayOf } from './passes/replay.js';
import { reshape } from './passes/reshape.js';
import { specialise } from './passes/specialise.js';
import { tile, TILE } from './passes/tile.js';
import { vectorise, type Vectorised } from './passes/vectorise.js';
import type { Code, Program } from './program.js';
import { dataArraysOf, inputsOf } from './signature.js';
import { loopsIn, storedIn } from './walk.js';

/** A WebAssembly memory holds 4 GiB. The rest is for workspaces. */
const MAX_DATA_BYTES = 3.75 * 2 ** 30;
/** Past this size, reading an array again for each marked iteration costs more than the cost model knows. */
const CACHE_BYTES = 512 * 1024;

export interface KernelPlan extends Omit<Kernel, 'wasm'> {
  /** The module, as WebAssembly text. */
  readonly text: string;
}

export function plan(program: Program, facts: Facts): KernelPlan {
  const written = storedIn(program.body);
  const { split, code: whole, replay, ordered } = separate(program, facts);
  const reshaped = reshape(split, whole);
  const code = reshaped ? specialise(flatten(reshaped, inputsOf(program)), facts) : whole;
  const { nest, chosen } = arrange(code, facts);
  const layout = layOut(nest, facts);
  if (layout.dataBytes > MAX_DATA_BYTES) decline('its data is too large for a WebAssembly memory');
  const arrays = dataArraysOf(program).map((array): PlacedArray => {
    const unorderedUse = written.has(array) ? 'sliced' : 'read';
    const use = ordered.has(array) ? 'ordered' : unorderedUse;
    const slice = use === 'ordered' ? undefined : sliceOf(whole, array);
    if (use === 'sliced' && !slice) decline(`its iterations may share elements of ${program.arrays[array]!.name}`);
    return { element: program.arrays[array]!.element, offset: layout.offsets[array]!, use, slice };
  });
  const isTiled = nest !== code;
  const lanes = loopsIn(chosen.code.body).find(({ id }) => id === MARKED_LOOP)?.lanes;
  return {
    text: moduleText(chosen.code, layout),
    arrays,
    dataBytes: layout.dataBytes,
    workspaceBytes: layout.workspaceBytes,
    grain: isTiled ? TILE / 2 : (lanes ?? 1),
    tile: isTiled ? TILE : undefined,
    replay,
    estimate: chosen.estimate,
    notes: notesOn(chosen, isTiled, replay !== undefined),
  };
}

interface Separated {
  /** The workers' part, and the same specialised. */
  readonly split: Program;
  readonly code: Code;
  readonly replay: string | undefined;
  /** The arrays that only the master writes. */
  readonly ordered: ReadonlySet<number>;
}

/** Splits the work between workers and master. Which arrays iterations may share shows only in specialised code. */
function separate(program: Program, facts: Facts): Separated {
  const inputs = inputsOf(program);
  const prepare = (whole: Program, ordered: Set<number>): Separated => {
    const split = order(whole, ordered);
    const code = specialise(flatten(split.program, inputs), facts);
    return { split: split.program, code, replay: replayOf(whole, split.ordered), ordered };
  };
  const hopeful = prepare(program, new Set());
  const written = storedIn(program.body);
  const shared = new Set<number>();
  let privatised = program;
  dataArraysOf(program).forEach((array, at) => {
    if (!written.has(array) || sliceOf(hopeful.code, array)) return;
    shared.add(array);
    const { capacity } = facts.arrays[at]!;
    if (capacity <= MAX_SCRATCH_LENGTH && looksLikeScratch(program, array) && staysInPlace(hopeful.code, array)) {
      privatised = privatise(privatised, array, capacity);
    } else if (!isAccumulated(program, array)) {
      decline(`its iterations may share elements of ${program.arrays[array]!.name}`);
    }
  });
  return shared.size === 0 ? hopeful : prepare(privatised, shared);
}

function arrange(code: Code, facts: Facts): { nest: Code; chosen: Vectorised } {
  const iterations = Math.max(1, Math.min(TILE, facts.iterations.high));
  const plain = vectorise(code, iterations);
  const tiled = tile(code);
  if (!tiled) return { nest: code, chosen: plain };
  const chosen = vectorise(tiled, iterations);
  const allowance = layOut(code, facts).dataBytes > CACHE_BYTES ? 1.25 : 0.9;
  const pays = chosen.estimate.compiled < allowance * plain.estimate.compiled;
  return pays ? { nest: tiled, chosen } : { nest: code, chosen: plain };
}

export function compile(program: Program, facts: Facts): Kernel {
  const { text, ...kernel } = plan(program, facts);
  const assemble = (require('watr/compile') as { default(text: string): Uint8Array }).default;
  return { ...kernel, wasm: assemble(text) };
}
