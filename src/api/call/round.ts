// A round of a library call. The program and other calls run while it does, so before a chunk is committed the places
// that the callback changes are compared with the live heap. What it only reads may have moved on.
import type { Range } from '../../protocol/work.js';
import { CALLS } from '../../runtime/cost-constants.js';
import type { JobResult } from '../../runtime/pool/index.js';
import { ProgramError, type Setback } from '../../runtime/workload.js';
import { addChangesOf, addDifference } from '../../speculation/own-changes.js';
import { TransactionRound, type Batch, type RoundStart } from '../../speculation/transactions.js';
import { accessesOf } from '../../tracking/commit/validator.js';
import {
  FILES,
  type ChunkItems,
  type ChunkValue,
  type Outcome,
  type TransactionInput,
} from '../../tracking/messages.js';
import type { ItemsCopy } from './items-copy.js';
import type { Items } from './items.js';
import type { CallSnapshot } from './snapshot.js';
import { withCallersStack } from './wording.js';

/** Items that travel with their chunks. */
export interface LateItems {
  readonly input: ChunkItems;
  /** Missing where they are all primitives. */
  readonly copy?: ItemsCopy | undefined;
  /** Whether each is a chunk of its own. Otherwise they are one. */
  readonly isOneByOne: boolean;
}

/** Nothing is wrong with the callback: the items run again, on the snapshot as it is then. */
const AGAIN: Setback = {
  cause: 'again',
  extent: 'round',
  learn: () => true,
  explain: () => ({ code: 'carried-dependence', message: 'What the callback changes keeps changing under it.' }),
};

/** Whether committing it does anything but give results. */
export function hasEffects({ hasEffects, written, changes }: Outcome): boolean {
  return !!hasEffects || written!.length > 0 || changes.words.length > 0;
}

export class CallRound extends TransactionRound {
  /** Why an item must run on the calling thread, and why a chunk was stale. */
  obstacle: Setback | undefined;
  conflict: Setback | undefined;
  /** Of the item at which it stopped: whether it threw, and whether here it finds the program changed since the call. */
  hasThrown = false;
  showsLaterState = false;
  readonly #first: number;
  /** The index of an item that has thrown, and what it threw. */
  #thrown: { readonly index: number; value?: unknown } | undefined;

  constructor(
    private readonly snapshot: CallSnapshot,
    private readonly start: RoundStart,
    private readonly items: Items,
    private readonly late?: LateItems,
  ) {
    const { nodes } = start.speculation.capture;
    const first = items.next;
    const batch: Batch = {
      count: items.left,
      subject: start.batch.subject,
      result: (iteration, value) => this.#take(first + iteration, value),
      skip: () => {},
    };
    super({ ...start, batch, terms: { ...start.terms, before: first }, isFresh: snapshot.takeFreshness() }, (id) =>
      id < nodes.length ? nodes[id] : late?.copy?.nodes[id - nodes.length],
    );
    this.#first = first;
    const { timeoutMs } = items.request;
    const ends = (): number[] =>
      late!.isOneByOne ? Array.from({ length: batch.count }, (_, at) => at + 1) : [batch.count];
    if (late) this.job = { ...this.job, bounds: ends(), race: false };
    // A chunk starts items only during its first slice, and may run those twice, so none is stopped before its time.
    if (timeoutMs !== undefined)
      this.job = { ...this.job, retries: 0, timeoutMs: timeoutMs * (1 + 2 * CALLS.timeoutSlice) };
  }

