// Puts a check in front of a built-in function, on a worker.
import { compileFunction } from 'node:vm';
import { wrappers } from '../../heap/wrappers.js';
import { READ, WRITE, type Guard, type Guarded } from '../guard.js';
import { NO_SITE } from '../messages.js';

// A built-in takes any values, and a check reads them as the built-in would.
// oxlint-disable-next-line typescript/no-explicit-any
export type Anything = any;
export type BuiltIn = (this: Anything, ...values: Anything[]) => Anything;

const { defineProperty, getOwnPropertyDescriptor, getOwnPropertyNames } = Object;
/** What each wrapper stands in front of. */
export const originals = new WeakMap<object, BuiltIn>();

export function replace(holder: object, key: PropertyKey, make: (original: BuiltIn) => BuiltIn): void {
  const original: unknown = getOwnPropertyDescriptor(holder, key)?.value;
  if (typeof original !== 'function') return;
  const wrapper = make(original as BuiltIn);
  defineProperty(wrapper, 'name', { value: original.name });
  defineProperty(wrapper, 'length', { value: original.length });
  wrappers.add(wrapper);
  originals.set(wrapper, originals.get(original) ?? (original as BuiltIn));
  defineProperty(holder, key, { value: wrapper });
}

type Check = (guard: Guard, receiver: Anything, ...values: Anything[]) => void;

/**
 * Calls `check` only for a receiver that has a guard. Each wrapper is compiled by itself, so that the engine learns
 * the kinds of receiver of each method apart, and can inline it.
 */
export function whenGuarded(holder: object, key: string, kind: typeof READ | typeof WRITE, check: Check): void {
  const code = `"use strict";
    return { ${JSON.stringify(key)}() {
      const guard = this?.[kind];
      if (guard !== undefined) check(guard, this, ...arguments);
      return original.apply(this, arguments);
    } }[${JSON.stringify(key)}];`;
  replace(holder, key, (original) => compileFunction(code, ['original', 'kind', 'check'])(original, kind, check));
}

/** For what is too rare, or too slow by itself, to need a wrapper of its own. */
export function before(holder: object, key: string, check: (receiver: Anything, ...values: Anything[]) => void): void {
  replace(holder, key, (original) => {
    const { wrapper } = {
      wrapper(this: unknown, ...values: unknown[]): unknown {
        check(this, ...values);
        return original.apply(this, values);
      },
    };
    return wrapper;
  });
}

export function methodsOf(holder: object): string[] {
  const isMethod = (key: string): boolean => typeof getOwnPropertyDescriptor(holder, key)!.value === 'function';
  return getOwnPropertyNames(holder).filter((key) => key !== 'constructor' && isMethod(key));
}

export function readWhole(value: unknown): void {
  if (typeof value === 'object' || typeof value === 'function') (value as Guarded | null)?.[READ]?.readAll(NO_SITE);
}

export function readArguments(_receiver: unknown, ...values: unknown[]): void {
  for (const value of values) readWhole(value);
}

export function guardOf(value: unknown): Guard | undefined {
  return (value as Guarded | null | undefined)?.[WRITE];
}

/** A position as the built-ins take it, counted from the end if negative. Undefined if it is no plain number. */
export function positionOf(value: unknown, length: number, otherwise: number): number | undefined {
  if (value === undefined) return otherwise;
  if (typeof value !== 'number') return undefined;
  const whole = Math.trunc(value) || 0;
  return whole < 0 ? Math.max(0, length + whole) : Math.min(whole, length);
}
