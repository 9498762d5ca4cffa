// The cost model's part for compiled kernels: whether one pays, in which tier, and how its work is shared. It decides
// from estimates at first, and from the kernel's own times later. The benchmarks behind it are the suite `kernels`.

/** What a loop must cost in JavaScript, over all its entries, to pay for each of these. */
const PAYS_FOR_MS = {
  /** Loading the kernel engine and a cached kernel. */
  loading: 25,
  /** Loading the compiler, and compiling to WebAssembly. */
  compiling: 300,
  /** Writing C too, and starting the C compiler. */
  building: 500,
};
/** Until V8 has optimised a loop, its iterations take up to thirty times as long as the rest will. */
const WARM_UP_MS = 45;
/** Surveying the data anew is a noticeable part of an entry that is shorter than this. */
const SHORT_ENTRY_MS = 50;
/** An entry costs some microseconds before its first iteration. */
const SHORTEST_REST_MS = 0.05;
/** A kernel that was declined is asked for again when the rest seems this many times as long. */
const REST_GROWTH = 4;
/** An array method still visits every item afterwards, which is most of what a cheaper iteration costs. */
const CHEAPEST_CALLBACK_MS = 1e-4;
/** A loop that takes this long in JavaScript is likely to need workers as WebAssembly too. */
const LONG_LOOP_MS = 700;
/** The serial loop runs the iterations around a bail-out and the kernel goes on, if that is rare and they are a small part. */
const MOST_BAIL_OUTS = 3;
const MOST_SUSPECT_SHARE = 1 / 16;
/** Turns the compiler's estimates into times, until something has been measured. */
const CYCLES_PER_MS = 3e6;
/** Copying one way: a byte of a typed array, and any other number. */
const TYPED_BYTE_MS = 1e-7;
const PLAIN_NUMBER_MS = 3e-6;
/** A loop is left to JavaScript once this many entries have lost this much against it, and no other has made up for it. */
const MOST_LOSSES = 3;
const MOST_DEBT_MS = 50;
/** Earlier gains count up to this much, so that a busy moment of the machine does not end a kernel that pays. */
const MOST_CREDIT_MS = 500;

/** Handing out a native chunk takes a few percent of this, and a range of less than two is not shared. */
const SHORTEST_NATIVE_CHUNK_MS = 0.01;
/** Native threads come back to show progress after about this long, and this many grains each: they then wait for the last. */
const NATIVE_STRETCH = { ms: 500, grains: 32 };
/** Aligned rows save up to a fifth of a kernel's time, so a copy may take this share of it, and some memory. */
const ALIGNING = { share: 0.1, mostBytes: 32e6 };
/** For this long the C compiler keeps workers from starting: they would take its cores, and hardly begin before it ends. */
const QUICK_BUILD_MS = 1000;
/** Changing to the native tier loads it, and copies an entry's plain arrays again. */
const CHANGE_OF_TIER_MS = 40;

/** A kernel that takes less than this on the main thread, in all, is over before workers could help it. */
const WORKER_START_MS = 80;
/** The least that a round costs on threads and elsewhere, and what it costs to send a byte there. */
const THREAD_ROUND_MS = 0.3;
const COPIED_ROUND_MS = 3;
const SENT_BYTE_MS = 4e-6;
/** A round this short, for each thread, is over before `auto` could learn anything, so its chunks are cut in advance. */
const SHORT_ROUND_MS = 100;
/** A worker waits for its next chunk about a tenth of this time. */
const SHORTEST_CHUNK_MS = 1;
/** A loop of so few grains for each worker, which may take this long, does not spend one on being timed. */
const FEW = { grains: 4, ms: 1000 };
/** One entry moves the main thread's share only this part of the way, as its times are noisy. Both sides keep some work. */
const SHARE_STEP = 0.25;
const LEAST_SHARE = 0.1;

/** How long the main thread runs WebAssembly before it looks for workers, and for the native kernel, again. */
export const WASM_WINDOW_MS = 2;

/** What the compiler expects of one iteration, in cycles. */
interface Estimate {
  readonly scalar: number;
  readonly compiled: number;
}

/** What JavaScript has taken or would take: for the loop so far, for the rest of this entry, and in the last run. */
export interface LoopTimes {
  readonly pastMs: number;
  readonly restMs: number | undefined;
  readonly earlierRunMs: number | undefined;
  /** So few are left that running one just to time it could cost much of the gain. */
  readonly hasFewIterations: boolean;
}

/** How far to go for a kernel that is not in the cache. */
export type Effort = 'load' | 'lower' | 'compile';

export interface NativeTerms {
  readonly count: number;
  readonly threads: number;
  /** Chunks shrink towards the end, down to this many iterations. */
  readonly lastChunk: number;
}

const costsBySite = new WeakMap<object, KernelCosts>();

