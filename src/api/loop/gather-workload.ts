// The callbacks of a marked `Promise.all` as the driver's workload. Nothing is committed until every chunk has proved
// valid, since the serial program cannot start half-way. A round that ends early starts again from the first item.
import { ACCUMULATOR } from '../../compiler/body.js';
import { Variable, type Variables } from '../../heap/variables.js';
import { CostModel } from '../../runtime/cost-model.js';
import { reasonOf } from '../../runtime/fallback.js';
import { RangeFigures } from '../../runtime/figures.js';
import { Refusal, refuse } from '../../runtime/refusal.js';
import { RangeDriver } from '../../runtime/run-range.js';
import type { Round, RoundRequest, Setback, Workload } from '../../runtime/workload.js';
import { codeOfCallback } from '../../speculation/callback.js';
import { PhasedCommitter } from '../../speculation/phased-committer.js';
import type { Batch } from '../../speculation/transactions.js';
import { AFTER_IO, type ChunkValue, type Phases } from '../../tracking/messages.js';
import type { GatherCall } from './gather.js';
import { historyOf } from './history.js';
import { placementOf, termsOf } from './placement.js';
import { readOnly } from './sources/lookahead.js';
import type { LoopState } from './state.js';

const now = performance.now.bind(performance);

/** The serial program leaves the statement with an error, which is no fault of the loop's. */
class Rejected {}

/** Undefined where the main thread is to run all the callbacks. The results have a hole for each that was rejected. `pending` is what would run once they wait for more than promises. */
export function runGathered(state: LoopState, call: GatherCall, pending: string | undefined): unknown[] | undefined {
  const { model, figures } = state;
  const history = historyOf(state);
  const workload = new GatherWorkload(state, call, pending);
  const startedAtMs = now();
  try {
    workload.runOnWorkers();
  } catch (error) {
    if (!(error instanceof Rejected)) state.fallBack(history.giveUp(workload, reasonOf(error)));
    history.leave(workload);
    return undefined;
  }
  const { count, workerMs } = workload.commit();
  figures.workerIterations += count;
  figures.totalMs += now() - startedAtMs;
  model.noteWholeEntry(call.list.length, workerMs, now() - startedAtMs);
  history.leave(workload);
  return workload.results;
}

class GatherWorkload implements Workload<ChunkValue> {
  readonly kind = 'transaction';
  readonly name: string;
  readonly results: unknown[] = [];
  /** Those of every attempt, of which only the last counts as the loop's. */
  readonly #figures = new RangeFigures();
  #committer: PhasedCommitter | undefined;
  #held = { count: 0, chunks: 0, workerMs: 0 };
  #lastStop: Setback | undefined;

  constructor(
    private readonly state: LoopState,
    private readonly call: GatherCall,
    private readonly pending: string | undefined,
  ) {
    this.name = state.name;
  }

  /** It has changed nothing when it throws. */
  runOnWorkers(): void {
    // Whether workers would pay has been decided for the whole entry.
    const terms = { model: new CostModel(true), figures: this.#figures, mayShare: false, showsProgress: true, done: 0 };
    const steps = new RangeDriver(this, { ...terms, placement: placementOf(this.state) }).run();
    try {
      for (let step = steps.next(); !step.done;) {
        const { value } = step;
        if (value.kind !== 'wait') throw new Refusal(this.#lastStop!.explain());
        step = steps.next(value.job.nextSync(value.timeoutMs));
      }
    } finally {
      steps.return();
    }
  }

  commit(): { count: number; workerMs: number } {
    const { figures } = this.state;
    this.#committer!.commitHeld();
    figures.addJob({ ...this.#figures, chunks: this.#held.chunks });
    for (const [name, ms] of Object.entries(this.#figures.costs)) figures.costs[name as 'workerMs'] += ms;
    return { count: Object.keys(this.results).length, workerMs: this.#held.workerMs };
  }

  remaining(): number {
    const { length } = this.call.list;
    return this.#held.count === length ? 0 : length;
  }

  prepare(given: RoundRequest): Round<ChunkValue> {
    const { state } = this;
    const transactions = historyOf(state).transactionsFor(this);
    // The log is cut at each phase, so writes must reach it as they are made.
    transactions.knowledge.interleaves = true;
    const request = { ...given, budgetMs: state.model.budgetMs(this.call.list.length, false) };
    const terms = { ...termsOf(state), awaits: true, before: 0, slices: false };
    const open = (): Round<ChunkValue> | undefined =>
      transactions.round((variables) => this.#batch(variables), request, terms);
    // Under `perWorker` a new snapshot asks the main thread to run an item first, which here it cannot.
    const round = open() ?? open()!;
    this.#held = { count: 0, chunks: 0, workerMs: 0 };
    const [receive, commit] = [round.receive!.bind(round), round.commit.bind(round)];
    round.receive = (result) => {
      if (result.value.outcome) this.#check(result.value.outcome.phases!);
      return (this.#lastStop = receive(result));
    };
    round.commit = (result) => {
      const setback = commit(result);
      if (!setback)
        this.#held = {
          count: result.range.end,
          chunks: this.#held.chunks + 1,
          workerMs: this.#held.workerMs + result.workerMs,
        };
      else this.#lastStop = setback as Setback;
      return setback;
    };
    return round;
  }

  #check({ lastActive, hasRejections }: Phases): void {
    if (hasRejections && this.state.descriptor.gathers === 'all') throw new Rejected();
    if (lastActive === AFTER_IO && this.pending)
      refuse('other-work-pending', `The callbacks wait for files, and a ${this.pending} is pending meanwhile.`);
  }

  #batch(variables: Variables): Batch {
    const { list, callback, thisValue } = this.call;
    const accumulator = new Variable(ACCUMULATOR, () => undefined);
    return {
      count: list.length,
      subject: {
        variables,
        code: codeOfCallback(callback, 'map', variables, accumulator, true),
        claims: [readOnly(list)],
        work: (capture, body) => {
          capture.root(list, this.state.descriptor.source);
          return { kind: 'gather', body, values: capture.root([list, thisValue], 'this') };
        },
      },
      committerFor: (speculation) => (this.#committer = new PhasedCommitter(speculation)),
      result: (iteration, value) => void (this.results[iteration] = value),
      skip() {},
    };
  }
}
