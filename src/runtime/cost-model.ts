// The cost model: whether workers would pay, what may be spent on finding out, and how the work is shared.
// It is loaded with every marked loop, so it imports next to nothing.
import * as COST from './cost-constants.js';
import { SerialRate } from './serial-rate.js';

export { LIMITS } from './cost-constants.js';

/** What one round cost and saved, in the main thread's time. */
export interface RoundTimes {
  /** Walking and comparing the heap, which takes as long for a short round as for a long one. */
  fixedMs: number;
  commitMs: number;
  waitMs: number;
  /** The main thread's own iterations. */
  ownMs: number;
  own: number;
  /** The iterations that were committed, and the workers' time for them. */
  committed: number;
  workerMs: number;
  heldBytes: number;
  isFresh: boolean;
}

/** What an earlier run of the program found. */
export interface EarlierRun {
  readonly totalMs: number;
  readonly hasGained: boolean;
  /** Its code had yet to be analysed, which is now in the cache. */
  readonly waitedForCode?: boolean;
}

export interface ChunkTerms {
  readonly size: number;
  readonly limitMs: number;
}

/** Of one marked loop, or of one place that makes library calls, over all its entries. */
export class CostModel {
  earlierRun: EarlierRun | undefined;
  /** What the main thread alone would have taken for all the entries so far, and for the last that ended. */
  serialMs = 0;
  lastEntryMs = 0;
  /** What the rounds have saved, less what they cost. */
  gainMs = 0;
  prefersToCommitOnly = false;
  overdueChunks = 0;
  hasSnapshot = false;
  readonly #rate = new SerialRate();
  #entries = 0;
  /** All the iterations that the main thread has timed. */
  readonly #own = { count: 0, ms: 0 };
  #entryStartMs = 0;
  /** The part of `gainMs` that is not to be risked again. */
  #bankedMs = 0;
  #isProven = false;
  #rounds = 0;
  /** What the rounds after the first have cost. */
  #unprovenMs = 0;
  #fixedMs = 0;
  #freshMs = 0;
  #overBudgetMs = 0;
  #roundMs = COST.FIRST_ROUND_MS;
  #chunkMs = COST.FIRST_CHUNK_MS;
  #slowdown = COST.COLD_SLOWDOWN;
  #losses = 0;
  #pausedUntilMs = 0;

  /** With `--force`: workers run all that they can, whatever it costs. */
  constructor(readonly isForced: boolean) {}

  /** The main thread's, as last measured. */
  get msPerIteration(): number | undefined {
    return this.#rate.recentMs;
  }

  set msPerIteration(ms: number | undefined) {
    this.#rate.recentMs = ms;
  }

  get entryMs(): number {
    return this.serialMs - this.#entryStartMs;
  }

  /** Whether entries like the last are too short even to look at the clock. */
  get hasTinyEntries(): boolean {
    return this.lastEntryMs < COST.TINY_ENTRY_MS && !this.isForced;
  }

  get isWorthKeepingSnapshot(): boolean {
    return this.#freshMs > COST.WORTH_KEEPING_SHARE * this.lastEntryMs;
  }

  /** Whether it has yet to be seen that chunks can be committed. */
  get isUnproven(): boolean {
    return !this.#isProven || this.#losses > 0;
  }

  /** Whether chunks wait for a worker that is free. One that had to queue would be late by an unknown time. */
  get needsFreeWorker(): boolean {
    return true;
  }

  /** Whether the attempts to use workers have cost enough for the next runs to be spared them. */
  get hasLostMuch(): boolean {
    return -this.gainMs > Math.max(COST.REMEMBERED_LOSS.leastMs, COST.REMEMBERED_LOSS.share * this.serialMs);
  }

  noteOwnIterations(count: number, ms: number): void {
    this.serialMs += ms;
    if (count <= 0) return;
    this.#rate.note(count, ms);
    this.#own.count += count;
    this.#own.ms += ms;
  }

  /** Iterations have run elsewhere, in this time. */
  noteOtherIterations(count: number, ms: number): void {
    // One stalled window can leave the latest rate far too high, and nothing here would correct it.
    const meanMs = this.#own.count > 0 ? this.#own.ms / this.#own.count : Infinity;
    this.serialMs += Math.max(ms, count * Math.min(this.msPerIteration ?? 0, meanMs));
  }

