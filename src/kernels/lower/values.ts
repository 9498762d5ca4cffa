// What an expression can stand for while it is lowered. Only scalars and flat arrays exist at run time.
import type { Function as FunctionNode } from 'acorn';
import { constant, operation, type Element, type Expression } from '../ir.js';

/** One of a place's values. `position` says which, unless the place has only one. */
export interface Reference {
  readonly kind: 'reference';
  readonly place: number;
  readonly position?: Expression | undefined;
  /** Set for a `subarray`. */
  readonly part?: { readonly start: Expression; readonly length: Expression } | undefined;
}

/** Something that can be read, and perhaps assigned. */
export interface Target {
  get(): Value;
  set(value: Value): void;
}

/** What an object or an array has that the iteration makes itself. */
interface Made {
  /** The number of the variables and arrays that hold it. Aliases are checked by this (see aliasing.ts). */
  readonly object: number;
  /** Set if it was read from storage that another object may overwrite. */
  readonly view?: number | undefined;
  /** Set if it may be a copy of one of the program's own objects. */
  readonly origin?: ValueOrigin | undefined;
}

export interface ValueOrigin {
  readonly among: readonly ReferenceStructure[];
  /** The place of the object that was copied, or -1 if it is a new one. */
  readonly place: Expression;
  readonly position: Expression;
}

/** One of several of the program's arrays or functions, as in `isEven ? a : b`. */
export interface Choice extends ValueOrigin {
  readonly kind: 'choice';
}

/** An object, or an array literal whose elements are only reached by constant indexes. */
export interface Instance extends Made {
  readonly kind: 'instance';
  /** A place. Missing for an array literal. */
  readonly prototype: number | undefined;
  readonly fields: Map<string, Target>;
  /** Missing where fields can no longer be added. */
  readonly addField?: ((name: string, value: Value) => void) | undefined;
  isFrozen: boolean;
  /** Has the next pass keep an array literal as a list. */
  becomeList(): void;
}

/** An array whose elements are in local arrays. */
export interface ListValue extends Made {
  readonly kind: 'list';
  readonly structure: ListStructure;
  /** The number of the bound on its length, which is chosen when ranges are known. */
  readonly dimension: number;
  readonly length: Target;
  /** The elements from this index on are holes. */
  readonly filled: Target;
  /** The local array, for a list of scalars that is not inside another. */
  readonly array: number | undefined;
  /** Drops the elements from this index on. */
  shorten(length: Expression): void;
  /** The index is not checked. */
  at(index: Expression, write?: ElementWrite): Target;
  /** Whether the text has stored an element yet. */
  isWritten(): boolean;
  /** Has the next pass allow holes anywhere in it. */
  becomeSparse(): void;
}

/** What is known of an assignment to an element. */
export interface ElementWrite {
  /** It adds an element rather than replacing one. */
  readonly isNew?: boolean;
  /** No other element gets the same object. */
  readonly isDistinct?: boolean;
}

export interface ClosureValue {
  readonly kind: 'closure';
  readonly node: FunctionNode;
  readonly text: string;
  readonly scope: LoweringScope;
}

/** One of some string literals. */
export interface Text {
  readonly kind: 'text';
  readonly choices: readonly string[];
  readonly which: Expression;
}

/** A string of one UTF-16 code unit. */
export interface Character {
  readonly kind: 'character';
  readonly code: Expression;
}

/** Some of the code units of one of its `sources`: a place of strings, which lie end to end, or a literal. */
export interface Substring {
  readonly kind: 'substring';
  readonly sources: readonly (number | string)[];
  readonly which: Expression;
  readonly start: Expression;
  readonly length: Expression;
}

export interface Nullish {
  readonly kind: 'nullish';
  readonly value: 'null' | 'undefined';
}

export interface Optional {
  readonly kind: 'optional';
  readonly isPresent: Expression;
  readonly value: Value;
  readonly otherwise: Nullish;
}

export type Value =
  | Expression
  | Reference
  | Choice
  | Instance
  | ListValue
  | ClosureValue
  | Text
  | Character
  | Substring
  | Nullish
  | Optional
  /** `never` follows a bail-out, and suits every use. Nothing is known of `opaque`, and it suits none. */
  | { readonly kind: 'never' | 'opaque' };

export const UNDEFINED: Nullish = { kind: 'nullish', value: 'undefined' };
export const NULL: Nullish = { kind: 'nullish', value: 'null' };
export const NEVER: Value = { kind: 'never' };
export const OPAQUE: Value = { kind: 'opaque' };
/** A Set that an iteration makes is an instance with a list in this field. */
export const SET_ITEMS = '# items';
export const TRUE = constant(1, 'bool');
export const FALSE = constant(0, 'bool');

