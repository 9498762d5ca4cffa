// Promises on a worker. A reaction that an iteration leaves behind would run later in the serial program.
import { promiseHooks } from 'node:v8';
import type { Transaction } from './transaction.js';

const { then } = Promise.prototype;

export class PromiseWatch {
  /** Those made by `then` or `await` whose reactions have not started; in a synchronous loop, all. */
  readonly #waiting = new Set<Promise<unknown>>();
  readonly #stopWatching: () => void;
  #chunk: unknown;

  constructor(
    private readonly transaction: Transaction,
    mayAwait: boolean,
  ) {
    const forget = (promise: Promise<unknown>): void => void this.#waiting.delete(promise);
    this.#stopWatching = promiseHooks.createHook({
      init: (promise, parent: unknown) =>
        void ((!mayAwait || (parent && parent !== this.#chunk)) && this.#waiting.add(promise)),
      ...(mayAwait && { before: forget, settled: forget }),
    }) as () => void;
  }

  get hasWaiting(): boolean {
    return this.#waiting.size > 0;
  }

  /** The promise of the chunk's end, for which the runner waits. */
  exempt(chunk: unknown): unknown {
    return (this.#chunk = chunk);
  }

  check(): void {
    if (this.#waiting.size > 0)
      this.transaction.refuse('untracked-effect', 'starts asynchronous work that it does not wait for');
  }

  /** What was left behind may be rejected, which must not end the worker. */
  stop(): void {
    this.#stopWatching();
    for (const promise of this.#waiting) then.call(promise, undefined, () => {});
  }
}
