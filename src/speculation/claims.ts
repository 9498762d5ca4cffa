// What ordered statements use, where they are plain: given such data they can neither throw nor run other code.
import { types } from 'node:util';
import { onlyStores, type StateUse } from '../compiler/accesses.js';
import { UNKNOWN } from '../compiler/header.js';
import type { SplitBody } from '../compiler/ordered/split.js';
import { isObject, viewFacts } from '../heap/graph.js';
import { isNative } from '../heap/hosts.js';
import type { Scope } from '../heap/variables.js';
import type { Reservation } from '../tracking/commit/validator.js';
import { peekMember, peekVariable } from './peek.js';

/** A reservation of one of the main thread's objects or variables. */
export interface Claim extends Reservation {
  readonly node: object;
}

/** Two claims by name meet only in a property that the node has: `this.x = …` leaves the class alone. */
export function overlap({ node, part }: Claim, other: Claim['part'] | undefined): boolean {
  if (typeof part !== 'object' || typeof other !== 'object') return other !== undefined;
  return [...part].some((name) => other.has(name) && (name as string) in node);
}

/** Undefined if the data is not plain. */
export function plainClaims(uses: readonly StateUse[], scope: Scope): Claim[] | undefined {
  const claims: Claim[] = [];
  const scanned = new Set<unknown>();
  for (const use of uses) {
    const { root, rest, method, assignment } = use;
    const value = followRoot(use, scope, claims);
    if (value === UNKNOWN) return undefined;
    if (root === 'Math' && value === Math && (!method || isBuiltIn(Reflect.get(Math, method)))) continue;
    if (!method && rest.length === 0) {
      if (!onlyStores(use) && !isInert(value)) return undefined;
      continue;
    }
    if (!isObject(value) || !isPlainContainer(value, method)) return undefined;
    const looksInside = !onlyStores(use) || Object.getPrototypeOf(value) === Object.prototype;
    if (looksInside && !scanned.has(value) && !holdsInertValues(value, onlyStores(use))) return undefined;
    if (!onlyStores(use)) scanned.add(value);
    const node = ArrayBuffer.isView(value) ? viewFacts(value).buffer : value;
    claims.push({ node, part: 'whole', isWritten: !!assignment || !/^(get|has|)$/.test(method ?? ''), root });
  }
  return claims;
}

/**
 * Whether the plain statements of several functions stay plain together. Each function was split knowing only its own
 * uses of a place, so one that is shared must be only appended to, or only counted in.
 */
export function areCompatible(parts: readonly { plan: { split: SplitBody }; scope: Scope }[]): boolean {
  const claims = parts.flatMap(({ plan, scope }, owner) =>
    plan.split.statements.flatMap(({ uses, readsEarly }) =>
      uses.flatMap((use) => {
        const counts = use.assignment === 'update' && !readsEarly ? 'counts' : undefined;
        const manner = /^(push|unshift|add)$/.test(use.method ?? '') ? 'appends' : counts;
        return (plainClaims([use], scope) ?? []).map((claim) => ({ ...claim, owner, manner }));
      }),
    ),
  );
  type OwnedClaim = (typeof claims)[number];
  const meet = (a: OwnedClaim, { node, part, owner }: OwnedClaim): boolean =>
    a.owner !== owner &&
    a.node === node &&
    (typeof a.part !== 'object' || typeof part !== 'object' || [...a.part].some((name) => part.has(name)));
  const agree = (a: OwnedClaim, b: OwnedClaim): boolean => b.isWritten && !!a.manner && a.manner === b.manner;
  return claims.every((a) => !a.isWritten || claims.every((b) => !meet(a, b) || agree(a, b)));
}

/** Claims each step of a root's path. Returns what it leads to, or UNKNOWN if a step is no ordinary property. */
export function followRoot({ root, rest, assignment }: StateUse, scope: Scope, claims: Claim[]): unknown {
  const [name = '', ...steps] = root.split('.');
  const assignsLast = !!assignment && rest.length === 0;
  const variable = scope.variable(name);
  claims.push({ node: variable, part: 'whole', isWritten: assignsLast && steps.length === 0, root });
  let value = peekVariable(scope, name);
  if (assignsLast && steps.length === 0 && !variable.write) return UNKNOWN;
  for (const [index, step] of steps.entries()) {
    if (!isObject(value) || types.isProxy(value)) return UNKNOWN;
    const isWritten = assignsLast && index === steps.length - 1;
    if (isWritten && value === process.env) return UNKNOWN;
    claims.push({ node: value, part: new Set([step]), isWritten, root });
    const own = Object.getOwnPropertyDescriptor(value, step);
    const isAssignable = step.startsWith('#') || (own ? own.writable : Object.isExtensible(value) && !(step in value));
    value = isWritten && !isAssignable ? UNKNOWN : peekMember(value, step);
  }
  return value;
}

/** Whether assigning this place now can neither throw nor run other code. */
export function isQuietlyAssignable(use: StateUse, scope: Scope): boolean {
  const value = followRoot(use, scope, []);
  if (value === UNKNOWN) return false;
  if (use.rest.length === 0) return isInert(value);
  if (!isObject(value) || ArrayBuffer.isView(value) || !isPlainContainer(value, undefined)) return false;
  return hasOnlyWritableData(value);
}

function hasOnlyWritableData(object: object): boolean {
  return Object.getOwnPropertyNames(object).every((key) => Object.getOwnPropertyDescriptor(object, key)!.writable);
}

function isBuiltIn(method: unknown): boolean {
  return typeof method === 'function' && isNative(method);
}

function isInert(value: unknown): boolean {
  return !isObject(value) && typeof value !== 'bigint' && typeof value !== 'symbol';
}

function isPlainContainer(value: object, method: string | undefined): boolean {
  if (types.isProxy(value) || !Object.isExtensible(value)) return false;
  const prototype = Object.getPrototypeOf(value);
  if (method === undefined) {
    const isNumbers = types.isTypedArray(value) && !types.isBigInt64Array(value) && !types.isBigUint64Array(value);
    return isNumbers || prototype === Array.prototype || prototype === Object.prototype || prototype === null;
  }
  const isCollection = prototype === Array.prototype || prototype === Map.prototype || prototype === Set.prototype;
  return isCollection && !Object.hasOwn(value, method) && isBuiltIn(prototype[method]);
}

function holdsInertValues(container: object, isOnlyStoredInto: boolean): boolean {
  if (ArrayBuffer.isView(container) || container instanceof Set) return true;
  if (container instanceof Map || Array.isArray(container)) {
    for (const value of container.values()) if (!isInert(value)) return false;
    return true;
  }
  if (!hasOnlyWritableData(container)) return false;
  return isOnlyStoredInto || Object.getOwnPropertyNames(container).every((key) => isInert(Reflect.get(container, key)));
}
