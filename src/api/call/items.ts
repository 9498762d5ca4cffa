// Items that follow one another, and how the calling thread runs them.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { isThenable } from '../../heap/graph.js';
import { tracer } from '../../report/index.js';
import { throwIfAborted, untilAborted, within } from '../../runtime/async-steps.js';
import { CALLS } from '../../runtime/cost-constants.js';
import { JobFailure } from '../../runtime/pool/index.js';
import type { SeededEntry } from '../loop/seeding.js';
import type { Request } from './request.js';

export const now = performance.now.bind(performance);

/** Taken at once, since a test may replace it. */
const letOthersRun = nextTurn;
/** When calls that run on this thread must next let other work in. */
let pauseAtMs = 0;

/** A list, a batch of a stream, or the one call of a prepared function. */
export abstract class Items {
  /** `next` is the index of the first that has not run, and `end` the index after the last. */
  constructor(
    readonly request: Request,
    readonly seeded: SeededEntry | undefined,
    public next: number,
    public end: number,
  ) {}

  get left(): number {
    return Math.max(0, this.end - this.next);
  }

  /** Calls back for the next item. */
  protected abstract call(): unknown;
  /** Takes what the callback has given for the next item on this thread. */
  protected abstract takeOwn(result: unknown): void;
  /** Takes a result that a worker has sent. */
  abstract take(index: number, result: unknown): void;
  /** Called when `next` has moved. It may run the program's code. */
  abstract advanced(): void;
  /** Settles when the next item's effects are due. Undefined if they are now. */
  turn?(): Promise<void> | undefined;

  /** Makes changes of the callback's, which may add items. */
  changing<Result>(change: () => Result): Result {
    return change();
  }

  /** Runs the next item on this thread. Returns a promise only if the callback does. */
  runOne(onResult?: (result: unknown) => void): Promise<void> | undefined {
    const { seeded, request } = this;
    const startedAtMs = request.timeoutMs === undefined ? 0 : now();
    let result: unknown;
    request.site.iterations++;
    seeded?.startIteration(this.next);
    try {
      result = this.changing(() => this.call());
    } finally {
      seeded?.leave();
    }
    if (isThenable(result)) return this.finishLater(result, startedAtMs, onResult);
    return void this.#finish(result, startedAtMs, onResult);
  }

  /** Runs up to so many items on this thread, and lets other work in between them. Returns how many ran. */
  async runHere(count: number): Promise<number> {
    const { site, signals } = this.request;
    let [ran, startedAtMs] = [0, now()];
    const noteTime = (): void => {
      site.figures.costs.serialMs += now() - startedAtMs;
      tracer()?.span('serial', { name: site.name, reason: site.figures.reason?.code ?? 'probe' }, startedAtMs);
    };
    for (; ran < count && this.left > 0; ran++) {
      const turn = this.turn?.();
      if (turn) await untilAborted(turn, signals);
      if (pauseAtMs > 0 && now() > pauseAtMs) {
        noteTime();
        this.advanced();
        await letOthersRun();
        startedAtMs = now();
      }
      if (pauseAtMs === 0) {
        pauseAtMs = now() + CALLS.sliceMs;
        void letOthersRun().then(() => (pauseAtMs = 0));
      }
      throwIfAborted(signals);
      await this.runOne();
    }
    noteTime();
    this.advanced();
    return ran;
  }

  protected async finishLater(
    pending: PromiseLike<unknown>,
    startedAtMs: number,
    onResult?: (result: unknown) => void,
  ): Promise<void> {
    const { signals, timeoutMs = Infinity, site, source } = this.request;
    site.costsOf(source).returnsPromises = true;
    const boxed = untilAborted(pending, signals).then((result) => ({ result }));
    const settled = await within(boxed, timeoutMs - (now() - startedAtMs));
    if (!settled) throw this.#timedOut();
    this.#finish(settled.result, startedAtMs, onResult);
  }

  #finish(result: unknown, startedAtMs: number, onResult?: (result: unknown) => void): void {
    const { timeoutMs } = this.request;
    if (timeoutMs !== undefined && now() - startedAtMs > timeoutMs) throw this.#timedOut();
    onResult?.(result);
    this.takeOwn(result);
    this.next++;
  }

  #timedOut(): JobFailure {
    const { site, timeoutMs } = this.request;
    const range = { start: this.next, end: this.next + 1 };
    return new JobFailure(site.name, 'timeout', range, [], `it ran for more than ${timeoutMs} ms`);
  }
}