  noteEntryEnd(): void {
    this.lastEntryMs = this.entryMs;
    if (this.lastEntryMs < COST.TINY_ENTRY_MS) this.serialMs = this.#entryStartMs;
    this.#entryStartMs = this.serialMs;
    this.#entries++;
    // An estimate that keeps every round away would never be corrected.
    this.#fixedMs *= 0.995;
  }

  /** How many iterations the main thread runs before its next pause. `left` is a guess where it is not known. */
  window(previous: number, left: number): number {
    const fitting = Math.floor(COST.WINDOW_MS / (this.msPerIteration ?? Infinity));
    const isCareful = this.#entries < COST.CAREFUL_ENTRIES || this.entryMs > COST.CAREFUL_AFTER_MS;
    return Math.max(
      1,
      isCareful ? Math.min(fitting, COST.WINDOW_GROWTH * previous, Math.ceil(left * COST.WINDOW_SHARE)) : fitting,
    );
  }

  /** For a loop whose entries are tiny: how many iterations make one worth a look. */
  untimedWindow(iterations: number): number {
    return Math.ceil((2 * COST.WINDOW_MS * Math.max(1, iterations)) / (this.lastEntryMs + 1e-4));
  }

  isWorthAnalysing(): boolean {
    return (
      this.isForced ||
      (Math.max(this.entryMs, this.lastEntryMs) > COST.TINY_ENTRY_MS && this.serialMs > COST.ANALYSIS_MS)
    );
  }

  /** Undefined before anything has been timed. Where the end is not known, the loop is taken to be half done. */
  restMs(left: number | undefined): number | undefined {
    const { steadyMs } = this.#rate;
    if (steadyMs === undefined) return undefined;
    return left === undefined ? Math.max(this.entryMs, this.lastEntryMs) : left * steadyMs;
  }

  get wasLong(): boolean {
    return (this.earlierRun?.totalMs ?? 0) > COST.SHORTEST_LOOP_MS;
  }

  hasFewIterations(left: number | undefined, threads: number): boolean {
    return left !== undefined && left > 1 && left <= COST.FEW_ITERATIONS * threads;
  }

