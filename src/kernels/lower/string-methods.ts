// Lowers the methods of strings. A part of a string is its start and length; no new string is ever made.
import { constant, operation, type Expression } from '../ir.js';
import type { Builder } from './builder.js';
import { numberOf } from './data.js';
import { boundedIndex, copyOfSequence, sequenceOf } from './sequences.js';
import type { Lowerer } from './lowerer.js';
import { areEqualStrings, codeUnitsOf, isString, singleCodeOf, substringOf, wholeCodePoint } from './strings.js';
import { arithmetic, comparison, type Value } from './values.js';

export const STRING_METHODS =
  'charCodeAt charAt codePointAt at indexOf lastIndexOf includes split slice substring startsWith endsWith'.split(' ');

/** Undefined for a method that works as that of an array of characters does. */
export function callStringMethod(lowerer: Lowerer, name: string, text: Value, args: Value[]): Value | undefined {
  const { builder } = lowerer;
  const [first = constant(0)] = args;
  const literals = [text, ...args].map((value) =>
    value.kind === 'text' && value.choices.length === 1 ? value.choices[0] : undefined,
  );
  if (['includes', 'startsWith', 'endsWith'].includes(name) && literals.length === 2 && !literals.includes(undefined))
    return constant(Number(literals[0]![name as 'includes'](literals[1]!)), 'bool');
  switch (name) {
    case 'split':
      if (args.length !== 1 || first.kind !== 'text' || first.choices.join() !== '')
        builder.mismatch('is not a call that kernels know');
      return copyOfSequence(builder, builder.keyFor(builder.site.node), sequenceOf(lowerer, text));
    case 'charAt':
    case 'charCodeAt':
    case 'codePointAt': {
      const code = codeUnitsOf(builder, text).at(numberOf(builder, first));
      if (name === 'charAt') return { kind: 'character', code };
      return name === 'codePointAt' ? wholeCodePoint(builder, code) : code;
    }
    case 'slice':
    case 'substring': {
      const { length } = codeUnitsOf(builder, text);
      const [a, b] = [first, args[1] ?? length].map((arg) => {
        const index = numberOf(builder, arg);
        return boundedIndex(builder, name === 'slice' ? index : arithmetic('max', index, constant(0)), length);
      }) as [Expression, Expression];
      if (name === 'substring')
        return partOfString(builder, text, arithmetic('min', a, b), arithmetic('abs', arithmetic('-', b, a)));
      return partOfString(builder, text, a, arithmetic('max', arithmetic('-', b, a), constant(0)));
    }
    case 'startsWith':
    case 'endsWith': {
      if (args.length !== 1 || !isString(builder, first)) builder.mismatch('is not a call that kernels know');
      const [whole, wanted] = [text, first].map((side) => builder.hold(codeUnitsOf(builder, side).length)) as [
        Expression,
        Expression,
      ];
      const length = operation('select', 'f64', comparison('<', whole, wanted), whole, wanted);
      const start = name === 'startsWith' ? constant(0) : arithmetic('-', whole, length);
      return areEqualStrings(builder, partOfString(builder, text, start, length), first);
    }
    default:
      return name === 'at' || singleCodeOf(first) ? undefined : builder.mismatch('looks for more than one character');
  }
}

function partOfString(builder: Builder, text: Value, start: Expression, length: Expression): Value {
  if (text.kind === 'reference' && builder.shapeAt(text.place).kind === 'unknown') return text;
  const whole = substringOf(builder, text);
  return builder.held({ ...whole, start: arithmetic('+', whole.start, start), length });
}
