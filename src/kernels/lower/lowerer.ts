// Expressions, calls and statements are lowered by each other; this is how each reaches the others.
import type { AnyNode, Node } from 'acorn';
import type { Expression } from '../ir.js';
import type { Builder } from './builder.js';
import type { CarriedObjects } from './carried.js';
import type { EscapingObjects } from './escapes.js';
import type { Recursion } from './recursion.js';
import { partsOfValue, type LoweringScope, type Target, type Value } from './values.js';

export interface Jumps {
  /** The blocks that `break` and `continue` leave, by label; the empty name is for those with no label. */
  readonly breaks: ReadonlyMap<string, number>;
  readonly continues: ReadonlyMap<string, number>;
  /** Missing outside a helper. `result` is missing where the caller ignores it. */
  readonly returns?: { readonly label: number; readonly result: Target | undefined };
}

export interface Call {
  readonly callee: Value;
  readonly receiver: Value;
  readonly args: Value[];
  readonly node: Node;
  readonly isUsed: boolean;
}

export interface Lowerer {
  readonly builder: Builder;
  readonly carried: CarriedObjects;
  readonly escapes: EscapingObjects;
  readonly recursion: Recursion;
  value(node: AnyNode, scope: LoweringScope): Value;
  /** For an expression whose value is not used. */
  effects(node: AnyNode, scope: LoweringScope): void;
  /** For an expression of which only the truth matters, so that `a && b` may mix numbers and booleans. */
  test(node: AnyNode, scope: LoweringScope): Expression;
  /** Lowers statements in `scope`, after declaring their names in it. */
  statements(nodes: readonly AnyNode[], scope: LoweringScope, jumps: Jumps): void;
  call(call: Call): Value;
}

/**
 * Lowers something that JavaScript evaluates after `earlier`. Expressions are evaluated where they are used, so those
 * of `earlier` that its statements would change are replaced by their present values.
 */
export function after<Result>(builder: Builder, earlier: Value[], lower: () => Result): Result {
  const [statements, result] = builder.capture(lower);
  earlier.forEach((value, at) => {
    if (builder.disturbs(statements, partsOfValue(value))) earlier[at] = builder.held(value);
  });
  builder.emit(...statements);
  return result;
}

/** The values of `nodes`, evaluated from left to right, after those of `first`. */
export function lowerAll(lowerer: Lowerer, nodes: readonly Node[], scope: LoweringScope, first: Value[] = []): Value[] {
  const values = [...first];
  for (const node of nodes) values.push(after(lowerer.builder, values, () => lowerer.value(node as AnyNode, scope)));
  return values;
}

/** Runs `lower` with a node of the present text as the one that a reason would quote. */
export function atNode<Result>(builder: Builder, node: Node, lower: () => Result): Result {
  const { site } = builder;
  builder.spend();
  if (builder.text === site.text) builder.site = { ...site, node };
  const result = lower();
  builder.site = site;
  return result;
}
