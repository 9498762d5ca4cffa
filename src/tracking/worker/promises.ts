// Promises on a worker. A reaction that an iteration leaves behind would run later in the serial program.
import { clearInterval, setInterval } from 'node:timers';
import { promiseHooks } from 'node:v8';
import { originals } from '../builtins/wrap.js';
import { endWebWork, LEFT_RUNNING, stopQuietly, webWork } from '../effects/web-work.js';
import { running } from '../guard.js';
import type { Transaction } from './transaction.js';

const then = originals.get(Promise.prototype.then) ?? Promise.prototype.then;

/** How often a loop's chunk is looked at, to see whether it awaits something that cannot come. */
const STALL_LOOK_MS = 500;

let catchesRejections = false;

/** Such a rejection ends the serial program, or calls its handler. Either is for the main thread to do. */
function catchRejections(): void {
  if (catchesRejections) return;
  catchesRejections = true;
  process.on('unhandledRejection', (reason) => {
    if (!running.chunk) throw reason;
    stopQuietly('leaves a rejected promise unhandled');
  });
}

export class PromiseWatch {
  /** Those made by `then` or `await` whose reactions have not started; in a synchronous loop, all. */
  readonly #waiting = new Set<Promise<unknown>>();
  /** Those that the web's classes have made, and whether each has settled. */
  #ofNode: WeakMap<Promise<unknown>, boolean> | undefined;
  readonly #stopWatching: () => void;
  #chunk: unknown;
  #wouldHaveRunTicks = false;
  #hasRunJob = true;
  #stallTimer: NodeJS.Timeout | undefined;
  /** A loop's chunk is given the ambient state. Other chunks have time limits of their own. */
  readonly #isOfLoop: boolean;

  constructor(
    private readonly transaction: Transaction,
    private readonly mayAwait: boolean,
    ambient?: { readonly mayHaveTicks?: boolean },
  ) {
    if (mayAwait && ambient?.mayHaveTicks) process.nextTick(() => (this.#wouldHaveRunTicks = true));
    this.#isOfLoop = !!ambient;
    catchRejections();
    webWork.isWatched = true;
    webWork.isInUse = false;
    this.#stopWatching = promiseHooks.createHook({
      init: (promise, parent: unknown) => {
        if (webWork.isInside) (this.#ofNode ??= new WeakMap()).set(promise, false);
        else if (!mayAwait || (parent && parent !== this.#chunk)) this.#waiting.add(promise);
      },
      ...(mayAwait && {
        before: (promise) => {
          this.#hasRunJob = true;
          this.#waiting.delete(promise);
          webWork.isInside = !!this.#ofNode?.has(promise);
        },
        after: () => void (webWork.isInside = false),
        settled: (promise) => {
          this.#waiting.delete(promise);
          if (this.#ofNode?.has(promise)) this.#ofNode.set(promise, true);
        },
      }),
    }) as () => void;
  }

  /** Whether anything may be left to run. */
  get hasWaiting(): boolean {
    return this.#waiting.size > 0 || webWork.isInUse;
  }

  /** The promise of the chunk's end, for which the runner waits. */
  exempt(chunk: unknown): unknown {
    this.#chunk = chunk;
    if (!this.#isOfLoop) return chunk;
    // A chunk that is given up leaves its iteration to the main thread, where the serial program waits too.
    return (this.#chunk = new Promise((resolve, reject) => {
      then.call(chunk, resolve, reject);
      this.#stallTimer = setInterval(() => this.#hasStalled() && reject(), STALL_LOOK_MS).unref();
    }));
  }

  #hasStalled(): boolean {
    const isIdle = !this.#hasRunJob && !webWork.isInUse;
    this.#hasRunJob = false;
    return isIdle && process.getActiveResourcesInfo().every((name) => /^(TTYWrap|PipeWrap|MessagePort)$/.test(name));
  }

  /** Call at the end of each iteration. */
  check(): void {
    if (this.#wouldHaveRunTicks) this.transaction.leave();
    if (!endWebWork(this.#hasSettled) || this.#waiting.size > 0)
      this.transaction.refuse('untracked-effect', LEFT_RUNNING);
  }

  /** What was left behind may be rejected, which must not end the worker. */
  stop(): void {
    this.#stopWatching();
    clearInterval(this.#stallTimer);
    webWork.isInside = webWork.isWatched = false;
    for (const promise of [...this.#waiting, ...webWork.results]) then.call(promise, undefined, () => {});
    endWebWork(this.#hasSettled);
  }

  readonly #hasSettled = (promise: Promise<unknown>): boolean => this.mayAwait && this.#ofNode?.get(promise) !== false;
}
