// The snapshot on which a library call's items run. The program runs on meanwhile, so the snapshot is brought up to
// date only where the callback's own changes call for that.
import { setTimeout } from 'node:timers';
import type { Capture } from '../../heap/capture.js';
import { reasonOfReplaced, replacedCoreBuiltIn } from '../../heap/originals.js';
import type { PerWorker } from '../../heap/per-worker.js';
import type { Variable, Variables } from '../../heap/variables.js';
import { spareBytes } from '../../backends/capacity.js';
import { tracer } from '../../report/index.js';
import { CALLS } from '../../runtime/cost-constants.js';
import { Refusal } from '../../runtime/refusal.js';
import { codeOfCallback } from '../../speculation/callback.js';
import { Knowledge } from '../../speculation/knowledge.js';
import { holdersIn } from '../../speculation/paths.js';
import { Transactions, type Batch, type RoundStart } from '../../speculation/transactions.js';
import type { Work } from '../../tracking/messages.js';
import type { SeededEntry } from '../loop/seeding.js';
import type { CallbackCosts } from './costs.js';
import { now } from './items.js';
import type { Request } from './request.js';

/** The items of a call that has them all at its start. */
export interface KnownItems {
  readonly accumulator: Variable;
  /** Adds the list to the capture. Returns its node, and the index of the next item. */
  addTo(capture: Capture): { readonly items: number; readonly offset: number };
  readonly next: number;
}

/** What the last call of a callback has left for the next. */
interface Kept {
  /** The options that a snapshot depends on. */
  readonly options: string;
  readonly knowledge: Knowledge;
  /** Whether what the callback's paths do not lead to may be left behind. */
  leavesUnused: boolean;
  hasBeenTaken?: boolean;
  perWorker?: { readonly callback: object; readonly clause: PerWorker };
  idle?: { readonly transactions: Transactions; readonly uses: number } | undefined;
  timer?: NodeJS.Timeout;
}

const keptByCallback = new WeakMap<CallbackCosts, Kept>();
let spare = { bytes: 0, untilMs: 0 };

export class CallSnapshot {
  /** The nodes that committed chunks have written since the last walk of the heap. */
  readonly written = new Set<number>();
  /** Counts the walks. */
  walks = 0;
  /** Whether the callback is known to have changed nothing, here or on a worker. */
  hasOnlyRead = true;
  /** Whether what the callback throws comes from the workers. Otherwise the item runs again here, for an exact stack. */
  keepsErrors: boolean;
  readonly perWorker: PerWorker | undefined;
  readonly #kept: Kept;
  readonly #transactions: Transactions;
  readonly #uses: number;
  #start: RoundStart | undefined;
  #isFresh = false;
  #hadSetback = false;

