// What follows a round that ended early: track more and go again, let the main thread run for a time, or give up.
import type { Code, Diagnostic } from '../diagnostics/index.js';
import { LIMITS, type CostModel } from './cost-model.js';
import { Refusal, refuse } from './refusal.js';
import type { Setback } from './workload.js';

/** It lasts for one entry. */
export class Recovery {
  /** A cause that has come back. It is the reason to give where the loop ends before it has been given up. */
  recurring: Diagnostic<Code> | undefined;
  readonly #causes = new Map<string, number>();
  #setbacks = 0;
  #timesLearnt = 0;

  constructor(private readonly model: CostModel) {}

  /** A round has paid, so what stopped it, or those before it, is rare. */
  noteProgress(): void {
    this.#causes.clear();
    this.#setbacks = 0;
    this.recurring = undefined;
  }

  /** `times` is how many chunks met it. Returns whether the main thread is to run the next iteration. Throws a Refusal. */
  take(setback: Setback, times = 1): boolean {
    if (setback.learn?.()) {
      if (++this.#timesLearnt > LIMITS.timesLearnt)
        refuse('not-worth-it', 'The body keeps writing to objects of kinds that it has not written before.');
      return false;
    }
    const count = (this.#causes.get(setback.cause) ?? 0) + times;
    this.#causes.set(setback.cause, count);
    if (count >= LIMITS.setbacksOfOneCause || ++this.#setbacks >= LIMITS.setbacksOfAllCauses)
      throw new Refusal(setback.explain());
    if (count > 1) this.recurring = setback.explain();
    this.model.pauseFor(LIMITS.setbackPauseMs * 4 ** (count - 1));
    return setback.extent === 'iteration' || setback.extent === 'exit';
  }
}
