// What the rounds of one loop or call have shown must be tracked. It is kept from one entry, and one run, to the next.
// It decides only how much is tracked or ordered, so stale knowledge costs time and never the result.
import type { Code, Diagnostic } from '../diagnostics/index.js';
import type { Capture } from '../heap/capture.js';
import { Kind } from '../heap/graph.js';
import type { TrackingNeeds } from '../tracking/messages.js';

/** After so many unexpected writes, an object's siblings are watched with it; and then everything is. */
const MISSES_BEFORE_SIBLINGS = 2;
const MISSES_BEFORE_ALL = 8;
const MISSES_BEFORE_ALL_METHODS = 2;

const NAME_SETS = ['guarded', 'changing', 'promoted', 'banned'] as const;

export interface StoredKnowledge extends Record<(typeof NAME_SETS)[number] | 'groups', readonly string[]> {
  readonly held: readonly (readonly [string, true | readonly string[]])[];
  readonly methods: true | readonly string[];
  readonly flags: Pick<Knowledge, 'byBytes' | 'interleaves' | 'hasEscapes'>;
}

export class Knowledge {
  /** Property names whose reads need a guard. */
  readonly guarded = new Set<string>();
  /** Variables that no captured code assigns, and that have changed all the same. */
  readonly changing = new Set<string>();
  readonly promoted = new Set<string>();
  readonly banned = new Set<string>();
  methods: Set<string> | true = new Set();
  byBytes = false;
  interleaves = false;
  hasEscapes = false;
  /** Whether a chunk has been overdue, and may have been spinning on a stale value. */
  maySpin = false;
  /** The conflict that the promoted statements were to avoid. */
  avoidedConflict: Diagnostic<Code> | undefined;
  /** Whether the items that come with the chunks of a stream or a prepared function are written. */
  watchesItems = false;
  /** Groups whose objects are watched wherever they are held. */
  readonly #groups = new Set<string>();
  /** By the group of the holder; true for all that it holds. */
  readonly #held = new Map<string, Set<string> | true>();
  #watchMisses = 0;
  #fetchMisses = 0;

  /** How often it has learnt something, which tells a snapshot that it is behind. */
  revision = 0;

  static from(stored: StoredKnowledge): Knowledge {
    const knowledge = new Knowledge();
    for (const name of NAME_SETS) for (const each of stored[name]) knowledge[name].add(each);
    for (const group of stored.groups) knowledge.#groups.add(group);
    for (const [holder, held] of stored.held) knowledge.#held.set(holder, held === true || new Set(held));
    knowledge.methods = stored.methods === true || new Set(stored.methods);
    return Object.assign(knowledge, stored.flags);
  }

  toJSON(): StoredKnowledge {
    const { byBytes, interleaves, hasEscapes } = this;
    return {
      guarded: [...this.guarded],
      changing: [...this.changing],
      promoted: [...this.promoted],
      banned: [...this.banned],
      groups: [...this.#groups],
      held: [...this.#held].map(([holder, held]) => [holder, held === true || [...held]]),
      methods: this.methods === true || [...this.methods],
      flags: { byBytes, interleaves, hasEscapes },
    };
  }

  watchGroup(group: string): void {
    this.#groups.add(group);
  }

  isWatched(capture: Capture, id: number): boolean {
    const group = capture.origins.groups[id]!;
    if (this.#groups.has(group) || this.#watchMisses > MISSES_BEFORE_ALL) return true;
    const held = this.#held.size > 0 ? this.#held.get(holderGroupOf(capture, id)) : undefined;
    return held === true || !!held?.has(group);
  }

  learn(needs: TrackingNeeds, capture: Capture): void {
    this.revision++;
    for (const name of needs.guard) this.guarded.add(name);
    this.byBytes ||= !!needs.byBytes;
    this.interleaves ||= !!needs.interleave;
    this.hasEscapes ||= !!needs.escapes;
    if (needs.watch.length > 0) this.#watchMisses++;
    for (const id of needs.watch) this.#watch(capture, id);
    if (needs.fetch.length > 0 && ++this.#fetchMisses > MISSES_BEFORE_ALL_METHODS) this.methods = true;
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
    const held = this.#watchMisses > MISSES_BEFORE_SIBLINGS ? true : (this.#held.get(holder) ?? new Set<string>());
    this.#held.set(holder, held === true ? held : held.add(capture.origins.groups[id]!));
  }
}

/** A buffer counts as held where its view is. */
function holderGroupOf({ origins, kinds }: Capture, id: number): string {
  const parent = origins.parents[id]!;
  return origins.groups[kinds[parent] === Kind.View ? origins.parents[parent]! : parent] ?? '';
}
