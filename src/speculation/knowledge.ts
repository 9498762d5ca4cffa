// What the attempts at one loop or call have shown. It is kept from one entry to the next.
import type { Capture } from '../heap/capture.js';
import { Kind } from '../heap/graph.js';
import type { TrackingNeeds } from '../tracking/messages.js';

/** After so many lessons about writes, an object's siblings are watched with it; and then everything is. */
const LESSONS_BEFORE_SIBLINGS = 2;
const LESSONS_BEFORE_ALL = 8;
const LESSONS_BEFORE_ALL_METHODS = 2;

export class Knowledge {
  /** Property names whose reads need a guard. */
  readonly guarded = new Set<string>();
  readonly promoted = new Set<string>();
  readonly banned = new Set<string>();
  methods: Set<string> | true = new Set();
  byBytes = false;
  interleaves = false;
  hasEscapes = false;
  /** For a library call. */
  watchesItems = false;
  hasHistory = false;
  /** Groups whose objects are watched wherever they are held. */
  readonly #groups = new Set<string>();
  /** By the group of the holder; true for all that it holds. */
  readonly #held = new Map<string, Set<string> | true>();
  #watchLessons = 0;
  #fetchLessons = 0;

  watchGroup(group: string): void {
    this.#groups.add(group);
  }

  isWatched(capture: Capture, id: number): boolean {
    const group = capture.origins.groups[id]!;
    if (this.#groups.has(group) || this.#watchLessons > LESSONS_BEFORE_ALL) return true;
    const held = this.#held.size > 0 ? this.#held.get(holderGroupOf(capture, id)) : undefined;
    return held === true || !!held?.has(group);
  }

  learn(needs: TrackingNeeds, capture: Capture): void {
    for (const name of needs.guard) this.guarded.add(name);
    this.byBytes ||= !!needs.byBytes;
    this.interleaves ||= !!needs.interleave;
    this.hasEscapes ||= !!needs.escapes;
    if (needs.watch.length > 0) this.#watchLessons++;
    for (const id of needs.watch) this.#watch(capture, id);
    if (needs.fetch.length > 0 && ++this.#fetchLessons > LESSONS_BEFORE_ALL_METHODS) this.methods = true;
    // A method that no code names was picked from its object by a computed key, as any other there may be.
    const tables = new Set(needs.fetch.flatMap((id) => [...(capture.holders.get(id) ?? [])]));
    const isWanted = (id: number): boolean => [...(capture.holders.get(id) ?? [])].some((holder) => tables.has(holder));
    for (const [name, ids] of capture.waiting) {
      if (this.methods !== true && [...ids].some(isWanted)) this.methods.add(name);
    }
  }

  #watch(capture: Capture, id: number): void {
    if (id >= capture.nodes.length) return void (this.watchesItems = true);
    const holder = holderGroupOf(capture, id);
    const held = this.#watchLessons > LESSONS_BEFORE_SIBLINGS ? true : (this.#held.get(holder) ?? new Set<string>());
    this.#held.set(holder, held === true ? held : held.add(capture.origins.groups[id]!));
  }
}

/** A buffer counts as held where its view is. */
function holderGroupOf({ origins, kinds }: Capture, id: number): string {
  const parent = origins.parents[id]!;
  return origins.groups[kinds[parent] === Kind.View ? origins.parents[parent]! : parent] ?? '';
}
