// The cost model: whether workers would pay, what may be spent on finding out, and how the work is shared.
// It is loaded with every marked loop, so it imports nothing. The benchmarks behind the constants are the suites
// `shapes` and `packages` in bench/.

/** How long the main thread runs between two pauses. A worker that has finished waits for the next one. */
const WINDOW_MS = 1;
/** A window grows by at most this factor, and covers at most this part of what is left, as later iterations may be slow. */
const WINDOW_GROWTH = 8;
const WINDOW_SHARE = 1 / 64;
/** Such short windows cost a few hundred pauses, so they are for a loop's first entries, and for long ones. */
const CAREFUL_ENTRIES = 2;
const CAREFUL_AFTER_MS = 50;
/** An entry shorter than this cannot be helped, however often it comes. */
const TINY_ENTRY_MS = 0.2;
/** Loading the driver and reading the loop's head. */
const ANALYSIS_MS = 8;
/** Tracking and committing an iteration costs about this much, however little it does. */
const CHEAPEST_ITERATION_MS = 5e-5;
/** A worker takes about a third of this to start, to open a snapshot and to warm up. */
const SHORTEST_LOOP_MS = 250;
/** The part of a loop's expected time that may be lost in trying, with a little on top for what any first try costs. */
const RISK_SHARE = 0.035;
const FIRST_TRY_MS = 40;
const LOADING_MS = 150;
/** What may be risked once chunks have been committed, in this run or in the last. */
const PROVEN_RISK_MS = 150;
const KNOWN_GAIN_SHARE = 0.25;
/** Where the user has chosen a schedule or a cluster, a capture may take this part of the rest, within these bounds. */
const CHOSEN = { share: 0.4, leastMs: 500, mostMs: 60_000 };
/** A capture that ran out of time is tried again when this many times as much may be spent. */
const BUDGET_GROWTH = 2;
/** A snapshot costs the main thread and a worker each a copy. Both together may take this much beside the program. */
const MEMORY = { share: 1.2, bytes: 80e6 };
/** A round must save this many times what its comparisons cost. */
const MARGIN = 1.5;
/** A round that fails wastes the workers' time, so rounds start short. Each has a fixed cost, so they grow. */
const FIRST_ROUND_MS = 400;
const ROUND_GROWTH = 4;
const LEAST_ROUND_IN_OVERHEADS = 20;
/** Outcomes wait for the end of their round, so a round shrinks if they took more than this. */
const MOST_HELD_BYTES = 48e6;
/** A worker takes this part of its share at a time, and the rest as both sides' speeds show, unless the share is short. */
const CHUNK_SHARE = 0.7;
const SHORT_SHARE_MS = 8;
/** Less than this is not worth a message. */
const SHORTEST_CHUNK_MS = 0.25;
const MESSAGE_MS = 0.1;
/** A worker's first chunk on a snapshot is short, as it shows what else must be tracked. Later ones grow to the longest. */
const FIRST_CHUNK_MS = 15;
const CHUNK_GROWTH = 5;
const LONGEST_CHUNK_MS = 500;
const LONGEST_CHUNK_IN_ITERATIONS = 30;
/** A chunk ends by itself after this many times its expected time. */
const CHUNK_OVERRUN = 1.4;
/** How many times slower than the main thread a worker is taken to be: before it has been measured, and at most. */
const COLD_SLOWDOWN = 2;
const MOST_SLOWDOWN = 50;
/** How much of an average is kept at each new measurement. */
const MEMORY_OF_AVERAGE = 0.6;
/** After so many losing rounds in a row the main thread goes on alone for a time, which doubles with each further one. */
const LOSSES_BEFORE_PAUSE = 3;
const FIRST_PAUSE_MS = 20;
/** Committing alone must promise this many times the measured speed, as a wrong guess idles the fastest thread. */
const COMMIT_ONLY_MARGIN = 1.2;
/** With no more iterations than this for each thread, running one just to time it could cost much of the gain. */
const FEW_ITERATIONS = 6;
/** A snapshot is kept after an entry if taking it was more than this part of the entry. */
const WORTH_KEEPING_SHARE = 0.01;

