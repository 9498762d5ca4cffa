// While workers run a loop that awaits, the main thread does not let other tasks run, as the serial loop would. So such
// a loop goes parallel only just after iterations during which nothing else ran, and with nothing else pending.
import { promiseHooks } from 'node:v8';
import { ticks } from '../../speculation/ambient.js';
import { pendingResource } from './pending-work.js';

export class Quiet {
  /** The promises that the loop's own code has made, directly or not. */
  readonly #own = new WeakSet<Promise<unknown>>();
  readonly stop: () => void;
  #isInJob = false;
  #isOwnJob = false;
  /** Since the last look, if that was taken inside a promise job. */
  #jobs: { own: number; other: number } | undefined;

  /** `ignoresFiles` is for a loop over a stream, whose own requests race with any others in the serial program too. */
  constructor(private readonly ignoresFiles: boolean) {
    ticks.mayBePending = true;
    process.nextTick(() => (ticks.mayBePending = false));
    this.stop = promiseHooks.createHook({
      // Outside a job it is a callback of Node's, as of a stream. One that works for other code shows as pending.
      init: (promise) => void ((this.#isOwnJob || (!this.#isInJob && this.#jobs)) && this.#own.add(promise)),
      before: (promise) => {
        this.#isInJob = true;
        this.#isOwnJob = this.#own.has(promise);
        if (this.#jobs) this.#jobs[this.#isOwnJob ? 'own' : 'other']++;
      },
      after: () => void (this.#isInJob = this.#isOwnJob = false),
    }) as () => void;
  }

  /** Call between iterations. Until the loop has awaited, the code that called it has yet to go on. */
  look(): boolean {
    const jobs = this.#jobs;
    this.#jobs = this.#isInJob ? { own: 0, other: 0 } : undefined;
    this.#isOwnJob = this.#isInJob;
    return !!jobs && jobs.own > 0 && jobs.other === 0 && this.pending === undefined;
  }

  /** The kind of some handle or request that could call the program. */
  get pending(): string | undefined {
    return pendingResource(this.ignoresFiles);
  }
}
