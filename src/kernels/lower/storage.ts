// Keeps values of one structure in scalars: in variables, or inside a list in one local array for each scalar.
//   an instance with the fields x and y    →    two variables            a list of them    →    a length and two arrays
// Assigning an object copies it. aliasing.ts checks afterwards that the program cannot tell.
import { constant, type Expression } from '../ir.js';
import type { Builder } from './builder.js';
import { copiedPart, elementsToCopy, forEachElement, use } from './copying.js';
import { fieldOf, generalised, nullishOf } from './data.js';
import { choiceStorage, renumbered, scalarStorage, substringStorage } from './scalar-storage.js';
import type { Home, Position, ScalarStorage, Storage } from './scalar-storage.js';
import { asList, joined, structureOf } from './structures.js';
import { arithmetic, comparison, isMade, optionsOf, TRUE } from './values.js';
import type {
  Instance,
  InstanceStructure,
  ListValue,
  ListStructure,
  Optional,
  ValueOrigin,
  Reference,
} from './values.js';
import type { ElementWrite, Structure, Target, Text, Value } from './values.js';

export function storageFor(builder: Builder, structure: Structure | undefined, home: Home): Storage {
  const inert = (get: () => Value): Storage => ({ objects: [], read: get, write() {}, clear() {} });
  /** For a value that one number tells from the others of its structure. */
  const numbered = (decode: (number: Expression) => Value, encode: (value: Value) => Expression): Storage => {
    const numbers = scalarStorage(builder, 'f64', home);
    return {
      ...numbers,
      array: undefined,
      read: (at) => decode(numbers.read(at)),
      write: (at, value) => numbers.write(at, encode(value)),
    };
  };
  switch (structure?.kind) {
    case undefined:
      return inert(() => builder.bail());
    case 'nullish':
      return inert(() => structure);
    case 'scalar':
      return scalarStorage(builder, structure.type, home);
    case 'character':
      return numbered(
        (code) => ({ kind: 'character', code }),
        (value) => (value.kind === 'character' ? value.code : renumbered(value as Text, (text) => text.charCodeAt(0))),
      );
    case 'text':
      return numbered(
        (which) => ({ ...structure, which }),
        (value) => renumbered(value as Text, (text) => structure.choices.indexOf(text)),
      );
    case 'reference': {
      const reference = { kind: 'reference', place: structure.place } as const;
      if (!structure.hasPosition) return inert(() => reference);
      return numbered(
        (position) => ({ ...reference, position }),
        (value) => generalised(builder, value as Reference).position!,
      );
    }
    case 'choice':
      return choiceStorage(builder, structure.among, home);
    case 'substring':
      return substringStorage(builder, structure.sources, home);
    case 'optional':
      return optionalStorage(builder, structure, home);
    case 'instance':
      return instanceStorage(builder, structure, home);
    case 'list':
      return listStorage(builder, structure, home);
  }
}

/** Reads and assigns a storage. */
export function targetIn(
  builder: Builder,
  { storage, structure, home }: { storage: Storage; structure: Structure | undefined; home: Home },
  position?: Position,
  { isNew, isDistinct }: ElementWrite = {},
): Target {
  return {
    get: () => storage.read(position),
    set(value) {
      if (value.kind === 'never') return;
      const wanted = joined(builder, structure, structureOf(builder, value))!;
      if (wanted !== structure) return home.revise(wanted);
      if (!position && isMade(value) && value.object === storage.objects[0]) return use(builder, value);
      const steady = storage.objects.length > 0 || value.kind === 'optional' ? builder.held(value) : value;
      for (const object of isNew ? [] : storage.objects) builder.record({ kind: 'overwrite', object });
      for (const object of position ? [] : storage.objects) builder.record({ kind: 'create', object });
      storage.write(position, steady, position !== undefined && !isDistinct);
    },
  };
}

/** The same value in storage of its own. */
export function copyOf(builder: Builder, value: Value, home: Home): Value {
  const structure = structureOf(builder, value);
  const storage = storageFor(builder, structure, { ...home, key: `${home.key} copy`, dimensions: [] });
  targetIn(builder, { storage, structure, home }).set(value);
  return storage.read(undefined);
}