/** What all the values have in common that one variable, field or element takes. It decides their storage. */
export type Structure =
  | { readonly kind: 'scalar'; readonly type: Expression['type'] }
  | { readonly kind: 'character' }
  | Pick<Substring, 'kind' | 'sources'>
  | { readonly kind: 'text'; readonly choices: readonly string[] }
  | Nullish
  | { readonly kind: 'optional'; readonly value: Structure; readonly otherwise: Nullish }
  | ReferenceStructure
  | Pick<Choice, 'kind' | 'among'>
  | InstanceStructure
  | ListStructure;

export interface ReferenceStructure {
  readonly kind: 'reference';
  readonly place: number;
  readonly hasPosition: boolean;
}

export interface InstanceStructure {
  readonly kind: 'instance';
  readonly prototype: number | undefined;
  readonly fields: readonly (readonly [string, Structure | undefined])[];
  /** Missing if all are copies, which are never changed or built. */
  readonly isFrozen?: boolean | undefined;
  /** The program's own objects that it may be a copy of. */
  readonly origins: readonly ReferenceStructure[];
}

export interface ListStructure {
  readonly kind: 'list';
  readonly typed: Element | undefined;
  /** Missing until an element is stored. */
  readonly item: Structure | undefined;
  /** As `new Array(n)` has until it is filled. */
  readonly hasHoles: boolean;
  /** It is filled in any order. Its items are then optional, and one that is missing may be a hole. */
  readonly isSparse: boolean;
  /** Whether assigning the element after its last is expected. */
  readonly grows: boolean;
  readonly origins: readonly ReferenceStructure[];
}

/** A name is `pending` from the start of its scope until its declaration. */
export type Local = Target | 'pending';

export class LoweringScope {
  readonly locals = new Map<string, Local>();
  /** The name that a helper's source gives it, which may or may not be a variable around it. */
  ownName: string | undefined;
  isFunctionBody = false;
  /** In the constructor of a derived class: runs `super(…)`. */
  constructParent: ((args: Value[]) => void) | undefined;

  constructor(
    readonly parent: LoweringScope | undefined,
    /** The helper whose closure has the names that are not local; undefined for the loop's own scope. */
    readonly within: number | undefined = parent?.within,
  ) {
    this.ownName = parent?.ownName;
    this.constructParent = parent?.constructParent;
  }

  find(name: string): Local | undefined {
    return this.locals.get(name) ?? this.parent?.find(name);
  }
}

export function isScalar(value: Value): value is Expression {
  return 'type' in value;
}

export function isMade(value: Value): value is Instance | ListValue {
  return value.kind === 'instance' || value.kind === 'list';
}

export function isArrayLiteral(value: Value): value is Instance & { readonly prototype: undefined } {
  return value.kind === 'instance' && value.prototype === undefined;
}

export function optionsOf({ among, position }: ValueOrigin): Reference[] {
  return among.map(({ place, hasPosition }) => ({
    kind: 'reference',
    place,
    position: hasPosition ? position : undefined,
  }));
}

export function textOf(value: string): Text {
  return { kind: 'text', choices: [value], which: constant(0) };
}

/** The value, with `change` applied to each expression that says which value it is. */
export function withParts(value: Value, change: (part: Expression) => Expression): Value {
  if (isScalar(value)) return change(value);
  switch (value.kind) {
    case 'reference': {
      const { position, part } = value;
      if (!position && !part) return value;
      return {
        ...value,
        position: position && change(position),
        part: part && { start: change(part.start), length: change(part.length) },
      };
    }
    case 'choice':
      return { ...value, place: change(value.place), position: change(value.position) };
    case 'substring':
      return { ...value, which: change(value.which), start: change(value.start), length: change(value.length) };
    case 'text':
      return { ...value, which: change(value.which) };
    case 'character':
      return { ...value, code: change(value.code) };
    case 'optional':
      return { ...value, isPresent: change(value.isPresent), value: withParts(value.value, change) };
    default:
      return value;
  }
}

export function partsOfValue(value: Value): Expression[] {
  const parts: Expression[] = [];
  withParts(value, (part) => (parts.push(part), part));
  return parts;
}

export function numberFrom(scalar: Expression): Expression {
  return scalar.type === 'bool' ? operation('select', 'f64', scalar, constant(1), constant(0)) : scalar;
}

export function negation(test: Expression): Expression {
  return test.kind === 'constant' ? constant(test.value ? 0 : 1, 'bool') : operation('not', 'bool', test);
}

export function arithmetic(name: string, ...args: Expression[]): Expression {
  return operation(name, 'f64', ...args);
}

export function comparison(name: string, ...args: Expression[]): Expression {
  return operation(name, 'bool', ...args);
}

/** The option at a position, which must be one of theirs. */
export function selected(which: Expression, options: readonly Expression[]): Expression {
  return options.reduceRight((later, option, at) =>
    operation('select', option.type, comparison('==', which, constant(at)), option, later),
  );
}
