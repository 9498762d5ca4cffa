// The intermediate form: structured statements over pure expressions, scalar variables and flat arrays.
// Lowering gives every number the type f64 and JavaScript's operators; `represent` turns those into machine operations.

import type { Range } from './range.js';

export type Type = 'f64' | 'i32' | 'bool';

export const ELEMENT_BYTES = {
  Int8Array: 1,
  Uint8Array: 1,
  Uint8ClampedArray: 1,
  Int16Array: 2,
  Uint16Array: 2,
  Int32Array: 4,
  Uint32Array: 4,
  Float32Array: 4,
  Float64Array: 8,
} as const;

export type Element = keyof typeof ELEMENT_BYTES;

export interface Constant {
  readonly kind: 'constant';
  readonly type: Type;
  readonly value: number;
}

export interface Read {
  readonly kind: 'read';
  readonly type: Type;
  readonly variable: number;
  /** What the variable can hold at this use. */
  readonly range?: Range;
}

export interface Load {
  readonly kind: 'load';
  readonly type: Type;
  readonly array: number;
  /** The position. */
  readonly args: readonly Expression[];
  readonly range?: Range;
}

/**
 * `checked` takes an index and a length. It gives the index, or bails out if that is not within the length; `within`
 * is such a check that is known to pass. `input` takes the number of a value that is given at entry.
 */
export interface Operation {
  readonly kind: 'operation';
  readonly type: Type;
  readonly name: string;
  readonly args: readonly Expression[];
  readonly range?: Range;
}

export type Expression = Constant | Read | Load | Operation;

export interface Assign {
  readonly kind: 'assign';
  readonly variable: number;
  readonly value: Expression;
}

export interface Store {
  readonly kind: 'store';
  readonly array: number;
  readonly position: Expression;
  readonly value: Expression;
}

export interface If {
  readonly kind: 'if';
  readonly test: Expression;
  readonly body: Statement[];
  readonly otherwise: Statement[];
}

/** `break`, `continue` and a helper's `return` are all exits from a block. */
export interface Block {
  readonly kind: 'block';
  readonly label: number;
  readonly body: Statement[];
}

/** With a `step`, the test compares the step's variable to a bound, and the body changes neither, nor the stride. */
export interface Loop {
  readonly kind: 'loop';
  readonly id: number;
  /** For the user: "the loop over j". */
  readonly title: string;
  readonly test: Expression;
  readonly body: Statement[];
  readonly step?: Assign | undefined;
  /** How many iterations a pass runs side by side, once the loop is chosen to be vectorised. */
  readonly lanes?: number;
}

/** Makes a local array, full of zeros. */
export interface Allocate {
  readonly kind: 'allocate';
  readonly array: number;
  /** 0 for an array that is always written before it is read. */
  readonly length: Expression;
}

/** Writes to one of the program's growing arrays: `args` are the row and the value, then the index unless it pushes. */
export interface Put {
  readonly kind: 'put';
  readonly sink: number;
  readonly args: readonly Expression[];
}

/** Records the values that an ordered statement needs. */
export interface Log {
  readonly kind: 'log';
  readonly args: readonly Expression[];
}

export type Statement =
  | Assign
  | Store
  | If
  | Block
  | Loop
  | Allocate
  | Put
  | Log
  | { readonly kind: 'exit'; readonly label: number }
  /** Leaves this iteration and the later ones to JavaScript. */
  | { readonly kind: 'bail' };

/** Where a value comes from at entry. A place is an index into the program's `places`. */
export type Source =
  | { readonly from: 'value'; readonly place: number }
  /** The length that all the lists of a place share. */
  | { readonly from: 'length'; readonly place: number }
  | { readonly from: 'start' | 'step'; readonly counter: number };

export interface Variable {
  readonly name: string;
  /** Unknown until a variable that starts undefined is assigned. */
  type: Type | undefined;
  readonly source?: Source | undefined;
  /** Its place, if it belongs to the program and outlives the loop. */
  readonly outer?: number | undefined;
  /** If it stands for one of this place's objects, by its position. */
  readonly picks?: number | undefined;
  readonly range?: Range | undefined;
}

export interface FlatArray {
  readonly name: string;
  readonly element: Element;
  /** The numbers of a place end to end, or where each of its lists starts among them. A local array has none. */
  readonly source?: { readonly from: 'values' | 'starts'; readonly place: number };
  /** Of a local array that a pass has made. */
  readonly capacity?: number;
}

/** The variables that every kernel has: the iteration's number, and the end of the range being run. */
export const ITERATION = 0;
export const END = 1;

/** The id of the loop over those iterations. */
export const MARKED_LOOP = 0;

/** The most iterations in a pass: four vectors of doubles hide an addition's latency, and more would spill. */
export const MAX_LANES = 8;

/** A loop that makes a longer local array is not vectorised, as each lane would need its own. */
export const MAX_LANE_ARRAY_LENGTH = 2 ** 16;

export function constant(value: number, type: Type = 'f64'): Constant {
  return { kind: 'constant', type, value };
}

export function read(variable: number, type: Type = 'f64'): Read {
  return { kind: 'read', type, variable };
}

export function operation(name: string, type: Type, ...args: Expression[]): Operation {
  return { kind: 'operation', type, name, args };
}

export function load(array: number, position: Expression, type: Type = 'f64'): Load {
  return { kind: 'load', type, array, args: [position] };
}

export function assign(variable: number, value: Expression): Assign {
  return { kind: 'assign', variable, value };
}

export function when(test: Expression, ...body: Statement[]): If {
  return { kind: 'if', test, body, otherwise: [] };
}

export function store(array: number, position: Expression, value: Expression): Store {
  return { kind: 'store', array, position, value };
}
