// What the program has changed about the language's built-ins, and about the functions of Node.
import type { Capture } from './capture.js';
import { isObject, Kind } from './graph.js';
import {
  earlyPatches,
  fingerprintOf,
  hostAt,
  hostPathOf,
  hostValues,
  isGuardedPath,
  isWrittenByNode,
} from './hosts.js';
import type { BuiltInMember } from './hosts.js';
import { changesOfBuiltIns, GLOBAL_HOLDER, GROUP_OF_GLOBAL, HOLDERS, isSameProperty } from './originals.js';
import type { Group, Holder, Key } from './originals.js';
import { WEB_GLOBALS } from './web-classes.js';

const { defineProperty, getOwnPropertyDescriptor, getPrototypeOf, isExtensible, ownKeys } = Reflect;

/**
 * A property of a built-in, as the program has left it. `copy` has it under the same key, unless it was deleted, so a
 * method that no code names is left behind like any other. The rest are its functions, if code can call them.
 */
export type BuiltInPatch = readonly [holder: object, key: Key, copy: object, ...functions: unknown[]];

/** A worker's stacks are never the program's, and the limit travels with the other facts of the process. */
function isOfStacks({ holder, key }: BuiltInMember): boolean {
  return holder.path === 'Error' && (key === 'stackTraceLimit' || key === 'prepareStackTrace');
}

/** What differs in a test runner's context: Node adds two symbols only to a thread's own, and Jest leaves a note. */
function isOfContext({ holder, key }: BuiltInMember): boolean {
  if (typeof key === 'symbol') return key === JEST_NOTE;
  return holder.path === 'Symbol' && (key === 'dispose' || key === 'asyncDispose');
}

const JEST_NOTE = Symbol.for('$$jest-protect-from-deletion');

/** The globals themselves are captured as variables. */
function patchedMembers(): BuiltInMember[] {
  const members = [...earlyPatches()];
  for (let change = changesOfBuiltIns(); change; change = change.next) {
    const { holder, key } = change;
    if (key !== undefined && holder !== GLOBAL_HOLDER && hostPathOf(holder.object)) members.push({ holder, key });
  }
  return members.filter((member) => !isOfStacks(member));
}

/** The engine's methods that code names. They are objects too, and may be given properties. */
function mentionedMethods(isMentioned: (key: string) => boolean): object[] {
  const methods: object[] = [];
  for (const holder of HOLDERS) {
    for (const key of isWrittenByNode(holder) ? [] : holder.keys) {
      if (typeof key !== 'string' || key === 'prototype' || key === 'constructor' || !isMentioned(key)) continue;
      const value: unknown = holder.properties[key]!.value;
      if (typeof value === 'function' && !Object.hasOwn(value, 'prototype') && hostPathOf(value)) methods.push(value);
    }
  }
  return methods;
}

export function findPatches(isMentioned: (key: string) => boolean): BuiltInPatch[] {
  const places = patchedMembers().map(({ holder, key }): [object, Key] => [holder.object, key]);
  for (const method of mentionedMethods(isMentioned)) {
    const keys = ownKeys(method);
    if (keys.length === 2 && keys[0] === 'length' && keys[1] === 'name') continue;
    for (const key of new Set([...keys, 'length', 'name'])) places.push([method, key]);
  }
  return places.map(([object, key]) => {
    const property = getOwnPropertyDescriptor(object, key);
    const copy: object = Object.create(null);
    if (!property) return [object, key, copy];
    defineProperty(copy, key, property);
    const mayBeCalled = typeof key === 'symbol' || isMentioned(key);
    return mayBeCalled ? [object, key, copy, property.value, property.get, property.set] : [object, key, copy];
  });
}

/**
 * What was done to the built-ins before parfor was loaded shows only beside a worker's own. So each holder's
 * fingerprint is sent, without the members that are known to be patched.
 */
export function fingerprintOfHolder(holder: Holder, patchedKeys: readonly Key[]): string {
  const isKept = (key: Key): boolean =>
    !patchedKeys.includes(key) && !isOfStacks({ holder, key }) && !isOfContext({ holder, key });
  const keys =
    patchedKeys.length > 0 || /^(Error$|Symbol)/.test(holder.path) ? holder.keys.filter(isKept) : holder.keys;
  return `${keys.length} ${isExtensible(holder.object)} ${getPrototypeOf(holder.object) === holder.prototype}`;
}

