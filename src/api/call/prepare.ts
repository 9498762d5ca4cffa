// A callback that is captured once and called many times, with a bounded queue.
import { ParforError } from '../../diagnostics/index.js';
import { waysIn } from '../../heap/wrappers.js';
import { throwIfAborted, untilAborted } from '../../runtime/async-steps.js';
import type { JobResult } from '../../runtime/pool/index.js';
import type { ChunkValue } from '../../tracking/messages.js';
import { resolveLimits } from '../options.js';
import { now } from './items.js';
import type { Request } from './request.js';
import { hasEffects } from './round.js';
import { LateBatch, Session } from './session.js';
import type { Prepared, PreparedStats } from './types.js';

/** The workers drop their copies once the program has dropped the function and its calls have ended. */
const unused = new FinalizationRegistry<Session>((session) => session.close());

export function prepareCalls(request: Request): Prepared<unknown[], unknown> {
  const calls = new PreparedCalls(request);
  unused.register(calls, calls.session);
  const callerFor = (given: Request): ((...values: unknown[]) => Promise<unknown>) => {
    const caller = (...values: unknown[]): Promise<unknown> => calls.call(given, values);
    waysIn.add(caller);
    return caller;
  };
  const methods: Omit<Prepared<unknown[], unknown>, never> = {
    with(options) {
      const { signal, timeoutMs } = resolveLimits(options);
      const signals = signal ? [...request.signals, signal] : request.signals;
      return callerFor({ ...request, signals, ...(options.timeout !== undefined && { timeoutMs }) });
    },
    stats: () => calls.stats(),
    close: () => calls.close(),
  };
  return Object.assign(callerFor(request), methods);
}

class Times {
  #count = 0;
  #totalMs = 0;
  #maxMs = 0;

  add(ms: number): void {
    this.#count++;
    this.#totalMs += ms;
    this.#maxMs = Math.max(this.#maxMs, ms);
  }

  get summary(): PreparedStats['runMs'] {
    return { mean: this.#totalMs / Math.max(1, this.#count), max: this.#maxMs };
  }
}

class PreparedCall extends LateBatch {
  result: unknown;
  /** Set while it waits for a worker, and while it waits for earlier calls. */
  onWorker: (() => void) | undefined;
  #turn: { promise: Promise<void>; resolve(): void } | undefined;

  constructor(
    private readonly calls: PreparedCalls,
    request: Request,
    index: number,
  ) {
    super(calls.session, request, index);
  }

  take(_index: number, result: unknown): void {
    this.result = result;
  }

  advanced(): void {}

  override turn(): Promise<void> | undefined {
    this.calls.freeWorkerOf(this);
    if (this.calls.isFirst(this)) return undefined;
    let resolve!: () => void;
    this.#turn ??= { promise: new Promise((given) => (resolve = given)), resolve };
    return this.#turn.promise;
  }

  giveTurn(): void {
    this.#turn?.resolve();
  }

  /** A slow call holds up only those whose place in the order could show. */
  received({ value: { outcome } }: JobResult<ChunkValue>): Promise<void> | undefined {
    if (!outcome) return undefined;
    this.calls.freeWorkerOf(this);
    return hasEffects(outcome) || (this.session.mayWrite && outcome.reads.words.length > 0) ? this.turn() : undefined;
  }

  protected call(): unknown {
    const { callback } = this.request;
    // As with any async function, the next call may start while this one waits.
    this.calls.leaveOrder(this);
    return callback(...(this.values[0] as unknown[]));
  }

  protected takeOwn(result: unknown): void {
    this.result = result;
  }
}

class PreparedCalls {
  readonly session: Session;
  readonly #queued = new Set<PreparedCall>();
  readonly #onWorkers = new Set<PreparedCall>();
  /** The calls whose effects are still to come, the oldest first. */
  readonly #inOrder = new Set<PreparedCall>();
  readonly #counts = { made: 0, running: 0, completed: 0, failed: 0 };
  readonly #times = { wait: new Times(), run: new Times() };
  #closing: { promise: Promise<void>; resolve(): void } | undefined;

  constructor(private readonly request: Request) {
    this.session = new Session(request);
  }

  async call(request: Request, values: unknown[]): Promise<unknown> {
    const counts = this.#counts;
    const call = new PreparedCall(this, request, counts.made++);
    try {
      this.#admit(call);
      call.add(values);
      await this.#run(call);
      counts.completed++;
    } catch (error) {
      counts.failed++;
      throw error;
    } finally {
      this.#queued.delete(call);
      this.freeWorkerOf(call);
      this.leaveOrder(call);
      this.#closeIfIdle();
    }
    request.onProgress?.({ done: counts.completed + counts.failed, total: counts.made });
    return call.result;
  }

  stats(): PreparedStats {
    const { running, completed, failed } = this.#counts;
    const { wait, run } = this.#times;
    return { queued: this.#queued.size, running, completed, failed, waitMs: wait.summary, runMs: run.summary };
  }

  close(): Promise<void> {
    let resolve!: () => void;
    this.#closing ??= { promise: new Promise((given) => (resolve = given)), resolve };
    this.#closeIfIdle();
    return this.#closing.promise;
  }

  isFirst(call: PreparedCall): boolean {
    return firstOf(this.#inOrder) === call;
  }

  leaveOrder(call: PreparedCall): void {
    if (this.#inOrder.delete(call)) firstOf(this.#inOrder)?.giveTurn();
  }

  freeWorkerOf(call: PreparedCall): void {
    this.#onWorkers.delete(call);
    while (this.#queued.size > 0 && this.#hasFreeWorker) {
      const next = firstOf(this.#queued)!;
      this.#queued.delete(next);
      this.#onWorkers.add(next);
      next.onWorker!();
    }
  }

  get #hasFreeWorker(): boolean {
    const { pool, maxWorkers = Infinity } = this.request;
    return this.#onWorkers.size < Math.min(pool.size, maxWorkers);
  }

  #admit({ request: { signals, maxQueue, site } }: PreparedCall): void {
    const place = site.origin;
    throwIfAborted(signals);
    if (this.#closing)
      throw new ParforError({ code: 'already-closed', message: 'The function has been closed.', place });
    if (this.#hasFreeWorker || this.#queued.size < maxQueue) return;
    const message = `Every worker is busy, and the queue is at its limit of ${maxQueue} (maxQueue).`;
    throw new ParforError({ code: 'queue-full', message, place });
  }

  async #run(call: PreparedCall): Promise<void> {
    const calledAtMs = now();
    this.#inOrder.add(call);
    if (this.#hasFreeWorker) this.#onWorkers.add(call);
    else {
      this.#queued.add(call);
      await untilAborted(new Promise<void>((resolve) => (call.onWorker = resolve)), call.request.signals);
    }
    const startedAtMs = now();
    this.#times.wait.add(startedAtMs - calledAtMs);
    this.#counts.running++;
    try {
      await this.session.run(call);
    } finally {
      this.#counts.running--;
      this.#times.run.add(now() - startedAtMs);
      call.request.site.figures.totalMs += now() - startedAtMs;
    }
  }

  #closeIfIdle(): void {
    const { made, completed, failed } = this.#counts;
    if (!this.#closing || completed + failed < made) return;
    this.session.close();
    this.#closing.resolve();
  }
}

function firstOf<Value>(values: ReadonlySet<Value>): Value | undefined {
  return values.values().next().value;
}
