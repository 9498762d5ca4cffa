// The rounds of one marked loop or library call. Each chunk is a transaction on a snapshot that the workers keep.
import type { KnownItem } from '../heap/digest.js';
import { CodeNotReady, isCodeReady, withoutWaiting } from '../heap/outlines.js';
import { Outdated } from '../heap/resident.js';
import type { Tape } from '../heap/tape.js';
import { Variables } from '../heap/variables.js';
import type { Range } from '../protocol/work.js';
import { LIMITS } from '../runtime/cost-model.js';
import type { Broadcast, JobResult, Pool } from '../runtime/pool/index.js';
import { weigh } from '../runtime/pool/weigh.js';
import { ProgramError, type Round, type RoundRequest, type Setback } from '../runtime/workload.js';
import { OutcomeReader } from '../tracking/commit/outcome-reader.js';
import type { TransactionInput, ChunkValue, Delta } from '../tracking/messages.js';
import { Committer, type NodeAt } from './committer.js';
import type { Knowledge } from './knowledge.js';
import { addOwnChanges } from './own-changes.js';
import { setbackOfConflict, setbackOfInvalidation, setbackOfStop } from './setbacks.js';
import type { Sliced } from './slices/index.js';
import { Speculation } from './speculation.js';
import type { SnapshotTerms, Subject } from './subject.js';

/** The next iterations of a loop or a call, numbered from 0. */
export interface Batch {
  readonly count: number;
  readonly subject: Subject;
  /** After the main thread has run some: whether the one that it would run next is really this one. */
  isAt?(position: number): boolean;
  /** Where the next items must have arrived before they can be confirmed, and have not: a promise that they have. */
  awaitItems?(count: number): Promise<void> | undefined;
  /** For iterations that are not committed one after another. It may throw a Refusal. */
  committerFor?(speculation: Speculation): Committer;
  /** Called before the next iterations are committed. It may throw a Refusal. */
  confirm?(count: number): void;
  result?(iteration: number, value: unknown): void;
  /** These have been committed, and the serial code is to go on after them. */
  skip(range: Range): void;
}

export interface TransactionTerms extends Omit<SnapshotTerms, 'sharesMemory' | 'budgetMs' | 'budgetBytes'> {
  /** How many iterations of the entry came before the round. */
  readonly before: number;
  /** Whether each chunk is to bring its part of the large arrays, as on a cluster. */
  readonly slices: boolean;
  /** Asked where the main thread has run iterations: why nothing may be committed now. */
  obstacle?(): Setback | undefined;
}

/** What the workers of one pool have been sent. */
class Sent {
  readonly broadcast: Broadcast;
  version = 0;
  /** Under `perWorker`: the payload's first iteration, which the main thread runs and each worker repeats. */
  knownItem: KnownItem | undefined;
  /** The latest, which also let a worker that replaces a dead one catch up. */
  readonly #deltas: { readonly delta: Delta; readonly bytes: number }[] = [];
  #bytes = 0;
  /** The version that each worker is known to have. */
  readonly #versions = new Map<number, number>();

  constructor(
    readonly pool: Pool,
    speculation: Speculation,
    readonly sliced: Sliced | undefined,
  ) {
    this.broadcast = pool.broadcast('transaction', sliced?.payload ?? speculation.payload);
  }

  add(delta: Delta): void {
    const bytes = weigh(delta);
    this.#deltas.push({ delta, bytes });
    this.#bytes += bytes;
    this.version = delta.version;
    const { count, bytes: mostBytes } = LIMITS.keptDeltas;
    while (this.#deltas.length > count || (this.#deltas.length > 1 && this.#bytes > mostBytes))
      this.#bytes -= this.#deltas.shift()!.bytes;
  }

  /** A worker that lacks an earlier one too says so, and a new payload follows. */
  deltasFor(worker: number): Delta[] {
    const known = this.#versions.get(worker) ?? 0;
    return this.#deltas.filter(({ delta }) => delta.version > known).map(({ delta }) => delta);
  }

  noteAnswer(worker: number): void {
    this.#versions.set(worker, this.version);
  }
}

/** What a round starts from. */
export interface RoundStart {
  readonly batch: Batch;
  readonly speculation: Speculation;
  readonly sent: Sent;
  readonly terms: TransactionTerms;
  readonly isFresh: boolean;
}

export class Transactions {
  #speculation: Speculation | undefined;
  #sent: Sent | undefined;

