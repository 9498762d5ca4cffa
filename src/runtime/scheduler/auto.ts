// The `auto` schedule: factoring, weighted by each worker's measured speed and bounded in time.
// The benchmarks behind the constants are bench/suites/scheduler.ts and nbody in bench/suites/loops.ts.

/** A worker that seems faster than this many times the mean has more likely met cheap iterations. */
const MAX_WEIGHT = 1.5;
/** A measurement vouches for a chunk only this many times larger than the one measured. */
const MAX_GROWTH = 8;
/** Short chunks keep commits, progress and other jobs moving, and bound what a death or a conflict wastes. */
const LONGEST_MS = 200;
/** The longest chunk grows with the cost of a message, which includes waiting for a busy main thread. */
const LONGEST_IN_MESSAGES = 50;
/** Below this a chunk costs more to send and commit than it saves in balance. */
const SHORTEST_MS = 8;
const SHORTEST_IN_MESSAGES = 2;
/** The main thread serves one worker at a time, and shorter chunks would have the others queue for it. */
const SHORTEST_MS_PER_WORKER = 0.1;
/** A worker's last chunk ends level with the others', as long as that makes it between these parts of the shortest. */
const LAST_CHUNK = { least: 0.25, most: 1.5 };
/** How much of the earlier measurements is kept at each new one. */
const MEMORY = 0.5;
/** Clocks cannot tell shorter times apart. */
const RESOLUTION_MS = 0.001;

interface Pace {
  readonly iterations: number;
  readonly ms: number;
  readonly largestChunk: number;
}

export interface SizeRequest {
  readonly worker: number;
  /** What one message to this worker and back costs. */
  readonly messageMs: number;
  readonly workers: number;
  readonly remaining: number;
  readonly nowMs: number;
}

/** The speed of each worker on one job, in iterations a millisecond. */
export class Paces {
  readonly #paces = new Map<number, Pace>();
  readonly #total = { iterations: 0, ms: 0 };
  readonly #running = new Map<number, { readonly iterations: number; readonly sinceMs: number }>();

  constructor(
    private readonly iterations: number,
    private readonly msPerIteration: number | undefined,
  ) {}

  handOut(worker: number, iterations: number, nowMs: number): void {
    this.#running.set(worker, { iterations, sinceMs: nowMs });
  }

  record(worker: number, iterations: number, ms: number): void {
    if (iterations === 0) return;
    const earlier = this.#paces.get(worker) ?? { iterations: 0, ms: 0, largestChunk: 0 };
    const pace = {
      iterations: earlier.iterations * MEMORY + iterations,
      ms: earlier.ms * MEMORY + Math.max(ms, RESOLUTION_MS),
      largestChunk: Math.max(earlier.largestChunk, iterations),
    };
    this.forget(worker);
    this.#paces.set(worker, pace);
    this.#total.iterations += pace.iterations;
    this.#total.ms += pace.ms;
  }

  forget(worker: number): void {
    this.#running.delete(worker);
    const pace = this.#paces.get(worker);
    if (!pace) return;
    this.#paces.delete(worker);
    this.#total.iterations -= pace.iterations;
    this.#total.ms -= pace.ms;
  }

  knows(worker: number): boolean {
    return this.#paces.has(worker);
  }

  /** The worker's own speed, else the others', else the one that the job came with. */
  speed(worker: number): number | undefined {
    const pace = this.#paces.get(worker);
    return pace ? pace.iterations / pace.ms : this.#meanSpeed();
  }

  /** The size of this worker's next chunk, before clamping. */
  size(request: SizeRequest): number {
    const { worker, messageMs } = request;
    const meanSpeed = this.#meanSpeed();
    const vouchedFor = this.msPerIteration === undefined ? (this.#paces.get(worker)?.largestChunk ?? 0) : Infinity;
    if (meanSpeed === undefined || vouchedFor === 0) return 1;

    const weight = Math.min(MAX_WEIGHT, this.speed(worker)! / meanSpeed);
    const speed = weight * meanSpeed;
    const longestMs = Math.max(LONGEST_MS, LONGEST_IN_MESSAGES * messageMs);
    return Math.ceil(Math.min(this.#balanced(request, weight, speed), speed * longestMs, vouchedFor * MAX_GROWTH));
  }

  /** The size that lets the workers finish together with the fewest messages. */
  #balanced({ messageMs, workers, remaining, nowMs }: SizeRequest, weight: number, speed: number): number {
    if (workers === 1) return remaining;
    const shortestMs = Math.max(SHORTEST_MS, SHORTEST_IN_MESSAGES * messageMs, SHORTEST_MS_PER_WORKER * workers);
    // The speed may come from iterations far cheaper than the next, so it never justifies more than a first chunk.
    const firstChunk = (this.iterations * weight * partOfShare(workers)) / workers;
    const shortest = Math.min(speed * shortestMs, firstChunk);
    const share = (remaining * weight) / workers;
    if (share > shortest * LAST_CHUNK.most) return Math.max(shortest, share * partOfShare(workers));

    const level = share + (this.#stillRunning(nowMs) * weight) / workers;
    if (level > shortest * LAST_CHUNK.most) return shortest;
    const crumb = shortest * LAST_CHUNK.least;
    return remaining - level < crumb ? remaining : Math.max(level, crumb);
  }

  /** How many of the iterations that are out have probably not run yet. */
  #stillRunning(nowMs: number): number {
    let sum = 0;
    for (const [worker, { iterations, sinceMs }] of this.#running) {
      sum += Math.max(0, iterations - this.speed(worker)! * (nowMs - sinceMs));
    }
    return sum;
  }

  /** Weighted by time, as the plain mean of speeds would follow the one worker that met the cheapest iterations. */
  #meanSpeed(): number | undefined {
    const { iterations, ms } = this.#total;
    if (this.#paces.size > 0 && iterations > 0 && ms > 0) return iterations / ms;
    return this.msPerIteration === undefined ? undefined : 1 / Math.max(this.msPerIteration, Number.EPSILON);
  }
}

/**
 * A chunk is at most this part of its worker's share of the rest, as later iterations may cost more. The more workers
 * there are, the more iterations are handed out before a rise in cost is seen, and the more wait for the unluckiest.
 */
function partOfShare(workers: number): number {
  return 1 / (2 + Math.log2(workers));
}
