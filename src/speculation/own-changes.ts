// The main thread's own writes are not tracked. They are found by comparing the live heap with the snapshot, and
// then count like those of an earlier chunk.
import { types } from 'node:util';
import { COMPUTED_KEY } from '../compiler/instrument/names.js';
import type { Capture } from '../heap/capture.js';
import { isSameList, type Difference } from '../heap/compare.js';
import { probeWeakCollections } from '../heap/complete.js';
import { Kind } from '../heap/graph.js';
import type { Variable } from '../heap/variables.js';
import type { Access, Conflict, Validator } from '../tracking/commit/validator.js';
import { AccessKind, NO_SITE, type TrackingNeeds } from '../tracking/messages.js';
import type { Speculation } from './speculation.js';
import { canBeWatched } from './watching.js';

/** Why no chunk of the round can be validated. */
export type Invalidation =
  /** Places have changed whose reads the workers do not track. */
  | { readonly kind: 'needs'; readonly needs: TrackingNeeds; readonly variables: readonly string[] }
  | { readonly kind: 'conflict'; readonly conflict: Conflict }
  /** `what` completes "An iteration changes …", before the node's name. No tracking could follow it. */
  | { readonly kind: 'untracked'; readonly what: string; readonly id?: number };

/** The language reads these by itself, where no guard sees it. */
const IMPLICIT_KEY = /^(__proto__|prototype|constructor|valueOf|toString|toJSON|then)$/;
const ITERATOR_KEY = /^(next|return|throw)$/;

export function addOwnChanges(speculation: Speculation, validator: Validator): Invalidation | undefined {
  const { capture, subject } = speculation;
  const untracked = (what: string): Invalidation => ({ kind: 'untracked', what });
  subject.variables.reread();
  if (!speculation.hasSameBuiltIns) return untracked('a built-in');
  if (!speculation.hasSameAmbient) return untracked("the process's settings");
  const changes = new OwnChanges(speculation, validator);
  const mayBeRead = (id: number): boolean => !capture.privateIds.has(id) && !capture.unread.has(id);
  for (const difference of capture.comparer.differencesOf(capture.reached, mayBeRead)) changes.add(difference);
  for (const difference of weakDifferences(speculation)) changes.add(difference);
  if (changes.invalidation) return changes.invalidation;
  return speculation.hasSameOrdering ? undefined : untracked('what the ordered statements use');
}

/** For a library call, during which the program runs on: adds how these nodes differ from the snapshot. */
export function addChangesOf(speculation: Speculation, validator: Validator, ids: ReadonlySet<number>): void {
  const { capture } = speculation;
  const isWeak = (id: number): boolean => capture.kinds[id] === Kind.WeakMap || capture.kinds[id] === Kind.WeakSet;
  const ofWeak = [...ids].some(isWeak) ? weakDifferences(speculation).filter(({ id }) => ids.has(id)) : [];
  for (const difference of [...capture.comparer.differencesOf([...ids], () => true), ...ofWeak])
    addDifference(validator, capture, difference, granuleOf(speculation, difference.id));
}

/** `granule` is the unit in which the workers count their reads of a buffer. Returns the first conflict. */
export function addDifference(
  validator: Validator,
  { nodes, kinds }: Capture,
  { id, keys, ranges, hasOtherKeys, isStructural }: Difference,
  granule: number,
): Conflict | undefined {
  let first: Conflict | undefined;
  const add = (place: AccessKind, details?: Partial<Access>): void => {
    const access = { place, id, site: NO_SITE, key: undefined, start: 0, end: 0, ...details };
    const conflict = validator.addOwnChange(nodes[id], access);
    first ??= conflict;
  };
  if (isStructural || kinds[id] === Kind.Variable) add(AccessKind.Whole);
  if (hasOtherKeys) add(AccessKind.Keys);
  for (const key of keys) add(AccessKind.Key, { key });
  for (let at = 0; at < ranges.length; at += 2)
    add(AccessKind.Range, { start: Math.floor(ranges[at]! / granule), end: Math.ceil(ranges[at + 1]! / granule) });
  return first;
}

function granuleOf({ capture, granules, setup }: Speculation, id: number): number {
  const narrowest = granules.get(id);
  if (narrowest === undefined || setup.mode.byBytes) return 1;
  return (capture.nodes[id] as ArrayBuffer).byteLength % narrowest === 0 ? narrowest : 1;
}

class OwnChanges {
  readonly #needs: TrackingNeeds = { watch: [], guard: [], fetch: [] };
  readonly #variables: string[] = [];
  #fault: Invalidation | undefined;
  readonly #privateNames: readonly unknown[];

