// Reads the private fields of the main thread's objects.
import { types } from 'node:util';
import { hasInertConstructor } from '../compiler/constructors.js';
import { CLASS_SUFFIX, type PrivateAccess } from '../compiler/site.js';
import type { Unit } from '../compiler/unit.js';
import { hostPathOf, sourceOf } from './hosts.js';
import { assignPrivateField, inspectPrivateFields } from './inspector.js';
import { classPrivates, privateAccess } from './privates.js';
import { unitOf } from './units.js';

type Fields = readonly (readonly [string, unknown])[];

const NONE: readonly string[] = [];
const namesByPrototype = new WeakMap<object, readonly string[]>();

/** The class whose `prototype` this is. */
export function classOf(prototype: object): { Class: object; unit: Unit } | undefined {
  const Class: unknown = Object.getOwnPropertyDescriptor(prototype, 'constructor')?.value;
  if (typeof Class !== 'function' || hostPathOf(Class) !== undefined || !sourceOf(Class).startsWith('class'))
    return undefined;
  const unit = Class.prototype === prototype ? unitOf(Class) : undefined;
  return unit?.isClass ? { Class, unit } : undefined;
}

/** The private fields that a class declares for its instances, or for itself. */
function privateFieldsOf({ privateMembers }: Unit, isStatic: boolean): string[] {
  return privateMembers.filter((member) => member.isField && member.isStatic === isStatic).map(({ name }) => name);
}

/** Those that an object with this prototype has, from all its classes. */
function privateNamesOf(prototype: object | null): readonly string[] {
  if (prototype === null || prototype === Object.prototype || prototype === Array.prototype) return NONE;
  let names = namesByPrototype.get(prototype);
  if (!names) {
    const own = classOf(prototype)?.unit;
    names = [...privateNamesOf(Object.getPrototypeOf(prototype)), ...(own ? privateFieldsOf(own, false) : [])];
    namesByPrototype.set(prototype, names);
  }
  return names;
}

/** On a worker a private name is a symbol. Only the classes of one rewritten file have theirs told apart. */
export function hasClashingPrivates(prototype: object): boolean {
  const chain: { Class: object; unit: Unit }[] = [];
  for (let each: object | null = prototype; each && !types.isProxy(each); each = Object.getPrototypeOf(each)) {
    const own = classOf(each);
    if (own) chain.push(own);
  }
  const declared = chain.map(({ Class, unit }) => ({ Class, members: unit.privateMembers }));
  // The inspector shows the fields of a class that was not rewritten under their names as written.
  const isInspected = declared.some(({ Class, members }) => members.length > 0 && !classPrivates.has(Class));
  const names = declared.flatMap(({ members }) =>
    [...new Set(members.map(({ name }) => name))].map((name) => (isInspected ? name.split(CLASS_SUFFIX)[0] : name)),
  );
  return new Set(names).size < names.length;
}

export function readPrivateFields(owner: object): Fields {
  const names = privateNamesOfOwner(owner);
  if (names.length === 0) return [];
  const fields: [string, unknown][] = [];
  const unexposed: string[] = [];
  for (const name of names) {
    const access = privateAccess(owner, name);
    try {
      if (access) fields.push([name, access[1](owner)]);
      else unexposed.push(name);
    } catch {
      // A subclass's prototype, or an object made without its constructor, has no such field.
    }
  }
  if (unexposed.length > 0) fields.unshift(...inspectPrivateFields(owner, unexposed));
  return fields;
}

/** Also for a class that was not rewritten as it was loaded, though that is slow. */
export function accessOf(owner: object, name: string): PrivateAccess | undefined {
  const access = privateAccess(owner, name);
  if (access || !privateNamesOfOwner(owner).includes(name)) return access;
  return [
    name,
    (each) => inspectPrivateFields(each, [name])[0]?.[1],
    (each, value) => assignPrivateField(each, name, value),
  ];
}

function privateNamesOfOwner(owner: object): readonly string[] {
  const unit = typeof owner === 'function' ? unitOf(owner) : undefined;
  return unit ? privateFieldsOf(unit, true) : privateNamesOf(Object.getPrototypeOf(owner));
}

const inertClasses = new WeakMap<object, boolean>();

/** Whether an instance can be made without the program noticing. */
export function canConstructBlank(Class: object): boolean {
  const rewritten = classPrivates.get(Class);
  if (rewritten) return rewritten.parameters >= 0;
  if (!inertClasses.has(Class)) {
    const { prototype } = Class as { prototype: object };
    const isInherited = (name: string): boolean => name in prototype && !(name in Error.prototype);
    inertClasses.set(Class, hasInertConstructor(unitOf(Class)!, isInherited));
  }
  return inertClasses.get(Class)!;
}

export interface ClassWithPrivates {
  readonly Class: object;
  readonly extends: boolean;
}

const NO_CLASSES: readonly ClassWithPrivates[] = [];
const classesByPrototype = new WeakMap<object, readonly ClassWithPrivates[]>();

/** The classes that give an object with this prototype private members, the base first. */
export function classesWithPrivates(prototype: object | null): readonly ClassWithPrivates[] {
  if (prototype === null || prototype === Object.prototype || prototype === Array.prototype) return NO_CLASSES;
  let classes = classesByPrototype.get(prototype);
  if (!classes) {
    classes = classesWithPrivates(Object.getPrototypeOf(prototype));
    const own = classOf(prototype);
    if (own?.unit.privateMembers.some(({ isStatic }) => !isStatic))
      classes = [...classes, { Class: own.Class, extends: own.unit.hasParent }];
    classesByPrototype.set(prototype, classes);
  }
  return classes;
}
