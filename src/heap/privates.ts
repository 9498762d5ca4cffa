// The accessors that rewritten classes hand over for their private fields. This file is loaded on every start.
import type { PrivateAccess } from '../compiler/site.js';

export interface ClassPrivates {
  readonly ofInstances: readonly PrivateAccess[];
  readonly ofClass: readonly PrivateAccess[];
  /** How many arguments a blank construction takes; negative if there can be none. */
  readonly parameters: number;
}

export const classPrivates = new WeakMap<object, ClassPrivates>();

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
