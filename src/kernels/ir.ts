// The intermediate form: structured statements over pure expressions, scalar variables and flat arrays.
// Lowering gives every number the type f64 and JavaScript's operators; `represent` turns those into machine operations.

import type { ValueRange } from './range.js';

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
  readonly range?: ValueRange;
}

export interface Load {
  readonly kind: 'load';
  readonly type: Type;
  readonly array: number;
  /** The position. */
  readonly args: readonly Expression[];
  readonly range?: ValueRange;
}

/**
 * `checked` takes an index and a length. It gives the index, or bails out if that is not within the length; `within`
 * is such a check that is known to pass. `input` takes the number of a value that is given at entry. `fits` checks a
 * length against a dimension, and `capacity` gives a dimension's bound, until size.ts has chosen those bounds.
 */
export interface Operation {
  readonly kind: 'operation';
  readonly type: Type;
  readonly name: string;
  readonly args: readonly Expression[];
  readonly range?: ValueRange;
}

export type Expression = Constant | Read | Load | Operation;

export interface Assign {
  readonly kind: 'assign';
  readonly variable: number;
  readonly value: Expression;
}

export interface StoreStatement {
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
export interface LoopStatement {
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

/** How the main thread makes a value at commit. An `arg` is a position among the `args` of its `put`. */
export type Template =
  | { readonly kind: 'scalar' | 'character'; readonly arg: number }
  | { readonly kind: 'literal'; readonly value: string | null | undefined }
  /** All the strings of a sink, end to end. */
  | { readonly kind: 'strings'; readonly sink: number }
  /** One of the program's own values, by its position in a sink. */
  | { readonly kind: 'existing'; readonly sink: number; readonly arg: number }
  | {
      readonly kind: 'choice';
      readonly arg: number;
      readonly cases: readonly (readonly [number, Template])[];
      readonly otherwise: Template;
    }
  /** The sink makes an instance of a class from the values of its fields. A plain object needs none. */
  | {
      readonly kind: 'object';
      readonly sink: number | undefined;
      readonly fields: readonly (readonly [string, Template])[];
    }
  | { readonly kind: 'substring'; readonly source: Template; readonly start: number; readonly length: number }
  | { readonly kind: 'frozen'; readonly value: Template }
  | { readonly kind: 'tuple'; readonly items: readonly Template[] }
  /** The list that earlier statements have opened and appended to. */
  | { readonly kind: 'list'; readonly list: number; readonly typed: Element | undefined }
  /** A part of an array of the kernel. */
  | {
      readonly kind: 'slice';
      readonly array: number;
      readonly start: number;
      readonly length: number;
      readonly typed: Element | undefined;
    };

/** `row` says which of a sink's lists or objects. With no `index`, an element is pushed. */
export type Destination =
  | { readonly kind: 'element'; readonly sink: number; readonly row: number; readonly index?: number | undefined }
  | { readonly kind: 'property'; readonly sink: number; readonly row: number }
  | { readonly kind: 'open' | 'append'; readonly list: number };

/** A write that only the main thread can make, as it grows an array or stores what is not a number. */
export interface Put {
  readonly kind: 'put';
  readonly to: Destination;
  readonly value: Template;
  readonly args: readonly Expression[];
  /**
   * Set if it stands for one write in each iteration from `args[0]` up to `args[1]`. These are then the arguments of
   * each write, in which the operation `argument` gives one of `args`.
   */
  readonly each?: readonly Expression[];
}

/** Records the values that an ordered statement needs. */
export interface LogStatement {
  readonly kind: 'log';
  readonly args: readonly Expression[];
}

export type Statement =
  | Assign
  | StoreStatement
  | If
  | Block
  | LoopStatement
  | Allocate
  | Put
  | LogStatement
  | { readonly kind: 'exit'; readonly label: number }
  /** Leaves this iteration and the later ones to JavaScript. */
  | { readonly kind: 'bail' };

/** Where a value comes from at entry. A place is an index into the program's `places`. */
export type DataSource =
  | { readonly from: 'value'; readonly place: number }
  /** The length that all the lists of a place share. */
  | { readonly from: 'length'; readonly place: number }
  | { readonly from: 'start' | 'step'; readonly counter: number };

export interface KernelVariable {
  readonly name: string;
  /** Unknown until a variable that starts undefined is assigned. */
  type: Type | undefined;
  readonly source?: DataSource | undefined;
  /** Its place, if it belongs to the program and outlives the loop. */
  readonly outer?: number | undefined;
  /** If it holds a part of the object in the program's variable of its name, from one iteration to the next. */
  readonly isCarried?: boolean;
  readonly range?: ValueRange | undefined;
}

export type ArraySource =
  /** The numbers of a place end to end; where each of its lists starts among them; or a zero for each of its values. */
  | { readonly from: 'values' | 'starts' | 'marks'; readonly place: number }
  /** Room for a row from each iteration, which is then written to the place. Its length reads only inputs. */
  | { readonly from: 'rows'; readonly place: number; readonly length: Expression; readonly isZeroed: boolean };

export interface FlatArray {
  readonly name: string;
  readonly element: Element;
  /** A local array has none. */
  readonly source?: ArraySource;
  /** Of a local array that holds a part of the elements of nested lists: the bounds on their lengths. */
  readonly dimensions?: readonly number[];
  /** Of a local array, once it is known. */
  readonly capacity?: number;
}

/** The variables that every kernel has: the iteration's number, and the end of the range being run. */
export const ITERATION = 0;
export const END = 1;

/** The id of the loop over those iterations. */
export const MARKED_LOOP = 0;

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

export function store(array: number, position: Expression, value: Expression): StoreStatement {
  return { kind: 'store', array, position, value };
}
