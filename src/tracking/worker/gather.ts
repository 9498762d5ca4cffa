// Runs a chunk of `Promise.all(items.map(callback))`. As in the serial program, all its callbacks start at once and take
// turns at their awaits. The log is cut into phases, so that the main thread can interleave those of several chunks.
import { clearInterval, setInterval } from 'node:timers';
import { promiseHooks } from 'node:v8';
import { TapeWriter } from '../../heap/tape.js';
import { originals } from '../builtins/wrap.js';
import { AFTER_IO, type Work } from '../messages.js';
import type { Cursor } from './cursor.js';
import { read } from './drivers.js';
import type { Transaction } from './transaction.js';

const then = originals.get(Promise.prototype.then) ?? Promise.prototype.then;

/** Callbacks that have made no step for this long are taken to wait for one in another chunk. */
const STALLED_MS = 1000;

export async function driveGather({ body, values }: Extract<Work, { kind: 'gather' }>, cursor: Cursor): Promise<void> {
  const { transaction, range } = cursor;
  const callback = transaction.heap.nodes[body] as (...values: unknown[]) => unknown;
  const [list, receiver] = transaction.heap.nodes[values] as [unknown[], unknown];
  const callbacks = new RunningCallbacks(transaction);
  const logged: number[] = [];
  let [lastActive, firstMovedPattern] = [0, Infinity];
  const endPhase = (phase: number): void => {
    lastActive = phase;
    if (transaction.endLogPart()) logged.push(phase);
    if (phase < firstMovedPattern && hasMovedPattern(transaction)) firstMovedPattern = phase;
  };
  try {
    for (let at = range.start; at < range.end && !transaction.stop; at++)
      callbacks.add(at, callback.call(receiver, read(list, at), at, list));
    endPhase(0);
    // Each await puts this function behind all the jobs that the last phase has queued.
    for (let phase = 1; callbacks.unsettled > 0; phase++) {
      const before = callbacks.jobs;
      await null;
      transaction.poll();
      // This function's own job is counted too.
      if (callbacks.jobs === before + 1) break;
      if (callbacks.jobs - before - 1 > callbacks.takeNewlySettled()) {
        if (callbacks.unsettled === 0)
          transaction.refuse('untracked-effect', 'leaves work running that is not awaited');
        endPhase(phase);
      }
    }
    if (callbacks.unsettled > 0) {
      await callbacks.settlement();
      endPhase(AFTER_IO);
    }
  } finally {
    callbacks.stop();
  }
  if (callbacks.unsettled > 0) transaction.refuse('untracked-effect', 'waits for something that does not come');
  if (firstMovedPattern < lastActive)
    transaction.refuse('carried-dependence', 'awaits while it is part-way through the matches of a shared RegExp');
  for (const [at, value] of callbacks.results) transaction.result(at, value);
  transaction.phases = { logged, lastActive, hasRejections: callbacks.results.size < range.end - range.start };
  cursor.at = range.end - 1;
  cursor.end();
}

/** A change of `lastIndex` that is undone before the chunk ends is not in its outcome. */
function hasMovedPattern({ heap }: Transaction): boolean {
  const [reads, changes] = [new TapeWriter(() => 0), new TapeWriter(() => 0)];
  heap.regexps.report(reads, changes);
  return changes.length > 0;
}

class RunningCallbacks {
  /** By iteration. One that was rejected has none. */
  readonly results = new Map<number, unknown>();
  unsettled = 0;
  /** How many promise jobs have started on this thread. */
  jobs = 0;
  #newlySettled = 0;
  #wake: (() => void) | undefined;
  #timer: NodeJS.Timeout | undefined;
  readonly #stopCounting = promiseHooks.onBefore(() => void this.jobs++);

  constructor(private readonly transaction: Transaction) {}

  add(iteration: number, promise: unknown): void {
    this.unsettled++;
    const fulfil = (value: unknown): void => {
      this.results.set(iteration, value);
      this.#noteSettled();
    };
    then.call(promise, fulfil, () => this.#noteSettled());
  }

  takeNewlySettled(): number {
    const count = this.#newlySettled;
    this.#newlySettled = 0;
    return count;
  }

  /** It is also fulfilled once the callbacks have stalled, or the chunk has been stopped. */
  settlement(): Promise<void> {
    return new Promise((resolve) => {
      let jobs = this.jobs;
      this.#wake = resolve;
      this.#timer = setInterval(() => {
        if (jobs === this.jobs || this.transaction.stop) resolve();
        jobs = this.jobs;
      }, STALLED_MS);
    });
  }

  stop(): void {
    this.#stopCounting();
    clearInterval(this.#timer);
  }

  #noteSettled(): void {
    this.#newlySettled++;
    if (--this.unsettled === 0) this.#wake?.();
  }
}
