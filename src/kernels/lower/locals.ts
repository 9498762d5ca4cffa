// The variables, objects and lists that an iteration makes.
// A variable that stands for one object costs nothing. One that holds several in turn needs storage that suits them
// all, which shows only when they have been seen: the pass that sees them notes it, and the next pass makes it.
import type { Node } from 'acorn';
import { assign, constant, read, type Expression } from '../ir.js';
import { keyOf, partsOf } from '../walk.js';
import type { Builder } from './builder.js';
import type { Home } from './scalar-storage.js';
import { listStorage, storageFor, targetIn } from './storage.js';
import { joined, NUMBER, PLAIN_LIST, structureOf } from './structures.js';
import { arithmetic, comparison, isScalar, negation, partsOfValue, UNDEFINED } from './values.js';
import type { ElementWrite, Instance, ListValue, ListStructure, Structure, Target, Value } from './values.js';

/** An array that grows has no length to check against, but an index must still be one. */
export const ANY_INDEX = constant(2 ** 31 - 1);

/** A `declared` variable starts undefined. A `result` is assigned before it is read. */
export type Start = Value | 'declared' | 'result';

export function homeFor(builder: Builder, key: string, name: string): Home {
  const { structures } = builder.findings;
  return {
    key,
    name,
    dimensions: [],
    revise(structure) {
      const known = structures.get(key);
      const wider = joined(builder, known, structure)!;
      builder.isOutdated ||= wider !== known;
      structures.set(key, wider);
      if (wider === known && !builder.isOutdated) builder.mismatch('gives one variable values of different kinds');
    },
  };
}

export class LocalVariable implements Target {
  private readonly home: Home;
  private readonly declaredAt: number;
  private readonly scalar: number;
  private stored: Target | undefined;
  /** What it stands for, while it needs no storage. */
  private value: Value | undefined;
  private wasReadEmpty = false;

  constructor(
    private readonly builder: Builder,
    key: string,
    name: string,
    private readonly start: Start,
  ) {
    this.home = homeFor(builder, key, name);
    this.scalar = builder.variable({ name, type: undefined });
    this.declaredAt = builder.newId();
    const structure = builder.findings.structures.get(key);
    if (structure) this.makeStorage(structure);
    if (typeof start !== 'string') this.set(start);
    else if (structure && start === 'declared') this.set(UNDEFINED);
  }

  get isStored(): boolean {
    return this.stored !== undefined;
  }

  /** Whether it stands for this very value, and for no other. */
  standsFor(value: Value): boolean {
    const own = this.stored ? undefined : this.value;
    const partsKey = (reference: Value): string => partsOfValue(reference).map(keyOf).join();
    if (own?.kind === 'reference' && value.kind === 'reference')
      return own.place === value.place && partsKey(own) === partsKey(value);
    return own === value || (own?.kind === 'nullish' && value.kind === 'nullish' && own.value === value.value);
  }

  get(): Value {
    if (this.stored) return this.stored.get();
    this.wasReadEmpty ||= !this.value;
    return this.value ?? (this.start === 'declared' ? UNDEFINED : this.builder.bail());
  }

  set(value: Value): void {
    const { builder, scalar, value: old } = this;
    if (this.stored) return this.stored.set(value);
    if (value.kind === 'never' && (old || !builder.isStraightSince(this.declaredAt))) return;
    const variable = builder.variables[scalar]!;
    const isStraight = builder.isStraightSince(this.declaredAt);
    const takesScalar = isScalar(value) && (variable.type ?? value.type) === value.type;
    if (takesScalar && (isStraight || (old ? isScalar(old) : !this.wasReadEmpty))) {
      variable.type = value.type;
      this.value = read(scalar, value.type);
      return builder.emit(assign(scalar, value));
    }
    if (this.standsFor(value)) return;
    if (isStraight && !isScalar(value)) return void (this.value = builder.held(value));
    const before = old ?? (this.start === 'declared' ? UNDEFINED : undefined);
    const structure = joined(builder, before && structureOf(builder, before), structureOf(builder, value))!;
    this.home.revise(structure);
    this.makeStorage(structure);
    this.set(value);
  }

