// What a .par file means, as plain data that names no programming language.
// Generated code holds a TaskModel, so every later release must go on reading each version of it.

export const MODEL_VERSION = 1;

export const PRIMITIVES = ['int', 'char', 'float', 'double', 'string', 'bool', 'long'] as const;

export type Primitive = (typeof PRIMITIVES)[number];

/** A fixed length, or `*` for a variable one. */
export type Dimension = number | '*';

export interface Field {
  readonly name: string;
  /** A primitive, or a struct's name. */
  readonly type: string;
  /** Outermost first. A single value has none. */
  readonly dimensions?: readonly Dimension[];
}

export interface Struct {
  readonly name: string;
  readonly fields: readonly Field[];
}

export interface Task {
  /** With its application: `example.pwc`. */
  readonly name: string;
  readonly toAll: readonly Field[];
  /** The first dimension of each is the one that is cut. */
  readonly toSplit: readonly Field[];
  readonly grouped: boolean;
  readonly resultPer: 'element' | 'chunk';
  readonly incremental: boolean;
  readonly result: readonly Field[];
}

export interface Declarations {
  readonly structs: readonly Struct[];
  readonly tasks: readonly Task[];
}

/** One task, with all that is needed to run it. */
export interface TaskModel extends Task {
  readonly version: number;
  /** The name of the .par file, without its folder. */
  readonly source: string;
  readonly structs: readonly Struct[];
}

export function isPrimitive(type: string): type is Primitive {
  return (PRIMITIVES as readonly string[]).includes(type);
}

/** The name of the master function and of the worker file: `pwc` for `example.pwc`. */
export function shortName(taskName: string): string {
  return taskName.slice(taskName.lastIndexOf('.') + 1);
}
