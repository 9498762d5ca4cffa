// Every figure that the cost model and the driver go by, each with its reason. The benchmarks behind them are the
// suites `shapes` and `packages` in bench/.

/** How long the main thread runs between two pauses. A worker that has finished waits for the next one. */
export const WINDOW_MS = 1;
/** A window grows by at most this factor, and covers at most this part of what is left, as later iterations may be slow. */
export const WINDOW_GROWTH = 8;
export const WINDOW_SHARE = 1 / 64;
/** Such short windows cost a few hundred pauses, so they are for a loop's first entries, and for long ones. */
export const CAREFUL_ENTRIES = 2;
export const CAREFUL_AFTER_MS = 50;
/** The steady rate is the quickest of so many stretches, each this part of the loop's time so far. */
export const RATE_BLOCKS = { count: 3, share: 1 / 8, longestMs: 100 };
/** Cold code runs many times slower, so a loop's length is not judged before it has run this long. */
export const WARM_UP_MS = 25;
/** Even then it is still getting faster, so a capture may take only this many times as long as the loop has so far. */
export const BUDGET_IN_ELAPSED = 12;
/** An entry shorter than this cannot be helped, however often it comes. */
export const TINY_ENTRY_MS = 0.2;
/** Loading the driver and reading the loop's head. */
export const ANALYSIS_MS = 8;
/** Tracking and committing an iteration costs about this much, however little it does. */
export const CHEAPEST_ITERATION_MS = 5e-5;
/** A worker takes about a third of this to start, to open a snapshot and to warm up. */
export const SHORTEST_LOOP_MS = 250;
/** An entry in which the main thread only waits must be this long to pay for its snapshot and its messages. */
export const SHORTEST_WHOLE_ENTRY_MS = 20;
/** The part of a loop's expected time that may be lost in trying, with a little on top for what any first try costs. */
export const RISK_SHARE = 0.035;
export const FIRST_TRY_MS = 40;
/** Until a chunk has been committed, further rounds may cost this share of what the snapshot did. */
export const RETRY_SHARE = 0.4;
export const LOADING_MS = 150;
/** What may be risked once chunks have been committed; and where the last run gained, or lacked only the code's analysis. */
export const PROVEN_RISK_MS = 150;
export const KNOWN_GAIN_SHARE = 0.25;
/** Where the user has chosen a schedule or a cluster, a capture may take this part of the rest, within these bounds. */
export const CHOSEN = { share: 0.4, leastMs: 500, mostMs: 60_000 };
/** A capture that ran out of time is tried again when this many times as much may be spent. */
export const BUDGET_GROWTH = 2;
/** A loop that ran serially after losing this much in trying is not tried in the next runs. */
export const REMEMBERED_LOSS = { share: 0.015, leastMs: 60 };
/** Nor is one that took this many times as long with workers as in its last serial run. */
export const SLOWER_FACTOR = 1.05;
/** So many runs go without, more each time that it fails again. The first failure may have been a busy machine's. */
export const UNTRIED_RUNS = [2, 8, 32];
/** A run whose loop takes this many times as long, or as short, has other data, and the next one tries again. */
export const OTHER_DATA_FACTOR = 2;
/** A snapshot costs the main thread and a worker each a copy. Both together may take this much beside the program. */
export const MEMORY = { share: 1.2, bytes: 80e6 };
/** A round must save this many times what its comparisons cost. */
export const MARGIN = 1.5;
/** A round that fails wastes the workers' time, so rounds start short. Each has a fixed cost, so they grow. */
export const FIRST_ROUND_MS = 400;
export const ROUND_GROWTH = 4;
export const LEAST_ROUND_IN_OVERHEADS = 20;
/** Outcomes wait for the end of their round, so a round shrinks if they took more than this. */
export const MOST_HELD_BYTES = 48e6;
/** A worker takes this part of its share at a time, and the rest as both sides' speeds show, unless the share is short. */
export const CHUNK_SHARE = 0.7;
export const SHORT_SHARE_MS = 8;
/** Less than this is not worth a message. */
export const SHORTEST_CHUNK_MS = 0.25;
export const MESSAGE_MS = 0.1;
/** A worker's first chunk on a snapshot is short, as it shows what else must be tracked. Later ones grow to the longest. */
export const FIRST_CHUNK_MS = 15;
export const CHUNK_GROWTH = 5;
export const LONGEST_CHUNK_MS = 500;
export const LONGEST_CHUNK_IN_ITERATIONS = 30;
/** A chunk ends by itself after this many times its expected time. */
export const CHUNK_OVERRUN = 1.4;
/** How many times slower than the main thread a worker is taken to be: before it has been measured, and at most. */
export const COLD_SLOWDOWN = 2;
export const MOST_SLOWDOWN = 50;
/** How much of an average is kept at each new measurement. */
export const MEMORY_OF_AVERAGE = 0.6;
/** After so many losing rounds in a row the main thread goes on alone for a time, which doubles with each further one. */
export const LOSSES_BEFORE_PAUSE = 3;
export const FIRST_PAUSE_MS = 20;
/** Committing alone must promise this many times the measured speed, as a wrong guess idles the fastest thread. */
export const COMMIT_ONLY_MARGIN = 1.2;
/** With no more iterations than this for each thread, running one just to time it could cost much of the gain. */
export const FEW_ITERATIONS = 6;
/** A snapshot is kept after an entry if taking it was more than this part of the entry. */
export const WORTH_KEEPING_SHARE = 0.01;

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
  /** A snapshot is taken anew when its dead nodes or bytes are this many times its live ones, or these least numbers. */
  waste: { factor: 3, nodes: 30_000, bytes: 4e6 },
  /** How long a look at the memory that is left holds. */
  memoryLookMs: 200,
  /** Deltas are kept for workers that lag, up to these sizes. A worker that is further behind needs a new snapshot. */
  keptDeltas: { count: 64, bytes: 16e6 },
} as const;