  private makeStorage(structure: Structure): void {
    const { builder, home } = this;
    this.stored = targetIn(builder, { storage: storageFor(builder, structure, home), structure, home });
  }
}

/** `test ? yes() : no()`, as statements. */
export function chosen(builder: Builder, node: Node, test: Expression, yes: () => Value, no: () => Value): Value {
  if (test.kind === 'constant') return test.value ? yes() : no();
  const result = new LocalVariable(builder, `${builder.keyFor(node)} chosen`, 'a temporary', 'result');
  const [body, otherwise] = [yes, no].map((arm) => builder.branch(() => result.set(arm()))[0]);
  builder.emit({ kind: 'if', test, body: body!, otherwise: otherwise! });
  return result.get();
}

/** An object with no fields yet, or without a prototype an array literal. */
export function newInstance(builder: Builder, key: string, prototype: number | undefined): Instance {
  const object = builder.newId();
  const fields = new Map<string, Target>();
  builder.record({ kind: 'create', object });
  return {
    kind: 'instance',
    object,
    prototype,
    fields,
    isFrozen: false,
    addField(name, value) {
      if (!builder.isStraightSince(object)) builder.mismatch('adds a field that the object does not always get');
      fields.set(name, new LocalVariable(builder, `${key}.${name}`, name, value));
    },
    becomeList: () => builder.assume(listFlag(key)),
  };
}

/** The flag for an array literal that is used as more than a tuple. */
export const listFlag = (key: string): string => `list ${key}`;

export function newTuple(builder: Builder, key: string, values: readonly Value[]): Value {
  if (builder.assumes(listFlag(key))) {
    const list = newList(builder, key, { grows: true }, constant(0));
    for (const value of values) append(builder, list, value);
    return list;
  }
  const tuple = newInstance(builder, key, undefined);
  values.forEach((value, index) => tuple.addField!(`${index}`, value));
  return tuple;
}

/** A typed list is full of zeros. The caller fills any other that has no holes. */
export function newList(builder: Builder, key: string, kind: Partial<ListStructure>, length: Expression): ListValue {
  const home = homeFor(builder, `${key} list`, kind.typed ? `a new ${kind.typed}` : 'a new array');
  const known = builder.findings.structures.get(home.key) as ListStructure | undefined;
  const structure = { ...PLAIN_LIST, isSparse: !!known?.isSparse, item: kind.typed ? NUMBER : known?.item, ...kind };
  const storage = listStorage(builder, structure, home);
  for (const object of storage.objects) builder.record({ kind: 'create', object });
  const list = storage.create();
  list.length.set(length);
  if (structure.hasHoles) list.filled.set(constant(0));
  if (structure.typed) fillWithZeros(builder, list);
  return list;
}

/** For a list of numbers that has just been made. */
export function fillWithZeros(builder: Builder, list: ListValue): void {
  builder.emit({ kind: 'allocate', array: list.array!, length: list.length.get() as Expression });
}

/** Records that an object is changed. A copy of one of the program's own objects cannot be. */
export function change(builder: Builder, changed: Instance | ListValue): void {
  const { object, view, origin } = changed;
  if (changed.kind === 'instance' && changed.isFrozen) builder.mismatch('changes a frozen object');
  builder.record({ kind: 'use', object, view });
  builder.record({ kind: 'change', object });
  if (origin) builder.bailIf(comparison('>=', origin.place, constant(0)));
}

export function append(builder: Builder, list: ListValue, given: Value, write?: ElementWrite): void {
  if (list.structure.hasHoles) builder.mismatch('pushes onto an array that may have holes');
  const value = builder.held(given);
  const index = builder.hold(list.length.get() as Expression);
  change(builder, list);
  list.length.set(arithmetic('+', list.length.get() as Expression, constant(1)));
  list.at(index, { ...write, isNew: true }).set(value);
}

