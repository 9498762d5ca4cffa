// What lowering learns of the program's data, and what it makes of the loop.
import type { Element, FlatArray, Statement, Variable } from './ir.js';

/**
 * A path from a variable to the values at its end: `bodies[].mass` holds one value for each body. `within` is the
 * helper whose scope has the variable, and is missing for the loop's own scope.
 */
export type Path =
  | { readonly step: 'variable'; readonly name: string; readonly within?: number | undefined }
  | { readonly step: 'field'; readonly parent: number; readonly name: string }
  | { readonly step: 'items'; readonly parent: number };

/** What all the values of a place are. */
export type Shape =
  | { readonly kind: 'number' | 'boolean' | 'object' | 'other' }
  /** `typed` is missing for plain arrays. The lists are `even` if they have one length. */
  | { readonly kind: 'list'; readonly typed?: Element; readonly even: boolean }
  | { readonly kind: 'function'; readonly source: string }
  | { readonly kind: 'builtin'; readonly name: string }
  /** The same variable as an earlier place. */
  | { readonly kind: 'alias'; readonly place: number }
  /** There is no running program to ask: the value is taken to suit each use. */
  | { readonly kind: 'unknown' };

export interface Operand {
  readonly path: Path;
  /** As the source would write it. */
  readonly name: string;
  readonly shape: Shape;
}

/** Is asked once for each place, in the order of their numbers. */
export interface Environment {
  shapeOf(path: Path, name: string): Shape;
}

/** A loop, lowered. It holds for any entry at which the places have the same shapes. */
export interface Program {
  readonly places: readonly Operand[];
  readonly variables: readonly Variable[];
  readonly arrays: readonly FlatArray[];
  /** The places of the plain arrays that grow. */
  readonly sinks: readonly number[];
  /** What runs once in each call, before its iterations. */
  readonly setUp?: Statement[];
  /** One iteration. */
  readonly body: Statement[];
}

/** What the passes hand to each other: the whole kernel, with the marked loop in it. */
export interface Code {
  readonly variables: Variable[];
  readonly arrays: readonly FlatArray[];
  readonly body: Statement[];
}
