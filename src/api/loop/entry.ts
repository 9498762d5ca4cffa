// One entry of a marked loop. Its serial form runs a window of iterations and pauses here. Until the loop has proved
// long enough for the driver to be loaded, all that a pause does is to time the window.
import { availableParallelism } from 'node:os';
import { reasonOfReplaced, replacedCoreBuiltIn, tryWithOriginalBuiltIns } from '../../heap/originals.js';
import { tracer } from '../../report/index.js';
import { settings } from '../../settings/index.js';
import type { DrivenEntry } from './driven-entry.js';
import type { Iterations } from './iterations.js';
import { enterOuter, isInsideLoop, leaveOuter } from './nesting.js';
import type { SeededEntry } from './seeding.js';
import type { Frame } from './site-scope.js';
import { ENDLESS, type LoopState } from './state.js';

const now = performance.now.bind(performance);

/** The most entries of a tiny loop that pass without a look at the clock. */
const MOST_UNTIMED_ENTRIES = 20_000;
/** The trace joins shorter windows to the one before. */
const SHORTEST_SPAN_MS = 0.2;

export class Entry {
  /** Iterations that have run, on either side. */
  done: number;
  /** How many the serial loop may run before its next pause. */
  window = 0;
  /** What the driver is waiting for, in a loop that can await it. */
  arrival: Promise<void> | undefined;
  readonly seeded: SeededEntry | undefined;
  readonly #startedAtMs = now();
  #windowAtMs = this.#startedAtMs;
  #spanAtMs = this.#startedAtMs;
  /** What is left of the iterations that the driver has asked for, and how many of them have run. */
  #owed = 0;
  #passed = 0;
  #isSerial: boolean;
  #driven: DrivenEntry | undefined;
  readonly #isNested: boolean;
  #hasEnded = false;
  readonly #iterationsBefore: number;

