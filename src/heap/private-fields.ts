// Reads the private fields of the master's objects.
import { hasInertConstructor } from '../compiler/constructors.js';
import type { PrivateAccess } from '../compiler/site.js';
import { privateFieldsOf, type Unit } from '../compiler/unit.js';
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
  return unit?.node.type === 'ClassExpression' ? { Class, unit } : undefined;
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

/** On a worker a private name is a symbol, so two classes of one object must not use the same. */
export function hasClashingPrivates(prototype: object): boolean {
  const seen = new Set<string>();
  for (let each: object | null = prototype; each; each = Object.getPrototypeOf(each)) {
    const node = classOf(each)?.unit.node;
    const members = node?.type === 'ClassExpression' ? node.body.body : [];
    const names = members.flatMap((member) =>
      member.type !== 'StaticBlock' && member.key.type === 'PrivateIdentifier' ? [member.key.name] : [],
    );
    if (names.some((name) => seen.has(name))) return true;
    for (const name of names) seen.add(name);
  }
  return false;
}

export function readPrivateFields(owner: object): Fields {
  const isClass = typeof owner === 'function';
  const names = privateNamesOfOwner(owner);
  if (names.length === 0) return [];
  const fields: [string, unknown][] = [];
  for (const name of names) {
    const access = !isClass || classPrivates.has(owner) ? privateAccess(owner, name) : undefined;
    if (!access) return inspectPrivateFields(owner, names);
    try {
      fields.push([name, access[1](owner)]);
    } catch {
      // A subclass's prototype, or an object made without its constructor, has no such field.
    }
  }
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
    const node = own?.unit.node;
    if (own && node?.type === 'ClassExpression') {
      const hasAny = node.body.body.some(
        (member) => member.type !== 'StaticBlock' && !member.static && member.key.type === 'PrivateIdentifier',
      );
      if (hasAny) classes = [...classes, { Class: own.Class, extends: !!node.superClass }];
    }
    classesByPrototype.set(prototype, classes);
  }
  return classes;
}
