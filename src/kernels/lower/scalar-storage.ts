// What a storage is, and the storages that hold no object: a variable, or inside a list a local array.
import { assign, constant, load, read, store, type Element, type Expression } from '../ir.js';
import type { Builder } from './builder.js';
import { scalarOf } from './data.js';
import { substringOf } from './strings.js';
import {
  comparison,
  numberFrom,
  selected,
  type Choice,
  type Reference,
  type Structure,
  type Substring,
  type Text,
  type Value,
} from './values.js';

/** Where a storage is. */
export interface Home {
  /** Tells it apart from pass to pass. */
  readonly key: string;
  readonly name: string;
  /** Those of the lists that it is inside, the outermost first. */
  readonly dimensions: readonly number[];
  /** Has the next pass make it with this structure. */
  revise(structure: Structure): void;
}

/** Undefined outside a list. */
export type Position = Expression | undefined;

export interface Storage {
  /** The numbers of the objects that it holds, at any depth. */
  readonly objects: readonly number[];
  /** Of a scalar inside a list. */
  readonly array?: number | undefined;
  read(position: Position): Value;
  /** The value suits the structure. With `mayRepeat`, another element may be a copy of the same object. */
  write(position: Position, value: Value, mayRepeat: boolean): void;
  /** Makes it safe to read, though it holds nothing. */
  clear(position: Position): void;
}

export interface ScalarStorage extends Storage {
  read(position: Position): Expression;
  write(position: Position, value: Value): void;
}

export function renumbered({ choices, which }: Text, numberOf: (text: string) => number): Expression {
  return selected(
    which,
    choices.map((text) => constant(numberOf(text))),
  );
}

export function scalarStorage(
  builder: Builder,
  type: Expression['type'],
  { name, dimensions }: Home,
  typed?: Element,
): ScalarStorage {
  if (dimensions.length === 0) {
    const variable = builder.variable({ name, type });
    return {
      objects: [],
      read: () => read(variable, type),
      write: (_, value) => builder.emit(assign(variable, scalarOf(builder, value))),
      clear: () => builder.emit(assign(variable, constant(0, type))),
    };
  }
  const element = typed ?? (type === 'bool' ? 'Uint8Array' : 'Float64Array');
  const array = builder.arrays.push({ name, element, dimensions }) - 1;
  builder.emit({ kind: 'allocate', array, length: constant(0) });
  return {
    objects: [],
    array,
    read: (at) => (type === 'bool' ? comparison('!=', load(array, at!), constant(0)) : load(array, at!)),
    write: (at, value) => builder.emit(store(array, at!, numberFrom(scalarOf(builder, value)))),
    clear: (at) => builder.emit(store(array, at!, constant(0))),
  };
}

export function choiceStorage(builder: Builder, among: Choice['among'], home: Home): Storage {
  const [places, positions] = [0, 1].map(() => scalarStorage(builder, 'f64', home)) as [ScalarStorage, ScalarStorage];
  return {
    objects: [],
    read: (at) => ({ kind: 'choice', among, place: places.read(at), position: positions.read(at) }),
    write(at, value) {
      const { place, position } = builder.held(value) as Choice | Reference;
      places.write(at, typeof place === 'number' ? constant(place) : place);
      positions.write(at, position ?? constant(0));
    },
    clear: (at) => [places, positions].forEach((part) => part.clear(at)),
  };
}

export function substringStorage(builder: Builder, sources: Substring['sources'], home: Home): Storage {
  const parts = [0, 1, 2].map(() => scalarStorage(builder, 'f64', home));
  return {
    objects: [],
    read(at) {
      const [which, start, length] = parts.map((part) => part.read(at)) as [Expression, Expression, Expression];
      return { kind: 'substring', sources, which, start, length };
    },
    write(at, value) {
      const own = builder.held(substringOf(builder, value)) as Substring;
      const which = selected(
        own.which,
        own.sources.map((source) => constant(sources.indexOf(source))),
      );
      [which, own.start, own.length].forEach((part, index) => parts[index]!.write(at, part));
    },
    clear: (at) => parts.forEach((part) => part.clear(at)),
  };
}
