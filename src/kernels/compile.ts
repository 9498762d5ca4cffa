// The pipeline: from a lowered loop and the facts at entry to a kernel for one tier.
import { sliceOf } from './analysis/slices.js';
import { decline } from './declined.js';
import { MARKED_LOOP } from './ir.js';
import type { Facts, Kernel, NativeKernel, PlacedArray, WasmKernel } from './kernel.js';
import { layOut, type MemoryLayout } from './layout.js';
import { WEB_ASSEMBLY, type Machine } from './machine.js';
import { notesOn } from './notes.js';
import { COPIES } from './passes/jam.js';
import { tile, TILES } from './passes/tile.js';
import { vectorise, type Vectorised } from './passes/vectorise.js';
import { prepare } from './prepare.js';
import type { KernelCode, Program } from './program.js';
import { dataArraysOf } from './signature.js';
import { loopsIn, storedIn } from './walk.js';

/** A WebAssembly memory holds 4 GiB. The rest is for workspaces. */
const MAX_WASM_DATA_BYTES = 3.75 * 2 ** 30;
/** Past this size, reading an array again for each marked iteration costs more than the cost model knows. */
const CACHE_BYTES = 512 * 1024;
/** So a tiled nest may then seem this many times as slow. The faster the arithmetic, the more memory holds it back. */
const UNCACHED_ALLOWANCE = { wasm: 1.25, native: 1.6 };
/** A tiled call of fewer iterations spends much of its time on copying panels. */
const TILED_GRAIN = 32;

/** A kernel that is ready to be written in its tier's language. */
export interface KernelPlan extends Kernel {
  readonly code: KernelCode;
  readonly layout: MemoryLayout;
}

export function plan(program: Program, facts: Facts, machine: Machine = WEB_ASSEMBLY): KernelPlan {
  const written = storedIn(program.body);
  const { code, whole, replay, ordered } = prepare(program, facts);
  const { nest, chosen } = arrange(code, facts, machine);
  const layout = layOut(nest, facts, machine);
  const arrays = dataArraysOf(program).map((array): PlacedArray => {
    const unorderedUse = written.has(array) ? 'sliced' : 'read';
    const use = ordered.has(array) ? 'ordered' : unorderedUse;
    const slice = use === 'ordered' ? undefined : sliceOf(whole, array);
    if (use === 'sliced' && !slice) decline(`its iterations may share elements of ${program.arrays[array]!.name}`);
    return { element: program.arrays[array]!.element, use, slice };
  });
  const isTiled = nest !== code;
  const lanes = loopsIn(chosen.code.body).find(({ id }) => id === MARKED_LOOP)?.lanes;
  const copies = chosen.unrolled.some(({ id }) => id === MARKED_LOOP) ? COPIES : 1;
  return {
    code: chosen.code,
    layout,
    arrays,
    workspaceBytes: layout.workspaceBytes,
    grain: isTiled ? TILED_GRAIN : (lanes ?? copies),
    tile: isTiled ? TILES[machine.tier] : undefined,
    replay,
    estimate: chosen.estimate,
    notes: notesOn(chosen, isTiled, replay !== undefined),
  };
}

function arrange(code: KernelCode, facts: Facts, machine: Machine): { nest: KernelCode; chosen: Vectorised } {
  const iterations = Math.max(1, Math.min(TILES[machine.tier], facts.iterations.high));
  const plain = vectorise(code, facts, iterations, machine);
  const tiled = tile(code, machine);
  if (!tiled) return { nest: code, chosen: plain };
  const chosen = vectorise(tiled, facts, iterations, machine);
  const allowance = layOut(code, facts, machine).dataBytes > CACHE_BYTES ? UNCACHED_ALLOWANCE[machine.tier] : 0.9;
  const pays = chosen.estimate.compiled < allowance * plain.estimate.compiled;
  return pays ? { nest: tiled, chosen } : { nest: code, chosen: plain };
}

export function compileToWasm(program: Program, facts: Facts): WasmKernel {
  const { code, layout, ...kernel } = plan(program, facts);
  const { dataBytes } = layout;
  if (dataBytes > MAX_WASM_DATA_BYTES) decline('its data is too large for a WebAssembly memory');
  const { moduleText } = require('./wasm/module.js') as typeof import('./wasm/module.js');
  const assemble = (require('watr/compile') as { default(text: string): Uint8Array }).default;
  const offsets = dataArraysOf(code).map((array) => layout.offsets[array]!);
  return { ...kernel, dataBytes, offsets, wasm: assemble(moduleText(code, layout)) };
}

export function compileToC(program: Program, facts: Facts, machine: Machine): NativeKernel {
  const { code, layout, ...kernel } = plan(program, facts, machine);
  const { sourceOf } = require('./native/source.js') as typeof import('./native/source.js');
  return { ...kernel, ...sourceOf(code, layout, machine) };
}
