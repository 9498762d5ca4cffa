// Gives every array its place: the program's arrays in the shared part of the memory, local ones in a workspace.
import { rangeOf } from './analysis/intervals.js';
import { ELEMENT_BYTES, MAX_LANE_ARRAY_LENGTH, MAX_LANES } from './ir.js';
import { INPUTS_OFFSET, LOG_BYTES, type Facts } from './kernel.js';
import type { Code } from './program.js';
import { statementsIn } from './walk.js';

/** A cache line. As much is left free around each array, since lanes that are masked out may load from there. */
export const MARGIN_BYTES = 64;
/** An iteration that makes a longer array is left to JavaScript. */
const MAX_LOCAL_LENGTH = 2 ** 16;

export interface Layout {
  /** By the arrays' numbers. A local array's offset is within the workspace. */
  readonly offsets: readonly number[];
  readonly capacities: readonly number[];
  readonly dataBytes: number;
  readonly workspaceBytes: number;
}

/** It reads code that is not yet represented. */
export function layOut({ arrays, body }: Code, facts: Facts): Layout {
  const longest = new Map<number, number>();
  for (const statement of statementsIn(body)) {
    if (statement.kind === 'allocate') longest.set(statement.array, Math.ceil(rangeOf(statement.length).high));
  }
  const padded = (bytes: number): number => (Math.ceil(bytes / MARGIN_BYTES) + 1) * MARGIN_BYTES;
  let dataBytes = padded(INPUTS_OFFSET + 8 * facts.inputs.length);
  let workspaceBytes = padded(LOG_BYTES);
  const [offsets, capacities]: [number[], number[]] = [[], []];
  let given = 0;
  arrays.forEach(({ source, element, capacity }, array) => {
    const wanted = capacity ?? Math.max(0, Math.min(longest.get(array) ?? 0, MAX_LOCAL_LENGTH));
    capacities.push(source ? facts.arrays[given++]!.capacity : wanted);
    offsets.push(source ? dataBytes : workspaceBytes);
    const bytes = capacities[array]! * ELEMENT_BYTES[element];
    if (source) dataBytes += padded(bytes);
    else workspaceBytes += padded(capacities[array]! > MAX_LANE_ARRAY_LENGTH ? bytes : bytes * MAX_LANES);
  });
  return { offsets, capacities, dataBytes, workspaceBytes };
}