  /** `done` iterations have run already, untimed. */
  constructor(
    readonly state: LoopState,
    done: number,
  ) {
    const isSeeded = settings().seed !== undefined;
    this.#isNested = isInsideLoop(state);
    this.done = done;
    this.#iterationsBefore = state.iterations + done;
    this.#isSerial = this.#isNested || state.entries < state.serialUntil;
    if (isSeeded && !this.#isNested)
      this.seeded = new (require('./seeding.js') as typeof import('./seeding.js')).SeededEntry();
    // Other code runs while a loop awaits, and is not inside it. Only a seeded run must not depend on that.
    if (!this.#isNested && (!state.descriptor.awaits || isSeeded)) enterOuter(this);
    this.#letInnerLoopsRun();
  }

  /** The serial loop has passed so many iterations. `iterations` is called only if they are to be looked at. */
  turn(iterations: () => Iterations, passed = this.window): void {
    const previous = this.window;
    const atMs = now();
    this.#noteWindow(passed, atMs);
    this.done += passed;
    this.#passed += passed;
    this.#owed -= passed;
    this.window = 0;
    this.#driven?.notePause();
    if (this.#owed <= 0) {
      this.#owed = this.#isSerial ? ENDLESS : this.#nextWindow(iterations, previous);
      this.#isSerial = this.#owed === ENDLESS;
      this.#passed = 0;
      this.#letInnerLoopsRun();
    }
    this.seeded?.startIteration(this.done);
    this.window = this.seeded ? Math.min(1, this.#owed) : this.#owed;
    this.#windowAtMs = now();
    if (this.#windowAtMs - atMs > SHORTEST_SPAN_MS) this.#traceWindows(atMs);
  }

  leave(): void {
    if (this.#driven) tryWithOriginalBuiltIns(() => this.#end(now()));
    else this.#end(now());
  }

  /** An exception has left the loop some time ago. Should it be running after all, it goes on serially. */
  endAfterThrow(): void {
    if (this.#driven?.isAtWork) return;
    this.#end(this.#isSerial ? now() : this.#windowAtMs);
    this.#isSerial = true;
    this.#driven = undefined;
    this.#owed = 0;
  }

  #end(atMs: number): void {
    const { state } = this;
    const { model, figures } = state;
    if (this.#isNested || this.#hasEnded) return;
    this.#hasEnded = true;
    leaveOuter(this);
    this.seeded?.leave();
    const iterations = Math.max(0, state.iterations - this.#iterationsBefore);
    if (this.window > 0) this.#noteWindow(this.#isSerial ? Math.max(0, iterations - this.done) : 0, atMs);
    this.#traceWindows(atMs);
    this.#driven?.stop();
    model.noteEntryEnd();
    this.#driven?.leave();
    figures.totalMs += atMs - this.#startedAtMs;
    if (model.msPerIteration !== undefined) figures.costs.serialEstimateMs = model.serialMs;
    const isTiny = model.hasTinyEntries && !this.seeded;
    state.due = isTiny ? state.entries + Math.min(state.entries, MOST_UNTIMED_ENTRIES) : 0;
    state.window = Math.min(ENDLESS, model.untimedWindow(iterations)) | 0;
  }

  /** The time since the last pause was parfor's own. */
  protected restartWindow(): void {
    this.#windowAtMs = now();
  }

  /** Gives the entry straight to the kernel that ran an earlier one. It returns what `Workload.runInPlace` does. */
  protected runKernelAgain(): number | undefined {
    return undefined;
  }

  /** A loop that `--auto` chose, and that has turned out serial, must not keep the loops inside it serial too. */
  #letInnerLoopsRun(): void {
    if (this.#isSerial && !this.seeded && this.state.descriptor.clauses.auto) leaveOuter(this);
  }

  #nextWindow(iterations: () => Iterations, previous: number): number {
    const { model, figures } = this.state;
    if (!this.#driven && (model.isWorthAnalysing() || this.#mustNotBeTimed(iterations))) {
      if (replacedCoreBuiltIn()) return this.#giveUp();
      const window = this.done === 0 && figures.engine === 'compiled' ? this.runKernelAgain() : undefined;
      if (window !== undefined) return Math.max(1, window);
      const { DrivenEntry } = require('./driven-entry.js') as typeof import('./driven-entry.js');
      this.#driven = new DrivenEntry(this, iterations());
    }
    if (this.#driven) return this.#driven.nextWindow(this.#passed);
    return Math.min(ENDLESS - 1, model.window(previous, this.done));
  }

  /** A loop of a few long iterations cannot spend one on being timed. One that was only guessed is seldom long. */
  #mustNotBeTimed(iterations: () => Iterations): boolean {
    const { model, descriptor } = this.state;
    if (model.msPerIteration !== undefined || !descriptor.mayBeLong || descriptor.clauses.auto === 'guessed')
      return false;
    if (replacedCoreBuiltIn()) return false;
    try {
      (require('./history.js') as typeof import('./history.js')).historyOf(this.state);
      if (model.earlierRun) return model.wasLong;
      return model.hasFewIterations(iterations().remaining(), settings().workers ?? availableParallelism());
    } catch {
      // The driver meets this again, if the loop proves long enough for that to matter.
      return false;
    }
  }

  #giveUp(): number {
    tryWithOriginalBuiltIns((replaced) => this.state.fallBack(reasonOfReplaced(replaced!)));
    return ENDLESS;
  }

  #noteWindow(count: number, atMs: number): void {
    if (this.#isNested || this.window === 0) return;
    this.state.model.noteOwnIterations(count, atMs - this.#windowAtMs);
    this.state.figures.costs.serialMs += atMs - this.#windowAtMs;
  }

  #traceWindows(untilMs: number): void {
    const { name, figures } = this.state;
    const reason = (this.#isSerial && figures.reason?.code) || 'probe';
    if (untilMs - this.#spanAtMs > SHORTEST_SPAN_MS)
      tracer()?.span('serial', { name, reason }, this.#spanAtMs, untilMs);
    this.#spanAtMs = this.#windowAtMs;
  }
}

/** The entry of a loop statement, which hands over its variables at each pause. */
export abstract class FramedEntry extends Entry {
  protected frame!: Frame;
  readonly #iterations = (): Iterations => this.iterations();

  protected abstract iterations(): Iterations;

  pause(values: unknown[], getter: Frame['getter']): void {
    this.frame ??= { values, getter };
    this.frame.values = values;
    this.frame.getter = getter;
    this.turn(this.#iterations);
  }
}
