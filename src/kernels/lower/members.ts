// Lowers names and member expressions to something that can be read or assigned.
import type { AnyNode, MemberExpression } from 'acorn';
import { constant, type Expression } from '../ir.js';
import type { Builder } from './builder.js';
import {
  aspectOf,
  fieldOf,
  holdsScalars,
  itemOf,
  itemsOf,
  lengthOf,
  numberOf,
  present,
  scalarOf,
  storeAt,
  valueAt,
} from './data.js';
import { readFlag } from './escapes.js';
import { change, elementOf } from './locals.js';
import { lowerAll, type Lowerer } from './lowerer.js';
import { declarerOf, privateMember } from './private-members.js';
import { use } from './copying.js';
import { codeUnitsOf, isString } from './strings.js';
import { comparison, isScalar, NEVER, textOf, UNDEFINED } from './values.js';
import type { Instance, ListValue, Reference, LoweringScope, Target, Value } from './values.js';
import { byOption, byVariant, firstOf, variantCountOf } from './variants.js';

export function namedTarget(lowerer: Lowerer, name: string, scope: LoweringScope): Target {
  const { builder } = lowerer;
  const local = scope.find(name);
  if (local === 'pending') return builder.unsupported(undefined, `uses ${name} before its declaration`);
  if (local) return local;
  if (name === 'arguments') builder.unsupported();
  const path = {
    step: 'variable',
    name,
    within: scope.within,
    ...(name === scope.ownName && { isOwnName: true }),
  } as const;
  return dataTarget(lowerer, { kind: 'reference', place: builder.place(path, name) });
}

export function readOnly(builder: Builder, value: Value): Target {
  return { get: () => value, set: () => builder.mismatch('assigns what cannot be assigned in a kernel') };
}

/** The object of a member expression, and its index if it has one. */
export function operandsOf(lowerer: Lowerer, node: MemberExpression, scope: LoweringScope): Value[] {
  const isIndexed = node.computed && nameOf(node.property, true) === undefined;
  if (node.object.type === 'Super' && !isIndexed) return [namedTarget(lowerer, 'this', scope).get()];
  return lowerAll(lowerer, isIndexed ? [node.object, node.property] : [node.object], scope);
}

export function memberTarget(lowerer: Lowerer, node: MemberExpression, [object, index]: readonly Value[]): Target {
  const { builder } = lowerer;
  if (index && isString(builder, index) && node.object.type !== 'Super') return namedPart(lowerer, object!, index);
  const key = index ? scalarOf(builder, index, node.property) : nameOf(node.property, node.computed)!;
  if (node.object.type !== 'Super') return partOf(lowerer, object!, key);
  const parent = aspectOf(builder, aspectOf(builder, declarerOf(builder, object!), 'instances'), 'prototype');
  return readOnly(builder, inherited(lowerer, parent, key as string, object!).get());
}

/** `object[key]`, where the key is one of some literals, or a string that is the same throughout the loop. */
function namedPart(lowerer: Lowerer, whole: Value, key: Value): Target {
  const { builder } = lowerer;
  const shape =
    key.kind === 'reference' && !key.position ? builder.shapeAt(aspectOf(builder, key.place, 'text')) : undefined;
  const text = shape?.kind === 'text' ? textOf(shape.value) : builder.held(key);
  if (text.kind !== 'text' || !text.choices.every(isName)) return builder.mismatch('has a key that is not known');
  const object = builder.held(whole);
  const isChosen = (at: number): Expression => comparison('==', text.which, constant(at));
  return oneOf(builder, (use) =>
    firstOf(builder, text.choices, isChosen, (name) => use(partOf(lowerer, object, name))),
  );
}

/** `dispatch` lowers a use of whichever of some targets it is. */
function oneOf(builder: Builder, dispatch: (use: (target: Target) => Value) => Value): Target {
  return {
    get: () => dispatch((target) => target.get()),
    set(given) {
      const value = builder.held(given);
      builder.apart('assigned', () => dispatch((target) => (target.set(value), UNDEFINED)));
    },
  };
}

/** Whether a property of the program's objects depends on which of their classes an object has. */
export function dependsOnVariant(builder: Builder, object: Value, name: string): object is Reference {
  if (
    object.kind !== 'reference' ||
    !object.position ||
    builder.shapeAt(object.place).kind !== 'object' ||
    name.startsWith('#')
  )
    return false;
  return builder.shapeAt(fieldOf(builder, object, name).place).kind === 'other' && variantCountOf(builder, object) > 1;
}

