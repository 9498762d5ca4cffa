// Commits chunks whose iterations take turns at their awaits. In the serial program, every callback has its turn in one
// phase before any has its turn in the next. So outcomes are held until all are there, and then applied phase by phase.
import { refuse } from '../runtime/refusal.js';
import type { LogTarget } from '../tracking/commit/apply.js';
import type { OutcomeReader } from '../tracking/commit/outcome-reader.js';
import { Validator, type Conflict } from '../tracking/commit/validator.js';
import { FILES, type Outcome } from '../tracking/messages.js';
import { Committer } from './committer.js';
import type { Speculation } from './speculation.js';

const NO_ACCESSES = { words: new Float64Array(0), tags: new Uint8Array(0), texts: [] };

export class PhasedCommitter extends Committer {
  /** Each function applies the next part of its chunk's log. */
  readonly #parts: { readonly phase: number; readonly apply: () => void }[] = [];
  /** What the held chunks have read, and have written. */
  readonly #read = new Validator(new Map());
  readonly #written = new Validator(new Map());
  #lastActive = 0;
  #hasLog = false;
  #hasRejections = false;

  /** Throws a Refusal. */
  constructor(speculation: Speculation) {
    super(speculation);
    if (!speculation.use.isPlain)
      refuse('ordered-flows-back', 'An ordered statement may throw or run other code, in the middle of a callback.');
    const awaitsMidway = speculation.plan?.statements.find(
      ({ readsEarly, holes }) => readsEarly && holes.some((hole) => /\bawait\b/.test(hole)),
    );
    const root = awaitsMidway?.uses[0]?.root;
    if (root) refuse('carried-dependence', `A callback reads ${root}, awaits, and then uses what it has read.`, root);
  }

  /** It may throw a Refusal. */
  override conflictOf(outcome: Outcome): Conflict | undefined {
    const { logged, lastActive, hasRejections } = outcome.phases!;
    this.#hasLog ||= logged.length > 0;
    this.#hasRejections ||= hasRejections;
    // Its error has to be made on the main thread, by running it again.
    if (this.#hasLog && this.#hasRejections)
      refuse('cannot-return', 'A callback is rejected, and the callbacks also print or change what is outside them.');
    const conflict = super.conflictOf(outcome);
    if (conflict || (logged[0] ?? lastActive) >= this.#lastActive) return conflict;
    // Its writes come before an earlier chunk's last turn. That chunk may have used those places, even after writing them.
    const writes = { reads: outcome.changes, changes: NO_ACCESSES };
    const overwritten = this.#written.check(writes, this.nodeAt);
    return overwritten && overwritten.access.id !== FILES ? overwritten : this.#read.check(writes, this.nodeAt);
  }

  override apply(outcome: Outcome, reader: OutcomeReader, result: NonNullable<LogTarget['result']>): void {
    const { logged, lastActive } = outcome.phases!;
    const apply = this.open(outcome, reader, result);
    for (const phase of [...logged, Infinity]) this.#parts.push({ phase, apply });
    this.#lastActive = Math.max(this.#lastActive, lastActive);
    this.#read.add({ ...outcome, changes: outcome.reads }, this.nodeAt);
    this.#written.add(outcome, (id) => reader.nodeAt(id));
  }

  /** The sort is stable, so within a phase the chunks keep their order. */
  commitHeld(): void {
    const byPhase = this.#parts.sort((a, b) => (a.phase === b.phase ? 0 : a.phase - b.phase));
    for (const { apply } of byPhase) apply();
  }
}
