// What the language's operators mean for each kind of value. Most tests of objects are decided while they are lowered.
import { constant, ELEMENT_BYTES, type Expression } from '../ir.js';
import type { Builder } from './builder.js';
import { aspectOf, nullishOf, numberOf, scalarOf, shapeOf, valueAt, plainPrototype } from './data.js';
import { areEqualStrings, codeUnitsOf, isString, singleCodeOf, toNumber } from './strings.js';
import {
  arithmetic,
  comparison,
  FALSE,
  isArrayLiteral,
  isMade,
  isScalar,
  negation,
  numberFrom,
  optionsOf,
  textOf,
  TRUE,
} from './values.js';
import type { Optional, Reference, Value } from './values.js';
import { byVariant, variantCountOf } from './variants.js';

const ARITHMETIC = ['+', '-', '*', '/', '%', '**', '&', '|', '^', '<<', '>>', '>>>'];
const ORDERINGS = ['<', '<=', '>', '>='];
const EQUALITIES = ['==', '!=', '===', '!=='];

const truth = (holds: boolean): Expression => (holds ? TRUE : FALSE);

export function binary(builder: Builder, operator: string, left: Value, right: Value): Expression {
  if (EQUALITIES.includes(operator)) {
    const equal = equality(builder, left, right, operator.length === 3);
    if (operator.startsWith('=')) return equal;
    return equal.kind === 'operation' && equal.name === '==' ? { ...equal, name: '!=' } : negation(equal);
  }
  if (operator === 'instanceof') return isInstance(builder, left, right);
  const codes = [singleCodeOf(left), singleCodeOf(right)];
  if (ORDERINGS.includes(operator) && codes[0] && codes[1]) return comparison(operator, codes[0], codes[1]);
  if (!ARITHMETIC.includes(operator) && !ORDERINGS.includes(operator)) builder.unsupported();
  const converts = operator !== '+' && ARITHMETIC.includes(operator);
  if (!converts && (isString(builder, left) || isString(builder, right))) builder.mismatch('computes with a string');
  const operands = [toNumber(builder, left), toNumber(builder, right)];
  return ARITHMETIC.includes(operator) ? arithmetic(operator, ...operands) : comparison(operator, ...operands);
}

/** A test whose answer is known must still read its operand, as that may throw or be unassigned. */
function known<Answer>(builder: Builder, operand: Value, answer: Answer): Answer {
  builder.held(operand);
  builder.testsKinds ||= operand.kind === 'optional' || (isScalar(operand) && operand.kind !== 'constant');
  return answer;
}

/** The test of what an optional value holds, or `otherwise` where it holds nothing. */
function ifPresent(
  builder: Builder,
  optional: Optional,
  test: (value: Value) => Expression,
  otherwise: boolean,
): Expression {
  builder.testsKinds = true;
  const [body, answer] = builder.branch(() => test(optional.value));
  if (answer.kind === 'constant' && !!answer.value === otherwise) return answer;
  if (answer.kind === 'constant') return otherwise ? negation(optional.isPresent) : optional.isPresent;
  const variable = builder.variable({ name: 'a temporary', type: 'bool' });
  builder.emit({
    kind: 'if',
    test: optional.isPresent,
    body: [...body, { kind: 'assign', variable, value: answer }],
    otherwise: [{ kind: 'assign', variable, value: truth(otherwise) }],
  });
  return { kind: 'read', type: 'bool', variable };
}

export function truthOf(builder: Builder, value: Value): Expression {
  if (value.kind === 'optional') return ifPresent(builder, value, (inner) => truthOf(builder, inner), false);
  if (value.kind === 'opaque') builder.mismatch('is not known');
  if (nullishOf(builder, value)) return known(builder, value, FALSE);
  if (isString(builder, value)) return comparison('>', codeUnitsOf(builder, value).length, constant(0));
  if (!isScalar(value) && shapeOf(builder, value)?.kind !== 'unknown') return known(builder, value, TRUE);
  const scalar = scalarOf(builder, value);
  if (scalar.kind === 'constant') return truth(!!scalar.value);
  return scalar.type === 'bool' ? scalar : comparison('>', arithmetic('abs', scalar), constant(0));
}

/** With `only`, whether it is that one of the two. */
export function isNullish(builder: Builder, value: Value, only?: 'null' | 'undefined'): Expression {
  if (value.kind === 'opaque') builder.mismatch('is not known');
  const absent = value.kind === 'optional' ? value.otherwise : nullishOf(builder, value);
  if (!absent || (only && absent.value !== only)) return known(builder, value, FALSE);
  return known(builder, value, value.kind === 'optional' ? negation(value.isPresent) : TRUE);
}