function optionalStorage(builder: Builder, structure: Extract<Structure, { kind: 'optional' }>, home: Home): Storage {
  const presence = scalarStorage(builder, 'bool', home);
  const inner = storageFor(builder, structure.value, {
    ...home,
    revise: (value) => home.revise({ ...structure, value }),
  });
  const clear = (at: Position): void => {
    presence.clear(at);
    inner.clear(at);
  };
  return {
    objects: inner.objects,
    clear,
    read: (at): Optional => ({ ...structure, isPresent: presence.read(at), value: inner.read(at) }),
    write(at, value, mayRepeat) {
      if (nullishOf(builder, value)) return clear(at);
      if (value.kind !== 'optional') {
        presence.write(at, TRUE);
        return inner.write(at, value, mayRepeat);
      }
      presence.write(at, value.isPresent);
      const [body] = builder.branch(() => inner.write(at, value.value, mayRepeat));
      builder.emit({ kind: 'if', test: value.isPresent, body, otherwise: builder.branch(() => inner.clear(at))[0] });
    },
  };
}

/** What instances and lists have in common: a number, and which of the program's objects they were copied from. */
class Identity {
  readonly object: number;
  private readonly parts: readonly ScalarStorage[];

  constructor(
    private readonly builder: Builder,
    private readonly among: ValueOrigin['among'],
    private readonly home: Home,
  ) {
    this.object = builder.newId();
    this.parts = among.length > 0 ? [0, 1].map(() => scalarStorage(builder, 'f64', home)) : [];
  }

  /** Gives what `make` makes, or a copy of it if an earlier pass has seen it used after it was overwritten. */
  read(at: Position, make: (at: Position, made: Pick<Instance, 'object' | 'view' | 'origin'>) => Value): Value {
    const { builder, object, among, home } = this;
    const [view, copyKey] = [builder.newId(), `copy ${home.key} ${builder.keyFor(builder.site.node)}`];
    const steady = at && builder.hold(at);
    const [place, position] = this.parts.map((part) => part.read(steady));
    builder.record({ kind: 'view', object, view, copyKey });
    const value = make(steady, { object, view, origin: place && { among, place, position: position! } });
    return builder.assumes(copyKey) ? copyOf(builder, value, home) : value;
  }

  write(at: Position, value: Value, mayRepeat: boolean): void {
    const { builder, object } = this;
    let origin: Omit<ValueOrigin, 'among'> = { place: constant(-1), position: constant(0) };
    if (value.kind === 'reference') origin = { place: constant(value.place), position: value.position ?? constant(0) };
    if (isMade(value)) {
      use(builder, value);
      builder.record({ kind: 'copy', object, from: value.object, mayRepeat });
      origin = value.origin ?? origin;
    }
    this.parts[0]?.write(at, origin.place);
    this.parts[1]?.write(at, origin.position);
  }

  clear(at: Position): void {
    for (const part of this.parts) part.clear(at);
  }
}

function instanceStorage(builder: Builder, structure: InstanceStructure, home: Home): Storage {
  const identity = new Identity(builder, structure.origins, home);
  const fields = structure.fields.map(([name, field], index) => {
    const revise = (revised: Structure): void =>
      home.revise({ ...structure, fields: structure.fields.with(index, [name, revised]) });
    const own = { ...home, key: `${home.key}.${name}`, name: `${home.name}.${name}`, revise };
    return { name, structure: field, home: own, storage: storageFor(builder, field, own) };
  });
  return {
    objects: [identity.object, ...fields.flatMap(({ storage }) => storage.objects)],
    read: (position) =>
      identity.read(position, (at, made) => ({
        kind: 'instance',
        ...made,
        prototype: structure.prototype,
        isFrozen: !!structure.isFrozen,
        fields: new Map(fields.map((field) => [field.name, targetIn(builder, field, at)])),
        becomeList: () => home.revise(asList(builder, structure) ?? builder.mismatch('indexes a frozen array')),
      })),
    write(at, given, mayRepeat) {
      const value = given.kind === 'reference' ? generalised(builder, given) : given;
      identity.write(at, value, mayRepeat);
      for (const { name, storage } of fields) {
        const part =
          value.kind === 'reference'
            ? copiedPart(builder, fieldOf(builder, value, name))
            : (value as Instance).fields.get(name)!.get();
        if (part.kind !== 'never') storage.write(at, part, mayRepeat);
      }
    },
    clear(at) {
      identity.clear(at);
      for (const { storage } of fields) storage.clear(at);
    },
  };
}