const fingerprintsByHolder = new Map<Holder, Record<string, string>>();

/** For a holder that Node has written. On a worker, call it before the members are wrapped. */
export function fingerprintsOfOriginals(holder: Holder): Readonly<Record<string, string>> {
  if (!fingerprintsByHolder.has(holder))
    fingerprintsByHolder.set(
      holder,
      fingerprintsOfMembers(holder.keys, (key) => holder.properties[key]),
    );
  return fingerprintsByHolder.get(holder)!;
}

function fingerprintsOfMembers(
  keys: readonly Key[],
  propertyOf: (key: Key) => PropertyDescriptor | undefined,
): Record<string, string> {
  const fingerprints: Record<string, string> = {};
  for (const key of keys) {
    const { get, value = get } = propertyOf(key)!;
    if (typeof key === 'string' && typeof value === 'function') fingerprints[key] = fingerprintOf(value);
  }
  return fingerprints;
}

/** Of one of the web's classes, with its prototype. */
export function fingerprintOfClass(Class: object): string {
  const objects = typeof Class === 'function' ? [Class, Class.prototype as object] : [Class];
  const membersOf = (object: object): unknown =>
    fingerprintsOfMembers(ownKeys(object), (key) => getOwnPropertyDescriptor(object, key));
  return JSON.stringify(objects.map(membersOf));
}

/** By path: those of the built-ins, and of the functions of Node that the code can reach. */
export function fingerprintsOf(capture: Capture): Record<string, string> {
  const fingerprints: Record<string, string> = {};
  const patched = patchedMembers();
  for (const holder of HOLDERS) {
    const keys = patched.filter((member) => member.holder === holder).map(({ key }) => key);
    if (hostPathOf(holder.object) !== holder.path) continue;
    fingerprints[holder.path] = isWrittenByNode(holder)
      ? JSON.stringify(fingerprintsOfOriginals(holder))
      : fingerprintOfHolder(holder, keys);
  }
  const hosts = hostsOf(capture, 0).filter(({ path }) => isGuardedPath(path));
  for (const { node } of hosts) addFingerprints(fingerprints, node, capture.names);
  // One of the web's classes leads to the others, and many parts of Node lead to them.
  for (const name of hosts.length > 0 ? WEB_GLOBALS : []) {
    const Class: unknown = getOwnPropertyDescriptor(globalThis, name)?.value;
    if (isObject(Class)) fingerprints[`class ${name}`] = fingerprintOfClass(Class);
  }
  return fingerprints;
}

function hostsOf({ nodes, kinds }: Capture, from: number): { node: object; path: string }[] {
  const hosts: { node: object; path: string }[] = [];
  for (let id = kinds.indexOf(Kind.Host, from); id >= 0; id = kinds.indexOf(Kind.Host, id + 1)) {
    if (isObject(nodes[id])) hosts.push({ node: nodes[id] as object, path: hostPathOf(nodes[id])! });
  }
  return hosts;
}

function addFingerprints(fingerprints: Record<string, string>, host: object, names: ReadonlySet<string>): void {
  if (typeof host === 'function') fingerprints[hostPathOf(host)!] = fingerprintOf(host);
  forEachNamedFunction(host, names, 2, (owner, key, fn) => {
    fingerprints[`${hostPathOf(owner)}.${key}`] = fingerprintOf(fn);
  });
}

function forEachNamedFunction(
  host: object,
  names: ReadonlySet<string>,
  depth: number,
  visit: (owner: object, key: string, fn: object) => void,
): void {
  if (depth === 0 || host === globalThis || host === process.env) return;
  for (const key of Object.getOwnPropertyNames(host)) {
    const value: unknown = names.has(key) ? getOwnPropertyDescriptor(host, key)!.value : undefined;
    if (typeof value === 'function') visit(host, key, value);
    else if (isObject(value) && hostPathOf(value) !== undefined) forEachNamedFunction(value, names, depth - 1, visit);
  }
}

const keysByCollection = new WeakMap<object, { names: number; keys: unknown[] }>();

/**
 * The built-ins and parts of Node that may be keys of a weak collection: those that were when it was first asked, and
 * those that code with these names is likely to add. Code reaches them without their being nodes of a snapshot.
 */
