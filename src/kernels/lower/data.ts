// Lowers reads and writes of the numbers in the program's data. Each place becomes one flat array, whatever its nesting:
//   grid[i][j]      load(grid[][], checked(i, rows) * columns + checked(j, columns))
//   bodies[i].mass  load(bodies[].mass, checked(i, bodies.length))
// Rows of uneven length find their start and length in a table. A string is a row of code units.
import type { Node } from 'acorn';
import { assign, constant, load, read, store, type Element, type Expression, type DataSource } from '../ir.js';
import type { Aspect, DataShape } from '../program.js';
import type { Builder } from './builder.js';
import { arithmetic, comparison, isScalar, negation, NULL, numberFrom, UNDEFINED } from './values.js';
import type { Nullish, Reference, Value } from './values.js';

/** The flag for a place whose objects the loop both reads and replaces. */
export const replacedFlag = (place: number): string => `replaced ${place}`;

export function shapeOf(builder: Builder, value: Value): DataShape | undefined {
  return value.kind === 'reference' ? builder.shapeAt(value.place) : undefined;
}

export function builtinNameOf(builder: Builder, value: Value): string | undefined {
  const shape = shapeOf(builder, value);
  return shape?.kind === 'builtin' ? shape.name : undefined;
}

/** The value itself, for a use that `null` and `undefined` do not survive. */
export function present(builder: Builder, value: Value): Value {
  if (value.kind === 'nullish') return builder.bail();
  if (value.kind !== 'optional') return value;
  builder.bailIf(negation(value.isPresent));
  return value.value;
}

export function scalarOf(builder: Builder, given: Value, node?: Node): Expression {
  const value = present(builder, given);
  if (isScalar(value)) return value;
  if (value.kind === 'never') return constant(0);
  if (value.kind === 'reference' && builder.shapeAt(value.place).kind === 'unknown')
    return guessedNumber(builder, value);
  return builder.mismatch(node ? 'is not a number or a boolean' : 'uses what is not a number or a boolean', node);
}

export function numberOf(builder: Builder, value: Value, node?: Node): Expression {
  return numberFrom(scalarOf(builder, value, node));
}

/** Set if the value is known to be `null` or `undefined`. */
export function nullishOf(builder: Builder, value: Value): Nullish | undefined {
  if (value.kind !== 'reference') return value.kind === 'nullish' ? value : undefined;
  const shape = builder.shapeAt(value.place);
  if (shape.kind === 'absent') return UNDEFINED;
  if (shape.kind !== 'other') return undefined;
  if (!shape.nullish) builder.mismatch(`looks at ${builder.nameAt(value.place)}, which holds values of several kinds`);
  builder.fixed.add(value.place);
  return shape.nullish === 'null' ? NULL : UNDEFINED;
}

export function fieldOf(builder: Builder, { place, position }: Reference, name: string): Reference {
  const field = builder.place({ step: 'field', parent: place, name }, `${builder.nameAt(place)}.${name}`);
  return { kind: 'reference', place: field, position };
}

/** A place that says something about another's values. */
export function aspectOf(builder: Builder, parent: number, step: Aspect): number {
  return builder.place({ step, parent }, builder.nameAt(parent));
}

export function plainPrototype(builder: Builder): number {
  return builder.place({ step: 'Object.prototype' }, 'Object.prototype');
}

export function itemsOf(builder: Builder, list: Reference): number {
  return builder.place({ step: 'items', parent: list.place }, `${builder.nameAt(list.place)}[]`);
}

export function itemOf(builder: Builder, list: Reference, index: Expression): Reference {
  const place = itemsOf(builder, list);
  const { start, length } = extentOf(builder, list);
  const offset = arithmetic('checked', index, length);
  return { kind: 'reference', place, position: start ? arithmetic('+', start, offset) : offset };
}

export function lengthOf(builder: Builder, list: Reference): Expression {
  // The length of even rows does not depend on the row, which must exist all the same.
  if (list.position) builder.hold(list.position);
  return extentOf(builder, list).length;
}

/** A scalar, if that is what the place holds. */
export function valueAt(builder: Builder, reference: Reference): Value {
  const { place, position } = reference;
  const { kind } = builder.shapeAt(place);
  builder.used.add(place);
  if (!position) {
    if (!holdsScalars(kind)) return reference;
    const variable = outerVariable(builder, place);
    const { type } = builder.variables[variable]!;
    return type ? read(variable, type) : reference;
  }
  if (builder.assumes(replacedFlag(place)))
    builder.bailIf(comparison('!=', load(marksOf(builder, place), position), constant(0)));
  if (kind === 'number') return load(arrayOf(builder, place), position);
  return kind === 'boolean' ? comparison('!=', load(arrayOf(builder, place), position), constant(0)) : reference;
}