  get #isStale(): boolean {
    return this.snapshot.current !== this.start;
  }

  override inputFor(range: Range, worker: number): { input: TransactionInput } {
    const { timeoutMs } = this.items.request;
    // No worker has this version, so none spends time on the chunk.
    if (this.#isStale) return { input: { version: -1, deltas: [] } };
    return {
      input: {
        ...super.inputFor(range, worker).input,
        skipped: this.#first - this.start.terms.before,
        items: this.late?.input,
        sliceMs: timeoutMs && timeoutMs * CALLS.timeoutSlice,
        keepsErrors: this.snapshot.keepsErrors,
      },
    };
  }

  override receive(result: JobResult<ChunkValue>): Setback | undefined {
    if (this.#isStale) return AGAIN;
    const { stop } = result.value;
    const { snapshot } = this;
    const runsHere = stop?.kind === 'exit' || stop?.kind === 'refused';
    // A server cannot afford this comparison for each call that fails.
    this.showsLaterState = runsHere && this.items.request.method !== 'prepare' && this.#wouldSeeLaterState();
    if (this.showsLaterState && stop?.kind === 'exit' && !snapshot.keepsErrors) {
      snapshot.keepsErrors = true;
      return AGAIN;
    }
    this.hasThrown = stop?.kind === 'exit' && stop.message !== undefined;
    if (stop?.kind === 'suspect') this.snapshot.outdate();
    return this.#noted(super.receive(result));
  }

  override validate(result: JobResult<ChunkValue>): Setback | undefined {
    const { speculation, snapshot, late } = this;
    const { range, value } = result;
    const outcome = value.outcome!;
    if (this.#isStale) return AGAIN;
    // A stream's consumer runs between two items, and may not want the next.
    if (late && range.end - range.start > 1 && hasEffects(outcome)) return AGAIN;
    speculation.subject.variables.reread();
    this.#addOthersChanges(outcome);
    // Statements that are not plain are tracked as they run.
    const mayHaveChanged = outcome.hasEffects && speculation.use.isPlain;
    const setback = super.validate(result) ?? (mayHaveChanged && !speculation.hasSameOrdering ? AGAIN : undefined);
    if (setback) snapshot.outdate();
    return this.#noted(setback);
  }

  override commit(result: JobResult<ChunkValue>): Setback | undefined {
    const { items, snapshot } = this;
    const { range, value } = result;
    if (value.threw) this.#thrown = { index: this.#first + range.end - 1 };
    snapshot.hasOnlyRead &&= !hasEffects(value.outcome!);
    const setback = items.changing(() => super.commit(result));
    if (setback) return this.#noted(setback);
    items.request.site.iterations += range.end - range.start;
    items.next = this.#thrown?.index ?? this.#first + range.end;
    if (this.#thrown) throw new ProgramError(withCallersStack(this.#thrown.value, items.request.site.origin));
    try {
      items.advanced();
    } catch (thrown) {
      throw new ProgramError(thrown);
    }
    return undefined;
  }

  override suspect(): boolean {
    const mayBeStale = this.snapshot.written.size > 0 || this.#isStale;
    if (mayBeStale && !this.#isStale) this.snapshot.outdate();
    return (this.speculation.knowledge.maySpin = mayBeStale);
  }

  #take(index: number, value: unknown): void {
    if (index === this.#thrown?.index) this.#thrown.value = value;
    else this.items.take(index, value);
  }

  #noted(setback: Setback | undefined): Setback | undefined {
    if (!setback) return undefined;
    this.snapshot.noteSetback();
    if (setback.extent === 'iteration' || this.showsLaterState) this.obstacle = setback;
    if (setback.extent === 'chunk') this.conflict = setback;
    return setback;
  }

  /** Whether an item that ran here would find its captures other than they were at the call. */
  #wouldSeeLaterState(): boolean {
    const { capture, subject } = this.speculation;
    if (!this.snapshot.hasOnlyRead) return false;
    subject.variables.reread();
    return capture.comparer.differencesOf(capture.reached, (id) => !capture.unread.has(id)).length > 0;
  }

  /** Tells the validator how the nodes that the chunk read, and that the callback writes, differ from their copies. */
  #addOthersChanges(outcome: Outcome): void {
    const { speculation, committer, late } = this;
    const { written } = this.snapshot;
    const firstLate = speculation.capture.nodes.length;
    const noteWritten = (id: number): unknown => id !== FILES && id < firstLate && written.add(id);
    outcome.written!.forEach(noteWritten);
    for (const { id } of accessesOf(outcome.changes, committer.nodeAt)) noteWritten(id);
    if (written.size === 0 && !late?.copy) return;
    const [captured, brought] = [new Set<number>(), new Set<number>()];
    for (const { id } of accessesOf(outcome.reads, committer.nodeAt)) {
      if (written.has(id)) captured.add(id);
      else if (id >= firstLate) brought.add(id - firstLate);
    }
    if (captured.size > 0) addChangesOf(speculation, committer.validator, captured);
    for (const difference of late?.copy?.comparer.differencesOf([...brought], () => true) ?? [])
      addDifference(committer.validator, late!.copy!, difference, 1);
  }
}