export function hostKeysOf(collection: object, has: (key: object) => boolean, names: ReadonlySet<string>): unknown[] {
  const known = keysByCollection.get(collection);
  if (known?.names === names.size) return known.keys;
  const keys = hostValues().filter((value) => has(value as object) || isLikelyKey(hostPathOf(value)!, names));
  keysByCollection.set(collection, { names: names.size, keys });
  return keys;
}

function isLikelyKey(path: string, names: ReadonlySet<string>): boolean {
  const last = path.slice(path.lastIndexOf('.') + 1);
  return names.has(last) || (!isGuardedPath(path) && (last === path || last === 'prototype'));
}

/** An object's own properties at one moment. */
export class ObjectState {
  readonly keys: readonly Key[];
  readonly properties: readonly (PropertyDescriptor | undefined)[];
  readonly prototype: object | null;
  readonly #isExtensible: boolean;

  /** With `onlyKeys`, no other property counts. */
  constructor(
    readonly object: object,
    private readonly onlyKeys?: readonly Key[],
  ) {
    this.keys = onlyKeys ?? ownKeys(object);
    this.properties = this.keys.map((key) => getOwnPropertyDescriptor(object, key));
    this.prototype = getPrototypeOf(object);
    this.#isExtensible = isExtensible(object);
  }

  /** It calls no getter, and no built-in that the program could have replaced. */
  hasChanged(): boolean {
    const { object, keys, properties } = this;
    if (!this.onlyKeys && ownKeys(object).length !== keys.length) return true;
    for (let at = 0; at < keys.length; at++) {
      if (!isSameProperty(properties[at], getOwnPropertyDescriptor(object, keys[at]!))) return true;
    }
    return getPrototypeOf(object) !== this.prototype || isExtensible(object) !== this.#isExtensible;
  }
}

/**
 * Tells whether the main thread has changed a built-in, or a function of Node, since a capture. To be quick it looks
 * only at those that the captured code can reach.
 */
export class BuiltInWatch {
  readonly #unreached = new Map<Group, ObjectState[]>();
  readonly #watched: ObjectState[] = [];
  #nodesSeen = 0;
  #functionsSeen = 0;

  constructor(private readonly capture: Capture) {
    for (const { group, object } of HOLDERS) {
      if (!this.#unreached.has(group)) this.#unreached.set(group, []);
      this.#unreached.get(group)!.push(new ObjectState(object));
    }
    for (const method of mentionedMethods((key) => capture.names.has(key))) this.#watched.push(new ObjectState(method));
    this.#reach('syntax');
    this.#followCapture();
  }

  hasChanged(): boolean {
    const watched = this.#watched;
    for (let at = 0; at < watched.length; at++) if (watched[at]!.hasChanged()) return true;
    if (this.capture.kinds.length === this.#nodesSeen) return false;
    this.#followCapture();
    return this.hasChanged();
  }

  #followCapture(): void {
    const { capture } = this;
    const named = new Set<string>();
    for (const { closure } of capture.functions.slice(this.#functionsSeen))
      for (const name of closure.uses.variables.keys()) if (GROUP_OF_GLOBAL.has(name)) named.add(name);
    for (const name of named) this.#reach(GROUP_OF_GLOBAL.get(name)!);
    if (named.size > 0) this.#watched.push(new ObjectState(globalThis, [...named]));
    if (capture.kinds.includes(Kind.Constructed, this.#nodesSeen)) this.#reach('intl', 'binary');
    for (const { node, path } of hostsOf(capture, this.#nodesSeen)) this.#followHost(node, path);
    this.#nodesSeen = capture.kinds.length;
    this.#functionsSeen = capture.functions.length;
  }

  #followHost(node: object, path: string): void {
    if (!isGuardedPath(path)) {
      const root = hostAt(path.split('.')[0]!);
      return this.#reach(HOLDERS.find(({ object }) => object === root)?.group ?? 'syntax');
    }
    // Node's functions return Buffers, dates and much else.
    if (!/^global:console|^node:(path|assert)/.test(path)) this.#reach(...this.#unreached.keys());
    forEachNamedFunction(node, this.capture.names, 2, (owner, key) =>
      this.#watched.push(new ObjectState(owner, [key])),
    );
  }

  #reach(...groups: Group[]): void {
    for (const group of groups) {
      this.#watched.push(...(this.#unreached.get(group) ?? []));
      this.#unreached.delete(group);
    }
  }
}

export function watchBuiltIns(capture: Capture): BuiltInWatch {
  return new BuiltInWatch(capture);
}
