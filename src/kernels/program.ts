// What lowering learns of the program's data, and what it makes of the loop.
import type { Element, FlatArray, Statement, KernelVariable } from './ir.js';

/**
 * A path from a variable to the values at its end: `bodies[].mass` holds one value for each body. `within` is the
 * helper whose scope has the variable, and is missing for the loop's own scope.
 */
export type Path =
  /** With `isOwnName` it is the helper's own name, which means the helper itself unless a variable has it. */
  | {
      readonly step: 'variable';
      readonly name: string;
      readonly within?: number | undefined;
      readonly isOwnName?: boolean;
    }
  /** A private field's name starts with `#`. */
  | { readonly step: 'field'; readonly parent: number; readonly name: string }
  | { readonly step: Aspect; readonly parent: number }
  /** The class, among an object's, whose text has the helper or the loop. */
  | { readonly step: 'class'; readonly parent: number; readonly within: number | undefined }
  /** A built-in method of the parent's lists or strings; without a parent, of new ones. */
  | {
      readonly step: 'method';
      readonly parent: number | undefined;
      readonly name: string;
      readonly of: Element | 'plain' | 'string';
    }
  /** The parent's objects of one kind: of one class, with the same fields. */
  | { readonly step: 'variant'; readonly parent: number; readonly index: number }
  /** Whether the list's length is the value of a counter, which goes up by one. */
  | { readonly step: 'follows'; readonly parent: number; readonly counter: number }
  | { readonly step: 'Object.prototype' };

export type Aspect =
  | 'items'
  /** Of a field that has them. */
  | 'getter'
  | 'setter'
  /** The one that all the values have, and the one that a constructor gives to its instances. */
  | 'prototype'
  | 'instances'
  /** The names of the fields that all the values have. */
  | 'keys'
  /** A number for each value, which is the same wherever that object is found. */
  | 'identity'
  /** The kind of each object, and its position among those of its kind. For one kind, its position among them all. */
  | 'variants'
  | 'ranks'
  /** The length of the longest list or string. */
  | 'longest'
  /** The value of a string. */
  | 'text'
  /** Whether instances with this prototype can be made without running their constructor. */
  | 'blank'
  /** Whether the lists lack properties such as `-1`, so that reading just outside them gives undefined. */
  | 'edges';

/** What all the values of a place are. */
export type DataShape =
  /** The numbers of a plain array are `short` if it is likely to be growing. */
  | { readonly kind: 'number'; readonly short?: boolean; readonly variants?: number }
  | { readonly kind: 'boolean' | 'object' | 'absent' | 'accessor' }
  /** Values of several kinds, or of one that kernels do not know. */
  | { readonly kind: 'other'; readonly nullish?: 'null' | 'undefined' }
  /** `typed` is missing for plain arrays. The lists are `even` if they have one length. */
  | { readonly kind: 'list'; readonly typed?: Element; readonly even: boolean }
  | { readonly kind: 'string'; readonly even: boolean }
  /** `first` is the first place that has this function. */
  | { readonly kind: 'function'; readonly source: string; readonly first: number }
  | { readonly kind: 'builtin'; readonly name: string }
  | { readonly kind: 'text'; readonly value: string }
  /** The names are joined by commas. */
  | { readonly kind: 'keys'; readonly names: string }
  /** The same variable or prototype as an earlier place. */
  | { readonly kind: 'alias'; readonly place: number }
  /** There is no running program to ask: the value is taken to suit each use. */
  | { readonly kind: 'unknown' };

export interface Operand {
  readonly path: Path;
  /** As the source would write it. */
  readonly name: string;
  readonly shape: DataShape;
}

/** Is asked once for each place, in the order of their numbers. */
export interface Environment {
  shapeOf(path: Path, name: string): DataShape;
  /** "line 12", or "vec.js:12", for a part of a helper or of the loop. */
  locate(excerpt: Excerpt, within: number | undefined): string | undefined;
}

export interface Excerpt {
  readonly text: string;
  readonly start: number;
  readonly end: number;
}

/** What the main thread needs of a place to run the ordered statements. */
export type Sink =
  /** Plain arrays that grow or whose elements are assigned; a field or variable that is assigned; values or parts of strings that are kept. */
  | { readonly use: 'grown' | 'elements' | 'assigned' | 'kept' | 'strings'; readonly place: number }
  /** A prototype, for instances with these fields. */
  | { readonly use: 'instances'; readonly place: number; readonly fields: readonly string[] };

/** A loop, lowered. It holds for any entry at which the places have the same shapes. */
export interface Program {
  readonly places: readonly Operand[];
  readonly variables: readonly KernelVariable[];
  readonly arrays: readonly FlatArray[];
  readonly sinks: readonly Sink[];
  /** The places whose values are read, or assigned scalars. An earlier pass of lowering may have looked at others. */
  readonly used: readonly number[];
  /** Whether a test such as `x === undefined` has been decided by taking a value for a scalar. */
  readonly testsKinds: boolean;
  /** For a reason: " (line 12)", where the variable or array of this name is first written. */
  whereWritten(name: string): string;
  /** What runs once in each call, before its iterations. */
  readonly setUp?: Statement[];
  /** One iteration. */
  readonly body: Statement[];
}

/** What the passes hand to each other: the whole kernel, with the marked loop in it. */
export interface KernelCode {
  readonly variables: KernelVariable[];
  readonly arrays: readonly FlatArray[];
  readonly body: Statement[];
}