/** Bails out if the list has a hole. */
export function requireNoHoles(builder: Builder, list: ListValue): void {
  const [length, filled] = [list.length, list.filled].map((count) => count.get()) as [Expression, Expression];
  if (list.structure.hasHoles) builder.hold(arithmetic('checked', arithmetic('-', length, filled), constant(1)));
  if (!list.structure.isSparse) return;
  builder.repeat('the search for holes', filled, (index) => {
    const item = list.at(index).get();
    builder.bailIf(item.kind === 'optional' ? negation(item.isPresent) : constant(1, 'bool'));
  });
}

/** A guess from the first assignment in the text. A list that is taken to fill in order bails out when it does not. */
function fillsInOrder(builder: Builder, list: ListValue, index: Expression, value: Value): boolean {
  if (isScalar(value) && value.type === 'bool') return false;
  if (builder.isStraightSince(list.object)) return index.kind === 'constant' && index.value === 0;
  return !partsOf(index).some(
    (part) => part.kind === 'load' || (part.kind === 'read' && builder.falling.has(part.variable)),
  );
}

function assignSparse(builder: Builder, list: ListValue, index: Expression, value: Value): void {
  const filled = builder.hold(list.filled.get() as Expression);
  list.filled.set(arithmetic('max', filled, arithmetic('+', index, constant(1))));
  builder.repeat('the marking of holes', arithmetic('-', index, filled), (offset) => {
    list
      .at(arithmetic('checked', arithmetic('+', filled, offset), list.filled.get() as Expression), { isNew: true })
      .set(UNDEFINED);
  });
  list.at(index, {}).set(value);
}

/** `list[index]`. Unless the list is sparse, reading a hole or writing so as to leave one bails out. */
export function elementOf(builder: Builder, list: ListValue, index: Expression): Target {
  const filled = (): Expression => list.filled.get() as Expression;
  const within = (length: Expression): Expression => arithmetic('checked', index, length);
  return {
    get() {
      builder.record({ kind: 'use', object: list.object, view: list.view });
      if (list.structure.isSparse) {
        const at = builder.hold(within(ANY_INDEX));
        return chosen(
          builder,
          builder.site.node,
          comparison('<', at, filled()),
          () => list.at(at).get(),
          () => UNDEFINED,
        );
      }
      if (!list.structure.hasHoles || list.structure.item) return list.at(within(filled())).get();
      // Nothing is ever stored in it, as in `[...Array(n)]`.
      builder.hold(within(list.length.get() as Expression));
      return UNDEFINED;
    },
    set(given) {
      const { grows, hasHoles } = list.structure;
      change(builder, list);
      if (!grows && !hasHoles) return list.at(builder.hold(within(filled()))).set(given);
      const value = builder.held(given);
      if (!list.structure.isSparse && !list.isWritten() && !fillsInOrder(builder, list, index, value))
        list.becomeSparse();
      if (list.structure.isSparse)
        return assignSparse(
          builder,
          list,
          builder.hold(within(hasHoles ? (list.length.get() as Expression) : ANY_INDEX)),
          value,
        );
      const isObject = ['instance', 'list'].includes(value.kind);
      // growth.ts knows these forms.
      const isSteady =
        partsOf(index).every((part) => part.kind !== 'load') &&
        !partsOf(index).some((part) => keyOf(part) === keyOf(filled()));
      const at = isSteady ? index : builder.hold(index);
      const checked = (length: Expression): Expression => arithmetic('checked', at, length);
      if (hasHoles) builder.hold(checked(list.length.get() as Expression));
      // What has been read of the other objects stays valid, as long as none is replaced.
      if (isObject) builder.bailIf(comparison('!=', at, filled()));
      builder.hold(checked(arithmetic('+', filled(), constant(1))));
      list.filled.set(arithmetic('max', filled(), arithmetic('+', at, constant(1))));
      list.at(checked(filled()), { isNew: isObject }).set(value);
    },
  };
}