/** Of one marked loop, over all its entries. A `serialMs` is JavaScript's time; undefined where that is not measured. */
export class KernelCosts {
  /** Of each tier's kernel on one thread, as last measured. */
  readonly msPerIteration: { wasm?: number; native?: number } = {};
  /** What the loop is expected to take in JavaScript, over all its entries. */
  expectedMs = 0;
  /** What its WebAssembly kernels have taken so far. */
  wasmMs = 0;
  /** Set when no data could make the loop compile. */
  isNeverCompiled = false;
  /** Set when the cache had none for the loop's data. */
  lacksKernel = false;
  #losses = 0;
  #debtMs = 0;
  /** The part of an entry that the main thread runs when it shares one with a single worker. */
  #ownShare = 0.5;
  /** How much longer the last few rounds took than their workers' even share. */
  #roundsMs = [0, 0, 0];

  private constructor(readonly isForced: boolean) {}

  static of(site: object, isForced: boolean): KernelCosts {
    if (!costsBySite.has(site)) costsBySite.set(site, new KernelCosts(isForced));
    return costsBySite.get(site)!;
  }

  get isHopeless(): boolean {
    return this.isNeverCompiled || (this.#losses >= MOST_LOSSES && this.#debtMs > MOST_DEBT_MS);
  }

  /**
   * Compiling waits until the loop has cost, or is about to cost, more than compiling will. A loop of a few iterations
   * that has never run goes to the workers untimed, unless lowering shows that it is worth timing for a kernel.
   */
  effortFor({ pastMs, restMs, earlierRunMs, hasFewIterations }: LoopTimes): Effort {
    if (this.isForced) return 'compile';
    if (restMs !== undefined)
      return pastMs > WARM_UP_MS && pastMs + restMs > PAYS_FOR_MS.compiling ? 'compile' : 'load';
    if (!hasFewIterations) return 'load';
    return earlierRunMs === undefined ? 'lower' : 'compile';
  }

  /** Whether it may turn out worth compiling, once the loop's times are not those of its first, slow iterations. */
  awaitsWarmUp({ pastMs, restMs }: LoopTimes): boolean {
    return (
      !this.isForced &&
      !this.isHopeless &&
      restMs !== undefined &&
      pastMs <= WARM_UP_MS &&
      2 * restMs > PAYS_FOR_MS.compiling
    );
  }

  /** Whether to look for a kernel that an earlier run has left in the cache. */
  isWorthLoading({ pastMs, restMs = 0, earlierRunMs }: LoopTimes): boolean {
    return (
      earlierRunMs !== undefined && !this.lacksKernel && Math.max(earlierRunMs, pastMs + restMs) > PAYS_FOR_MS.loading
    );
  }

  /** `declinedAtMs` is how long the rest seemed when a kernel was last declined in this entry. */
  isWorthAnEntry(restMs: number, declinedAtMs: number): boolean {
    if (this.isHopeless || declinedAtMs === Infinity) return false;
    return this.isForced || restMs > Math.max(SHORTEST_REST_MS, REST_GROWTH * declinedAtMs);
  }

  isShortEntry(kernelMs: number): boolean {
    return kernelMs < SHORT_ENTRY_MS;
  }

  isWorthReplacingCallback(msPerIteration: number): boolean {
    return this.isForced || msPerIteration >= CHEAPEST_CALLBACK_MS;
  }

  /** Whether to start the workers already, while a WebAssembly kernel is loaded. */
  needsWorkersSoon(): boolean {
    return this.isForced || this.expectedMs > LONG_LOOP_MS;
  }

  /** Whether the kernel is to go on after the `nth` bail-out in an entry of so many iterations. */
  goesOnAfter(nth: number, suspects: number, iterations: number): boolean {
    return nth <= MOST_BAIL_OUTS && suspects <= Math.max(1, iterations * MOST_SUSPECT_SHARE);
  }

  /** `serialMs` is over all the entries that the kernel would have served. */
  isWorthBuilding(serialMs: number): boolean {
    return serialMs >= PAYS_FOR_MS.building;
  }

  estimatedSerialMs(count: number, { scalar }: Estimate): number {
    return (count * scalar) / CYCLES_PER_MS;
  }

  isWorthCopying(
    copied: { typedBytes: number; numbers: number },
    count: number,
    serialMs: number | undefined,
  ): boolean {
    if (this.isForced || serialMs === undefined) return true;
    const { wasm = 0, native = 0 } = this.msPerIteration;
    const copyMs = copied.typedBytes * TYPED_BYTE_MS + copied.numbers * PLAIN_NUMBER_MS;
    return copyMs <= Math.max(serialMs, count * Math.max(wasm, native));
  }

  /** Whether to copy an array that a native kernel could read in place, while each thread runs so many iterations. */
  isWorthAligning(bytes: number, iterations: number): boolean {
    const copyMs = bytes * TYPED_BYTE_MS;
    return bytes <= ALIGNING.mostBytes && copyMs < ALIGNING.share * iterations * (this.msPerIteration.native ?? 0);
  }

  /** For the next stretch of the iterations that are left. */
  nativeTerms(left: number, threads: number, kernel: { estimate: Estimate; grain: number }): NativeTerms {
    const measuredMs = this.msPerIteration.native;
    const ms = measuredMs ?? kernel.estimate.compiled / CYCLES_PER_MS;
    const lastChunk = this.isForced || measuredMs === undefined ? 1 : SHORTEST_NATIVE_CHUNK_MS / ms;
    const grains = threads * Math.max(NATIVE_STRETCH.grains, Math.ceil(NATIVE_STRETCH.ms / ms / kernel.grain));
    const stretch = grains * kernel.grain;
    const isShared = this.isForced || left > 2 * lastChunk || lastChunk <= 1;
    return { count: 2 * stretch < left ? stretch : left, threads: isShared ? threads : 1, lastChunk };
  }

  isWorthChangingTier(left: number): boolean {
    return !this.isForced && left * (this.msPerIteration.wasm ?? 0) > CHANGE_OF_TIER_MS;
  }

  waitsForBuild(buildingMs: number): boolean {
    return buildingMs < QUICK_BUILD_MS;
  }

  hasFewLongIterations(grainsPerWorker: number, serialMs: number | undefined): boolean {
    return grainsPerWorker <= FEW.grains && (serialMs ?? Infinity) > FEW.ms;
  }

  /** Whether workers would finish these iterations sooner than the main thread. `bytes` go to those that do not share its memory. */
  isWorthARound(iterations: number, bytes: number | undefined): boolean {
    const leastMs = bytes === undefined ? THREAD_ROUND_MS : COPIED_ROUND_MS + bytes * SENT_BYTE_MS;
    return iterations * (this.msPerIteration.wasm ?? Infinity) > 2 * Math.max(leastMs, Math.min(...this.#roundsMs));
  }

  /** Of a WebAssembly kernel with so many iterations left. */
  isWorthStartingWorkers(iterations: number): boolean {
    return (
      this.needsWorkersSoon() || this.wasmMs + iterations * (this.msPerIteration.wasm ?? Infinity) > WORKER_START_MS
    );
  }

  isShortRound(iterations: number, threads: number): boolean {
    return iterations * (this.msPerIteration.wasm ?? Infinity) < SHORT_ROUND_MS * threads;
  }

  /**
   * In a short round on two threads the main thread takes the place of one: a third thread that wakes for every chunk
   * would take turns with them on their cores. With more workers it is needed for handing out chunks.
   */
  ownIterations(iterations: number, threads: number, grain: number): number {
    if (this.isForced || threads !== 2 || !this.isShortRound(iterations, threads)) return 0;
    const own = Math.round((iterations * this.#ownShare) / grain) * grain;
    return own < iterations ? own : 0;
  }

  /** The ends of a short round's chunks: factoring, in whole grains. */
  shortRoundBounds(count: number, workers: number, grain: number): number[] {
    if (workers === 1) return [count];
    const least = SHORTEST_CHUNK_MS / this.msPerIteration.wasm!;
    const bounds: number[] = [];
    for (let at = 0; at < count;) {
      const share = (count - at) / workers;
      const size = Math.ceil((share < 2 * least ? share : share / 2) / grain) * grain;
      for (let worker = 0; worker < workers && at < count; worker++) bounds.push((at = Math.min(at + size, count)));
    }
    return bounds;
  }

  noteRound(wallMs: number, kernelMs: number, threads: number): void {
    this.#roundsMs = [...this.#roundsMs.slice(1), wallMs - kernelMs / Math.max(1, threads)];
  }

  /** Moves the share towards the one at which both would have finished together. Speeds are iterations a millisecond. */
  noteSpeeds(ownSpeed: number, workerSpeed: number): void {
    const level = ownSpeed / (ownSpeed + workerSpeed);
    if (!(level > 0)) return;
    const bounded = Math.min(Math.max(level, LEAST_SHARE), 1 - LEAST_SHARE);
    this.#ownShare += SHARE_STEP * (bounded - this.#ownShare);
  }

  /** The least that JavaScript would take for what the kernel did in this time, over all threads. */
  leastSerialMs(kernelMs: number, { scalar, compiled }: Estimate): number {
    return Math.max(1, scalar / compiled || 1) * kernelMs;
  }

  /** An entry took `ms`. The iterations that were timed in JavaScript may be the cheapest, so both figures for it count. */
  noteRun(ms: number, serialMs: number | undefined, leastSerialMs: number): void {
    // A busy moment must not keep the workers away for good.
    for (let at = 0; at < this.#roundsMs.length; at++) this.#roundsMs[at]! *= 0.9;
    this.noteLoss(ms - Math.max(serialMs ?? 0, leastSerialMs));
  }

  /** Against JavaScript. A gain is negative. */
  noteLoss(ms: number): void {
    if (this.isForced) return;
    this.#debtMs = Math.max(-MOST_CREDIT_MS, this.#debtMs + ms);
    if (this.#debtMs <= 0) this.#losses = 0;
    else if (ms > 0) this.#losses++;
  }
}
