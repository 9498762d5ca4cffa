// A round in which the main thread runs the original loop from the front, while workers take chunks from the far end.
// Where it meets their work it validates and commits it, and where that fails it simply runs on.
import { tracer } from '../report/index.js';
import { SLOW_COMMITS } from './commit-only-round.js';
import { LIMITS } from './cost-model.js';
import type { Job, JobResult, JobStep } from './pool/index.js';
import { now, RoundRun, type RoundEnd } from './round-run.js';
import type { Setback, Steps } from './workload.js';

/** Iterations that are not free to be handed out: a worker has them, has run them, or has failed to. */
interface Chunk<Value> {
  readonly start: number;
  end: number;
  /** While it runs. */
  job?: Job<Value> | undefined;
  /** Once it has run. With neither, the iterations are the main thread's. */
  done?: { readonly result: JobResult<Value>; readonly job: number } | undefined;
}

export class SharedRound<Value> extends RoundRun<Value> {
  /** In order. None ends at or before the position. */
  #chunks: Chunk<Value>[] = [];
  #running = 0;
  #end = 0;
  /** Workers get nothing from here on, as an iteration there seems to leave the loop. */
  #reach = Infinity;
  /** The position at which the live heap was last compared with the snapshot. */
  #comparedAt = 0;
  #comparisons = 0;
  #results = 0;
  /** Chunks in a row that stopped at their first iteration. */
  #emptyChunks = 0;
  #setback: RoundEnd | undefined;
  #isOver = false;

  get hasPaid(): boolean {
    return this.times.committed > this.times.own / 4;
  }

