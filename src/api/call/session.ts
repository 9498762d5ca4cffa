// One library call, from its capture to its last batch. It decides where the next items run: on all the workers,
// in order on one, or on the program's own thread.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { ParforError, warn, type Code, type Diagnostic } from '../../diagnostics/index.js';
import { settings } from '../../settings/index.js';
import type { Conflict } from '../../tracking/commit/validator.js';
import { explainConflict, explainStop } from '../../speculation/explain.js';
import type { Knowledge } from '../../speculation/knowledge.js';
import { Refusal } from '../../runtime/refusal.js';
import { endOf, type Batch } from './batch.js';
import { Captured, captureFirst, type Given } from './captured.js';
import { follow, type Setback } from './follow.js';
import { runHere } from './here.js';
import { PackedItems } from './packed-items.js';
import type { Request } from './request.js';
import { Round, type Mode } from './round.js';
import { dependenceWarning, errorOf, inLibraryWords, lostState } from './wording.js';

/** Set-up is over after a few conflicts or refusals. Past these, the cause is taken to be here to stay. */
const MOST_CONFLICTS = 3;
const MOST_REFUSALS = 2;
/** A round this long has paid for the setback that ends it. */
const PAYING_ROUND_MS = 500;

let calls = 0;

export class Session {
  readonly #given: Given;
  /** Undefined while items run on the program's thread. */
  #round: Round | undefined;
  #roundStartedAtMs = 0;
  #lastBatch: Promise<unknown> = Promise.resolve();
  /** Set while one item runs here, after which the rest may go back to the workers. */
  #trial: Promise<unknown> | undefined;
  /** Those to capture although no code names them, once a worker has asked for any. */
  #methods: Knowledge['methods'] | undefined;
  #conflicts = 0;
  #refusals = 0;
  #patienceMs = 1000;
  #isClosed = false;

  /** Captures the callback at once. */
  constructor(
    private readonly request: Request,
    given: Omit<Given, 'number'>,
  ) {
    this.#given = { ...given, number: calls++ };
    if (settings().off) return;
    request.pool.warm('transaction');
    this.#capture();
  }

  /** Undefined if the items will not leave this thread. */
  pack(): PackedItems | undefined {
    const captured = this.#round?.captured;
    return captured && new PackedItems(captured.attempt, captured.commits);
  }

