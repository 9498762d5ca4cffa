// An entry that is long enough to think about, as the driver's workload. The driver's steps are carried out here,
// but for running iterations, for which the serial loop is resumed.
import type { Code, Diagnostic } from '../../diagnostics/index.js';
import { reasonOfReplaced, replacedCoreBuiltIn, tryWithOriginalBuiltIns } from '../../heap/originals.js';
import { reasonOf } from '../../runtime/fallback.js';
import type { Pool } from '../../runtime/pool/index.js';
import { Refusal, refuse } from '../../runtime/refusal.js';
import { RangeDriver } from '../../runtime/run-range.js';
import {
  ProgramError,
  type Placement,
  type Round,
  type RoundRequest,
  type Setback,
  type Steps,
  type Workload,
} from '../../runtime/workload.js';
import type { ChunkValue } from '../../tracking/messages.js';
import { historyOf, type LoopHistory } from './history.js';
import type { Iterations } from './iterations.js';
import { KernelTurns } from './kernel-turns.js';
import { placementOf, termsOf } from './placement.js';
import { withProgramStack } from './program-stack.js';
import type { Quiet } from './quiet.js';
import type { SeededEntry } from './seeding.js';
import { ENDLESS, type LoopState } from './state.js';
import { reasonToRepeat } from './verdict.js';

/** A loop that awaits gets this many iterations for other work to finish. */
const MOST_RESTLESS_ITERATIONS = 32;

export interface EntryPlace {
  readonly state: LoopState;
  readonly seeded: SeededEntry | undefined;
  done: number;
  /** Set with a window of 0: the serial loop is to wait for this, and pause again. */
  arrival: Promise<void> | undefined;
}

export class DrivenEntry implements Workload<ChunkValue> {
  readonly kind = 'transaction';
  readonly name: string;
  /** True while the driver runs, as when an ordered statement has called the program's code. */
  isAtWork = false;
  readonly #placement: Placement;
  readonly #driver: RangeDriver<ChunkValue>;
  readonly #steps: Steps;
  readonly #kernel: KernelTurns;
  readonly #history: LoopHistory;
  /** That of the last round. */
  #pool: Pool | undefined;
  #quiet: Quiet | undefined;
  #isQuiet: boolean;
  #restlessIterations = 0;

  constructor(
    private readonly entry: EntryPlace,
    private readonly iterations: Iterations,
  ) {
    const { state, done } = entry;
    const { model, figures } = state;
    const placement = (this.#placement = placementOf(state));
    this.name = state.name;
    this.#isQuiet = !state.descriptor.awaits;
    this.#history = historyOf(state);
    this.#kernel = new KernelTurns({ ...placement, entry, pool: placement.poolOf() });
    this.#driver = new RangeDriver(this, { model, figures, placement, mayShare: true, showsProgress: true, done });
    this.#steps = this.#driver.run();
  }

  /** Returns how many iterations the serial loop is to run next. It throws what an ordered statement throws. */
  nextWindow(passed: number): number {
    this.isAtWork = true;
    try {
      for (let reply: unknown = passed; ;) {
        const { done, value: step } = this.#steps.next(reply);
        if (done) return ENDLESS;
        if (step.kind === 'run') return Math.min(step.count, ENDLESS - 1);
        if (step.kind === 'await') {
          this.entry.arrival = step.promise;
          return 0;
        }
        reply = step.job.nextSync(step.timeoutMs);
      }
    } catch (error) {
      if (error instanceof ProgramError) throw withProgramStack(error.thrown);
      tryWithOriginalBuiltIns((replaced) => {
        this.#quiet?.stop();
        this.#driver.recovery.noteProgress();
        this.#fallBack(this.#history.giveUp(this, replaced ? reasonOfReplaced(replaced) : reasonOf(error)));
      });
      return ENDLESS;
    } finally {
      this.isAtWork = false;
    }
  }

  notePause(): void {
    if (this.#quiet) this.#isQuiet = this.#quiet.look();
    if (this.#isQuiet) this.#restlessIterations = 0;
  }

  /** The program has left the loop, maybe in the middle of a round. */
  stop(): void {
    this.#quiet?.stop();
    this.#steps.return();
  }

  leave(): void {
    const { obstacle } = this.#driver;
    this.#history.leave(this);
    if (obstacle) this.#fallBack(obstacle);
  }

  remaining(): number | undefined {
    return this.iterations.remaining();
  }

  runInPlace(left: number): number | undefined {
    const { descriptor, figures } = this.entry.state;
    const notCompiled = this.#history.verdict?.notCompiled;
    if (notCompiled) figures.notCompiled = notCompiled;
    return descriptor.perWorker || notCompiled ? undefined : this.#kernel.run(this.iterations, left);
  }

  isReady(): boolean {
    if (this.#history.verdict) throw new Refusal(reasonToRepeat(this.#history.verdict));
    if (this.#isQuiet) return this.#history.isFreeFor(this);
    this.#quiet ??= new (require('./quiet.js') as typeof import('./quiet.js')).Quiet(!!this.iterations.waitsForItems);
    if (++this.#restlessIterations <= MOST_RESTLESS_ITERATIONS) return false;
    const { code, message } = this.#restlessness().explain();
    return refuse(code, message);
  }

  prepare(request: RoundRequest): Round<ChunkValue> | undefined {
    const replaced = replacedCoreBuiltIn();
    if (replaced) throw new Refusal(reasonOfReplaced(replaced));
    const { entry, iterations } = this;
    const { state, seeded, done } = entry;
    const { clauses, awaits } = state.descriptor;
    this.#pool = request.pool;
    return this.#history.transactionsFor(this).round(
      (variables) => {
        const batch = iterations.batch(request.most, variables);
        const skip: typeof batch.skip = (range) => {
          batch.skip(range);
          entry.done += range.end - range.start;
          state.iterations += range.end - range.start;
        };
        return { ...batch, skip };
      },
      request,
      {
        ...termsOf(state),
        awaits,
        random: seeded && { seed: seeded.seed, offset: done },
        before: done,
        slices: this.#placement.isCluster && !clauses.perWorker,
        obstacle: () => (this.#isQuiet ? undefined : this.#restlessness()),
      },
    );
  }

  #fallBack(reason: Diagnostic<Code>): void {
    const advice =
      this.#pool && (require('../../speculation/advice.js') as typeof import('../../speculation/advice.js'));
    const history = this.#history;
    history.reason ??= reason;
    const noteAdvice = (text: string): void => void (history.reason = { ...reason, advice: text });
    this.entry.state.fallBack(advice?.withTestedAdvice(reason, this.#pool!, noteAdvice) ?? reason);
  }

  #restlessness(): Setback {
    const { pending } = this.#quiet!;
    const message = `The loop awaits, and ${pending ? `a ${pending} is pending` : 'other code runs'} meanwhile.`;
    return { cause: 'restless', extent: 'round', explain: () => ({ code: 'other-work-pending', message }) };
  }
}
