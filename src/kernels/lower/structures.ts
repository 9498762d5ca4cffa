// Finds a structure that suits all the values of one variable, field or list.
//   null, then new Vec(x, y)    →    an optional instance with the scalar fields x and y
// Where one of the program's own objects meets another kind, both are kept field by field, and the first is copied.
import type { Builder } from './builder.js';
import { aspectOf, fieldOf, generalised, itemsOf, nullishOf } from './data.js';
import { isScalar, UNDEFINED } from './values.js';
import type { InstanceStructure, ListStructure, ReferenceStructure, Structure, Substring, Value } from './values.js';

export const NUMBER: Structure = { kind: 'scalar', type: 'f64' };
export const BOOLEAN: Structure = { kind: 'scalar', type: 'bool' };
export const PLAIN_LIST: ListStructure = {
  kind: 'list',
  typed: undefined,
  item: undefined,
  hasHoles: false,
  isSparse: false,
  grows: false,
  origins: [],
};

/** A structure this deep is that of a linked list or a tree, which would grow with every pass. */
const MAX_DEPTH = 5;

/** Undefined for a value that is never computed. */
export function structureOf(builder: Builder, value: Value): Structure | undefined {
  if (isScalar(value)) return { kind: 'scalar', type: value.type };
  switch (value.kind) {
    case 'never':
      return undefined;
    case 'character':
      return { kind: 'character' };
    case 'text':
      return { kind: 'text', choices: value.choices };
    case 'choice':
      return { kind: 'choice', among: value.among };
    case 'substring':
      return { kind: 'substring', sources: value.sources };
    case 'nullish':
      return value;
    case 'optional':
      return joined(builder, value.otherwise, structureOf(builder, value.value));
    case 'reference': {
      if (value.part) builder.mismatch('keeps a subarray');
      const [, { place }] = builder.capture(() => generalised(builder, value));
      return nullishOf(builder, value) ?? { kind: 'reference', place, hasPosition: !!value.position };
    }
    case 'list':
      return value.structure;
    case 'instance': {
      const [, fields] = builder.capture(() =>
        [...value.fields].map(([name, field]) => [name, structureOf(builder, field.get())] as const),
      );
      // The order of private fields cannot be seen, and is not known for the program's own objects.
      const hidden = fields.filter(([name]) => name.startsWith('#')).sort(([a], [b]) => (a < b ? -1 : 1));
      const ordered = [...fields.filter(([name]) => !name.startsWith('#')), ...hidden];
      return {
        kind: 'instance',
        prototype: value.prototype,
        fields: ordered,
        isFrozen: value.isFrozen,
        origins: value.origin?.among ?? [],
      };
    }
    default:
      return builder.mismatch('keeps a function where it cannot be inlined');
  }
}

export function isSameStructure(a: Structure | undefined, b: Structure | undefined): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

/** It is `a` itself if that already suits the values of `b`. */
export function joined(builder: Builder, a: Structure | undefined, b: Structure | undefined): Structure | undefined {
  if (depthOf(b) > MAX_DEPTH) builder.mismatch('nests objects too deeply');
  if (!a || !b || isSameStructure(a, b)) return a ?? b;
  const both = joinedKinds(builder, a, b) ?? builder.mismatch('gives one variable or array values of different kinds');
  return isSameStructure(a, both) ? a : both;
}

function joinedKinds(builder: Builder, a: Structure, b: Structure): Structure | undefined {
  const absent = [a, b].flatMap((side) => {
    if (side.kind === 'optional') return [side.otherwise];
    return side.kind === 'nullish' ? [side] : [];
  });
  if (absent.length > 0) {
    const [left, right] = [a, b].map((side) => {
      if (side.kind === 'optional') return side.value;
      return side.kind === 'nullish' ? undefined : side;
    });
    const value = joined(builder, left, right);
    return value && absent[0]!.value === absent.at(-1)!.value
      ? { kind: 'optional', value, otherwise: absent[0]! }
      : undefined;
  }
  if (a.kind === 'text' && b.kind === 'text')
    return { kind: 'text', choices: [...new Set([...a.choices, ...b.choices])] };
  if ([a, b].every(isCharacter)) return { kind: 'character' };
  const [first, second] = [sourcesOf(builder, a), sourcesOf(builder, b)];
  if (first && second) return { kind: 'substring', sources: [...new Set([...first, ...second])] };
  const [some, others] = [optionsIn(builder, a), optionsIn(builder, b)];
  const among = some && others && distinct([...some, ...others]);
  if (among)
    return new Set(among.map(({ place }) => choiceKindOf(builder, place))).size === 1
      ? { kind: 'choice', among }
      : undefined;
  if ([a, b].some(({ kind }) => kind === 'reference' || kind === 'choice')) {
    const [left, right] = [opened(builder, a, b), opened(builder, b, a)];
    return left && right && joined(builder, left, right);
  }
  if (a.kind === 'instance' && b.kind === 'instance' && a.prototype === b.prototype) {
    const names = (side: InstanceStructure): string => side.fields.map(([name]) => name).join();
    const isFrozen = a.isFrozen ?? b.isFrozen;
    if (names(a) === names(b) && isFrozen === (b.isFrozen ?? isFrozen)) {
      const fields = a.fields.map(([name, field], at) => [name, joined(builder, field, b.fields[at]![1])] as const);
      return { ...a, fields, isFrozen, origins: distinct([...a.origins, ...b.origins]) };
    }
  }
  const [left, right] = [asList(builder, a), asList(builder, b)];
  if (!left || !right || left.typed !== right.typed) return undefined;
  const [hasHoles, grows] = [left.hasHoles || right.hasHoles, left.grows || right.grows];
  const item = joined(builder, left.item, right.item);
  return {
    ...left,
    item,
    hasHoles,
    isSparse: left.isSparse || right.isSparse,
    grows,
    origins: distinct([...left.origins, ...right.origins]),
  };
}

