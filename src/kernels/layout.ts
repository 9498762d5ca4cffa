// Gives every array its place: the program's arrays in the shared part of the memory, local ones in a workspace.
import { rangeOf } from './analysis/intervals.js';
import { ELEMENT_BYTES, MAX_LANE_ARRAY_LENGTH } from './ir.js';
import { INPUTS_OFFSET, LOG_BYTES, type Facts } from './kernel.js';
import { widthsOf, type Machine } from './machine.js';
import type { KernelCode } from './program.js';
import { statementsIn } from './walk.js';

/** A cache line. As much is left free around each array, since lanes that are masked out may load from there. */
export const MARGIN_BYTES = 64;
/** An iteration that makes a longer array is left to JavaScript. */
const MAX_LOCAL_LENGTH = 2 ** 16;

export interface MemoryLayout {
  /** By the arrays' numbers. A local array's offset is within the workspace. */
  readonly offsets: readonly number[];
  readonly capacities: readonly number[];
  /** The elements that there is room for. A local array has a copy for each lane. */
  readonly lengths: readonly number[];
  readonly dataBytes: number;
  readonly workspaceBytes: number;
}

/** It reads code that is not yet represented. */
export function layOut({ arrays, body }: KernelCode, facts: Facts, machine: Machine): MemoryLayout {
  const longest = new Map<number, number>();
  for (const statement of statementsIn(body)) {
    if (statement.kind === 'allocate') longest.set(statement.array, Math.ceil(rangeOf(statement.length).high));
  }
  const padded = (bytes: number): number => (Math.ceil(bytes / MARGIN_BYTES) + 1) * MARGIN_BYTES;
  let dataBytes = padded(INPUTS_OFFSET + 8 * facts.inputs.length);
  let workspaceBytes = padded(LOG_BYTES);
  const [offsets, capacities, lengths]: [number[], number[], number[]] = [[], [], []];
  let given = 0;
  arrays.forEach(({ source, element, capacity }, array) => {
    const wanted = capacity ?? Math.max(0, Math.min(longest.get(array) ?? 0, MAX_LOCAL_LENGTH));
    capacities.push(source ? facts.arrays[given++]!.capacity : wanted);
    offsets.push(source ? dataBytes : workspaceBytes);
    // A lane that is masked out reads position 0.
    const isCopied = !source && wanted <= MAX_LANE_ARRAY_LENGTH;
    lengths.push(isCopied ? Math.max(1, wanted) * widthsOf(machine)[0]! : capacities[array]!);
    const bytes = padded(lengths[array]! * ELEMENT_BYTES[element]);
    if (source) dataBytes += bytes;
    else workspaceBytes += bytes;
  });
  return { offsets, capacities, lengths, dataBytes, workspaceBytes };
}