  constructor(readonly knowledge: Knowledge) {}

  /** The next round of a marked loop, where `catchUp` allows one. */
  round(...given: Parameters<Transactions['catchUp']>): Round<ChunkValue> | undefined {
    const start = this.catchUp(...given);
    return start && new TransactionRound(start);
  }

  /** Brings the workers up to date with the program. `batchOf` may be called twice. Undefined if its batch is empty, its code is still being analysed, or the main thread must run the first iteration. Throws a Refusal. */
  catchUp(
    batchOf: (variables: Variables) => Batch,
    request: RoundRequest,
    given: TransactionTerms,
  ): RoundStart | undefined {
    const { pool, budgetMs, budgetBytes } = request;
    if (!request.mayWait && !isCodeReady()) return undefined;
    const terms = { ...given, sharesMemory: pool.sharesMemory, budgetMs, budgetBytes };
    const { factor, nodes, bytes } = LIMITS.waste;
    const kept = this.#speculation;
    const isReusable = kept && !this.#sent?.sliced && kept.terms.sharesMemory === pool.sharesMemory;
    if (!isReusable || kept.capture.waste(nodes, bytes) > factor) this.release();
    try {
      const variables = this.#speculation?.subject.variables ?? new Variables();
      const batch = batchOf(variables);
      if (batch.count === 0) return undefined;
      const bringUpToDate = (): boolean => this.#bringUpToDate(batch, terms, pool);
      const isFresh = request.mayWait ? bringUpToDate() : withoutWaiting(bringUpToDate);
      const wasRecording = terms.perWorker?.stopRecording() ?? false;
      if (isFresh && terms.perWorker && !terms.hasLateItems)
        return void (this.#sent!.knownItem = terms.perWorker.startRecording());
      return { batch, speculation: this.#speculation!, sent: this.#sent!, terms, isFresh: isFresh || wasRecording };
    } catch (error) {
      const wasUpdating = this.#speculation !== undefined;
      this.release();
      if (error instanceof CodeNotReady) return undefined;
      if (error instanceof Outdated && wasUpdating) return this.catchUp(batchOf, request, given);
      throw error;
    }
  }

  /**
   * For a library call, whose callback must not see what the program has done since: sends the workers what has been
   * learnt, and nothing else. Undefined where only `catchUp` will do. Throws a Refusal.
   */
  withKnowledge(last: RoundStart): RoundStart | undefined {
    const { speculation, sent, terms } = last;
    if (!speculation.hasSamePlan) return undefined;
    if (!speculation.hasLearnt) return last;
    // The item that each worker repeats belongs to the state before it.
    if ((terms.perWorker && !terms.hasLateItems) || !speculation.applyKnowledge()) return undefined;
    sent.broadcast.release();
    this.#sent = new Sent(sent.pool, speculation, undefined);
    return { ...last, sent: this.#sent, isFresh: true };
  }

  /** Lets go of the snapshot, here and on the workers. */
  release(): void {
    this.#sent?.broadcast.release();
    this.#speculation?.release();
    this.#sent = this.#speculation = undefined;
  }

  /** Returns whether the workers get a new payload. */
  #bringUpToDate({ subject, count }: Batch, terms: SnapshotTerms & TransactionTerms, pool: Pool): boolean {
    const sent = this.#sent;
    const delta = this.#speculation?.update(subject, terms, sent!.pool !== pool);
    if (delta) {
      sent!.add(delta);
      return false;
    }
    const isFirst = !this.#speculation;
    const speculation = (this.#speculation ??= new Speculation(subject, this.knowledge, terms));
    const { sliceUp } =
      terms.slices && isFirst ? (require('./slices/index.js') as typeof import('./slices/index.js')) : {};
    sent?.broadcast.release();
    this.#sent = new Sent(pool, speculation, sliceUp?.(speculation, count));
    return true;
  }
}

export class TransactionRound implements Round<ChunkValue> {
  readonly count: number;
  readonly isFresh: boolean;
  job: Round['job'];
  protected readonly speculation: Speculation;
  protected readonly committer: Committer;
  private readonly batch: Batch;
  private readonly sent: Sent;
  private readonly terms: TransactionTerms;

  constructor({ batch, speculation, sent, terms, isFresh }: RoundStart, nodeAt?: NodeAt) {
    this.batch = batch;
    this.speculation = speculation;
    this.sent = sent;
    this.terms = terms;
    this.isFresh = isFresh;
    this.count = batch.count;
    this.job = { broadcast: sent.broadcast, retries: 1, race: !terms.unchecked, sameEngine: true };
    this.committer = batch.committerFor?.(speculation) ?? new Committer(speculation, nodeAt);
  }

  inputFor(range: Range, worker: number, limitMs?: number): { input: TransactionInput } {
    const { sent } = this;
    // The first chunk has nothing before it that could make it stale.
    const suspectAfterMs = this.speculation.knowledge.maySpin && range.start > 0 ? LIMITS.suspectAfterMs : undefined;
    return {
      input: {
        version: sent.version,
        deltas: sent.deltasFor(worker),
        slices: sent.sliced?.slicesFor(range),
        limitMs,
        suspectAfterMs,
        knownItem: sent.knownItem,
      },
    };
  }

  receive({ worker, range, value: { stop } }: JobResult<ChunkValue>): Setback | undefined {
    if (stop?.kind !== 'outdated') this.sent.noteAnswer(worker);
    if (stop?.kind === 'suspect') return this.#setbackOfSuspect(stop.reads, range);
    const setback = stop && setbackOfStop(this.speculation, stop);
    // That worker is of no more use on this payload, whatever becomes of the setback.
    if (setback?.extent === 'round') this.speculation.knowledge.revision++;
    return setback;
  }

  catchUp(position: number): Setback | undefined {
    const { batch, speculation, terms } = this;
    if (batch.isAt?.(position) === false) return LOST_PLACE;
    const obstacle = terms.obstacle?.();
    if (obstacle) return obstacle;
    const invalidation = addOwnChanges(speculation, this.committer.validator);
    return invalidation && setbackOfInvalidation(speculation, invalidation, terms.before + position);
  }

  validate({ range, value: { outcome } }: JobResult<ChunkValue>): Setback | undefined {
    const conflict = this.committer.conflictOf(outcome!);
    return conflict && setbackOfConflict(this.speculation, conflict, this.terms.before + range.start);
  }

  awaitItems({ range }: JobResult<ChunkValue>): Promise<void> | undefined {
    return this.batch.awaitItems?.(range.end - range.start);
  }

  commit({ range, value: { outcome, numbers } }: JobResult<ChunkValue>): Setback | undefined {
    const { batch } = this;
    const reader = this.committer.read(outcome!);
    if (!(reader instanceof OutcomeReader)) return setbackOfStop(this.speculation, reader);
    batch.confirm?.(range.end - range.start);
    try {
      this.committer.apply(outcome!, reader, (iteration, value) => batch.result?.(iteration, value));
    } catch (thrown) {
      throw new ProgramError(thrown);
    }
    numbers?.forEach((value, at) => batch.result!(range.start + at, value));
    batch.skip(range);
    return undefined;
  }

  suspect(): boolean {
    return (this.speculation.knowledge.maySpin = this.committer.hasCommitted);
  }

  close(isComplete: boolean): void {
    if (isComplete) this.sent.sliced?.remember();
  }

  #setbackOfSuspect(reads: Tape, range: Range): Setback {
    const { speculation, terms } = this;
    const changes = { words: new Float64Array(0), tags: new Uint8Array(0), texts: [] };
    const conflict = this.committer.validator.check({ reads, changes }, this.committer.nodeAt);
    speculation.knowledge.maySpin = !!conflict;
    return conflict ? setbackOfConflict(speculation, conflict, terms.before + range.end) : ONLY_SLOW;
  }
}

const ONLY_SLOW: Setback = {
  cause: 'slow chunk',
  extent: 'round',
  learn: () => true,
  explain: () => ({ code: 'workers-failed', message: 'A chunk did not end.' }),
};

const LOST_PLACE: Setback = {
  cause: 'place',
  extent: 'round',
  explain: () => ({ code: 'changed-counter', message: 'The body changes which iterations are still to come.' }),
};
