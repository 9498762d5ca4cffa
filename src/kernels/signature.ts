// Lists what a lowered loop needs at entry, and which of those values its indexes are made of.
import {
  constant,
  ITERATION,
  operation,
  type ArraySource,
  type Element,
  type Expression,
  type DataSource,
  type Statement,
} from './ir.js';
import type { Operand, Program, Sink } from './program.js';
import { assignedIn, expressionsIn, partsOf, readsIn, statementsIn, storedIn } from './walk.js';

/** What a lowered loop needs of the program's data. */
export interface Signature {
  readonly places: readonly Operand[];
  /** The numbers given at entry. A kernel is compiled anew for each value of a `stride`, which multiplies an index. */
  readonly inputs: readonly { readonly source: DataSource; readonly stride: boolean; readonly indexes: boolean }[];
  readonly arrays: readonly DataArray[];
  readonly sinks: readonly Sink[];
  /** The places whose values are read, or assigned scalars. */
  readonly used: readonly number[];
  /** Whether it has taken an element for a number, say, where it may never load that element. */
  readonly testsKinds: boolean;
  /** The places of the lists whose length is used. */
  readonly measured: readonly number[];
  /** The places of the program's variables and single fields that the loop assigns. */
  readonly assigned: readonly number[];
}

/** In the length of rows, the operation `input` gives one of the inputs. */
export type DataArray = ArraySource & {
  readonly element: Element;
  readonly written: boolean;
  /** Indexes are computed from it, so the range of its values is worth finding. */
  readonly indexes: boolean;
};

/** The variables that are given at entry and never change, in the order of the signature's inputs. */
export function inputsOf({ variables, arrays, setUp = [], body }: Program): number[] {
  const assigned = assignedIn(body);
  const lengths = arrays.flatMap(({ source }) => (source?.from === 'rows' ? partsOf(source.length) : []));
  const reads = [
    ...readsIn([...setUp, ...body]),
    ...lengths.flatMap((part) => (part.kind === 'read' ? [part.variable] : [])),
  ];
  return [...new Set(reads)].filter((variable) => variables[variable]!.source && !assigned.has(variable));
}

/** The program's variables that the loop assigns, in the order of the signature's `assigned`. */
export function outputsOf({ variables, body }: Program): number[] {
  return [...assignedIn(body)].filter((variable) => variables[variable]!.outer !== undefined);
}

/** The arrays that hold the program's data, in the order of the signature's. */
export function dataArraysOf({ arrays }: Pick<Program, 'arrays'>): number[] {
  return arrays.flatMap(({ source }, array) => (source ? [array] : []));
}

export function signatureOf(program: Program): Signature {
  const { places, variables, arrays, sinks, body } = program;
  const positions = [
    ...expressionsIn(body).flatMap((part) => (part.kind === 'load' ? part.args : [])),
    ...statementsIn(body).flatMap((statement) => (statement.kind === 'store' ? [statement.position] : [])),
    ...expressionsIn(body).filter((part) => part.kind === 'operation' && part.name === 'fits'),
  ];
  const indexParts = feeding(body, positions);
  const factors = indexParts.flatMap((part) =>
    part.kind === 'operation' && ['*', '<<'].includes(part.name) ? part.args : [],
  );
  const strides = feeding(
    body,
    factors.filter((factor) => isFixed(body, factor)),
  );
  const stored = storedIn(body);
  const inputs = inputsOf(program);
  const withInputs = (part: Expression): Expression => {
    if (part.kind === 'read') return operation('input', 'f64', constant(inputs.indexOf(part.variable)));
    return 'args' in part ? { ...part, args: part.args.map(withInputs) } : part;
  };
  const atEntry = (source: ArraySource): ArraySource =>
    source.from === 'rows' ? { ...source, length: withInputs(source.length) } : source;
  const describe = (array: number): DataArray => ({
    element: arrays[array]!.element,
    ...atEntry(arrays[array]!.source!),
    written: stored.has(array),
    indexes: !stored.has(array) && indexParts.some((part) => part.kind === 'load' && part.array === array),
  });
  return {
    places,
    inputs: inputs.map((variable) => ({
      source: variables[variable]!.source!,
      stride: strides.some((part) => part.kind === 'read' && part.variable === variable),
      indexes: indexParts.some((part) => part.kind === 'read' && part.variable === variable),
    })),
    arrays: dataArraysOf(program).map(describe),
    sinks,
    used: program.used,
    testsKinds: program.testsKinds,
    measured: [...variables, ...arrays].flatMap(({ source }) =>
      source?.from === 'length' || source?.from === 'starts' ? [source.place] : [],
    ),
    assigned: outputsOf(program).map((variable) => variables[variable]!.outer!),
  };
}

/** The parts of these expressions, and of whatever is assigned to their variables or bounds them as counters. */
function feeding(body: Statement[], expressions: readonly Expression[]): Expression[] {
  const statements = statementsIn(body);
  const parts = expressions.flatMap(partsOf);
  const followed = new Set<number>();
  for (const part of parts) {
    if (part.kind !== 'read' || followed.has(part.variable)) continue;
    followed.add(part.variable);
    for (const statement of statements) {
      if (statement.kind === 'assign' && statement.variable === part.variable) parts.push(...partsOf(statement.value));
      if (statement.kind === 'loop' && statement.step?.variable === part.variable)
        parts.push(...partsOf(statement.test));
    }
  }
  return parts;
}

/** Whether it has one value throughout an entry. */
function isFixed(body: Statement[], expression: Expression): boolean {
  const counters = statementsIn(body).flatMap((statement) =>
    statement.kind === 'loop' && statement.step ? [statement.step.variable] : [],
  );
  const varies = (part: Expression): boolean =>
    part.kind === 'load' || (part.kind === 'read' && [ITERATION, ...counters].includes(part.variable));
  return !feeding(body, [expression]).some(varies);
}