export interface ListStorage extends Storage {
  /** The list as it is just made, which nothing overwrites. */
  create(): ListValue;
}

export function listStorage(builder: Builder, given: ListStructure, home: Home): ListStorage {
  let [structure, isWritten] = [given, false];
  const identity = new Identity(builder, structure.origins, home);
  const dimension = builder.newId();
  const lengths = scalarStorage(builder, 'f64', { ...home, name: `${home.name}.length` });
  const filled = structure.hasHoles ? scalarStorage(builder, 'f64', { ...home, name: `${home.name}.length` }) : lengths;
  const itemHome: Home = {
    key: `${home.key}[]`,
    name: `${home.name}[]`,
    dimensions: [...home.dimensions, dimension],
    revise(item) {
      home.revise((structure = { ...structure, item }));
      // This pass is lost, but it learns more if it can go on.
      items = storageFor(builder, item, itemHome);
    },
  };
  let items = structure.typed
    ? scalarStorage(builder, 'f64', itemHome, structure.typed)
    : storageFor(builder, structure.item, itemHome);
  const positionOf = (row: Position, index: Expression): Expression =>
    row ? arithmetic('+', arithmetic('*', row, arithmetic('capacity', constant(dimension))), index) : index;
  const counted = (count: ScalarStorage, at: Position): Target => ({
    get: () => count.read(at),
    set: (value) => count.write(at, arithmetic('fits', value as Expression, constant(dimension))),
  });
  const listAt = (at: Position, made: Pick<ListValue, 'object' | 'view' | 'origin'>): ListValue => ({
    kind: 'list',
    ...made,
    get structure() {
      return structure;
    },
    dimension,
    length: counted(lengths, at),
    filled: counted(filled, at),
    array: at ? undefined : items.array,
    shorten(length) {
      for (const object of items.objects) builder.record({ kind: 'overwrite', object });
      const shorter = builder.hold(arithmetic('checked', length, arithmetic('+', filled.read(at), constant(1))));
      for (const count of new Set([lengths, filled])) count.write(at, shorter);
    },
    isWritten: () => isWritten,
    becomeSparse: () => home.revise((structure = { ...structure, isSparse: true })),
    at(index, write) {
      isWritten ||= !!write;
      const position = positionOf(at, index);
      if (structure.typed)
        return { get: () => items.read(position), set: (value) => items.write(position, value, false) };
      return targetIn(builder, { storage: items, structure: structure.item, home: itemHome }, position, write);
    },
  });
  return {
    objects: [identity.object, ...items.objects],
    create: () => listAt(undefined, { object: identity.object }),
    read: (position) => identity.read(position, listAt),
    write(position, value, mayRepeat) {
      if (value.kind === 'choice') {
        const { place } = value;
        const from = ([list, ...others]: Reference[]): void =>
          builder.ifElse(
            others.length > 0 ? comparison('==', place, constant(list!.place)) : TRUE,
            () => this.write(position, list!, mayRepeat),
            () => from(others),
          );
        return from(optionsOf(value));
      }
      const at = position && builder.hold(position);
      identity.write(at, value, mayRepeat);
      const put = (index: Expression, item: Value): unknown =>
        item.kind === 'never' || items.write(positionOf(at, index), item, mayRepeat);
      const source = elementsToCopy(builder, value as ListValue | Instance | Reference);
      counted(lengths, at).set(source.length);
      if (filled !== lengths) counted(filled, at).set(source.filled);
      if (value.kind === 'instance')
        for (let index = 0; index < value.fields.size; index++) put(constant(index), source.at(constant(index)));
      else forEachElement(builder, 'the copying of an array', source.filled, (index) => put(index, source.at(index)));
    },
    clear(at) {
      identity.clear(at);
      for (const count of new Set([lengths, filled])) count.clear(at);
    },
  };
}