/** Whether a variable or a single field of this shape can be a variable of the kernel. */
export function holdsScalars(kind: DataShape['kind']): boolean {
  return ['number', 'boolean', 'other', 'unknown'].includes(kind);
}

export function storeAt(builder: Builder, { place, position }: Reference, value: Expression): void {
  builder.used.add(place);
  builder.noteWrite(place);
  const { kind } = builder.shapeAt(place);
  if (!position) {
    const variable = outerVariable(builder, place);
    if ((builder.variables[variable]!.type ??= value.type) !== value.type)
      builder.mismatch('mixes numbers and booleans in one variable');
    return builder.emit(assign(variable, value));
  }
  const converts = typedElementOf(builder, place) !== undefined || kind === 'unknown';
  if (!converts && (value.type === 'bool') !== (kind === 'boolean')) builder.mismatch('mixes numbers and booleans');
  builder.emit(store(arrayOf(builder, place), position, numberFrom(value)));
}

export function outerVariable(builder: Builder, place: number): number {
  return builder.once(`value ${place}`, () => {
    const { kind } = builder.shapeAt(place);
    const type = ({ number: 'f64', boolean: 'bool' } as const)[kind as string];
    const source: DataSource | undefined = type || kind === 'unknown' ? { from: 'value', place } : undefined;
    return builder.variable({ name: builder.nameAt(place), type, source, outer: place });
  });
}

/** Holds 1 for each of a place's objects that has been replaced, after which reading it bails out. */
export function marksOf(builder: Builder, place: number): number {
  return builder.once(`marks ${place}`, () => {
    const source = { from: 'marks', place } as const;
    return builder.arrays.push({ name: builder.nameAt(place), element: 'Uint8Array', source }) - 1;
  });
}

function guessedNumber(builder: Builder, { place, position }: Reference): Expression {
  if (position) return load(arrayOf(builder, place), position);
  const variable = outerVariable(builder, place);
  return read(variable, (builder.variables[variable]!.type ??= 'f64'));
}

function typedElementOf(builder: Builder, place: number): Element | undefined {
  const { path } = builder.findings.places[place]!;
  const holder = path.step === 'items' ? builder.shapeAt(path.parent) : undefined;
  if (holder?.kind === 'string') return 'Uint16Array';
  return holder?.kind === 'list' ? holder.typed : undefined;
}

function arrayOf(builder: Builder, place: number): number {
  return builder.once(`values ${place}`, () => {
    const plain = builder.shapeAt(place).kind === 'boolean' ? 'Uint8Array' : 'Float64Array';
    const element = typedElementOf(builder, place) ?? plain;
    return builder.arrays.push({ name: builder.nameAt(place), element, source: { from: 'values', place } }) - 1;
  });
}

/** The same object, as one of all the objects of its array, if it is known as one of a class. */
export function generalised(builder: Builder, reference: Reference): Reference {
  const { path } = builder.findings.places[reference.place]!;
  if (path.step !== 'variant') return reference;
  const position =
    reference.position &&
    numberOf(builder, valueAt(builder, { ...reference, place: aspectOf(builder, reference.place, 'ranks') }));
  return { kind: 'reference', place: path.parent, position };
}

/** Where a list's items are among all those of its place. */
export function extentOf(builder: Builder, list: Reference): { start?: Expression; length: Expression } {
  const whole = wholeExtentOf(builder, list);
  if (!list.part) return whole;
  return {
    start: whole.start ? arithmetic('+', whole.start, list.part.start) : list.part.start,
    length: list.part.length,
  };
}

function wholeExtentOf(builder: Builder, { place, position }: Reference): { start?: Expression; length: Expression } {
  const [name, shape] = [builder.nameAt(place), builder.shapeAt(place)];
  if (position && 'even' in shape && !shape.even) {
    const starts = builder.once(`starts ${place}`, () => {
      return builder.arrays.push({ name, element: 'Int32Array', source: { from: 'starts', place } }) - 1;
    });
    const start = load(starts, position);
    const length = arithmetic('-', load(starts, arithmetic('+', position, constant(1))), start);
    // The range of the table alone would allow a row to be as long as all together.
    const longest = read(outerVariable(builder, aspectOf(builder, place, 'longest')));
    return { start, length: arithmetic('min', arithmetic('max', length, constant(0)), longest) };
  }
  const variable = builder.once(`length ${place}`, () => {
    return builder.variable({ name: `${name}.length`, type: 'f64', source: { from: 'length', place } });
  });
  const length = read(variable);
  return position ? { start: arithmetic('*', position, length), length } : { length };
}
