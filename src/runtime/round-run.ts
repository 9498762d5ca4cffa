// What the two ways of running a round have in common: committing a chunk, waiting for one, and keeping the times.
import { tracer } from '../report/index.js';
import type { Progress } from '../report/progress.js';
import type { CostModel, RoundTimes } from './cost-model.js';
import type { RangeFigures } from './figures.js';
import type { Job, JobResult, JobStep, Pool } from './pool/index.js';
import type { Placement, Round, Setback, Steps } from './workload.js';

export const now = performance.now.bind(performance);

export interface RoundContext {
  readonly name: string;
  readonly model: CostModel;
  readonly figures: RangeFigures;
  readonly placement: Placement;
  readonly pool: Pool;
  readonly progress: Pick<Progress, 'update'>;
  /** How many iterations of the entry came before the round. */
  readonly before: number;
}

export interface RoundEnd {
  readonly setback?: Setback | undefined;
  /** How many chunks met it. */
  readonly times?: number;
}

export abstract class RoundRun<Value> {
  /** The round's next iteration. All before it have been run here or committed. */
  position = 0;
  readonly times: RoundTimes;
  readonly #workers = new Set<number>();

  constructor(
    protected readonly round: Round<Value>,
    protected readonly context: RoundContext,
    fixedMs: number,
  ) {
    const { isFresh } = round;
    this.times = {
      fixedMs,
      commitMs: 0,
      waitMs: 0,
      ownMs: 0,
      own: 0,
      committed: 0,
      workerMs: 0,
      heldBytes: 0,
      isFresh,
    };
  }

  /** Whether it did enough for whatever ended it to count as rare. */
  abstract get hasPaid(): boolean;
  abstract run(): Steps<RoundEnd>;

  protected *wait(job: Job<Value>, timeoutMs: number): Steps<JobStep<Value> | undefined> {
    const startedAtMs = now();
    const step = (yield { kind: 'wait', job, timeoutMs }) as JobStep<Value> | undefined;
    this.times.waitMs += now() - startedAtMs;
    this.context.figures.costs.waitMs += now() - startedAtMs;
    return step;
  }

  /** Returns why the chunk could not be committed, if it could not. */
  protected *commit(result: JobResult<Value>, job: number): Steps<Setback | undefined> {
    const { round, times } = this;
    const { name, figures, progress, before } = this.context;
    const { range, workerMs } = result;
    const startedAtMs = now();
    let setback = round.validate?.(result);
    const arrival = setback ? undefined : round.awaitItems?.(result);
    if (arrival) {
      yield { kind: 'await', promise: arrival };
      setback = round.catchUp?.(this.position) ?? round.validate?.(result);
    }
    const committing = setback ? undefined : round.commit(result);
    if (committing instanceof Promise) yield { kind: 'await', promise: committing };
    else setback ??= committing;
    times.commitMs += now() - startedAtMs;
    figures.costs.commitMs += now() - startedAtMs;
    figures.costs[setback ? 'droppedMs' : 'workerMs'] += workerMs;
    if (setback) return setback;
    tracer()?.span('commit', { name, job, ...range }, startedAtMs);
    this.position = range.end;
    times.committed += range.end - range.start;
    times.workerMs += workerMs;
    figures.workerIterations += range.end - range.start;
    figures.chunks++;
    figures.workers = Math.max(figures.workers, this.#workers.add(result.worker).size);
    progress.update(before + range.end);
    return undefined;
  }

  protected endJob(job: Job<Value>): void {
    job.cancel();
    this.context.figures.addJob({ ...job.figures, chunks: 0, workers: 0 });
  }
}