/** The name of a property, unless it is computed or could be an index. */
export function nameOf(key: AnyNode, computed: boolean): string | undefined {
  if (key.type === 'PrivateIdentifier') return `#${key.name}`;
  if (key.type === 'Identifier' && !computed) return key.name;
  return key.type === 'Literal' && typeof key.value === 'string' && isName(key.value) ? key.value : undefined;
}

function isName(text: string): boolean {
  return /^[a-z_$][^,]*$/i.test(text);
}

export function partOf(lowerer: Lowerer, whole: Value, key: string | Expression): Target {
  const { builder } = lowerer;
  const object = present(builder, whole);
  if (object.kind === 'never') return { get: () => NEVER, set() {} };
  if (typeof key !== 'string' && key.type === 'bool') builder.mismatch('has a boolean for an index');
  if (object.kind === 'choice') {
    const steady = typeof key === 'string' ? key : builder.hold(key);
    return oneOf(builder, (use) => byOption(builder, object, (list) => use(partOf(lowerer, list, steady))));
  }
  if (isString(builder, object)) {
    const units = codeUnitsOf(builder, object);
    if (typeof key !== 'string') return readOnly(builder, { kind: 'character', code: units.at(key) });
    if (key === 'length') return readOnly(builder, units.length);
  } else if (typeof key === 'string' && key.startsWith('#')) {
    return privateMember(lowerer, object, key, (name) => privateField(lowerer, object, name));
  } else if (object.kind === 'reference') {
    return typeof key === 'string' ? dataField(lowerer, object, key) : dataElement(lowerer, object, key);
  } else if (object.kind === 'instance') {
    return object.prototype === undefined ? tupleElement(builder, object, key) : instanceField(lowerer, object, key);
  } else if (object.kind === 'list') {
    if (typeof key !== 'string') return elementOf(builder, object, key);
    if (key === 'length') return listLength(builder, object);
  }
  return builder.mismatch('is not a part of an array or an object that kernels know');
}

/** A variable of the program, or a field of its objects. */
function dataTarget({ builder, carried, escapes }: Lowerer, reference: Reference): Target {
  const copy = carried.copyAt(reference.place);
  if (copy)
    return { get: () => copy.get(), set: (value) => (escapes.assignProperty(reference, value), copy.set(value)) };
  const { kind } = builder.shapeAt(reference.place);
  const takesScalars = reference.position ? ['number', 'boolean', 'unknown'].includes(kind) : holdsScalars(kind);
  return {
    get: () => escapes.written(reference)?.get() ?? valueAt(builder, reference),
    set(given) {
      const written = escapes.written(reference);
      if (written) return written.set(given);
      if (given.kind === 'reference' && given.place === reference.place && !reference.position) return;
      const value = takesScalars ? asScalar(builder, given, kind !== 'other') : given;
      if (takesScalars && isScalar(value)) storeAt(builder, reference, value);
      else escapes.assignProperty(reference, value);
    },
  };
}

/** A scalar, if the value is one wherever it is not missing. With no running program to ask, it is taken for one. */
function asScalar(builder: Builder, value: Value, isExpected: boolean): Value {
  const isLikely =
    value.kind === 'optional'
      ? isExpected && isScalar(value.value)
      : value.kind === 'reference' && builder.shapeAt(value.place).kind === 'unknown';
  return isLikely ? scalarOf(builder, value) : value;
}

function dataField(lowerer: Lowerer, object: Reference, name: string): Target {
  const { builder } = lowerer;
  const { kind } = builder.shapeAt(object.place);
  if (name === 'length' && (kind === 'list' || kind === 'unknown')) return readOnly(builder, lengthOf(builder, object));
  if (!['object', 'unknown', 'function', 'builtin'].includes(kind)) builder.mismatch('is not a field of an object');
  const field = fieldOf(builder, object, name);
  const found = builder.shapeAt(field.place).kind;
  // Neither depends on which object it is, but that object must exist.
  if (object.position && (found === 'absent' || found === 'accessor')) builder.hold(object.position);
  const target = found === 'accessor' ? accessor(lowerer, field.place, object) : dataTarget(lowerer, field);
  const isMixed = (): boolean => !lowerer.escapes.written(field) && dependsOnVariant(builder, object, name);
  return {
    ...target,
    get: () => (isMixed() ? byVariant(builder, object, (each) => dataField(lowerer, each, name).get()) : target.get()),
  };
}