export function asList(builder: Builder, structure: Structure): ListStructure | undefined {
  if (structure.kind === 'list') return structure;
  if (structure.kind !== 'instance' || structure.prototype !== undefined || structure.isFrozen) return undefined;
  const item = structure.fields.reduce<Structure | undefined>(
    (all, [, field]) => joined(builder, all, field),
    undefined,
  );
  return { ...PLAIN_LIST, item, grows: true };
}

/** Arrays of one kind can be chosen between, and so can functions. */
function choiceKindOf(builder: Builder, place: number): string | undefined {
  const shape = builder.shapeAt(place);
  if (shape.kind === 'list') return shape.typed ?? 'plain';
  return shape.kind === 'function' || shape.kind === 'builtin' ? 'function' : undefined;
}

function optionsIn(builder: Builder, structure: Structure): readonly ReferenceStructure[] | undefined {
  if (structure.kind === 'reference') return choiceKindOf(builder, structure.place) ? [structure] : undefined;
  return structure.kind === 'choice' ? structure.among : undefined;
}

function sourcesOf(builder: Builder, structure: Structure): Substring['sources'] | undefined {
  if (structure.kind === 'reference')
    return builder.shapeAt(structure.place).kind === 'string' ? [structure.place] : undefined;
  if (structure.kind === 'text') return structure.choices;
  return structure.kind === 'substring' ? structure.sources : undefined;
}

function isCharacter(structure: Structure): boolean {
  return structure.kind === 'text'
    ? structure.choices.every(({ length }) => length === 1)
    : structure.kind === 'character';
}

function distinct(references: readonly ReferenceStructure[]): ReferenceStructure[] {
  return [...new Map(references.map((reference) => [reference.place, reference])).values()];
}

/** The structure of a copy of the program's objects. With no running program to ask, they are taken to be like `other`. */
function opened(builder: Builder, structure: Structure, other: Structure): Structure | undefined {
  if (structure.kind === 'choice')
    return structure.among.map((list) => opened(builder, list, other)).reduce((a, b) => joined(builder, a, b));
  if (structure.kind !== 'reference') return structure;
  const { place, hasPosition } = structure;
  const [shape, origins] = [builder.shapeAt(place), [structure]];
  const reference = { kind: 'reference', place } as const;
  if (shape.kind === 'unknown') return other.kind === 'reference' ? NUMBER : other;
  if (shape.kind === 'list') {
    const item = structureAt(builder, itemsOf(builder, reference), true);
    return { ...PLAIN_LIST, typed: shape.typed, item, origins };
  }
  const keys = shape.kind === 'object' ? builder.shapeAt(aspectOf(builder, place, 'keys')) : undefined;
  if (keys?.kind !== 'keys') return undefined;
  const fields = keys.names
    .split(',')
    .filter(Boolean)
    .map((name) => [name, structureAt(builder, fieldOf(builder, reference, name).place, hasPosition)] as const);
  return { kind: 'instance', prototype: aspectOf(builder, place, 'prototype'), fields, isFrozen: undefined, origins };
}

function structureAt(builder: Builder, place: number, hasPosition: boolean): Structure {
  const { kind } = builder.shapeAt(place);
  if (kind === 'number' || kind === 'boolean') return kind === 'number' ? NUMBER : BOOLEAN;
  return structureOf(builder, { kind: 'reference', place })?.kind === 'reference'
    ? { kind: 'reference', place, hasPosition }
    : (nullishOf(builder, { kind: 'reference', place }) ?? UNDEFINED);
}

function depthOf(structure: Structure | undefined): number {
  if (structure?.kind === 'optional') return depthOf(structure.value);
  if (structure?.kind === 'list') return 1 + depthOf(structure.item);
  return structure?.kind === 'instance' ? 1 + Math.max(0, ...structure.fields.map(([, field]) => depthOf(field))) : 0;
}
