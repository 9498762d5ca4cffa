// Finds the arrays of which each chunk can be proved to use only a part.
import { around, hasSteadySteps, indicesIn, intervalOf, type Interval, type Known } from '../../compiler/indices.js';
import { findNode, isFunction } from '../../compiler/syntax.js';
import type { Range } from '../../protocol/work.js';
import type { CapturedFunction } from '../../heap/capture.js';
import type { Variable } from '../../heap/variables.js';
import type { Work } from '../../tracking/messages.js';
import type { Speculation } from '../speculation.js';

/** It counts only if nothing else in the snapshot holds the array. */
export interface SlicedArray {
  readonly array: unknown;
  /** The indices that these iterations can use. Undefined means any. */
  indicesFor(range: Range): Interval | undefined;
}

export function columnsOf(speculation: Speculation): SlicedArray[] {
  const { capture, payload } = speculation;
  const { work } = payload;
  const code = capture.functions.find(({ id }) => id === work.body);
  // Either of these gets at a function's variables without naming them.
  if (!code || code.closure.uses.variables.has('eval') || capture.names.has('arguments')) return [];
  if (work.kind === 'counted') return indexedColumns(speculation, work, code);
  if (work.kind === 'call' || work.kind === 'lodash' || work.kind === 'gather') return [];
  const indicesFor = ({ start, end }: Range): Interval => [work.offset + start, work.offset + end - 1];
  if (work.kind === 'items') return work.keysOf === undefined ? [{ array: capture.nodes[work.items], indicesFor }] : [];
  const [array] = capture.nodes[work.values] as unknown[];
  return takesTheArray(code, work.method === 'reduce' ? 3 : 2) ? [] : [{ array, indicesFor }];
}

/** An array method passes the array itself to its callback, as the argument at `place`. */
function takesTheArray({ closure: { unit } }: CapturedFunction, place: number): boolean {
  const { node } = unit;
  if (!isFunction(node) || node.params.length > place || node.params.at(-1)?.type === 'RestElement') return true;
  return findNode(node, (part) => part.type === 'Identifier' && part.name === 'arguments') !== undefined;
}

function indexedColumns(
  { capture, subject }: Speculation,
  { counters }: Extract<Work, { kind: 'counted' }>,
  code: CapturedFunction,
): SlicedArray[] {
  if (!('body' in subject.code)) return [];
  const { body } = subject.code;
  const isFixed = (variable: Variable): boolean => !variable.isGlobal && !capture.assigned.has(variable);
  // Read now: the program's variables move on as chunks are committed, and the workers' copies do not.
  const values = new Map<string, unknown>();
  for (const [name, variable] of code.variables) if (isFixed(variable)) values.set(name, variable.read());
  const constant: Known['constant'] = (name) => {
    const value = values.get(name);
    return typeof value === 'number' ? value : undefined;
  };
  if (!hasSteadySteps(body, constant)) return [];

  const knownFor = ({ start, end }: Range): Known => ({
    constant,
    counter(name) {
      const counter = counters[body.counters.indexOf(name)];
      if (!counter || 'table' in counter) return undefined;
      return around([start, end - 1].map((iteration) => counter.start + iteration * counter.step));
    },
  });
  const usedByOthers = new Set(
    capture.functions.flatMap((other) => (other === code ? [] : [...other.variables.values()])),
  );
  return [...indicesIn(body)]
    .filter(([name]) => values.has(name) && !usedByOthers.has(code.variables.get(name)!))
    .map(([name, indices]) => ({
      array: values.get(name),
      indicesFor: (range) => around(indices.flatMap((index) => intervalOf(body, index, knownFor(range)) ?? NaN)),
    }));
}
