// One entry of a marked loop. At each pause of the serial loop it decides: more serial iterations, or the workers.
import { settings } from '../../settings/index.js';
import { tracer } from '../../report/index.js';
import type { Driver } from './driver.js';
import type { Iterations } from './iterations.js';
import { TINY_ENTRY_MS } from './pace.js';
import type { SeededEntry } from './seeding.js';
import { ENDLESS, type LoopState } from './state.js';

const now = performance.now.bind(performance);

/** How long the serial loop runs between two pauses, once the pace is known. */
const WINDOW_MS = 2;
/** The most entries of a tiny loop that pass without a look at the clock. */
const MOST_UNTIMED_ENTRIES = 20_000;

/** The marked loops that this thread is inside. */
let depth = 0;

export class Entry {
  /** Iterations that have run, on either side. */
  done: number;
  /** How many the serial loop may run before its next pause. */
  window = 0;
  msPerIteration: number | undefined;
  committed = 0;
  readonly startedAtMs = now();
  readonly seeded: SeededEntry | undefined;
  #isSerial: boolean;
  #windowAtMs = 0;
  #driver: Driver | undefined;
  readonly #isNested = depth > 0;
  readonly #holdsDepth: boolean;
  readonly #iterationsBefore: number;

  /** `done` iterations have run already, untimed. */
  constructor(
    readonly state: LoopState,
    done: number,
  ) {
    const isSeeded = settings().seed !== undefined;
    this.done = done;
    this.#iterationsBefore = state.iterations + done;
    this.#isSerial = this.#isNested || state.entries < state.serialUntil;
    if (isSeeded && !this.#isNested)
      this.seeded = new (require('./seeding.js') as typeof import('./seeding.js')).SeededEntry();
    // Other code runs while a loop awaits, and is not inside it. Only a seeded run must not depend on that.
    this.#holdsDepth = !state.descriptor.awaits || isSeeded;
    if (this.#holdsDepth) depth++;
  }

  /** The serial loop has run its window. `iterations` is called only if they are to be looked at. */
  turn(iterations: () => Iterations): void {
    const atMs = now();
    if (this.window > 0) this.msPerIteration = (atMs - this.#windowAtMs) / this.window;
    if (this.window > 0 && this.#driver) this.#traceWindow(atMs);
    this.done += this.window;
    const previous = this.window;
    this.window = 0;
    let window = this.#isSerial ? ENDLESS : undefined;
    if (!this.#isSerial && this.#needsDriver(atMs)) {
      this.#driver ??= new (require('./driver.js') as typeof import('./driver.js')).Driver(this);
      window = this.#driver.run(iterations(), previous > 0);
      this.#isSerial = window === ENDLESS;
    }
    this.seeded?.startIteration(this.done);
    this.window = this.seeded ? 1 : (window ?? this.#probeWindow(previous));
    this.#windowAtMs = now();
  }

  leave(): void {
    const { state } = this;
    const atMs = now();
    if (this.#holdsDepth) depth--;
    this.seeded?.leave();
    if (this.#isNested) return;
    const ms = atMs - this.startedAtMs;
    if (this.window > 0 && ms > TINY_ENTRY_MS) this.#traceWindow(atMs);
    state.figures.totalMs += ms;
    const iterations = Math.max(0, state.iterations - this.#iterationsBefore);
    state.pace.noteEntry(
      iterations,
      ms - (this.#driver?.spentMs ?? 0) * Number(this.committed === 0),
      this.committed === 0,
    );
    this.#driver?.leave();
    const isTiny = state.pace.lastEntryMs < TINY_ENTRY_MS && !settings().force && !this.seeded;
    state.due = isTiny ? state.entries + Math.min(state.entries, MOST_UNTIMED_ENTRIES) : 0;
    state.window = Math.min(ENDLESS, Math.ceil((WINDOW_MS / (ms + 1e-4)) * Math.max(1, iterations))) | 0;
  }

  #needsDriver(atMs: number): boolean {
    const { pace, descriptor } = this.state;
    const isUnmeasured = this.msPerIteration === undefined && pace.msPerIteration === undefined;
    return (
      !!this.#driver ||
      settings().force ||
      (isUnmeasured && descriptor.mayBeLong) ||
      pace.isWorthAnalysing(atMs - this.startedAtMs)
    );
  }

  #probeWindow(previous: number): number {
    const fitting = WINDOW_MS / (this.msPerIteration ?? Infinity);
    return Math.max(1, Math.min(Math.floor(fitting), 8 * previous, ENDLESS));
  }

  #traceWindow(atMs: number): void {
    const { name, figures } = this.state;
    tracer()?.span(
      'serial',
      { name, reason: (this.#isSerial && figures.reason?.code) || 'probe' },
      this.#windowAtMs,
      atMs,
    );
  }
}
