// The form of the table of effects, and the wrappers that tell guards what a built-in function is about to do.
import { compileFunction } from 'node:vm';
import { wrappers } from '../../heap/wrappers.js';
import { GUARDED_ARRAY, READ, running, WRITE, type Guard, type Guarded } from '../guard.js';
import { NO_SITE } from '../messages.js';

// A built-in takes any values, and a check reads them as the built-in would.
// oxlint-disable-next-line typescript/no-explicit-any
export type Anything = any;
export type BuiltIn = (this: Anything, ...values: Anything[]) => Anything;
type Check = (receiver: Anything, ...values: Anything[]) => void;
type GuardCheck = (guard: Guard, receiver: Anything, ...values: Anything[]) => void;

/** The wrappers of readers cost time in code that has nothing to track, so each family is put in only once needed. */
export type Family = 'writers' | 'objects' | 'arrays' | 'binary' | 'collections';

export type Effect = { readonly family: Family } & (
  | { readonly when: 'always'; readonly check: Check }
  | { readonly when: 'read' | 'write'; readonly check: GuardCheck }
  | { readonly wrap: (original: BuiltIn) => BuiltIn }
);

/**
 * Members, separated by spaces, and their effects. A member with none touches the program's objects only through
 * code that has guards, or through properties that a chunk may not change. An accessor's effects are its getter's.
 */
export type EffectRow = readonly [members: string, ...effects: Effect[]];
/** By the paths of holders, separated by commas. */
export type EffectTable = Readonly<Record<string, readonly EffectRow[]>>;

/** `check` is called only for a receiver that has a guard. */
export function writes(check: GuardCheck): Effect {
  return { family: 'writers', when: 'write', check };
}

/** `check` is called only for a receiver whose reads are tracked. */
export function reads(family: Family, check: GuardCheck = checkReadAll): Effect {
  return { family, when: 'read', check };
}

export function before(family: Family, check: Check): Effect {
  return { family, when: 'always', check };
}

export function around(family: Family, wrap: (original: BuiltIn) => BuiltIn): Effect {
  return { family, wrap };
}

export const READS_FIRST = before('objects', (_receiver, first) => readWhole(first));
export const READS_ARGUMENTS = before('objects', readArguments);

/** `what` completes "An iteration …". Outside a chunk, parfor's own code may use the built-in. */
export function refusing(what: string): () => void {
  return () => void running.chunk?.refuse('unsupported-loop', what);
}

export function serial(what: string): Effect {
  return before('writers', refusing(what));
}

/** What each wrapper stands in front of. */
export const originals = new WeakMap<object, BuiltIn>();

const { defineProperty } = Object;

const CHECK_CODE = {
  always: (check: string) => `${check}(this,...arguments);`,
  // With `this?.[…]` the engine would not inline the built-in. Without a receiver, both throw a TypeError.
  read: (check: string) => `const guard=this[READ];if(guard!==undefined)${check}(guard,this,...arguments);`,
  write: (check: string) => `const guard=this[WRITE];if(guard!==undefined)${check}(guard,this,...arguments);`,
};

/**
 * A wrapper for each built-in. Each has code of its own, so that the engine learns each method's receivers apart and
 * inlines the wrapper together with the built-in. They are compiled as one script, and each only at its first call.
 */
export function wrapAll(list: readonly (readonly [original: BuiltIn, effect: Effect])[]): BuiltIn[] {
  let constants = '';
  const methods = list.map(([{ name, length }, effect], at) => {
    if ('wrap' in effect) return 'undefined';
    constants += `const original${at}=list[${at}][0],check${at}=list[${at}][1].check;`;
    const parameters = Array.from({ length }, (_, index) => `p${index}`);
    const check = CHECK_CODE[effect.when](`check${at}`);
    const isOfArray = effect.when !== 'always' && Reflect.get(Array.prototype, name) === list[at]![0];
    const body = `${isOfArray ? `if(this.${GUARDED_ARRAY}||!isArray(this)){${check}}` : check}return original${at}.apply(this,arguments)`;
    return `{${JSON.stringify(name)}(${parameters}){${body}}}[${JSON.stringify(name)}]`;
  });
  const code = `"use strict";const READ=read,WRITE=write,{isArray}=Array;${constants}return[${methods.join(',\n')}]`;
  const compiled: BuiltIn[] = compileFunction(code, ['list', 'read', 'write'])(list, READ, WRITE);
  return list.map(([original, effect], at) => {
    const wrapper = 'wrap' in effect ? lookingLike(original, effect.wrap(original)) : compiled[at]!;
    wrappers.add(wrapper);
    originals.set(wrapper, originals.get(original) ?? original);
    return wrapper;
  });
}

function lookingLike({ name, length }: BuiltIn, wrapper: BuiltIn): BuiltIn {
  defineProperty(wrapper, 'name', { value: name });
  return defineProperty(wrapper, 'length', { value: length });
}

/** A function that can be called but not constructed, as a built-in method is, and that has a `this`. */
export function method(body: (receiver: Anything, values: Anything[]) => unknown): BuiltIn {
  const { wrapper } = {
    wrapper(this: unknown, ...values: unknown[]): unknown {
      return body(this, values);
    },
  };
  return wrapper;
}

/** For a class whose constructor looks into its arguments. */
export function constructing(family: Family, check: (values: unknown[]) => void): Effect {
  return around(family, (Class) => {
    const wrapper: BuiltIn = new Proxy(Class, {
      construct(_Class, values, newTarget): object {
        check(values);
        return Reflect.construct(Class, values, newTarget === wrapper ? Class : newTarget);
      },
      apply(_Class, receiver, values): unknown {
        check(values);
        return Reflect.apply(Class, receiver, values);
      },
    });
    return wrapper;
  });
}

function checkReadAll(guard: Guard): void {
  guard.readAll(NO_SITE);
}

export function checkRewrite(guard: Guard, receiver: object): void {
  if (guard.target === receiver) guard.rewrite(receiver);
}

export function readWhole(value: unknown): void {
  if ((typeof value === 'object' && value !== null) || typeof value === 'function')
    (value as Guarded)[READ]?.readAll(NO_SITE);
}

export function readArguments(_receiver: unknown, ...values: unknown[]): void {
  for (let at = 0; at < values.length; at++) readWhole(values[at]);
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