/** The driver's other limits. */
export const LIMITS = {
  /** Where the number of iterations is open, the first round takes this many, and each later one more. */
  firstBatch: 256,
  batchGrowth: 4,
  largestBatch: 1 << 20,
  /** Rounds that end for one cause, and for any causes, before the entry is left to the main thread. */
  setbacksOfOneCause: 3,
  setbacksOfAllCauses: 8,
  /** Rounds that end so that more can be tracked. Each starts the workers' code cold. */
  timesLearnt: 40,
  /** The main thread runs this long after a setback, and four times as long after the next, while caches fill. */
  setbackPauseMs: 60,
  /** What the main thread changes in this long is compared at once, before the workers have got far. */
  firstComparisonMs: 10,
  /** Where the main thread only commits: how long the oldest chunk may take before it is suspected of spinning. */
  patienceMs: 1000,
  /** After that, how long a chunk runs before what it has read so far is validated. */
  suspectAfterMs: 150,
  /** The oldest chunk may also take this many times as long as the round has so far, since the first chunks are the smallest. */
  chunkGrowth: 32,
  /** Commits are judged to be too slow only once they have taken this long. */
  judgedCommitMs: 100,
  /** An iteration this long waits for workers that are starting, rather than leave them idle for its length. */
  longIterationMs: 40,
  workerStartMs: 300,
  /** A snapshot is taken anew when its dead nodes or words are this many times its live ones, or these least numbers. */
  waste: { factor: 3, nodes: 30_000, words: 500_000 },
  /** How long a look at the memory that is left holds. */
  memoryLookMs: 200,
  /** Deltas are kept for workers that lag, up to this many. A worker that is further behind needs a new snapshot. */
  keptDeltas: 64,
} as const;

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
}

export interface ChunkTerms {
  readonly size: number;
  readonly limitMs: number;
}

/** Of one marked loop, or of one place that makes library calls, over all its entries. */
export class CostModel {
  /** The main thread's, as last measured. */
  msPerIteration: number | undefined;
  earlierRun: EarlierRun | undefined;
  /** What the main thread alone would have taken for all the entries so far, and for the last that ended. */
  serialMs = 0;
  lastEntryMs = 0;
  /** What the rounds have saved, less what they cost. */
  gainMs = 0;
  prefersToCommitOnly = false;
  overdueChunks = 0;
  hasSnapshot = false;
  #entries = 0;
  #entryStartMs = 0;
  /** The part of `gainMs` that is not to be risked again. */
  #bankedMs = 0;
  #isProven = false;
  #fixedMs = 0;
  #freshMs = 0;
  #overBudgetMs = 0;
  #roundMs = FIRST_ROUND_MS;
  #chunkMs = FIRST_CHUNK_MS;
  #slowdown = COLD_SLOWDOWN;
  #losses = 0;
  #pausedUntilMs = 0;

  /** With `--force`: workers run all that they can, whatever it costs. */
  constructor(readonly isForced: boolean) {}

  get entryMs(): number {
    return this.serialMs - this.#entryStartMs;
  }

  /** Whether entries like the last are too short even to look at the clock. */
  get hasTinyEntries(): boolean {
    return this.lastEntryMs < TINY_ENTRY_MS && !this.isForced;
  }

  get isWorthKeepingSnapshot(): boolean {
    return this.#freshMs > WORTH_KEEPING_SHARE * this.lastEntryMs;
  }

  /** Whether it has yet to be seen that chunks can be committed. */
  get isUnproven(): boolean {
    return !this.#isProven || this.#losses > 0;
  }

  /** Whether chunks wait for a worker that is free. One that had to queue would be late by an unknown time. */
  get needsFreeWorker(): boolean {
    return true;
  }

  noteOwnIterations(count: number, ms: number): void {
    this.serialMs += ms;
    if (count === 0) return;
    // A short window says little against a long history, and a long one much.
    const weight =
      this.msPerIteration === undefined ? 1 : Math.min(1 - MEMORY_OF_AVERAGE / 2, ms / (4 * WINDOW_MS) + 0.05);
    this.msPerIteration = weight * (ms / count) + (1 - weight) * (this.msPerIteration ?? 0);
  }

  /** Iterations have run elsewhere, in this time. */
  noteOtherIterations(count: number, ms: number): void {
    this.serialMs += Math.max(ms, count * (this.msPerIteration ?? 0));
  }

  noteEntryEnd(): void {
    this.lastEntryMs = this.entryMs;
    if (this.lastEntryMs < TINY_ENTRY_MS) this.serialMs = this.#entryStartMs;
    this.#entryStartMs = this.serialMs;
    this.#entries++;
    // An estimate that keeps every round away would never be corrected.
    this.#fixedMs *= 0.995;
  }