function equality(builder: Builder, left: Value, right: Value, isStrict: boolean): Expression {
  if (left.kind === 'never' || right.kind === 'never') return FALSE;
  for (const [one, other] of [
    [left, right],
    [right, left],
  ] as const) {
    const absent = nullishOf(builder, one);
    if (absent) return known(builder, one, isNullish(builder, other, isStrict ? absent.value : undefined));
  }
  for (const [one, other] of [
    [left, right],
    [right, left],
  ] as const) {
    if (one.kind !== 'optional' || other.kind === 'optional') continue;
    const steady = known(builder, other, builder.held(other));
    return ifPresent(builder, one, (inner) => equality(builder, inner, steady, isStrict), false);
  }
  const [a, b] = [left, right].map((side) => typeNameOf(builder, side));
  if (a === 'string' && b === 'string') return areEqualStrings(builder, left, right);
  if (a === b && (a === 'object' || a === 'function')) return areSameObject(builder, left, right);
  if (isStrict && a && b && a !== b) return known(builder, left, known(builder, right, FALSE));
  // With no running program to ask, a value is taken to be like the one that it is compared with.
  if ((!a && b === 'string') || (!b && a === 'string'))
    return comparison('==', numberOf(builder, a ? right : left), constant(0));
  return comparison('==', numberFrom(scalarOf(builder, left)), numberFrom(scalarOf(builder, right)));
}

function areSameObject(builder: Builder, left: Value, right: Value): Expression {
  if (
    [left, right].some(
      (side) => side.kind === 'closure' || side.kind === 'choice' || (side.kind === 'reference' && side.part),
    )
  )
    builder.mismatch('compares objects whose identity is not kept');
  const [a, b] = [left, right].map((side) => shapeOf(builder, side));
  if (a?.kind === 'builtin' && b?.kind === 'builtin' && a.name in ELEMENT_BYTES)
    return known(builder, left, known(builder, right, truth(a.name === b.name)));
  if (left.kind === 'reference' && right.kind === 'reference') {
    const identityOf = ({ place, position }: Reference): Expression =>
      numberOf(builder, valueAt(builder, { kind: 'reference', place: aspectOf(builder, place, 'identity'), position }));
    return comparison('==', identityOf(left), identityOf(right));
  }
  const made = [left, right].filter(isMade);
  const isCertain = made.every(({ origin, view }) => !origin && (made.length === 1 || view === undefined));
  if (!isCertain) builder.mismatch('compares objects whose identity is not kept');
  return known(builder, left, known(builder, right, truth(made.length === 2 && made[0]!.object === made[1]!.object)));
}

/** As `typeof` gives it. Undefined where that is not known. */
function typeNameOf(builder: Builder, value: Value): string | undefined {
  if (isScalar(value)) return value.type === 'bool' ? 'boolean' : 'number';
  if (value.kind === 'choice') return typeNameOf(builder, optionsOf(value)[0]!);
  if (isString(builder, value)) return 'string';
  const absent = nullishOf(builder, value);
  if (absent) return absent.value === 'null' ? 'object' : 'undefined';
  const kind = shapeOf(builder, value)?.kind ?? value.kind;
  if (['function', 'builtin', 'closure'].includes(kind)) return 'function';
  return ['object', 'list', 'instance'].includes(kind) ? 'object' : undefined;
}

export function typeOf(builder: Builder, value: Value): Value {
  if (value.kind === 'never') return value;
  const nameOf = (inner: Value): string =>
    typeNameOf(builder, inner) ??
    (shapeOf(builder, inner)?.kind === 'unknown' ? 'number' : builder.mismatch('is not known'));
  if (value.kind !== 'optional') return known(builder, value, textOf(nameOf(value)));
  const choices = [nameOf(value.otherwise), nameOf(value.value)];
  return known(builder, value, { kind: 'text', choices, which: numberFrom(value.isPresent) });
}

export function isArray(builder: Builder, value: Value): Expression {
  if (value.kind === 'optional') return ifPresent(builder, value, (inner) => isArray(builder, inner), false);
  if (value.kind === 'choice') return isArray(builder, optionsOf(value)[0]!);
  const shape = shapeOf(builder, value);
  if (shape?.kind !== 'unknown' && value.kind !== 'never' && !typeNameOf(builder, value))
    builder.mismatch('is not known');
  const isPlain = (value.kind === 'list' && !value.structure.typed) || (shape?.kind === 'list' && !shape.typed);
  return known(builder, value, truth(isPlain || isArrayLiteral(value)));
}

function isInstance(builder: Builder, value: Value, Class: Value): Expression {
  if (value.kind === 'optional') return ifPresent(builder, value, (inner) => isInstance(builder, inner, Class), false);
  if (Class.kind !== 'reference' || builder.shapeAt(Class.place).kind !== 'function')
    return builder.mismatch('tests for a class that is not known');
  const sought = aspectOf(builder, Class.place, 'instances');
  if (isScalar(value) || value.kind === 'never' || isString(builder, value) || nullishOf(builder, value))
    return known(builder, value, FALSE);
  if (variantCountOf(builder, value) > 1)
    return scalarOf(
      builder,
      byVariant(builder, value as Reference, (each) => isInstance(builder, each, Class)),
    );
  let prototype = value.kind === 'instance' ? value.prototype : undefined;
  if (value.kind === 'reference') prototype = aspectOf(builder, value.place, 'prototype');
  if (prototype === undefined) return builder.mismatch('tests an array for a class');
  while (prototype !== sought && prototype !== plainPrototype(builder) && builder.shapeAt(prototype).kind === 'object')
    prototype = aspectOf(builder, prototype, 'prototype');
  if (builder.shapeAt(prototype).kind === 'other') builder.mismatch('tests an object whose prototypes are not known');
  return known(builder, value, truth(prototype === sought || builder.shapeAt(prototype).kind === 'unknown'));
}