  constructor(
    private readonly speculation: Speculation,
    private readonly validator: Validator,
  ) {
    this.#privateNames = speculation.privateNames;
  }

  get invalidation(): Invalidation | undefined {
    const { watch, guard } = this.#needs;
    const hasNeeds = watch.length + guard.length + this.#variables.length > 0;
    return hasNeeds ? { kind: 'needs', needs: this.#needs, variables: this.#variables } : this.#fault;
  }

  add(difference: Difference): void {
    const { id, keys: allKeys, ranges, hasOtherKeys, isStructural } = difference;
    const { capture, cells, setup } = this.speculation;
    const [kind, node] = [capture.kinds[id]!, capture.nodes[id] as object];
    const keys = allKeys.filter((key) => !this.#privateNames.includes(key));
    if (kind === Kind.Variable && !isStructural) {
      if (cells.has(id)) this.#note(difference);
      else this.#variables.push((node as Variable).name);
      return;
    }
    if (keys.length + ranges.length === 0 && !isStructural && (!hasOtherKeys || allKeys.length > 0)) return;
    const isPosition =
      kind === Kind.RegExp && keys.length === 1 && keys[0] === 'lastIndex' && /[gy]/.test((node as RegExp).flags);
    const hasEntries = kind === Kind.Map || kind === Kind.Set || kind === Kind.WeakMap || kind === Kind.WeakSet;
    const isUnseen = (key: unknown): boolean => (!hasEntries || hasProperty(node, key)) && isReadImplicitly(node, key);
    if (
      isStructural ||
      !(isPosition || canBeWatched(kind)) ||
      keys.some(isUnseen) ||
      (kind === Kind.Buffer && keys.length > 0)
    ) {
      this.#fault ??= { kind: 'untracked', what: 'the prototype, the attributes or a special property of', id };
      return;
    }
    if (!isPosition && !setup.watched.has(id)) this.#needs.watch.push(id);
    for (const key of isPosition ? [] : keys) {
      const isProperty = typeof key === 'string' && (!hasEntries || hasProperty(node, key)) && kind !== Kind.Date;
      if (isProperty && capture.names.has(key) && !setup.guarded.has(key) && !setup.outputs.has(id))
        this.#needs.guard.push(key);
    }
    const hasPropertyChange = hasEntries && keys.some((key) => hasProperty(node, key));
    if (hasPropertyChange && capture.names.has(COMPUTED_KEY) && !setup.guarded.has(COMPUTED_KEY))
      this.#needs.guard.push(COMPUTED_KEY);
    this.#note({ ...difference, keys });
  }

  #note(difference: Difference): void {
    const { speculation, validator } = this;
    const conflict = addDifference(validator, speculation.capture, difference, granuleOf(speculation, difference.id));
    if (conflict) this.#fault ??= { kind: 'conflict', conflict };
  }
}

function hasProperty(owner: object, key: unknown): boolean {
  return (typeof key === 'string' || typeof key === 'symbol') && Object.hasOwn(owner, key);
}

function isReadImplicitly(owner: object, key: unknown): boolean {
  if (typeof key === 'symbol') return !!key.description?.startsWith('Symbol.');
  if (typeof key !== 'string') return false;
  if (IMPLICIT_KEY.test(key) || ((key === 'message' || key === 'name') && types.isNativeError(owner))) return true;
  if (ITERATOR_KEY.test(key)) return typeof Object.getOwnPropertyDescriptor(owner, key)?.value === 'function';
  return (key === 'done' || key === 'value') && Object.hasOwn(owner, 'done') && Object.hasOwn(owner, 'value');
}

function weakDifferences({ capture, lists }: Speculation): Difference[] {
  const before = capture.nodes[lists.weakEntries] as unknown[];
  const now = probeWeakCollections(capture);
  if (isSameList(before, now)) return [];
  const entries = new Map<unknown, Map<unknown, unknown[]>>();
  [before, now].forEach((list, side) => {
    for (let at = 0; at < list.length; at += 3) {
      const ofCollection = entries.get(list[at]) ?? new Map<unknown, unknown[]>();
      const sides = ofCollection.get(list[at + 1]) ?? [];
      sides[side] = [list[at + 2]];
      entries.set(list[at], ofCollection.set(list[at + 1], sides));
    }
  });
  return [...entries].flatMap(([collection, byKey]) => {
    const id = capture.find(collection)!;
    const differs = ([old, fresh]: unknown[]): boolean => !old || !fresh || !isSameList(old as [], fresh as []);
    const keys = [...byKey].filter(([, sides]) => differs(sides)).map(([key]) => key);
    return capture.privateIds.has(id) ? [] : [{ id, keys, ranges: [], hasOtherKeys: false, isStructural: false }];
  });
}
