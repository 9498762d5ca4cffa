// A callback as it was captured, and the commits of the chunks that ran on that copy.
import { isDeepStrictEqual } from 'node:util';
import { ACCUMULATOR } from '../../compiler/body.js';
import { settings } from '../../settings/index.js';
import type { Capture } from '../../heap/capture.js';
import { Kind } from '../../heap/graph.js';
import { unitOf } from '../../heap/units.js';
import { Variable, Variables } from '../../heap/variables.js';
import { tracer } from '../../report/index.js';
import { OutcomeReader } from '../../tracking/commit/outcome-reader.js';
import type { Conflict } from '../../tracking/commit/validator.js';
import type { Outcome, Payload, Stop, Work } from '../../tracking/messages.js';
import { mixSeed } from '../../tracking/random.js';
import { Speculation, type Subject } from '../../speculation/speculation.js';
import { codeOfCallback } from '../../speculation/callback.js';
import { Committer, type NodeAt } from '../../speculation/committer.js';
import { Knowledge } from '../../speculation/knowledge.js';
import { Refusal } from '../../runtime/refusal.js';
import { History } from './history.js';
import type { PackedItems } from './packed-items.js';
import type { Request } from './request.js';

/** What is known when the callback is captured. */
export interface Given {
  /** All the items, if some are objects or the callback needs their list. They are copied with the callback, so they keep their identities. */
  readonly objects?: readonly unknown[] | undefined;
  readonly accumulator?: { total: unknown } | undefined;
  readonly isEndless: boolean;
  /** Which call of the program this is, for `--seed`. */
  readonly number: number;
}

/** Stand, in the validator, for late items. Those are checked by when they were copied. */
const [ITEM_WRITTEN, ITEM_READ] = [{}, {}];

const BUDGET_MS = 60_000;
/** Past this many functions, the methods that no code names are left behind until they are asked for. */
const MOST_FUNCTIONS = 300;
const farReaching = new WeakSet<object>();

/**
 * The program goes on during a call, so a method can be fetched later only if the captures are still as they were.
 * So all are taken at first, where they are few. Throws a Refusal.
 */
export function captureFirst(request: Request, given: Given): Captured {
  const code = unitOf(request.callback) ?? request.callback;
  try {
    if (!farReaching.has(code)) return new Captured(request, given, true, MOST_FUNCTIONS);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    farReaching.add(code);
  }
  return new Captured(request, given, new Set());
}

export class Captured {
  readonly knowledge = new Knowledge();
  readonly attempt: Speculation;
  history: History;
  commits = 0;
  committedItems = 0;
  #committer: Committer;
  #hasChangedProgram = false;
  #hasSetVariable = false;
  #hadEffects = false;
  readonly #accumulator: Variable;
  #owners: Set<unknown> | undefined;
  readonly #isOwnedById = new Map<number, boolean>();
  /** For each object among the late items, the commit that last wrote it. */
  readonly #writtenAt = new WeakMap<object, number>();

