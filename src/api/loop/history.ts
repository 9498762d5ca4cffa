// What a marked loop keeps from one entry to the next: its snapshot on the workers, and what has been learnt of it.
// The latter is also kept on disk for the next run, where it can save time and cannot change a result.
import { cacheKey, readCache, writeCache } from '../../cache/index.js';
import type { Code, Diagnostic } from '../../diagnostics/index.js';
import type { EarlierRun } from '../../runtime/cost-model.js';
import { SeededModel } from '../../runtime/seeded-model.js';
import { settings } from '../../settings/index.js';
import type { StoredKnowledge } from '../../speculation/knowledge.js';
import type { Transactions } from '../../speculation/transactions.js';
import type { LoopState } from './state.js';
import { afterRun, checksumOfProgram, type Experience, type SerialVerdict } from './verdict.js';

interface Stored extends EarlierRun {
  readonly knowledge?: StoredKnowledge | undefined;
  /** It holds for the program that has this checksum. */
  readonly experience: Experience;
  readonly program: number;
}

/** So many loops keep their snapshots, as the steps of one simulation may. */
const MOST_RESIDENT_LOOPS = 8;

const histories = new Map<LoopState, LoopHistory>();
/** The one used longest ago comes first. */
const resident = new Set<Transactions>();

export function historyOf(state: LoopState): LoopHistory {
  if (histories.size === 0) process.once('exit', () => histories.forEach((history) => history.store()));
  if (!histories.has(state)) histories.set(state, new LoopHistory(state));
  return histories.get(state)!;
}

export class LoopHistory {
  /** An earlier run's, where this one is not to try again. */
  readonly verdict: SerialVerdict | undefined;
  /** Why this run has fallen back. */
  reason: Diagnostic<Code> | undefined;
  readonly #program: number = 0;
  readonly #key: string | undefined;
  readonly #stored: Stored | undefined;
  #transactions: Transactions | undefined;
  /** The entry that is using the snapshot. Entries of a loop that awaits may overlap. */
  #user: object | undefined;

  constructor(private readonly state: LoopState) {
    const { model, descriptor } = state;
    // Runs that are meant to repeat exactly take nothing from the last.
    if (model.isForced || model instanceof SeededModel) return;
    this.#key = cacheKey('loop', JSON.stringify([descriptor.file, descriptor.source, descriptor.clauses]));
    this.#stored = JSON.parse(readCache(this.#key)?.toString() ?? 'null') ?? undefined;
    model.earlierRun = this.#stored;
    this.#program = checksumOfProgram();
    const { verdict } = this.#experience;
    if (verdict?.untriedRuns && !settings().strict) this.verdict = verdict;
  }

  get #experience(): Experience {
    return this.#stored?.program === this.#program ? this.#stored.experience : {};
  }

  isFreeFor(entry: object): boolean {
    return (this.#user ?? entry) === entry;
  }

  transactionsFor(entry: object): Transactions {
    this.#user = entry;
    if (!this.#transactions) {
      const { Knowledge } =
        require('../../speculation/knowledge.js') as typeof import('../../speculation/knowledge.js');
      const { Transactions } =
        require('../../speculation/transactions.js') as typeof import('../../speculation/transactions.js');
      const stored = this.#stored?.knowledge;
      this.#transactions = new Transactions(stored ? Knowledge.from(stored) : new Knowledge());
    }
    resident.delete(this.#transactions);
    return this.#transactions;
  }

  /** Returns the reason to give. Ordered statements that are too slow were there for the sake of a conflict. */
  giveUp(entry: object, reason: Diagnostic<Code>): Diagnostic<Code> {
    if (this.#user === entry) this.#transactions?.release();
    return (reason.code === 'not-worth-it' && this.#transactions?.knowledge.avoidedConflict) || reason;
  }

  leave(entry: object): void {
    if (this.#user !== entry) return;
    this.#user = undefined;
    if (!this.state.model.isWorthKeepingSnapshot) return this.#transactions!.release();
    resident.add(this.#transactions!);
    for (const oldest of [...resident].slice(0, -MOST_RESIDENT_LOOPS)) {
      resident.delete(oldest);
      oldest.release();
    }
  }

  store(): void {
    if (this.#key === undefined) return;
    const { model, figures } = this.state;
    // What was learnt on the way to a fallback is better learnt again, as the data may be different.
    const knowledge = figures.reason ? undefined : (this.#transactions?.knowledge.toJSON() ?? this.#stored?.knowledge);
    const outlines =
      this.#transactions && (require('../../heap/outlines.js') as typeof import('../../heap/outlines.js'));
    const waitedForCode = !!outlines?.hasAnalysedCode() && !model.hasSnapshot;
    const experience = afterRun(this.#experience, {
      iterations: this.state.iterations,
      workerIterations: figures.workerIterations,
      ownMs: figures.costs.serialMs,
      totalMs: figures.totalMs,
      hasTried: !this.verdict,
      failure: model.hasLostMuch && !waitedForCode ? this.reason : undefined,
      notCompiled: figures.notCompiled,
    });
    const stored: Stored = {
      totalMs: model.serialMs,
      hasGained: model.gainMs > 0,
      waitedForCode,
      knowledge,
      experience: figures.engine === 'compiled' ? {} : experience,
      program: this.#program,
    };
    writeCache(this.#key, JSON.stringify(stored));
  }
}
