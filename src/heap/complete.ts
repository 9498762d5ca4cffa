// Adds to a capture what code reaches without a reference: patched built-ins, globals and weak collections' entries.
import { types } from 'node:util';
import { COMPUTED_KEY } from '../compiler/instrument/names.js';
import type { Capture } from './capture.js';
import { isObject, Kind } from './graph.js';
import { hostPathOf, isNative, LANGUAGE_GLOBALS } from './hosts.js';
import { releaseInspected } from './inspector.js';
import { findPatches, hostKeysOf, type BuiltInPatch } from './patches.js';
import { privateNodes } from './privacy.js';
import { scriptOf, type Script } from './scripts.js';
import type { Snapshot } from './snapshot.js';

/** The built-ins' patches, where those have not changed since code with so many names was captured. */
export interface KnownPatches {
  readonly patches: readonly BuiltInPatch[];
  readonly names: number;
}

export type Lists = Pick<Snapshot, 'patches' | 'weakEntries'>;

/** Finds all that the roots lead to. Returns the nodes of the lists that the snapshot needs beside them. */
export function completeCapture(capture: Capture, known?: KnownPatches): Lists {
  if (capture.options.perWorker) {
    capture.root(capture.options.perWorker.shared, 'perWorker');
    // The packages' code is not seen, and may depend on the environment and the time zone.
    for (const name of ['env', 'Date']) capture.addName(name);
  }
  capture.drain();
  let patches: number;
  let namesBefore: number;
  const weakEntries: unknown[] = [];
  const probed = new Map<object, number>();
  do {
    namesBefore = capture.names.size;
    const found = known?.names === namesBefore ? known.patches : findPatches((key) => capture.names.has(key));
    patches = capture.root(found, 'a built-in');
    addNamedGlobals(capture);
    capture.drain();
    while (addWeakEntries(capture, probed, weakEntries)) capture.drain();
  } while (capture.names.size > namesBefore);
  const lists = { patches, weakEntries: capture.root(weakEntries, 'a weak collection') };
  capture.drain();
  for (const id of privateNodes(capture, capture.options.private)) capture.privateIds.add(id);
  releaseInspected();
  return lists;
}

/** Each costs a question to the inspector. */
const MOST_OWN_METHODS = 200;

/** Where code may pick a method by a computed key, takes those that are not a package's, as long as they are few. */
export function takeOwnMethods(capture: Capture): void {
  if (!capture.names.has(COMPUTED_KEY)) return;
  const isOwn = (fn: object): boolean => !types.isProxy(fn) && !isNative(fn) && isOwnScript(scriptOf(fn));
  const isOwnScript = (script: Script): boolean => !script.package && !script.isOfNode;
  const count = (): number => capture.functions.length + capture.waiting.size;
  capture.takeMethods((_, methods) => count() + methods.length <= MOST_OWN_METHODS && methods.every(isOwn));
}

/** Code that has the global object may read the program's own globals as its properties. */
function addNamedGlobals(capture: Capture): void {
  if (capture.find(globalThis) === undefined) return;
  for (const name of [...Object.keys(globalThis), ...LANGUAGE_GLOBALS]) {
    const property = Object.getOwnPropertyDescriptor(globalThis, name);
    if (!property || !('value' in property)) continue;
    const path = hostPathOf(property.value);
    if (LANGUAGE_GLOBALS.includes(name) ? path !== name : path === undefined && capture.names.has(name))
      capture.globals.set(name, capture.root(capture.variables.global(name), name));
  }
}

/**
 * A weak collection cannot be listed, but only keys that the code can reach matter. `probed` has how many of the
 * reached nodes each has been asked for. Returns a flat list of collections, keys and values.
 */
export function probeWeakCollections(capture: Capture, probed = new Map<object, number>()): unknown[] {
  const { nodes, kinds, reached } = capture;
  const entries: unknown[] = [];
  for (const id of reached) {
    if (kinds[id] !== Kind.WeakMap && kinds[id] !== Kind.WeakSet) continue;
    const collection = nodes[id] as WeakMap<object, unknown>;
    const isMap = kinds[id] === Kind.WeakMap;
    const { has } = (isMap ? WeakMap : WeakSet).prototype;
    const probe = (key: unknown): void => {
      if (has.call(collection, key as object))
        entries.push(collection, key, isMap ? WeakMap.prototype.get.call(collection, key as object) : undefined);
    };
    if (!probed.has(collection)) hostKeysOf(collection, has.bind(collection), capture.names).forEach(probe);
    for (let at = probed.get(collection) ?? 0; at < reached.length; at++) probe(nodes[reached[at]!]);
    probed.set(collection, reached.length);
  }
  return entries;
}

function addWeakEntries(capture: Capture, probed: Map<object, number>, entries: unknown[]): boolean {
  const found = probeWeakCollections(capture, probed);
  for (let at = 0; at < found.length; at += 3) {
    const [collection, key, value] = found.slice(at, at + 3);
    entries.push(collection, key, value);
    if (isObject(value)) capture.root(value, `${capture.origins.groups[capture.find(collection)!]}[]`);
  }
  capture.checkBudget();
  return found.length > 0;
}
