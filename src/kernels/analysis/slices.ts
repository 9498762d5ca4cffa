// Finds the part of each of the program's arrays that belongs to one iteration of the marked loop.
import type { Constant } from '../ir.js';
import type { KernelSlice } from '../kernel.js';
import type { KernelCode } from '../program.js';
import { loopsIn, storedIn } from '../walk.js';
import { Definitions } from './definitions.js';
import { footprintOf, keepsApart, positionsIn } from './footprint.js';

/** The slices of an array that is only read may overlap this many of their neighbours, as a stencil's do. */
const MAX_OVERLAP = 16;

/** Undefined where there is no such part. For an array that is written, no two iterations' slices overlap. */
export function sliceOf({ body }: KernelCode, array: number): KernelSlice | undefined {
  const [marked] = loopsIn(body);
  const positions = positionsIn(body, array);
  if (!marked || positions.length === 0) return { stride: 0, low: 0, high: -1, terms: [] };
  const definitions = new Definitions(body);
  const footprint = footprintOf(marked, positions, definitions);
  if (!footprint || !keepsApart(footprint, storedIn(body).has(array) ? 1 : MAX_OVERLAP, Infinity)) return undefined;
  // Only inputs are assigned before the marked loop. The first two are the ends of the range.
  const inputOf = (variable: number): number => {
    const value = definitions.of(variable);
    return value?.kind === 'operation' && value.name === 'input' ? (value.args[0] as Constant).value - 2 : -1;
  };
  const terms = [...footprint.terms].map(([variable, factor]) => [inputOf(variable), factor] as const);
  const { stride, low, high } = footprint;
  return terms.some(([input]) => input < 0) ? undefined : { stride, low, high, terms };
}

/** Whether every iteration works on the same part of an array. */
export function staysInPlace({ body }: KernelCode, array: number): boolean {
  const definitions = new Definitions(body);
  const [marked] = loopsIn(body);
  return positionsIn(body, array).every((position) => !footprintOf(marked!, [position], definitions)?.stride);
}