function dataElement({ builder, escapes }: Lowerer, list: Reference, index: Expression): Target {
  const shape = builder.shapeAt(list.place);
  if (shape.kind !== 'list' && shape.kind !== 'unknown') builder.mismatch('does not index an array');
  return {
    get() {
      const written = escapes.written(list, index);
      if (written) return written.get();
      if (builder.shapeAt(itemsOf(builder, list)).kind === 'other')
        builder.mismatch('reads an array that has holes, or values of several kinds');
      return valueAt(builder, itemOf(builder, list, index));
    },
    set(given) {
      const written = escapes.written(list, index);
      if (written) return written.set(given);
      const isTyped = shape.kind === 'list' && shape.typed;
      const value = isTyped ? scalarOf(builder, given) : asScalar(builder, given, false);
      if (isScalar(value) && (isTyped || holdsItsLike(builder, list, value)))
        storeAt(builder, itemOf(builder, list, index), value);
      else escapes.assignElement(list, index, value);
    },
  };
}

/** Whether a plain array is full of such scalars, so that the kernel can work on a copy of it. */
function holdsItsLike(builder: Builder, list: Reference, { type }: Expression): boolean {
  const items = itemsOf(builder, list);
  const shape = builder.shapeAt(items);
  if (shape.kind === 'number') return type === 'f64' && (!shape.short || builder.assumes(readFlag(items)));
  return shape.kind === 'unknown' || (shape.kind === 'boolean' && type === 'bool');
}

function accessor(lowerer: Lowerer, field: number, receiver: Value): Target {
  const { builder } = lowerer;
  const run = (step: 'getter' | 'setter', args: Value[]): Value => {
    const callee = { kind: 'reference', place: aspectOf(builder, field, step) } as const;
    return lowerer.call({ callee, receiver, args, node: builder.site.node, isUsed: step === 'getter' });
  };
  return { get: () => run('getter', []), set: (value) => void run('setter', [value]) };
}

function ownField(builder: Builder, object: Instance, field: Target): Target {
  return {
    get() {
      use(builder, object);
      return field.get();
    },
    set(value) {
      change(builder, object);
      field.set(value);
    },
  };
}

function instanceField(lowerer: Lowerer, object: Instance, key: string | Expression): Target {
  const { builder } = lowerer;
  if (typeof key !== 'string') return builder.mismatch('indexes an object that is not an array');
  const field = object.fields.get(key);
  return field ? ownField(builder, object, field) : inherited(lowerer, object.prototype!, key, object);
}

/** A property that the receiver does not have itself. */
function inherited(lowerer: Lowerer, prototype: number, name: string, receiver: Value): Target {
  const { builder } = lowerer;
  const field = fieldOf(builder, { kind: 'reference', place: prototype }, name);
  const { kind } = builder.shapeAt(field.place);
  if (kind === 'accessor') return accessor(lowerer, field.place, receiver);
  return {
    get: () => (kind === 'absent' ? UNDEFINED : valueAt(builder, field)),
    set: (value) => defineField(builder, receiver as Instance, name, value),
  };
}

/** At commit the field is made by assigning it, so no prototype may have its name. */
export function defineField(builder: Builder, object: Instance, name: string, value: Value): void {
  const shadowed = name.startsWith('#')
    ? undefined
    : fieldOf(builder, { kind: 'reference', place: object.prototype! }, name);
  if (shadowed && builder.shapeAt(shadowed.place).kind !== 'absent')
    builder.mismatch('makes a field that its prototype also has');
  change(builder, object);
  const field = object.fields.get(name);
  if (field && !name.startsWith('#')) return field.set(value);
  if (field || !object.addField) builder.mismatch('adds a field to an object whose fields are settled');
  object.addField(name, value);
}

function tupleElement(builder: Builder, tuple: Instance, key: string | Expression): Target {
  const size = constant(tuple.fields.size);
  const field = typeof key !== 'string' && key.kind === 'constant' ? tuple.fields.get(`${key.value}`) : undefined;
  if (field) return ownField(builder, tuple, field);
  if (typeof key === 'string' && key !== 'length') builder.mismatch('is not an index');
  const giveUp = (): Value => {
    tuple.becomeList();
    return builder.bail();
  };
  return { get: () => (key === 'length' ? size : giveUp()), set: giveUp };
}

function listLength(builder: Builder, list: ListValue): Target {
  return {
    get() {
      use(builder, list);
      return list.length.get();
    },
    set(value) {
      if (list.structure.typed) builder.mismatch('assigns the length of a typed array');
      change(builder, list);
      list.shorten(numberOf(builder, value));
    },
  };
}

function privateField(lowerer: Lowerer, object: Value, name: string): Target {
  const { builder } = lowerer;
  if (object.kind === 'reference') return dataField(lowerer, object, name);
  const instance = object as Instance;
  return ownField(builder, instance, instance.fields.get(name) ?? builder.mismatch('is used before it is declared'));
}