/** For library calls, which keep the event loop free unless running their items takes less time than handing them on. */
export const CALLS = {
  /** Items are timed for this long before anything is made of it, as the first run in the interpreter. */
  warmUpMs: 3,
  /** Shorter items than this are timed until the engine has optimised them. */
  optimising: { ms: 30, itemMs: 0.5 },
  /** Between two looks at the clock, however few items are left. */
  leastWindow: 8,
  /** With no more items than this, one of unknown length is not run just to time it. Nor is one known to take this long. */
  fewItems: 4096,
  longItemMs: 10,
  /** The calling thread's time to copy an item and take its result. */
  copyValueMs: 4e-4,
  copyObjectMs: 3e-3,
  /** The shortest call that goes to the workers: at first, and once the callback has had this much time in all. */
  shortestMs: 40,
  shortestWarmMs: 4,
  frequentMs: 250,
  /** A call must be this many times as long as its last snapshot took. */
  captureMargin: 2,
  /** A snapshot may take as long as a short call would, and this part of a long one, beside loading the code for it. */
  longestBlockMs: 500,
  /** A call that would take longer in JavaScript is offered to a compiled kernel. */
  compilingMs: 200,
  captureShare: 0.4,
  loadingMs: 300,
  longestCaptureMs: 60_000,
  /** Items that run on the calling thread let other work in after this long. */
  sliceMs: 5,
  /** With a timeout, a chunk starts items during this part of it. */
  timeoutSlice: 0.04,
  /** A snapshot holds on to the program's objects, so it waits only this long for the next call. */
  keepSnapshotMs: 2000,
  /** Each call brings new closures, whose variables are compared with all earlier ones. So a snapshot serves this many. */
  snapshotUses: 100,
  memoryLookMs: LIMITS.memoryLookMs,
  /** A stream's batch should take about this long, within these limits, and each worker has so many ahead of it. */
  batch: { ms: 10, mostItems: 256, mostBytes: 1e6, perWorker: 2 },
  /** A stream's item that must be committed alone, and takes less than this, is quicker on the calling thread. */
  loneItemMs: 0.1,
} as const;