  /** `threads` is how many can run iterations at once. */
  wantsRound(left: number | undefined, threads: number, isShared: boolean): boolean {
    if (this.isForced) return true;
    if (threads < 2 || left === 1 || this.serialMs < this.#pausedUntilMs) return false;
    const restMs = this.restMs(left);
    if (restMs === undefined) {
      return this.hasFewIterations(left, threads) && this.#overBudgetMs === 0 && (!this.earlierRun || this.wasLong);
    }
    if (this.serialMs < COST.WARM_UP_MS && !this.wasLong) return false;
    const savedMs = restMs * (1 - 1 / threads);
    const isLong = this.#expectedMs(restMs) > COST.SHORTEST_LOOP_MS + this.entryMs;
    if (!isLong || this.msPerIteration! < COST.CHEAPEST_ITERATION_MS) return false;
    if (savedMs < COST.MARGIN * this.#fixedMs + COST.SHORTEST_CHUNK_MS) return false;
    // The first rounds may end before a worker has opened a large snapshot. Giving up then would waste it for sure.
    const isUntried = this.hasSnapshot && !this.#isProven && this.#overBudgetMs === 0;
    if (isUntried && this.#unprovenMs < COST.RETRY_SHARE * this.#freshMs) return true;
    return this.#spareMs(left, isShared) > Math.max(COST.BUDGET_GROWTH * this.#overBudgetMs, this.#fixedMs);
  }

  /** For an entry that runs either wholly on workers or wholly here, so that only earlier entries can be timed. */
  wantsWholeEntry(count: number, mayBeLong: boolean): boolean {
    if (this.isForced) return true;
    const guessMs = this.earlierRun?.totalMs ?? (mayBeLong ? Infinity : 0);
    const restMs = this.restMs(count) ?? guessMs;
    const isLong = restMs > COST.SHORTEST_WHOLE_ENTRY_MS && this.#expectedMs(restMs) > COST.SHORTEST_LOOP_MS;
    return count > 1 && isLong && this.serialMs >= this.#pausedUntilMs;
  }

  noteWholeEntry(count: number, workerMs: number, wallMs: number): void {
    const serialMs = Math.min(workerMs, this.restMs(count) ?? Infinity);
    const isFirst = !this.hasSnapshot;
    this.hasSnapshot = true;
    this.noteOwnIterations(count, serialMs);
    this.noteEntryEnd();
    this.gainMs += serialMs - wallMs;
    this.#losses = serialMs > wallMs || isFirst ? 0 : this.#losses + 1;
    if (this.#losses > 0) this.pauseFor(wallMs * COST.ROUND_GROWTH ** this.#losses);
  }

  /** What the main thread may spend on the next capture. To break off bringing one up to date would lose it. */
  budgetMs(left: number | undefined, isShared: boolean): number {
    return Math.max(this.#spareMs(left, isShared), COST.BUDGET_GROWTH * this.#freshMs);
  }

  #spareMs(left: number | undefined, isShared: boolean): number {
    if (this.isForced) return COST.CHOSEN.mostMs;
    const restMs = this.restMs(left) ?? 0;
    if (!isShared) return Math.min(Math.max(COST.CHOSEN.share * restMs, COST.CHOSEN.leastMs), COST.CHOSEN.mostMs);
    const share =
      this.earlierRun?.hasGained || this.earlierRun?.waitedForCode ? COST.KNOWN_GAIN_SHARE : COST.RISK_SHARE;
    const mostMs = Math.max(share * (this.earlierRun?.totalMs ?? 0), COST.BUDGET_IN_ELAPSED * this.serialMs);
    const riskMs =
      Math.min(share * this.#expectedMs(restMs), mostMs) +
      COST.FIRST_TRY_MS +
      (this.#isProven ? COST.PROVEN_RISK_MS : 0);
    return riskMs + this.gainMs - this.#bankedMs;
  }

  budgetBytes(programBytes: number, isShared: boolean): number {
    return isShared ? (COST.MEMORY.share * programBytes + COST.MEMORY.bytes) / 2 : Infinity;
  }

  /** Time went on a round that never began. `budgetMs` is given where the capture ran out of that. */
  noteVainCapture(ms: number, budgetMs = 0): void {
    this.gainMs -= ms;
    this.#overBudgetMs = Math.max(this.#overBudgetMs, budgetMs);
  }

  /** How many iterations the next shared round takes. */
  roundSize(count: number, threads: number): number {
    const ms = Math.max(this.#roundMs, COST.LEAST_ROUND_IN_OVERHEADS * this.#fixedMs);
    const size = Math.max(Math.ceil((ms * threads) / (this.msPerIteration ?? 0)), COST.FEW_ITERATIONS * threads);
    // A short last round would cost as much as any other.
    return size * 1.5 > count ? count : size;
  }

  noteFreshSnapshot(ms: number): void {
    // The first also pays for loading parfor's own code. To stop now, with that spent, would make the loss sure.
    if (!this.hasSnapshot) this.#bankedMs = Math.max(this.gainMs - ms, -COST.LOADING_MS);
    this.hasSnapshot = true;
    this.#freshMs = ms;
    this.#chunkMs = COST.FIRST_CHUNK_MS;
    this.#overBudgetMs = 0;
  }

  /** The next chunk for one of so many `workers`, while `open` iterations are nobody's. Undefined where none would pay. */
  chunk(open: number, workers: number): ChunkTerms | undefined {
    const { msPerIteration } = this;
    if (msPerIteration === undefined)
      return open > 1 ? { size: Math.max(1, Math.floor(open / (workers + 1) / 2)), limitMs: Infinity } : undefined;
    const workerMs = msPerIteration * this.#slowdown;
    // The main thread has the heap to compare as well.
    const shareMs = (open * msPerIteration + this.#fixedMs / 3) / (1 + workers / this.#slowdown);
    const longestMs = Math.min(
      this.#chunkMs,
      Math.max(COST.LONGEST_CHUNK_MS, COST.LONGEST_CHUNK_IN_ITERATIONS * workerMs),
    );
    const ms = Math.min(shareMs < COST.SHORT_SHARE_MS ? shareMs : COST.CHUNK_SHARE * shareMs, longestMs);
    if (ms < COST.SHORTEST_CHUNK_MS || workerMs > open * msPerIteration) return undefined;
    return { size: Math.max(1, Math.round(ms / workerMs)), limitMs: COST.CHUNK_OVERRUN * ms };
  }

  noteChunk(count: number, workerMs: number): void {
    this.#chunkMs = Math.max(this.#chunkMs, COST.CHUNK_GROWTH * workerMs);
    if (count === 0 || this.msPerIteration === undefined) return;
    const slowdown = Math.min(COST.MOST_SLOWDOWN, (workerMs + COST.MESSAGE_MS) / (count * this.msPerIteration));
    // A worker gets faster as it warms up, and a long chunk says more than many short ones.
    const kept =
      workerMs > COST.SHORT_SHARE_MS || slowdown < this.#slowdown / 2
        ? COST.MEMORY_OF_AVERAGE / 3
        : COST.MEMORY_OF_AVERAGE;
    this.#slowdown = Math.max(0.5, this.#slowdown ** kept * slowdown ** (1 - kept));
  }

  /** How long the main thread waits for a chunk of this size: no longer than running it would take. */
  patienceMs(size: number): number {
    return size * (this.msPerIteration ?? Infinity) + COST.MESSAGE_MS;
  }

  noteRound(times: RoundTimes, threads: number, isShared: boolean): void {
    const { fixedMs, commitMs, waitMs, ownMs, own, committed, workerMs, heldBytes, isFresh } = times;
    const msPerIteration = own > 0 ? ownMs / own : (this.msPerIteration ?? workerMs / Math.max(1, committed));
    // The workers' iterations may have been far longer or shorter than the main thread's. Their time bounds that.
    const savedMs = Math.min(Math.max(committed * msPerIteration, isShared ? workerMs / 4 : 0), workerMs * 1.5);
    const gainMs = savedMs - fixedMs - commitMs - waitMs;
    this.serialMs += savedMs;
    this.gainMs += gainMs;
    if (gainMs > 0) this.#bankedMs = Math.max(this.#bankedMs, this.gainMs - COST.PROVEN_RISK_MS);
    this.#isProven ||= committed > 0;
    if (this.#rounds++ > 0) this.#unprovenMs += fixedMs + waitMs;
    if (!isFresh)
      this.#fixedMs =
        COST.MEMORY_OF_AVERAGE * Math.min(this.#fixedMs, 2 * fixedMs) + (1 - COST.MEMORY_OF_AVERAGE) * fixedMs;
    this.#losses = gainMs > 0 ? 0 : this.#losses + Number(!isFresh);
    if (this.#losses >= COST.LOSSES_BEFORE_PAUSE)
      this.#pausedUntilMs = this.serialMs + COST.FIRST_PAUSE_MS * 2 ** (this.#losses - COST.LOSSES_BEFORE_PAUSE);
    if (!isShared) return void (this.prefersToCommitOnly &&= gainMs > 0);
    if (heldBytes > COST.MOST_HELD_BYTES / COST.ROUND_GROWTH)
      this.#roundMs = (ownMs * COST.MOST_HELD_BYTES) / heldBytes;
    else if (committed > 0) this.#roundMs = Math.max(this.#roundMs, COST.ROUND_GROWTH * ownMs);
    if (committed === 0 || isFresh) return;
    const sharedSpeed = (own + committed) / (ownMs + commitMs + waitMs + fixedMs);
    const commitOnlyMs = Math.max(workerMs / threads, commitMs) * ((own + committed) / committed) + fixedMs;
    this.prefersToCommitOnly = threads > 2 && (own + committed) / commitOnlyMs > COST.COMMIT_ONLY_MARGIN * sharedSpeed;
  }

  pauseFor(ms: number): void {
    if (!this.isForced) this.#pausedUntilMs = this.serialMs + ms;
  }

  #expectedMs(restMs: number): number {
    return Math.max(this.serialMs + restMs, this.earlierRun?.totalMs ?? 0);
  }
}
