// What the program has changed about the language's built-ins, and about the functions of Node.
import { fingerprintOf, hostAt, hostPathOf, isNative } from './hosts.js';
import { wrappers } from './wrappers.js';
import type { Patch } from './snapshot.js';

const OWNERS = [
  'Object',
  'Array',
  'String',
  'Number',
  'Boolean',
  'BigInt',
  'Symbol',
  'Function',
  'RegExp',
  'Date',
  'Map',
  'Set',
  'Promise',
  '%TypedArray',
];
const VIEWS = ['Uint8Array', 'Int32Array', 'Uint32Array', 'Float32Array', 'Float64Array'];
const ALIASES = /^(trimLeft|trimRight|toGMTString|keys|constructor)$/;

let holders: object[] | undefined;

export function builtInHolders(): readonly object[] {
  const paths = (): string[] => [
    'Math',
    'JSON',
    'Reflect',
    ...OWNERS,
    ...[...OWNERS, ...VIEWS].map((owner) => `${owner}.prototype`),
  ];
  return (holders ??= paths().map((path) => hostAt(path) as object));
}

const original = new WeakSet<object>();

/** Only those that the code can name, or that the language calls by itself, are looked at. */
export function findPatches(isMentioned: (key: string) => boolean): Patch[] {
  const patches: Patch[] = [];
  for (const holder of builtInHolders()) {
    const enumerable = Object.keys(holder);
    for (const key of Reflect.ownKeys(holder)) {
      if (typeof key === 'string' && !isMentioned(key) && !enumerable.includes(key)) continue;
      const { value, get, set } = Reflect.getOwnPropertyDescriptor(holder, key)!;
      const isEnumerable = enumerable.includes(key as string);
      if (isEnumerable || isReplaced(value, key) || (get && !isNative(get)))
        patches.push([holder, key, isEnumerable, value, get, set]);
    }
  }
  return patches;
}

function isReplaced(value: unknown, key: string | symbol): boolean {
  if (typeof value !== 'function' || key === 'prototype' || wrappers.has(value)) return false;
  if (!original.has(value) && !isNative(value)) return true;
  original.add(value);
  return typeof key === 'string' && value.name !== key && !ALIASES.test(key);
}

export function addFingerprints(
  fingerprints: Record<string, string>,
  host: object,
  names: ReadonlySet<string>,
  depth = 2,
): void {
  const path = hostPathOf(host)!;
  if (typeof host === 'function') fingerprints[path] = fingerprintOf(host);
  if (depth === 0 || path === 'global:globalThis' || path === 'global:process.env') return;
  for (const name of Object.getOwnPropertyNames(host)) {
    const value: unknown = names.has(name) ? Reflect.getOwnPropertyDescriptor(host, name)!.value : undefined;
    if (typeof value === 'function') fingerprints[`${path}.${name}`] = fingerprintOf(value);
    else if (hostPathOf(value) !== undefined && typeof value === 'object')
      addFingerprints(fingerprints, value!, names, depth - 1);
  }
}