  /** How many iterations the main thread runs before its next pause. `left` is a guess where it is not known. */
  window(previous: number, left: number): number {
    const fitting = Math.floor(WINDOW_MS / (this.msPerIteration ?? Infinity));
    const isCareful = this.#entries < CAREFUL_ENTRIES || this.entryMs > CAREFUL_AFTER_MS;
    return Math.max(
      1,
      isCareful ? Math.min(fitting, WINDOW_GROWTH * previous, Math.ceil(left * WINDOW_SHARE)) : fitting,
    );
  }

  /** For a loop whose entries are tiny: how many iterations make one worth a look. */
  untimedWindow(iterations: number): number {
    return Math.ceil((2 * WINDOW_MS * Math.max(1, iterations)) / (this.lastEntryMs + 1e-4));
  }

  isWorthAnalysing(): boolean {
    return this.isForced || (Math.max(this.entryMs, this.lastEntryMs) > TINY_ENTRY_MS && this.serialMs > ANALYSIS_MS);
  }

  /** Undefined before anything has been timed. Where the end is not known, the loop is taken to be half done. */
  restMs(left: number | undefined): number | undefined {
    if (this.msPerIteration === undefined) return undefined;
    return left === undefined ? Math.max(this.entryMs, this.lastEntryMs) : left * this.msPerIteration;
  }

