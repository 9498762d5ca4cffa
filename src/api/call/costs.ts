// Where a library call's items run. Its callback must see the program as it was at the call, so the calling thread
// either runs them all before the call returns, or copies what they need and leaves them to the workers.
import { CALLS, WINDOW_GROWTH, WINDOW_MS, WINDOW_SHARE } from '../../runtime/cost-constants.js';
import { CostModel } from '../../runtime/cost-model.js';

/** A loop, or a call of anything but a built-in that is quick whatever it is given. */
const MAY_BE_LONG = /\b(for|while|new)\b|`|(?<!\bMath\.\w+|\b(if|function|return|String|Number)\s*)(?<=[\w$\])]\s*)\(/;

const toStore: (() => void)[] = [];

/** What the calls of one callback, from one place, have shown. */
export class CallbackCosts {
  /** As last measured, on either side. */
  msPerItem: number | undefined;
  /** The program runs while such a callback waits, so only on a copy does it see the program as it was. */
  returnsPromises = false;
  /** Whether the callback was last seen to reach the list of its items. */
  reachesList = false;
  /** The time of all its items so far. */
  totalMs = 0;
  /** The calling thread's time for the last snapshot. */
  captureMs = 0;
  #shortCallsPausedUntilMs = 0;
  #fallbacks = 0;
  #serialCalls = 0;
  /** Under which an earlier run of the program may have left `msPerItem`. Set once that has been looked for. */
  #key: string | undefined;

  constructor(
    private readonly file: string,
    private readonly source: string,
  ) {}

  /** Whether the next call may try the workers. After a fallback calls do so ever more rarely, as the data may differ. */
  mayTryWorkers(): boolean {
    return --this.#serialCalls < 0;
  }

  noteFallback(): void {
    this.#serialCalls = 8 ** this.#fallbacks++ - 1;
  }

  /** Whether the calling thread can afford to run the first of so many items in order to time it. */
  mayTime(count: number): boolean {
    const { source } = this;
    if (this.returnsPromises || source.startsWith('async')) return false;
    if (this.msPerItem !== undefined) return this.msPerItem < CALLS.longItemMs;
    if (count > CALLS.fewItems || !MAY_BE_LONG.test(source.slice(source.search(/=>|\{/)))) return true;
    return this.#earlierMsPerItem() < CALLS.longItemMs;
  }

  /** Whether the calling thread does best to run the rest itself, without a pause. */
  isSmall(left: number, msPerItem: number, areObjects: boolean): boolean {
    if (msPerItem < (areObjects ? CALLS.copyObjectMs : CALLS.copyValueMs)) return true;
    const isFrequent = this.totalMs > Math.max(CALLS.frequentMs, this.#shortCallsPausedUntilMs);
    const leastMs = isFrequent ? CALLS.shortestWarmMs : CALLS.shortestMs;
    return left * msPerItem < Math.max(leastMs, CALLS.captureMargin * this.captureMs);
  }

  /** Workers have run so many items in `workerMs`, and the caller has waited `wallMs` for them. */
  noteWorkers(count: number, workerMs: number, wallMs: number, wasFresh: boolean): void {
    if (count === 0) return;
    if (!wasFresh && wallMs > count * (this.msPerItem ?? Infinity)) this.#shortCallsPausedUntilMs = 2 * this.totalMs;
    this.msPerItem = workerMs / count;
    this.totalMs += workerMs;
  }

  /** NaN where no earlier run has left one. It decides only where items run. */
  #earlierMsPerItem(): number {
    if (this.#key !== undefined) return NaN;
    const { cacheKey, readCache, writeCache } =
      require('../../cache/index.js') as typeof import('../../cache/index.js');
    const key = (this.#key = cacheKey('call', this.file, this.source));
    const store = (): void => writeCache(key, String(this.returnsPromises ? Infinity : this.msPerItem));
    if (toStore.push(store) === 1) process.once('exit', () => toStore.forEach((each) => each()));
    return Number.parseFloat(readCache(key)?.toString() ?? '');
  }
}

/** How many items the calling thread runs before it next looks at the clock. */
export function windowAfter(count: number, ms: number, left: number): number {
  const fitting = Math.floor((count * WINDOW_MS) / ms);
  return Math.max(
    1,
    Math.min(fitting, WINDOW_GROWTH * count, Math.max(CALLS.leastWindow, Math.ceil(left * WINDOW_SHARE))),
  );
}

/** What the driver goes by once a call has been given to it: workers run every item that they can. */
export class CallModel extends CostModel {
  #pausedUntilMs = 0;

  override get needsFreeWorker(): boolean {
    return false;
  }

  override wantsRound(): boolean {
    return this.serialMs >= this.#pausedUntilMs;
  }

  override budgetMs(): number {
    return CALLS.longestCaptureMs;
  }

  override pauseFor(ms: number): void {
    if (!this.isForced) this.#pausedUntilMs = this.serialMs + ms;
  }
}

/** What the first snapshot may take, where the rest would take `restMs` on the calling thread. */
export function captureBudgetMs(restMs: number | undefined): number {
  if (restMs === undefined) return CALLS.longestCaptureMs;
  return CALLS.loadingMs + Math.max(Math.min(restMs, CALLS.longestBlockMs), CALLS.captureShare * restMs);
}
