// Gives a job's chunks the built-ins as the program has patched them. The patches stay from one chunk to the next,
// since each change of a prototype makes the engine throw away its optimised code.
import { isWrittenByNode, memberPath } from '../../heap/hosts.js';
import { HOLDERS, isCoreChange, pathOfChange, putProperty, type Holder, type Key } from '../../heap/originals.js';
import { fingerprintOfHolder, fingerprintsOfOriginals, type BuiltInPatch } from '../../heap/patches.js';
import type { Payload } from '../messages.js';
import { PrototypeWatch } from './holders.js';
import { beforeWrapping, wrapBuiltIns, wrapMembers } from './index.js';
import { around, method, serial, type Effect } from './wrap.js';

const { getOwnPropertyDescriptor } = Reflect;

/** The job whose patches are on. */
const on: { job?: PatchedBuiltIns | undefined } = {};
let unpatchedWatch: PrototypeWatch | undefined;
/** While a chunk runs under `--seed`. */
let nextRandom: (() => number) | undefined;
/** The members that have been wrapped for one job's sake. They stay so. */
const wrappedForJobs = new Set<string>();

beforeWrapping(() => {
  on.job?.remove();
  unpatchedWatch = undefined;
});

function wrapOnce(holder: Holder, key: Key, effect: Effect): void {
  const path = memberPath(holder, key);
  if (wrappedForJobs.has(path)) return;
  wrappedForJobs.add(path);
  // A member that only the program has.
  holder.properties[key] ??= { value: method(() => {}), writable: true, configurable: true };
  wrapMembers([{ holder, key, effects: [effect] }], 'writers');
}

/** Node's own functions look like the program's, so only a worker can tell which were replaced before parfor was loaded. */
function stopAtReplacedMembers(holder: Holder, expected: string): void {
  const own = fingerprintsOfOriginals(holder);
  if (expected === JSON.stringify(own)) return;
  const others: Record<string, string> = JSON.parse(expected);
  for (const key of Object.keys({ ...own, ...others })) {
    if (own[key] !== others[key])
      wrapOnce(holder, key, serial(`uses ${holder.path}.${key}, which the program has changed`));
  }
}

export class PatchedBuiltIns {
  #patches: readonly BuiltInPatch[] | undefined;
  #saved: [holder: object, key: Key, property: PropertyDescriptor | undefined][] = [];
  #watch: PrototypeWatch | undefined;

  /** Call before the job's heap is built, which may hold built-ins. */
  constructor(private readonly payload: Payload) {
    on.job?.remove();
    wrapBuiltIns('writers');
    for (const holder of HOLDERS) {
      const expected = payload.snapshot.fingerprints[holder.path];
      if (expected !== undefined && isWrittenByNode(holder)) stopAtReplacedMembers(holder, expected);
      if (!payload.random || holder.object !== Math) continue;
      wrapOnce(
        holder,
        'random',
        around('writers', (original) => () => (nextRandom ?? original)()),
      );
    }
  }

  /** What keeps every chunk from running, in words that complete "An iteration …". `patches` is the snapshot's node. */
  obstacle(patches: unknown): string | undefined {
    const { fingerprints } = this.payload.snapshot;
    for (const holder of HOLDERS) {
      const keys = (patches as BuiltInPatch[]).filter(([object]) => object === holder.object).map(([, key]) => key);
      const key = keys.find((each) => isCoreChange({ holder, key: each, was: holder.properties[each] }));
      const expected = isWrittenByNode(holder) ? undefined : fingerprints[holder.path];
      const isOther = expected !== undefined && expected !== fingerprintOfHolder(holder, keys);
      if (key !== undefined || isOther)
        return `would run with ${pathOfChange({ holder, key })} changed, on which parfor's own code relies`;
    }
    return undefined;
  }

  /** Call before each chunk. */
  enter(patches: unknown, random: () => number): void {
    if (on.job !== this || patches !== this.#patches) this.#apply(patches as BuiltInPatch[]);
    nextRandom = this.payload.random && random;
  }

  /** Call after each chunk. Returns what it has changed, which has been put back. */
  leave(): string | undefined {
    const { stackTraceLimit } = this.payload.ambient;
    nextRandom = undefined;
    const hasOtherLimit = !Object.is(Error.stackTraceLimit, stackTraceLimit);
    Error.stackTraceLimit = stackTraceLimit;
    if (this.#watch!.restore()) return 'the prototype of a built-in';
    return hasOtherLimit ? 'Error.stackTraceLimit' : undefined;
  }

  remove(): void {
    if (on.job !== this) return;
    on.job = undefined;
    for (const [holder, key, property] of this.#saved.splice(0).reverse()) putProperty(holder, key, property);
  }

  #apply(patches: readonly BuiltInPatch[]): void {
    const { ambient, tracking } = this.payload;
    on.job?.remove();
    on.job = this;
    this.#patches = patches;
    for (const [holder, key, copy] of patches) this.#put(holder, key, getOwnPropertyDescriptor(copy, key));
    this.#put(Error, 'stackTraceLimit', { value: ambient.stackTraceLimit, writable: true });
    // Small Buffers share a pool, whose bytes would seem to change after one of them has been handed on.
    if (tracking.interleaved) this.#put(Buffer, 'poolSize', { value: 0 });
    this.#watch = patches.length > 0 ? new PrototypeWatch() : (unpatchedWatch ??= new PrototypeWatch());
  }

  #put(holder: object, key: Key, property: PropertyDescriptor | undefined): void {
    this.#saved.push([holder, key, getOwnPropertyDescriptor(holder, key)]);
    putProperty(holder, key, property && { ...property, configurable: true });
  }
}