  /** `threads` is how many can run iterations at once. */
  wantsRound(left: number | undefined, threads: number, isShared: boolean): boolean {
    if (this.isForced) return true;
    if (threads < 2 || left === 1 || this.serialMs < this.#pausedUntilMs) return false;
    const restMs = this.restMs(left);
    if (restMs === undefined) {
      const isFew = left !== undefined && left <= FEW_ITERATIONS * threads;
      return isFew && this.#overBudgetMs === 0 && (this.earlierRun?.totalMs ?? Infinity) > SHORTEST_LOOP_MS;
    }
    const savedMs = restMs * (1 - 1 / threads);
    const isLong = this.#expectedMs(restMs) > SHORTEST_LOOP_MS + this.entryMs;
    if (!isLong || this.msPerIteration! < CHEAPEST_ITERATION_MS) return false;
    if (savedMs < MARGIN * this.#fixedMs + SHORTEST_CHUNK_MS) return false;
    return this.#spareMs(left, isShared) > Math.max(BUDGET_GROWTH * this.#overBudgetMs, this.#fixedMs);
  }

  /** What the main thread may spend on the next capture. To break off bringing one up to date would lose it. */
  budgetMs(left: number | undefined, isShared: boolean): number {
    return Math.max(this.#spareMs(left, isShared), BUDGET_GROWTH * this.#freshMs);
  }

  #spareMs(left: number | undefined, isShared: boolean): number {
    if (this.isForced) return CHOSEN.mostMs;
    const restMs = this.restMs(left) ?? 0;
    if (!isShared) return Math.min(Math.max(CHOSEN.share * restMs, CHOSEN.leastMs), CHOSEN.mostMs);
    const share = this.earlierRun?.hasGained ? KNOWN_GAIN_SHARE : RISK_SHARE;
    const riskMs = share * this.#expectedMs(restMs) + FIRST_TRY_MS + (this.#isProven ? PROVEN_RISK_MS : 0);
    return riskMs + this.gainMs - this.#bankedMs;
  }

  budgetBytes(programBytes: number, isShared: boolean): number {
    return isShared ? (MEMORY.share * programBytes + MEMORY.bytes) / 2 : Infinity;
  }

  /** Time went on a round that never began. `budgetMs` is given where the capture ran out of that. */
  noteVainCapture(ms: number, budgetMs = 0): void {
    this.gainMs -= ms;
    this.#overBudgetMs = Math.max(this.#overBudgetMs, budgetMs);
  }

  /** How many iterations the next shared round takes. */
  roundSize(count: number, threads: number): number {
    const ms = Math.max(this.#roundMs, LEAST_ROUND_IN_OVERHEADS * this.#fixedMs);
    const size = Math.max(Math.ceil((ms * threads) / (this.msPerIteration ?? 0)), FEW_ITERATIONS * threads);
    // A short last round would cost as much as any other.
    return size * 1.5 > count ? count : size;
  }

  noteFreshSnapshot(ms: number): void {
    // The first also pays for loading parfor's own code. To stop now, with that spent, would make the loss sure.
    if (!this.hasSnapshot) this.#bankedMs = Math.max(this.gainMs - ms, -LOADING_MS);
    this.hasSnapshot = true;
    this.#freshMs = ms;
    this.#chunkMs = FIRST_CHUNK_MS;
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
    const longestMs = Math.min(this.#chunkMs, Math.max(LONGEST_CHUNK_MS, LONGEST_CHUNK_IN_ITERATIONS * workerMs));
    const ms = Math.min(shareMs < SHORT_SHARE_MS ? shareMs : CHUNK_SHARE * shareMs, longestMs);
    if (ms < SHORTEST_CHUNK_MS || workerMs > open * msPerIteration) return undefined;
    return { size: Math.max(1, Math.round(ms / workerMs)), limitMs: CHUNK_OVERRUN * ms };
  }

  noteChunk(count: number, workerMs: number): void {
    this.#chunkMs = Math.max(this.#chunkMs, CHUNK_GROWTH * workerMs);
    if (count === 0 || this.msPerIteration === undefined) return;
    const slowdown = Math.min(MOST_SLOWDOWN, (workerMs + MESSAGE_MS) / (count * this.msPerIteration));
    // A worker gets faster as it warms up, and a long chunk says more than many short ones.
    const kept = workerMs > SHORT_SHARE_MS || slowdown < this.#slowdown / 2 ? MEMORY_OF_AVERAGE / 3 : MEMORY_OF_AVERAGE;
    this.#slowdown = Math.max(0.5, this.#slowdown ** kept * slowdown ** (1 - kept));
  }

  /** How long the main thread waits for a chunk of this size: no longer than running it would take. */
  patienceMs(size: number): number {
    return size * (this.msPerIteration ?? Infinity) + MESSAGE_MS;
  }

  noteRound(times: RoundTimes, threads: number, isShared: boolean): void {
    const { fixedMs, commitMs, waitMs, ownMs, own, committed, workerMs, heldBytes, isFresh } = times;
    const msPerIteration = own > 0 ? ownMs / own : (this.msPerIteration ?? workerMs / Math.max(1, committed));
    // The workers' iterations may have been far longer or shorter than the main thread's. Their time bounds that.
    const savedMs = Math.min(
      Math.max(committed * msPerIteration, isShared && !isFresh ? workerMs / 4 : 0),
      workerMs * 1.5,
    );
    const gainMs = savedMs - fixedMs - commitMs - waitMs;
    this.serialMs += savedMs;
    this.gainMs += gainMs;
    if (gainMs > 0) this.#bankedMs = Math.max(this.#bankedMs, this.gainMs - PROVEN_RISK_MS);
    this.#isProven ||= committed > 0;
    if (!isFresh)
      this.#fixedMs = MEMORY_OF_AVERAGE * Math.min(this.#fixedMs, 2 * fixedMs) + (1 - MEMORY_OF_AVERAGE) * fixedMs;
    this.#losses = gainMs > 0 ? 0 : this.#losses + Number(!isFresh);
    if (this.#losses >= LOSSES_BEFORE_PAUSE)
      this.#pausedUntilMs = this.serialMs + FIRST_PAUSE_MS * 2 ** (this.#losses - LOSSES_BEFORE_PAUSE);
    if (!isShared) return void (this.prefersToCommitOnly &&= gainMs > 0);
    if (heldBytes > MOST_HELD_BYTES / ROUND_GROWTH) this.#roundMs = (ownMs * MOST_HELD_BYTES) / heldBytes;
    else if (committed > 0) this.#roundMs = Math.max(this.#roundMs, ROUND_GROWTH * ownMs);
    if (committed === 0 || isFresh) return;
    const sharedSpeed = (own + committed) / (ownMs + commitMs + waitMs + fixedMs);
    const commitOnlyMs = Math.max(workerMs / threads, commitMs) * ((own + committed) / committed) + fixedMs;
    this.prefersToCommitOnly = threads > 2 && (own + committed) / commitOnlyMs > COMMIT_ONLY_MARGIN * sharedSpeed;
  }

  pauseFor(ms: number): void {
    if (!this.isForced) this.#pausedUntilMs = this.serialMs + ms;
  }

  #expectedMs(restMs: number): number {
    return Math.max(this.serialMs + restMs, this.earlierRun?.totalMs ?? 0);
  }
}
