// What to do when a job ends early: learn from it and go again, run an iteration serially, or give up.
import { promotableRoots } from '../../compiler/ordered/infer.js';
import { variableOf } from '../../compiler/ordered/mentions.js';
import type { Code, Diagnostic } from '../../diagnostics/index.js';
import { isObject } from '../../heap/graph.js';
import type { Conflict } from '../../tracking/commit/validator.js';
import type { Speculation } from '../../speculation/speculation.js';
import { explainConflict, explainStop } from '../../speculation/explain.js';
import type { Knowledge } from '../../speculation/knowledge.js';
import { peekRoot } from '../../speculation/peek.js';
import { planFor } from '../../speculation/plan.js';
import { Refusal, refuse } from '../../runtime/refusal.js';
import type { Ending } from './job.js';

/** Jobs that end at once for one cause, and for any causes, before the entry is left to the serial loop. */
const MOST_OF_ONE_CAUSE = 3;
const MOST_OF_ALL_CAUSES = 8;
const MOST_LESSONS = 40;

/** What cannot travel to a worker, but can be fed in order on the master. */
const SINK = /instance of (crypto\.(Hash|Hmac)|stream\.Writable)/;

/** The conflict that each loop's promoted statements were to avoid. */
const avoided = new WeakMap<Knowledge, Diagnostic<Code>>();

export class Setbacks {
  readonly #causes = new Map<string, { times: number; explain: () => Diagnostic<Code> }>();
  #poorJobs = 0;
  #lessons = 0;

  constructor(private readonly knowledge: Knowledge) {}

  /** A cause that came back each time, in a loop too short to be given up. */
  get recurring(): Diagnostic<Code> | undefined {
    return [...this.#causes.values()].find(({ times }) => times > 1)?.explain();
  }

  /** Returns whether the next iteration must run serially. Throws a Refusal to give up. */
  take(ending: Ending, attempt: Speculation, iteration: number, wasPoor: boolean): boolean {
    if (!wasPoor) this.#causes.clear();
    switch (ending.kind) {
      case 'needs':
        if (++this.#lessons > MOST_LESSONS)
          refuse('not-worth-it', 'The body keeps writing to objects of kinds that it has not written before.');
        this.knowledge.learn(ending.needs, attempt.capture);
        return false;
      case 'conflict':
        this.#takeConflict(ending.conflict, attempt, iteration);
        return false;
      case 'refused':
        if (ending.id !== undefined && SINK.test(ending.what) && this.#promote(attempt, ending.id)) return false;
        this.#count(`${ending.code} ${ending.site} ${ending.id}`, () => explainStop(attempt, ending));
        return true;
      case 'exit': {
        const message = `Iterations stop on the workers although they go on here${ending.message ? `: ${ending.message}` : '.'}`;
        this.#count('exit', () => ({ code: 'unsupported-loop', message }));
        return true;
      }
      case 'failure':
        return refuse('workers-failed', ending.failure.message);
      case 'slow':
        throw new Refusal(
          avoided.get(this.knowledge) ?? {
            code: 'not-worth-it',
            message: 'Committing its iterations takes as long as running them.',
          },
        );
      default:
        return false;
    }
  }

  #takeConflict(conflict: Conflict, attempt: Speculation, iteration: number): void {
    const { knowledge } = this;
    const explain = (): Diagnostic<Code> => explainConflict(attempt, conflict, iteration);
    const { reservation, access } = conflict;
    if (!reservation) {
      if (this.#promote(attempt, access.id)) avoided.set(knowledge, explain());
      else this.#count(`conflict ${attempt.capture.origins.groups[access.id]}`, explain);
      return;
    }
    const roots = reservation.root === undefined ? [] : attempt.plan!.rootsAround(reservation.root);
    const unbanned = roots.filter((root) => !knowledge.banned.has(root));
    if (unbanned.length === 0) throw new Refusal(explain());
    for (const root of unbanned) knowledge.banned.add(root);
  }

  /** A statement such as `image.append(pixel)` shows only at run time that it carries state. */
  #promote({ subject: { code }, capture, plan }: Speculation, id: number): boolean {
    if (!('body' in code)) return false;
    const { knowledge } = this;
    const holders = new Set<unknown>();
    for (let at = id; at >= 0; at = capture.origins.parents[at]!) holders.add(capture.nodes[at]);
    const holdsIt = (root: string): boolean => {
      const value = peekRoot(code.scope, root);
      return isObject(value) ? holders.has(value) : holders.has(code.scope.variable(variableOf(root)));
    };
    const isNew = (root: string): boolean =>
      !knowledge.promoted.has(root) && !knowledge.banned.has(root) && !plan!.roots.includes(root);
    for (const root of promotableRoots(code.body).filter((each) => isNew(each) && holdsIt(each))) {
      knowledge.promoted.add(root);
      const promoted = planFor(code.body, code.scope, knowledge, () => true);
      if (promoted.roots.includes(root) && promoted.leavesWorkToWorkers) return true;
      knowledge.promoted.delete(root);
    }
    return false;
  }

  #count(cause: string, explain: () => Diagnostic<Code>): void {
    const known = this.#causes.get(cause) ?? { times: 0, explain };
    this.#poorJobs = this.#causes.size === 0 ? 1 : this.#poorJobs + 1;
    this.#causes.set(cause, known);
    if (++known.times >= MOST_OF_ONE_CAUSE || this.#poorJobs >= MOST_OF_ALL_CAUSES) throw new Refusal(known.explain());
  }
}
