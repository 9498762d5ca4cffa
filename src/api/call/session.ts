// A callback that is captured once, and whose items come later: those of a stream, or the calls of a prepared function.
// Each batch of them has a driver of its own, and they run side by side on one snapshot.
import type { Code, Diagnostic } from '../../diagnostics/index.js';
import { CALLS } from '../../runtime/cost-constants.js';
import { LIMITS } from '../../runtime/cost-model.js';
import { reasonOf } from '../../runtime/fallback.js';
import type { JobResult } from '../../runtime/pool/index.js';
import { settings } from '../../settings/index.js';
import type { RoundStart } from '../../speculation/transactions.js';
import type { ChunkValue } from '../../tracking/messages.js';
import { seededEntry } from '../loop/seeding.js';
import { CallModel } from './costs.js';
import { DrivenCall } from './driven-call.js';
import { hasIdentity, ItemsCopy } from './items-copy.js';
import { Items } from './items.js';
import type { Request } from './request.js';
import { hasEffects, type LateItems } from './round.js';
import { CallSnapshot } from './snapshot.js';

const FIRST_SERIAL_BATCHES = 64;

export abstract class LateBatch extends Items {
  readonly values: unknown[] = [];
  /** Of the items as they came, if any has an identity; and how often the heap had been walked by then. */
  copy: { readonly items: ItemsCopy; readonly walks: number } | undefined;
  hasObjects = false;
  readonly first: number;

  constructor(
    readonly session: Session,
    request: Request,
    first: number,
  ) {
    super(request, session.seeded, first, first);
    this.first = first;
  }

  /** A worker has run a chunk of it, which waits for what this returns. */
  abstract received(result: JobResult<ChunkValue>): Promise<void> | undefined;

  /** Copies the item at once. Returns false where it must start another batch. */
  add(item: unknown): boolean {
    const isPlain = this.request.method === 'prepare' ? !(item as unknown[]).some(hasIdentity) : !hasIdentity(item);
    if (!isPlain && !this.hasObjects) {
      if (this.values.length > 0) return false;
      this.hasObjects = true;
      this.copy = this.session.newCopy();
    }
    try {
      if (this.copy?.items.add(item) === false) return false;
    } catch {
      // The driver meets the same refusal when it copies the items again.
      this.copy = undefined;
    }
    this.end = this.first + this.values.push(item);
    return true;
  }
}

export class Session {
  readonly seeded = seededEntry();
  /** How many more batches run on the calling thread. After a fallback workers are tried again, ever more rarely. */
  #serialBatches = settings().off ? Infinity : 0;
  #fallbacks = 0;
  readonly #snapshot: CallSnapshot | undefined;
  /** It is forced, so that no batch pauses the others. Their setbacks are counted here. */
  readonly #model = new CallModel(true);
  /** Whether each item is committed by itself, when its result is asked for. */
  #isOneByOne = false;
  /** How many batches in a row have met a setback that teaches nothing. */
  #setbacks = 0;

  /** Captures the callback at once. Under `strict` it throws where that cannot be done. */
  constructor(private readonly request: Request) {
    if (this.isSerial) return;
    this.#snapshot = new CallSnapshot(request, this.seeded);
    try {
      this.#snapshot.take();
    } catch (error) {
      this.#fallBack(reasonOf(error));
    }
  }

  get isSerial(): boolean {
    return this.#serialBatches > 0;
  }

  get mayWrite(): boolean {
    return this.#snapshot?.mayWrite ?? true;
  }

  newCopy(): LateBatch['copy'] {
    const start = this.isSerial ? undefined : this.#snapshot!.current;
    return start && { items: new ItemsCopy(start), walks: this.#snapshot!.walks };
  }

  /** It throws what an item throws. */
  async run(batch: LateBatch): Promise<void> {
    if (!this.isSerial) await this.#drive(batch);
    if (batch.left === 0) return;
    try {
      await batch.runHere(Infinity);
    } finally {
      this.#snapshot?.noteOwnItem();
      if (this.isSerial) this.#serialBatches--;
    }
  }

  close(): void {
    this.#serialBatches = Infinity;
    this.#snapshot?.close({ isReusable: false });
  }

  async #drive(batch: LateBatch): Promise<void> {
    const call = new DrivenCall(batch, {
      snapshot: this.#snapshot!,
      model: this.#model,
      lateItems: (start) => this.#lateItemsOf(batch, start),
      isSerial: () => this.isSerial,
      beforeCommit: (result) => {
        this.#noteChunk(result);
        return batch.received(result);
      },
    });
    const reason = await call.run();
    if (this.isSerial) return;
    if (reason) return this.#fallBack(reason);
    const obstacle = call.obstacle ?? call.conflict;
    this.#setbacks = obstacle ? this.#setbacks + 1 : 0;
    if (this.#setbacks >= LIMITS.setbacksOfOneCause) this.#fallBack(obstacle!);
  }

  #noteChunk({ range, workerMs, value: { outcome } }: JobResult<ChunkValue>): void {
    const { method, force, strict, timeoutMs } = this.request;
    if (method !== 'stream' || !outcome || !hasEffects(outcome)) return;
    this.#isOneByOne = true;
    const count = range.end - range.start;
    const needsWorkers = force || strict || timeoutMs !== undefined;
    if (!needsWorkers && workerMs < count * CALLS.loneItemMs) this.close();
  }

  #lateItemsOf(batch: LateBatch, start: RoundStart): LateItems | undefined {
    const { first, values } = batch;
    const terms = { isOneByOne: this.#isOneByOne };
    if (!batch.hasObjects) return { ...terms, input: { first, values } };
    if (!batch.copy?.items.fits(start) || batch.copy.walks !== this.#snapshot!.walks) {
      batch.copy = this.newCopy()!;
      for (const item of values) batch.copy.items.add(item);
    }
    const copy = batch.copy.items;
    if (copy.reachesUnused) return void this.#snapshot!.takeAll();
    return copy.isAheadOfSnapshot
      ? undefined
      : { ...terms, copy, input: { first, ...copy.finished, areWatched: copy.areWatched } };
  }

  /** Under `strict` it throws, and later items are still tried on the workers. */
  #fallBack(reason: Diagnostic<Code>): void {
    this.request.site.fallBack(reason, this.request.strict);
    this.#serialBatches = FIRST_SERIAL_BATCHES * 8 ** this.#fallbacks++;
    this.#setbacks = 0;
    this.#snapshot?.close({ isReusable: false });
  }
}
