// The program's classes as kernels need them: their private fields, and a way to make their instances at commit.
import { compileFunction } from 'node:vm';
import { withoutEdits, type PrivateAccess } from '../../compiler/site.js';
import { classPrivates, constructBlank } from '../../heap/privates.js';
import { isObject, propertyOf } from './plain.js';

export interface KnownClass {
  readonly Class: object;
  readonly source: string;
}

type Make = (...values: unknown[]) => object;

const sources = new WeakMap<object, string>();

/** The classes that an instance with this prototype belongs to, or a class and those that it extends. The base is last. */
export function classesOf(start: unknown): KnownClass[] {
  const classes: KnownClass[] = [];
  for (let each = start; isObject(each); each = Object.getPrototypeOf(each)) {
    const Class: unknown =
      typeof each === 'function' ? each : Object.getOwnPropertyDescriptor(each, 'constructor')?.value;
    if (
      typeof Class !== 'function' ||
      !isObject(Class) ||
      (Class !== each && propertyOf(Class, 'prototype')?.value !== each)
    )
      continue;
    if (!sources.has(Class)) sources.set(Class, withoutEdits(Function.prototype.toString.call(Class)));
    if (sources.get(Class)!.startsWith('class')) classes.push({ Class, source: sources.get(Class)! });
  }
  return classes;
}

/** The accessors of the private fields of a class or of an instance with this prototype, by their names as written. */
export function privateFieldsOf(start: unknown): Map<string, PrivateAccess> {
  const accesses = classesOf(start).flatMap(({ Class }) => {
    const privates = classPrivates.get(Class);
    return (typeof start === 'function' ? privates?.ofClass : privates?.ofInstances) ?? [];
  });
  const nameOf = ([name]: PrivateAccess): string => name.replace(/__class\d+$/, '');
  // Kernels know a private field by its name alone.
  const unique = accesses.filter((access) =>
    accesses.every((other) => other === access || nameOf(other) !== nameOf(access)),
  );
  return new Map(unique.map((access) => [nameOf(access), access]));
}

/** Makes an instance that has its private members and nothing else, without running the program's code. */
export function blankMakerOf(prototype: object): (() => object) | undefined {
  const classes = classesOf(prototype);
  const [owner, ...others] = classes.filter(
    ({ Class, source }) => classPrivates.has(Class) || /[\s.;{}]#[\p{L}_$]/u.test(source),
  );
  if (!owner) return () => Object.create(prototype) as object;
  const { Class: newTarget } = classes[0]!;
  const isBase = others.length === 0 && Object.getPrototypeOf(owner.Class) === Function.prototype;
  const canBeBlank =
    (classPrivates.get(owner.Class)?.parameters ?? -1) >= 0 && propertyOf(newTarget, 'prototype')?.value === prototype;
  return isBase && canBeBlank ? () => constructBlank(owner.Class, newTarget) : undefined;
}

const makers = new WeakMap<object, Map<string, Make>>();

/** Makes an instance from the values of these fields. Each has code of its own, so that the engine sees one shape. */
export function makerOf(prototype: object, fields: readonly string[]): Make {
  const known = makers.get(prototype) ?? new Map<string, Make>();
  makers.set(prototype, known);
  if (!known.has(fields.join())) {
    const accesses = privateFieldsOf(prototype);
    const steps = fields.map((name, at) =>
      name.startsWith('#') ? `setters[${at}](made, v${at});` : `made[${JSON.stringify(name)}] = v${at};`,
    );
    const text = `return (${fields.map((_, at) => `v${at}`).join()}) => { const made = blank(); ${steps.join(' ')} return made; };`;
    const setters = fields.map((name) => accesses.get(name)?.[2]);
    known.set(fields.join(), compileFunction(text, ['blank', 'setters'])(blankMakerOf(prototype), setters) as Make);
  }
  return known.get(fields.join())!;
}