  /** Throws a ParforError for a `perWorker` that names nothing. */
  constructor(
    private readonly request: Request,
    private readonly seeded: SeededEntry | undefined,
    private readonly known?: KnownItems,
  ) {
    const { site, source, callback, method, perWorker } = request;
    const costs = site.costsOf(source);
    const options = JSON.stringify([method, request.private, perWorker]);
    if (keptByCallback.get(costs)?.options !== options)
      keptByCallback.set(costs, { options, knowledge: new Knowledge(), leavesUnused: true });
    const kept = (this.#kept = keptByCallback.get(costs)!);
    if (perWorker.length > 0 && kept.perWorker?.callback !== callback) {
      const { perWorkerOfCallback } =
        require('../../speculation/per-worker.js') as typeof import('../../speculation/per-worker.js');
      kept.perWorker = {
        callback,
        clause: perWorkerOfCallback(callback, perWorker, request.onCluster ? undefined : request.pool),
      };
      dropIdle(kept);
    }
    this.perWorker = kept.perWorker?.clause;
    this.keepsErrors = method === 'prepare';
    this.#transactions = kept.idle?.transactions ?? new Transactions(kept.knowledge);
    this.#uses = (kept.idle?.uses ?? 0) + 1;
    kept.idle = undefined;
  }

  /** What chunks run on now. Undefined if the heap must be walked first. */
  get current(): RoundStart | undefined {
    return this.#start;
  }

  /** Whether the callback's text, or what it has done, shows that it changes anything. */
  get mayWrite(): boolean {
    if (!this.#start) return true;
    const { setup, cells, plan } = this.#start.speculation;
    return setup.watchesUnknown || setup.watched.size + cells.size + (plan?.statements.length ?? 0) > 0;
  }

  /** The callback's own changes have left the snapshot behind. Chunks that are running on it will be dropped. */
  outdate(): void {
    this.#start = undefined;
  }

  /** An item runs on the calling thread, where its writes are not tracked. */
  noteOwnItem(): void {
    this.hasOnlyRead = false;
    this.outdate();
  }

  /** An item has led to an object of which the snapshot has only a part. */
  takeAll(): void {
    this.#kept.leavesUnused = false;
  }

  noteSetback(): void {
    this.#hadSetback = true;
  }

  /** True for the first round after the workers have been sent a payload. */
  takeFreshness(): boolean {
    const isFresh = this.#isFresh;
    this.#isFresh = false;
    return isFresh;
  }

  /** Undefined if the calling thread must first run the item that `perWorker` has workers repeat. Throws a Refusal. */
  ready(budgetMs: number = CALLS.longestCaptureMs): RoundStart | undefined {
    const last = this.#start;
    if (last && !this.#hadSetback) return last;
    this.#start = undefined;
    this.#hadSetback = false;
    const replaced = replacedCoreBuiltIn();
    if (replaced !== undefined) throw new Refusal(reasonOfReplaced(replaced));
    const start = (last && this.written.size === 0 && this.#transactions.withKnowledge(last)) || this.#walk(budgetMs);
    this.#isFresh ||= start !== last && !!start?.isFresh;
    return (this.#start = start);
  }

  /** As `ready`, for the time of the call itself, before the driver has started. */
  take(budgetMs?: number): void {
    const { site, pool, source } = this.request;
    const startedAtMs = now();
    try {
      if (replacedCoreBuiltIn() === undefined) pool.warm('transaction');
      this.ready(budgetMs);
    } finally {
      // The first snapshot also pays for loading parfor's own code, and for parsing the program's.
      if (this.#kept.hasBeenTaken) site.costsOf(source).captureMs = now() - startedAtMs;
      this.#kept.hasBeenTaken = true;
      site.figures.costs.captureMs += now() - startedAtMs;
      tracer()?.span('snapshot', { name: site.name }, startedAtMs);
    }
  }

  /** The next call of the same callback, if it comes soon, sends the workers only what has changed. */
  close({ isReusable }: { isReusable: boolean }): void {
    const kept = this.#kept;
    this.outdate();
    if (!isReusable || kept.idle || this.#uses >= CALLS.snapshotUses || kept.perWorker?.clause !== this.perWorker)
      return this.#transactions.release();
    kept.idle = { transactions: this.#transactions, uses: this.#uses };
    kept.timer = kept.timer?.refresh() ?? dropLater(kept);
  }

  #walk(budgetMs: number): RoundStart | undefined {
    const { request, known, seeded } = this;
    const { pool, site } = request;
    const before = known?.next ?? 0;
    this.walks++;
    this.written.clear();
    if (now() > spare.untilMs) spare = { bytes: spareBytes(), untilMs: now() + CALLS.memoryLookMs };
    return this.#transactions.catchUp(
      (variables) => this.#batchFor(variables),
      { pool, isShared: false, mayWait: true, most: Infinity, budgetMs, budgetBytes: spare.bytes },
      {
        origin: site.origin,
        private: request.private,
        perWorker: this.perWorker,
        unchecked: false,
        awaits: true,
        random: seeded && { seed: seeded.seed, offset: before },
        before,
        slices: false,
        takesOwnMethods: true,
        hasLateItems: !known,
      },
    );
  }

  /** Each round puts its own items in the place of this batch's. */
  #batchFor(variables: Variables): Batch {
    const { known } = this;
    const { callback, method } = this.request;
    const work = (capture: Capture, body: number): Work => {
      return { kind: 'call', body, method, ...(known?.addTo(capture) ?? { items: undefined, offset: 0 }) };
    };
    const like = method === 'stream' || method === 'prepare' ? 'map' : method;
    const code = codeOfCallback(callback, like, variables, known?.accumulator, true);
    const holders = 'body' in code && this.#kept.leavesUnused ? holdersIn(code.body, code.scope) : undefined;
    return { count: Infinity, subject: { variables, code, work, holders }, skip() {} };
  }
}

function dropLater(kept: Kept): NodeJS.Timeout {
  return setTimeout(() => dropIdle(kept), CALLS.keepSnapshotMs).unref();
}

function dropIdle(kept: Kept): void {
  kept.idle?.transactions.release();
  kept.idle = undefined;
}