  *run(): Steps<RoundEnd> {
    const { model, pool } = this.context;
    this.#end = model.roundSize(this.round.count, pool.size + 1);
    try {
      for (let window = 1; this.position < this.#end;) {
        this.#collect();
        if (this.#isOver) break;
        this.#handOut();
        const [next] = this.#chunks;
        if (next?.start === this.position && (next.job || next.done)) yield* this.#meet(next);
        else {
          window = model.window(window, this.#end - this.position);
          const stop = this.#chunks.find(({ job, done }) => job || done)?.start ?? this.#end;
          yield* this.#runHere(Math.min(window, stop - this.position));
        }
      }
      return this.#setback ?? {};
    } finally {
      for (const chunk of this.#chunks) this.#drop(chunk);
    }
  }

  *#runHere(count: number): Steps {
    const { times } = this;
    const startedAtMs = now();
    const passed = (yield { kind: 'run', count }) as number;
    times.ownMs += now() - startedAtMs;
    times.own += passed;
    this.position += passed;
    this.context.progress.update(this.context.before + this.position);
    for (const chunk of this.#chunks) if (chunk.start < this.position) this.#drop(chunk);
    while (this.#chunks[0] && this.#chunks[0].end <= this.position) this.#chunks.shift();
    // What the body changes shows here for free, while the workers are still opening the snapshot.
    const isFirstLook = times.isFresh && this.#comparisons === 0 && times.ownMs > LIMITS.firstComparisonMs;
    if (isFirstLook && this.context.model.isUnproven) this.#catchUp();
  }

  /** The main thread has reached a worker's chunk. */
  *#meet(chunk: Chunk<Value>): Steps {
    // A running chunk gets the time that comparing takes, unless it is likely to be dropped anyway.
    if ((chunk.done || this.#results > 0 || !this.context.model.isUnproven) && !this.#catchUp()) return;
    if (chunk.job) {
      const startedAtMs = now();
      const step = yield* this.wait(chunk.job, this.context.model.patienceMs(chunk.end - chunk.start));
      if (now() - startedAtMs > 0.1) tracer()?.span('wait', { name: this.context.name }, startedAtMs);
      if (step) return this.#receive(chunk, step);
      // Its iterations may be slow ones, so they are shared out anew.
      this.#drop(chunk);
      this.#chunks.shift();
      return;
    }
    const { result, job } = chunk.done!;
    chunk.done = undefined;
    const setback = yield* this.commit(result, job);
    if (setback) return this.#dropStale(setback);
    this.#chunks.shift();
    this.#comparedAt = this.position;
    const { commitMs, workerMs, ownMs, own, committed } = this.times;
    if (commitMs > Math.max(LIMITS.judgedCommitMs, workerMs, (committed * ownMs) / own))
      this.#fail({ setback: SLOW_COMMITS, times: Infinity });
  }

  /** Returns whether the round goes on. */
  #catchUp(): boolean {
    if (this.#comparedAt === this.position) return true;
    const { name, figures } = this.context;
    const startedAtMs = now();
    const setback = this.round.catchUp?.(this.position);
    this.#comparedAt = this.position;
    this.#comparisons++;
    this.times.fixedMs += now() - startedAtMs;
    figures.costs.compareMs += now() - startedAtMs;
    tracer()?.span('compare', { name }, startedAtMs);
    if (setback) this.#fail({ setback });
    return !setback;
  }

  #collect(): void {
    const hadResults = this.#results > 0;
    for (const chunk of this.#running > 0 ? this.#chunks.filter(({ job }) => job) : []) {
      const step = chunk.job?.nextSync(0);
      if (step) this.#receive(chunk, step);
    }
    if (hadResults || this.#results === 0 || this.#isOver || !this.context.model.isUnproven) return;
    // Iterations that depend on each other show in the first result, long before the main thread would reach it.
    const first = this.#chunks.find(({ done }) => done)?.done;
    const setback = first && this.#catchUp() ? this.round.validate?.(first.result) : undefined;
    if (setback) this.#dropStale(setback);
  }

  #receive(chunk: Chunk<Value>, step: JobStep<Value>): void {
    const { model, figures } = this.context;
    const job = chunk.job!.id;
    this.#drop(chunk);
    if (step.type === 'failure') throw step.failure;
    if (step.type === 'end') return;
    const stop = this.round.receive?.(step);
    const count = step.range.end - step.range.start;
    figures.costs.warmUpMs += step.openMs;
    if (stop?.extent === 'round') return this.#fail({ setback: stop });
    const at = this.#chunks.indexOf(chunk);
    const ran = count > 0 ? [{ ...step.range, done: { result: step, job } }] : [];
    const stopped = stop ? [{ start: step.range.end, end: step.range.end + 1 }] : [];
    this.#chunks.splice(at, 1, ...ran, ...stopped);
    this.#results += ran.length;
    this.times.heldBytes += step.bytes;
    this.#emptyChunks = count > 0 ? 0 : this.#emptyChunks + 1;
    if (!stop) return model.noteChunk(count, step.workerMs);
    if (stop.extent === 'exit') this.#reach = Math.min(this.#reach, step.range.end);
    this.#setback = { setback: stop, times: Math.max(1, this.#emptyChunks) };
    if (this.#emptyChunks < LIMITS.setbacksOfOneCause) return;
    // Whether those iterations would really leave the loop shows only when the main thread gets there.
    if (stop.extent === 'exit') [this.#end, this.#reach] = [this.#reach + 1, 0];
    else if (this.#results === 0) this.#isOver = true;
    else this.#reach = 0;
  }

  /** Gives each free worker the far end of the last stretch that is nobody's. */
  #handOut(): void {
    const { name, model, pool, placement } = this.context;
    const { round } = this;
    while (this.#running < pool.size && (!model.needsFreeWorker || pool.freeWorkers() > 0)) {
      const { open, last } = this.#gaps();
      const terms = last && model.chunk(open, pool.size);
      // The main thread keeps the iteration that it is about to run.
      const start = terms && Math.max(last.end - terms.size, last.start + Number(last.start === this.position));
      if (!terms || start! >= last.end) return;
      const range = { start: start!, end: last.end };
      const job = pool.start<Value>({
        ...round.job,
        name,
        range,
        bounds: [range.end],
        schedule: placement.schedule,
        race: false,
        inputFor: (_, worker) => round.inputFor(range, worker, terms.limitMs),
      });
      this.#chunks.splice(last.at, 0, { ...range, job });
      this.#running++;
    }
  }

  /** How many iterations the main thread would run if no more were handed out, and the last gap between the chunks. */
  #gaps(): { open: number; last: { start: number; end: number; at: number } | undefined } {
    const limit = Math.min(this.#end, this.#reach);
    let [open, start] = [0, this.position];
    let last: { start: number; end: number; at: number } | undefined;
    for (let at = 0; at <= this.#chunks.length && start < limit; at++) {
      const chunk = this.#chunks[at];
      const end = Math.min(chunk?.start ?? limit, limit);
      if (start < end) [open, last] = [open + end - start, { start, end, at }];
      if (chunk && !chunk.job && !chunk.done) open += chunk.end - Math.max(chunk.start, start);
      start = chunk?.end ?? limit;
    }
    return { open, last };
  }

  /** One chunk was stale. The round goes on for the sake of those that are not. */
  #dropStale(setback: Setback): void {
    for (const chunk of this.#chunks) if (chunk.done && this.round.validate?.(chunk.done.result)) this.#drop(chunk);
    this.#setback = { setback };
    this.#isOver = !this.#chunks.some(({ done }) => done);
  }

  #fail(end: RoundEnd): void {
    this.#setback = end;
    this.#isOver = true;
  }

  /** Leaves its iterations to the main thread. */
  #drop(chunk: Chunk<Value>): void {
    if (chunk.job) {
      this.endJob(chunk.job);
      this.#running--;
    }
    this.context.figures.costs.droppedMs += chunk.done?.result.workerMs ?? 0;
    chunk.job = chunk.done = undefined;
  }
}