  /** Batches run side by side, and are committed in the order in which they were given. */
  run(batch: Batch, needsPacking = false): Promise<void> {
    const turn = this.#lastBatch;
    const done = this.#run(batch, needsPacking, turn);
    const settled = done.catch((error: unknown) => (batch.standsAlone ? this.#outlive(error) : this.close()));
    this.#lastBatch = settled.then(() => turn);
    return done;
  }

  close(): void {
    this.#isClosed = true;
    this.#endRound(true);
  }

  async #run(batch: Batch, needsPacking: boolean, turn: Promise<unknown>): Promise<void> {
    let hasTurn = false;
    while (batch.next < endOf(batch) && !this.#isClosed) {
      this.request.signal?.throwIfAborted();
      const round = this.#round;
      if (this.#trial) await this.#trial;
      else if (!hasTurn && round?.mode !== 'in parallel') {
        await turn;
        hasTurn = true;
      } else if (!round) await runHere(this.request, this.#given, batch, Infinity).then(() => nextTurn());
      else {
        try {
          if (needsPacking) this.#repack(batch, round);
          const setback = await follow(this.request, round, batch, { turn, patienceMs: this.#patienceMs });
          if (setback && !round.isOver) await this.#take(setback, round, batch);
        } catch (error) {
          if (!(error instanceof Refusal)) throw error;
          await turn;
          if (!round.isOver) await this.#tryHere(error.diagnostic, round, batch);
        }
      }
    }
  }

  /** A prepared function goes on from its first copy after a call that found the changes to it lost. */
  #outlive(error: unknown): void {
    const round = this.#round;
    if (!round || !(error instanceof ParforError) || error.code !== 'lost-captures') return;
    round.captured.startAgain();
    this.#conflicts = this.#refusals = 0;
    this.#begin(round.captured, 'in parallel');
  }

  #repack(batch: Batch, { captured }: Round): void {
    if (batch.packed && !captured.isStale(batch.packed)) return;
    batch.packed = this.pack()!;
    for (const item of batch.items) batch.packed.add(item);
  }

  async #take(setback: Setback, round: Round, batch: Batch): Promise<void> {
    const { captured } = round;
    const { attempt, knowledge } = captured;
    if (performance.now() - this.#roundStartedAtMs > PAYING_ROUND_MS && round.committedItems > 1)
      this.#conflicts = this.#refusals = 0;
    switch (setback.kind) {
      case 'needs': {
        if (round.hasPrivateState) throw lostState(this.request, 'The callback needs more than its worker has.');
        knowledge.learn(setback.needs, attempt.capture);
        if (setback.needs.fetch.length > 0) return this.#fetch(round, batch);
        // The places that the validator holds are counted in elements.
        if (setback.needs.byBytes && captured.hasChanges) return this.#settle(round, batch);
        attempt.finish();
        return this.#begin(captured, round.mode);
      }
      case 'outdated':
      case 'suspect':
      case 'overdue':
        this.#patienceMs *= 2;
        return captured.history.isEntangled ? undefined : this.#settle(round, batch);
      case 'conflict':
        return this.#takeConflict(setback.conflict, round, batch);
      case 'refused':
        return this.#tryHere(explainStop(attempt, setback, 'The callback'), round, batch);
      default: {
        const message = `The callback stops on the workers: ${setback.message ?? 'it ends the process'}.`;
        return this.#tryHere({ code: 'unsupported-loop', message }, round, batch, errorOf(setback));
      }
    }
  }

  #fetch(round: Round, batch: Batch): void {
    this.#leaveWorkers('The callback calls a method that no code names.', round, batch);
    this.#methods = this.#methods ? true : round.captured.knowledge.methods;
    this.#capture();
  }

  #takeConflict(conflict: Conflict, round: Round, batch: Batch): void {
    const { objects, accumulator, isEndless } = this.#given;
    const reason = explainConflict(round.captured.attempt, conflict, batch.next);
    if (conflict.reservation) return this.#giveUp(reason, round, batch);
    if (++this.#conflicts <= MOST_CONFLICTS || round.mode !== 'in parallel') return this.#settle(round, batch);
    const warning = dependenceWarning(this.request, reason);
    // Where writes are kept, an item that the captures keep is not the same object as a later copy of it.
    if (isEndless && batch.packed && round.captured.canBringBack) return this.#giveUp(warning, round, batch);
    warn(warning);
    if (batch.packed) round.captured.watchAllOfItems();
    this.#settle(round, batch, objects || accumulator ? 'in one chunk' : 'keeping writes');
  }

  #settle(round: Round, batch: Batch, mode: Mode = round.mode): void {
    const { history } = round.captured;
    const message = 'Items depend on what earlier ones stored of themselves.';
    if (history.isIncomplete || history.isEntangled)
      return this.#giveUp({ code: 'dependent-items', message }, round, batch);
    round.captured.settle();
    this.#begin(round.captured, mode);
  }

  /** One item runs here. That is often the end of it: it throws, or finishes some set-up that a worker cannot. */
  async #tryHere(reason: Diagnostic<Code>, round: Round, batch: Batch, error?: Error): Promise<void> {
    if (reason.code === 'cannot-capture') throw new ParforError(inLibraryWords(this.request, reason));
    if (!error && ++this.#refusals > MOST_REFUSALS) return this.#giveUp(reason, round, batch);
    this.#leaveWorkers(reason.message, round, batch, error);
    const trial = runHere(this.request, this.#given, batch, 1);
    const resume = (): void => {
      this.#trial = undefined;
      if (this.#refusals > MOST_REFUSALS) warn(inLibraryWords(this.request, reason), 'ran serially');
      else if (batch.next < endOf(batch) || this.#given.isEndless) this.#capture();
    };
    const goOn = (): void => {
      if (error) this.#refusals++;
      resume();
    };
    this.#trial = trial.then(goOn, () => (batch.standsAlone ? resume() : this.close()));
    await this.#trial;
    await trial;
  }

  #giveUp(reason: Diagnostic<Code>, round: Round, batch: Batch): void {
    this.#leaveWorkers(reason.message, round, batch);
    warn(inLibraryWords(this.request, reason), 'ran serially');
  }

  /** The program's own objects stand in for the copy from here on, so they must still be equal to it. */
  #leaveWorkers(why: string, { captured, hasPrivateState }: Round, batch: Batch, error?: Error): void {
    const canBringBack = captured.canBringBack && !hasPrivateState;
    const canGoOn = canBringBack || (captured.canStartOver && !error);
    if (!canGoOn || captured.isOutdated()) throw error ?? lostState(this.request, why);
    if (canBringBack) captured.bringBack();
    else batch.next -= captured.committedItems;
    this.#endRound(true);
  }

  #capture(): void {
    const [request, given, methods] = [this.request, this.#given, this.#methods];
    try {
      if (!this.#isClosed)
        this.#begin(methods ? new Captured(request, given, methods) : captureFirst(request, given), 'in parallel');
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      warn(inLibraryWords(this.request, error.diagnostic), 'ran serially');
    }
  }

  #begin(captured: Captured, mode: Mode): void {
    this.#endRound(false);
    this.#round = new Round(this.request, captured, mode);
    this.#roundStartedAtMs = performance.now();
  }

  #endRound(dropsCapture: boolean): void {
    this.#round?.end();
    if (dropsCapture) this.#round?.captured.attempt.release();
    this.#round = undefined;
  }
}
