// The accessors that rewritten classes hand over for their private fields. This file is loaded on every start.
import { CLASS_SUFFIX, type PrivateAccess } from '../compiler/site.js';

export interface ClassPrivates {
  readonly ofInstances: readonly PrivateAccess[];
  readonly ofClass: readonly PrivateAccess[];
  /** How many arguments a blank construction takes; negative if there can be none. */
  readonly parameters: number;
  /** Of the class's text. */
  readonly checksum: number;
}

export const classPrivates = new WeakMap<object, ClassPrivates>();

/** By a field's name as written: the names that tell it from other classes' fields. See `load/private-fields.ts`. */
const suffixedNames = new Map<string, Set<string>>();

/** By the checksum of a class's text: how many classes have come from it. */
const evaluations: Record<number, number> = Object.create(null);

/** Whether another class has the same text, so that a method's text does not show whose private members it uses. */
export function sharesText(Class: object): boolean {
  const privates = classPrivates.get(Class);
  return !!privates && evaluations[privates.checksum]! > 1;
}

export function addClassPrivates(Class: object, privates: ClassPrivates): void {
  evaluations[privates.checksum] = (evaluations[privates.checksum] ?? 0) + 1;
  classPrivates.set(Class, privates);
  addSuffixedNames(privates.ofInstances);
  addSuffixedNames(privates.ofClass);
}

/** It runs as a class is defined, whatever the program has done to iterators. */
function addSuffixedNames(accesses: readonly PrivateAccess[]): void {
  for (let at = 0; at < accesses.length; at++) {
    const name = accesses[at]![0];
    if (!name.includes(CLASS_SUFFIX)) continue;
    const written = name.slice(0, name.lastIndexOf(CLASS_SUFFIX));
    suffixedNames.set(written, (suffixedNames.get(written) ?? new Set<string>()).add(name));
  }
}

/** A path as the program writes it, and as it is for each class that has a private field of its last name. */
export function spellingsOf(path: string): string[] {
  const start = path.lastIndexOf('.') + 1;
  return [path, ...[...(suffixedNames.get(path.slice(start)) ?? [])].map((name) => path.slice(0, start) + name)];
}

/** Text for the user, with private names as the program writes them. */
export function withoutClassSuffixes(text: string): string {
  return text.replace(new RegExp(`(#[\\p{ID_Continue}$]+?)${CLASS_SUFFIX}\\d+`, 'gu'), '$1');
}

/** While `blank` is set, the constructors of rewritten classes do nothing. */
export const construction = { blank: false };

/** The accessors of an object's private field, from whichever of its classes declares it. */
export function privateAccess(owner: object, field: string): PrivateAccess | undefined {
  const named = (accesses: readonly PrivateAccess[] | undefined): PrivateAccess | undefined =>
    accesses?.find(([name]) => name === field);
  if (typeof owner === 'function') return named(classPrivates.get(owner)?.ofClass);
  for (let prototype = Object.getPrototypeOf(owner); prototype; prototype = Object.getPrototypeOf(prototype)) {
    const access = named(
      classPrivates.get(Object.getOwnPropertyDescriptor(prototype, 'constructor')?.value)?.ofInstances,
    );
    if (access) return access;
  }
  return undefined;
}

/** Gives an existing object a class's private members, by having the class extend a function that returns it. */
export function addPrivateMembers(target: object, Class: object): void {
  const parent: object = Object.getPrototypeOf(Class);
  Object.setPrototypeOf(Class, function () {
    return target;
  });
  try {
    constructBlank(Class, Class);
  } finally {
    Object.setPrototypeOf(Class, parent);
  }
}

export function constructBlank(Class: object, newTarget: object): object {
  const values = Array.from({ length: classPrivates.get(Class)?.parameters ?? (Class as () => void).length }, () => []);
  construction.blank = true;
  try {
    return Reflect.construct(Class as () => void, values, newTarget as () => void);
  } finally {
    construction.blank = false;
  }
}