  /** Throws a Refusal. */
  constructor(
    private readonly request: Request,
    private readonly given: Given,
    private readonly methods: Knowledge['methods'],
    mostFunctions?: number,
  ) {
    const startedAtMs = performance.now();
    const { accumulator = { total: undefined } } = given;
    this.#accumulator = new Variable(
      ACCUMULATOR,
      () => accumulator.total,
      (total) => void (accumulator.total = total),
    );
    this.knowledge.methods = methods === true || new Set(methods);
    this.attempt = this.#capture(this.knowledge, mostFunctions);
    this.#committer = new Committer(this.attempt);
    this.history = this.#newHistory();
    tracer()?.span('snapshot', { name: request.name, bytes: this.attempt.capture.size }, startedAtMs);
  }

  get payload(): Payload {
    return { ...this.attempt.payload, history: this.history.settled };
  }

  /** Whether a running chunk may have read something stale. */
  get hasChanges(): boolean {
    return this.#committer.validator.hasChanges;
  }

  /** Later chunks start from all that has been committed. */
  settle(): void {
    this.#hadEffects ||= this.#committer.hasEffects;
    this.history.settle();
    this.knowledge.hasHistory = true;
    this.attempt.finish();
    this.#committer = new Committer(this.attempt);
  }

  /** A worker that keeps its writes cannot start again with a lesson, so nothing may be left to learn. */
  watchAllOfItems(): void {
    const { knowledge, attempt } = this;
    knowledge.watchesItems = knowledge.byBytes = true;
    for (const name of attempt.capture.names) knowledge.guarded.add(name);
  }

  /** Later chunks start from the first copy. */
  startAgain(): void {
    this.history = this.#newHistory();
    this.#hasSetVariable = false;
    this.settle();
  }

  isStale(packed: PackedItems): boolean {
    if (packed.attempt !== this.attempt) return true;
    const wasWritten = (node: unknown): boolean => (this.#writtenAt.get(node as object) ?? 0) > packed.commits;
    return this.knowledge.watchesItems && packed.capture.nodes.some(wasWritten);
  }

  conflictOf(outcome: Outcome): Conflict | undefined {
    return this.#committer.conflictOf(
      outcome,
      this.#nodesWith(() => ITEM_READ),
    );
  }

  /** Returns why it cannot be committed. It throws what an ordered statement throws. */
  commit(
    outcome: Outcome,
    packed: PackedItems | undefined,
    result: (index: number, value: unknown) => void,
  ): Stop | undefined {
    const firstItem = this.#sharedNodes;
    let writesShared = false;
    const itemAt: NodeAt = (id) => packed!.capture.nodes[id - firstItem];
    const reader = this.#committer.read(outcome, this.#nodesWith(itemAt));
    if (!(reader instanceof OutcomeReader)) return reader;
    this.commits++;
    const takesWrites = (id: number): boolean => {
      if (id >= outcome.graph.firstId) return true;
      if (id >= firstItem) this.#writtenAt.set(itemAt(id) as object, this.commits);
      else writesShared = true;
      const node = reader.nodeAt(id);
      this.#hasSetVariable ||= node instanceof Variable && !node.write;
      const isWanted = id >= firstItem || this.#isOwned(id);
      this.#hasChangedProgram ||= isWanted && id < this.attempt.capture.nodes.length;
      return isWanted;
    };
    this.#committer.apply(outcome, reader, { takesWrites, result }, (id) =>
      id >= firstItem && id < outcome.graph.firstId ? ITEM_WRITTEN : reader.nodeAt(id),
    );
    if (writesShared) this.history.add({ outcome, reader, sharedNodes: firstItem });
    return undefined;
  }

  /** Whether the program has changed the captures since they were copied, as far as that can be told. */
  isOutdated(): boolean {
    if (this.#hasChangedProgram || this.given.accumulator) return false;
    const again = this.#capture(Object.assign(new Knowledge(), { methods: this.methods }));
    const isSame = isDeepStrictEqual(again.payload.snapshot.graph, this.attempt.payload.snapshot.graph);
    again.release();
    return !isSame;
  }

  /** Whether the program could be given what the items have written. Without the loader, it cannot be assigned to. */
  get canBringBack(): boolean {
    return !this.history.isIncomplete && !this.#hasSetVariable;
  }

  /** Whether the items so far have left nothing but their results. */
  get canStartOver(): boolean {
    return (
      !this.given.isEndless &&
      !this.given.accumulator &&
      !this.#hasChangedProgram &&
      !this.#committer.hasEffects &&
      !this.#hadEffects
    );
  }

  bringBack(): void {
    this.history.bringBack((id) => !this.#isOwned(id));
  }

  #newHistory(): History {
    return new History(this.attempt.plan?.statements.map(({ holes }) => holes.length) ?? [], this.given.isEndless);
  }

  get #sharedNodes(): number {
    return this.attempt.capture.nodes.length + this.history.nodes.length;
  }

  /** A worker numbers the captures, then the objects of the history, then a chunk's late items. */
  #nodesWith(itemAt: NodeAt): NodeAt {
    const { nodes } = this.attempt.capture;
    const firstItem = this.#sharedNodes;
    return (id) => {
      if (id < nodes.length) return nodes[id];
      return id < firstItem ? this.history.nodes[id - nodes.length] : itemAt(id);
    };
  }

  /** Whether a node is part of an item or of the accumulator, or was made by an item, whose changes the program gets. */
  #isOwned(id: number): boolean {
    const { nodes, kinds, origins } = this.attempt.capture;
    if (id >= nodes.length) return true;
    const owners = (this.#owners ??= new Set([...(this.given.objects ?? []), this.#accumulator]));
    const below: number[] = [];
    let isOwned: boolean | undefined;
    for (let at = id; isOwned === undefined; at = origins.parents[at]!) {
      below.push(at);
      if (owners.has(nodes[at])) isOwned = true;
      else isOwned = at < 0 || kinds[at] === Kind.Variable ? false : this.#isOwnedById.get(at);
    }
    for (const at of below) this.#isOwnedById.set(at, isOwned);
    return isOwned;
  }

  #capture(knowledge: Knowledge, mostFunctions?: number): Speculation {
    const { callback, method, spreads, pool, origin } = this.request;
    const { objects, number } = this.given;
    const variables = new Variables();
    const work = (capture: Capture, body: number): Work => {
      return { kind: 'call', body, method, spreads, items: objects && capture.root(objects, 'items') };
    };
    const code: Subject['code'] =
      method === 'reduce' ? codeOfCallback(callback, method, variables, this.#accumulator) : { fn: callback };
    const { seed } = settings();
    return new Speculation({ variables, code, work }, knowledge, {
      origin,
      private: this.request.private,
      unchecked: false,
      awaits: false,
      sharesMemory: pool.sharesMemory,
      budgetMs: BUDGET_MS,
      mostFunctions,
      // Apart from the streams of marked loops, which count up from 0.
      random: seed === undefined ? undefined : { seed: mixSeed(seed, -1 - number), offset: 0 },
      onlyRoot: ACCUMULATOR,
    });
  }
}
