// Strings as kernels know them: the program's own and literals, which are read code unit by code unit.
import type { Node } from 'acorn';
import { assign, constant, operation, read, when, type Expression } from '../ir.js';
import type { Builder } from './builder.js';
import { extentOf, itemOf, itemsOf, lengthOf, numberOf, shapeOf, valueAt } from './data.js';
import { arithmetic, comparison, FALSE, selected, TRUE, type Substring, type Value } from './values.js';

/** A literal is read by a chain of choices. */
const LONGEST_INDEXED_LITERAL = 100;

export interface CodeUnits {
  readonly length: Expression;
  /** An index outside the string bails out. */
  at(index: Expression): Expression;
}

export function isString(builder: Builder, value: Value): boolean {
  return ['text', 'character', 'substring'].includes(value.kind) || shapeOf(builder, value)?.kind === 'string';
}

export function codeUnitsOf(builder: Builder, value: Value): CodeUnits {
  if (value.kind === 'reference')
    return {
      length: lengthOf(builder, value),
      at: (index) => numberOf(builder, valueAt(builder, itemOf(builder, value, index))),
    };
  if (value.kind === 'character')
    return {
      length: constant(1),
      at: (index) => (builder.hold(arithmetic('checked', index, constant(1))), value.code),
    };
  const { sources, which, start, length } = substringOf(builder, value);
  return {
    length,
    at(index) {
      const position = builder.hold(arithmetic('+', start, arithmetic('checked', index, length)));
      const code = builder.variable({ name: 'a code unit', type: 'f64' });
      const from = (at: number): void => {
        const own = (): void => builder.emit(assign(code, codeUnitIn(builder, sources[at]!, position)));
        builder.ifElse(at === sources.length - 1 ? TRUE : comparison('==', which, constant(at)), own, () =>
          from(at + 1),
        );
      };
      from(0);
      return read(code);
    },
  };
}

function codeUnitIn(builder: Builder, source: number | string, position: Expression): Expression {
  if (typeof source === 'number') {
    const place = itemsOf(builder, { kind: 'reference', place: source });
    return numberOf(builder, valueAt(builder, { kind: 'reference', place, position }));
  }
  if (source.length > LONGEST_INDEXED_LITERAL) builder.mismatch('indexes a long literal');
  return selected(
    position,
    Array.from({ length: source.length || 1 }, (_, at) => constant(source.charCodeAt(at) || 0)),
  );
}

export function substringOf(builder: Builder, value: Value): Substring {
  const zero = constant(0);
  if (value.kind === 'substring') return value;
  if (value.kind === 'text') {
    const length = selected(
      value.which,
      value.choices.map((text) => constant(text.length)),
    );
    return { kind: 'substring', sources: value.choices, which: value.which, start: zero, length };
  }
  if (value.kind !== 'reference') return builder.mismatch('takes a part of a character');
  const start = extentOf(builder, value).start ?? zero;
  return { kind: 'substring', sources: [value.place], which: zero, start, length: lengthOf(builder, value) };
}

/** The code of a string that is known to have one code unit. */
export function singleCodeOf(value: Value): Expression | undefined {
  if (value.kind === 'character') return value.code;
  if (value.kind !== 'text' || value.choices.some(({ length }) => length !== 1)) return undefined;
  return selected(
    value.which,
    value.choices.map((text) => constant(text.charCodeAt(0))),
  );
}

/** As unary `+` converts. A character that is not a digit bails out. */
export function toNumber(builder: Builder, value: Value, node?: Node): Expression {
  if (value.kind === 'text')
    return selected(
      value.which,
      value.choices.map((text) => constant(Number(text))),
    );
  if (value.kind !== 'character') return numberOf(builder, value, node);
  return builder.hold(arithmetic('checked', arithmetic('-', value.code, constant('0'.charCodeAt(0))), constant(10)));
}

/** The code unit, for a use that goes by code points. Half of a pair bails out. */
export function wholeCodePoint(builder: Builder, unit: Expression): Expression {
  const code = builder.hold(unit);
  builder.bailIf(comparison('==', arithmetic('&', code, constant(0xf800)), constant(0xd800)));
  return code;
}

export function areEqualStrings(builder: Builder, a: Value, b: Value): Expression {
  if (a.kind === 'text' && b.kind === 'text') {
    const matches = (text: string): Expression =>
      selected(
        b.which,
        b.choices.map((other) => constant(Number(text === other), 'bool')),
      );
    return selected(a.which, a.choices.map(matches));
  }
  const [first, second] = [singleCodeOf(a), singleCodeOf(b)];
  if (first && second) return comparison('==', first, second);
  const [left, right] = [a, b].map((side) => codeUnitsOf(builder, builder.held(side))) as [CodeUnits, CodeUnits];
  const equal = builder.variable({ name: 'a temporary', type: 'bool' });
  builder.emit(assign(equal, comparison('==', left.length, right.length)));
  const length = operation('select', 'f64', read(equal, 'bool'), left.length, constant(0));
  builder.repeat('the comparing of two strings', length, (index) => {
    builder.emit(when(comparison('!=', left.at(index), right.at(index)), assign(equal, FALSE)));
  });
  return read(equal, 'bool');
}
