// Digests of values, by which the main thread and a worker can tell whether they have computed the same.
import { createHash } from 'node:crypto';
import { types } from 'node:util';
import { isObject } from './graph.js';

/** The key under which a callback's results are recorded. */
export const RESULT = '<result>';

/** Of each expression, the first so many values are recorded. */
const VALUES_PER_KEY = 16;
/** A few milliseconds' worth. */
const VALUES_PER_DIGEST = 20_000;

/** By the text of an expression, the digests of its values, in order. */
export type Digests = ReadonlyMap<string, readonly string[]>;

/** What the main thread computed when it ran a payload's first iteration, and when it began to. */
export interface KnownItem {
  readonly digests: Digests;
  readonly sinceMs: number;
}

export class DigestRecorder {
  readonly digests = new Map<string, string[]>();

  note(key: string, value: unknown): void {
    const known = this.digests.get(key) ?? [];
    this.digests.set(key, known);
    if (known.length < VALUES_PER_KEY) known.push(digestOf(value, VALUES_PER_DIGEST));
  }

  noteResult(value: unknown): void {
    this.note(RESULT, value);
  }
}

/** The first expression that had another value. Either side may have gone on for longer. */
export function firstDifference(own: Digests, other: Digests): string | undefined {
  const differs = (key: string, digest: string, at: number): boolean => (other.get(key)?.[at] ?? digest) !== digest;
  return [...own].find(([key, digests]) => digests.some((digest, at) => differs(key, digest, at)))?.[0];
}

/**
 * Of plain data, up to so many values. It runs none of the program's code. Instances of classes all count as equal: a
 * package's own may hold ids and caches that reach no result.
 */
export function digestOf(root: unknown, most = Infinity): string {
  const hash = createHash('sha1');
  const seen = new Set<object>();
  const queue = [root];
  for (let at = 0; at < queue.length && at < most; at++) {
    const value = queue[at];
    if (!isObject(value)) hash.update(`${typeof value} ${Object.is(value, -0) ? '-0' : String(value)}\0`);
    else if (ArrayBuffer.isView(value)) hash.update(new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
    else if (!seen.has(value)) {
      seen.add(value);
      const parts = partsOf(value);
      hash.update(`{${parts.length}`);
      for (const part of parts) queue.push(part);
    }
  }
  return hash.digest('base64');
}

/** Each object of one value with its counterpart in the other. Undefined unless they would have the same digest. */
export function pairUp(first: unknown, second: unknown): Map<object, object> | undefined {
  const pairs = new Map<object, object>();
  const pair = (own: unknown, other: unknown): boolean => {
    if (!isObject(own) || !isObject(other))
      return Object.is(own, other) || (typeof own === 'symbol' && typeof other === 'symbol');
    if (own === other) return true;
    if (!pairs.has(own)) pairs.set(own, other);
    return pairs.get(own) === other;
  };
  if (!pair(first, second)) return undefined;
  for (const [own, other] of pairs) {
    if (ArrayBuffer.isView(own) && digestOf(own) !== digestOf(other)) return undefined;
    const [parts, others] = [partsOf(own), partsOf(other)];
    if (parts.length !== others.length || !parts.every((part, at) => pair(part, others[at]))) return undefined;
  }
  return pairs;
}

function partsOf(value: object): unknown[] {
  if (typeof value === 'function' || types.isProxy(value) || types.isModuleNamespaceObject(value)) return [];
  const prototype: unknown = Object.getPrototypeOf(value);
  if (prototype === Date.prototype) return [(value as Date).getTime()];
  if (prototype === Map.prototype || prototype === Set.prototype) return [...(value as Set<unknown>).entries()].flat();
  if (prototype !== null && prototype !== Object.prototype && prototype !== Array.prototype) return [];
  const parts: unknown[] = [];
  for (const key of Object.keys(value)) parts.push(key, Object.getOwnPropertyDescriptor(value, key)!.value);
  return parts;
}
