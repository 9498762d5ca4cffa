// The rest of a list that is too much for the calling thread.
import { ACCUMULATOR } from '../../compiler/body.js';
import type { Code, Diagnostic } from '../../diagnostics/index.js';
import type { Capture } from '../../heap/capture.js';
import { Variable } from '../../heap/variables.js';
import { CALLS } from '../../runtime/cost-constants.js';
import { reasonOf } from '../../runtime/fallback.js';
import { withTestedAdvice } from '../../speculation/advice.js';
import { CallModel, captureBudgetMs, type CallbackCosts } from './costs.js';
import { DrivenCall } from './driven-call.js';
import { now, type Items } from './items.js';
import { CallSnapshot, type KnownItems } from './snapshot.js';

export interface CallList extends Items {
  readonly list: unknown[];
  total: unknown;
}

export class ListOnWorkers implements KnownItems {
  readonly accumulator: Variable;
  readonly #snapshot: CallSnapshot;
  #refusal: Diagnostic<Code> | undefined;

  constructor(
    private readonly items: CallList,
    private readonly costs: CallbackCosts,
  ) {
    this.accumulator = new Variable(
      ACCUMULATOR,
      () => items.total,
      (total) => void (items.total = total),
    );
    this.#snapshot = new CallSnapshot(items.request, items.seeded, this);
  }

  get next(): number {
    return this.items.next;
  }

  addTo(capture: Capture): { items: number; offset: number } {
    return { items: capture.root(this.items.list, 'items'), offset: this.next };
  }

  /**
   * Takes the snapshot. `restMs` is what the items would take here, if that is known. Returns false where running them
   * here at once has turned out to be quicker.
   */
  capture(restMs: number | undefined): boolean {
    const { costs } = this;
    const budgetMs = captureBudgetMs(restMs);
    try {
      this.#snapshot.take(budgetMs);
      costs.reachesList ||= this.#mayReachList();
      return true;
    } catch (error) {
      this.#refusal = reasonOf(error);
      if (this.#refusal.code !== 'snapshot-too-large' || (restMs ?? Infinity) > CALLS.longestBlockMs) return true;
      costs.captureMs = budgetMs;
      return false;
    }
  }

  async run(): Promise<void> {
    const { items } = this;
    const { site, pool, strict } = items.request;
    let reason = this.#refusal;
    try {
      reason ??= await this.#drive();
      if (reason) reason = withTestedAdvice(reason, pool);
    } finally {
      this.#snapshot.close({ isReusable: !reason });
    }
    if (!reason) return;
    site.fallBack(reason, strict);
    this.costs.noteFallback();
    await items.runHere(Infinity);
  }

  /** In the place of `run`, where a kernel has run the items. */
  close(): void {
    this.#snapshot.close({ isReusable: !this.#refusal });
  }

  #mayReachList(): boolean {
    const { list } = this.items;
    const speculation = this.#snapshot.current?.speculation;
    if (!speculation) return true;
    const { capture, use } = speculation;
    return capture.shared.has(capture.find(list)!) || use.claims.some(({ node }) => node === list);
  }

  async #drive(): Promise<Diagnostic<Code> | undefined> {
    const { items, costs } = this;
    const { force, strict } = items.request;
    const snapshot = this.#snapshot;
    const [startedAtMs, isFresh] = [now(), snapshot.current?.isFresh ?? true];
    const done = { count: 0, ms: 0 };
    const call = new DrivenCall(items, {
      snapshot,
      model: new CallModel(force || strict),
      beforeCommit: ({ range, workerMs, value }) => {
        costs.returnsPromises ||= !!value.hasAwaited;
        done.count += range.end - range.start;
        done.ms += workerMs;
      },
    });
    const reason = (await call.run()) ?? call.obstacle;
    costs.noteWorkers(done.count, done.ms, now() - startedAtMs + costs.captureMs, isFresh);
    return reason;
  }
}
