// Random histories: jobs start and are cancelled while workers join, answer, throw, stall and die in any order.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Scheduler } from '../../src/runtime/scheduler/scheduler.js';
import type { Attempt, Failure, JobSpec } from '../../src/runtime/scheduler/types.js';
import { jobSpec } from './support.js';

const RUNS = Number(process.env.PROPERTY_RUNS ?? 1500);

const optional = <Value>(values: fc.Arbitrary<Value>) => fc.option(values, { nil: undefined, freq: 2 });
const jobs = fc.record({
  schedule: fc.constantFrom('auto', 'static', 'gss,min=3', 'factoring', 'tss', 'qss', 'dynamic,size=4'),
  first: fc.nat(5),
  iterations: fc.nat(60),
  cuts: fc.oneof({ weight: 3, arbitrary: fc.constant(undefined) }, { weight: 1, arbitrary: fc.array(fc.nat(60)) }),
  broadcast: fc.nat(1),
  maxWorkers: optional(fc.integer({ min: 1, max: 3 })),
  retries: fc.constantFrom(0, 1, 3, Infinity),
  timeoutMs: optional(fc.constantFrom(50, 5000)),
  race: fc.boolean(),
  msPerIteration: optional(fc.constantFrom(0, 0.01, 100)),
});
type Draft = typeof jobs extends fc.Arbitrary<infer Value> ? Value : never;

const MOVES = [
  ...(['join', 'join', 'die', 'die', 'wait', 'wait', 'take', 'start', 'cancel', 'announce'] as const),
  ...(['finish', 'finish', 'finish', 'finish', 'stop early', 'break', 'throw', 'decline', 'refuse'] as const),
];
const moves = fc.record({ move: fc.constantFrom(...MOVES), pick: fc.nat(999), batched: fc.boolean() });

interface Watched {
  readonly spec: JobSpec;
  /** Every iteration before this has been committed. */
  committedTo: number;
  readonly ends: number[];
  readonly failures: Attempt[];
  broke: boolean;
  over: boolean;
}

/** Plays the workers and the jobs' callers, and checks each instruction and delivery. */
class World {
  readonly scheduler = new Scheduler<{ start: number; end: number; final: boolean }>({
    maxHeldBytes: 100,
    patienceMs: 30_000,
  });
  readonly jobs: Watched[] = [];
  readonly workers = new Set<number>();
  /** What each worker has been sent and has not answered, cancelled or not. */
  readonly held = new Map<number, Attempt>();
  readonly cancelled = new Set<Attempt>();
  nowMs = 0;
  #lastWorker = 0;

  join(node: number) {
    const id = ++this.#lastWorker;
    this.workers.add(id);
    this.scheduler.workerJoined({ id, node: `node ${node % 3}`, engine: 'this' });
  }

  die(worker: number) {
    this.workers.delete(worker);
    this.held.delete(worker);
    this.scheduler.workerLeft(worker, 'killed');
  }

  start({ first, iterations, cuts, ...draft }: Draft) {
    const range = { start: first, end: first + iterations };
    const bounds = cuts && [...cuts.map((cut) => first + Math.min(cut, iterations)).sort((a, b) => a - b), range.end];
    const spec = jobSpec({ ...draft, id: this.jobs.length, range, bounds });
    this.jobs.push({ spec, committedTo: first, ends: [], failures: [], broke: false, over: false });
    this.scheduler.jobStarted(spec);
  }

  end(job: Watched) {
    job.over = true;
    this.scheduler.jobEnded(job.spec.id);
  }

  answer({ worker: { id }, range: { start, end: limit }, job }: Attempt, move: string, pick: number) {
    this.held.delete(id);
    if (move === 'throw') return this.scheduler.chunkFailed(id, 'threw', 'oops');
    if (move === 'decline') return this.scheduler.chunkDeclined(id, undefined);
    if (move === 'refuse') return this.scheduler.chunkDeclined(id, 'refused');
    const final = move === 'break' && pick % 4 === 0;
    let end = limit;
    if (final) end = start + (pick % (limit - start + 1));
    else if (move === 'stop early' && !this.jobs[job]!.spec.bounds) end = start + 1 + (pick % (limit - start));
    const payload = { start, end, final };
    this.scheduler.chunkDone(id, { end, final, openMs: 0, workerMs: pick % 7, bytes: pick % 80, payload }, this.nowMs);
  }

  advance() {
    for (const instruction of this.scheduler.advance(this.nowMs)) {
      if (instruction.type === 'deliver') continue;
      const { attempt } = instruction;
      if (instruction.type === 'failed') this.jobs[attempt.job]!.failures.push(attempt);
      else if (instruction.type === 'cancel') this.cancelled.add(attempt);
      else this.#run(attempt);
    }
    expect(this.scheduler.wakeAtMs).toBeGreaterThan(this.nowMs);
    const wanted = [...this.held.values()].filter((attempt) => !this.cancelled.has(attempt));
    for (const { spec, over } of this.jobs) {
      const starts = wanted.filter(({ job }) => job === spec.id).map(({ range }) => range.start);
      expect(starts.length).toBeLessThanOrEqual(over ? 0 : (spec.maxWorkers ?? Infinity));
      if (!spec.race && !spec.bounds) expect(new Set(starts).size).toBe(starts.length);
    }
  }

  take(job: Watched) {
    while (!job.over) {
      const delivery = this.scheduler.take(job.spec.id);
      if (!delivery) return;
      if (delivery.type === 'result') {
        expect([job.broke, delivery.payload.start]).toEqual([false, job.committedTo]);
        job.committedTo = delivery.payload.end;
        job.ends.push(job.committedTo);
        job.broke = delivery.payload.final;
        continue;
      }
      if (delivery.type === 'failure') this.#checkFailure(job, delivery);
      else if (!job.broke) {
        expect(job.committedTo).toBe(job.spec.range.end);
        if (job.spec.bounds) expect(job.ends).toEqual(job.spec.bounds);
      }
      this.end(job);
    }
  }

  #run(attempt: Attempt) {
    const { worker, range } = attempt;
    const job = this.jobs[attempt.job]!;
    expect([this.workers.has(worker.id), this.held.has(worker.id), job.over]).toEqual([true, false, false]);
    expect(range.start).toBeGreaterThanOrEqual(job.committedTo);
    expect(range.end).toBeLessThanOrEqual(job.spec.range.end);
    if (!job.spec.bounds) expect(range.end).toBeGreaterThan(range.start);
    this.held.set(worker.id, attempt);
  }

  #checkFailure(job: Watched, { reason, range, nodes }: Failure) {
    if (reason === 'unavailable') return expect(this.nowMs).toBeGreaterThanOrEqual(1000);
    expect([job.broke, range.start, nodes.length]).toEqual([false, job.committedTo, job.spec.retries + 1]);
  }
}

function play(world: World, waiting: Draft[], move: (typeof MOVES)[number], pick: number) {
  const oneOf = <Item>(items: Iterable<Item>) => [...items].at(pick % [...items].length);
  const [worker, attempt] = [oneOf(world.workers), oneOf(world.held.values())];
  const job = oneOf(world.jobs.filter(({ over }) => !over));
  if (move === 'join') world.join(pick);
  else if (move === 'wait') world.nowMs += pick ** (1 + (pick % 3) / 4);
  else if (move === 'start') waiting.splice(0, 1).forEach((draft) => world.start(draft));
  else if (move === 'die') return worker && world.die(worker);
  else if (move === 'take') return job && world.take(job);
  else if (move === 'cancel') return job && pick % 5 === 0 && world.end(job);
  else if (move === 'announce') return attempt && world.scheduler.chunkStarted(attempt.worker.id, world.nowMs);
  else if (attempt) world.answer(attempt, move, pick);
}

test('each iteration is committed once and in order, and every job ends, whatever dies when', () => {
  const histories = fc.array(moves, { maxLength: 150, size: 'max' });
  fc.assert(
    fc.property(fc.array(jobs, { minLength: 1, maxLength: 4 }), fc.nat(5), histories, (drafts, workers, history) => {
      const world = new World();
      const waiting = drafts.slice(1);
      for (let node = 0; node < workers; node++) world.join(node);
      world.start(drafts[0]!);
      for (const { move, pick, batched } of history) {
        play(world, waiting, move, pick);
        if (!batched) world.advance();
      }

      // From here on workers behave, and time passes only as far as the scheduler asks.
      for (let turn = 0; world.jobs.some(({ over }) => !over); turn++) {
        expect(turn).toBeLessThan(2000);
        world.advance();
        for (const job of world.jobs) world.take(job);
        world.advance();
        const [attempt] = world.held.values();
        if (attempt) world.answer(attempt, 'finish', turn);
        else if (world.jobs.some(({ over }) => !over)) world.nowMs = world.scheduler.wakeAtMs;
        expect(world.nowMs, 'a job waits for nothing').toBeLessThan(Infinity);
      }
    }),
    { numRuns: RUNS },
  );
});

test('a job that may race ends as long as one worker does not stall', () => {
  const stalls = fc.array(fc.boolean(), { maxLength: 8 });
  fc.assert(
    fc.property(jobs, stalls, fc.nat(8), (draft, stalling, place) => {
      const world = new World();
      const behaviours = stalling.toSpliced(place, 0, false);
      behaviours.forEach((_, node) => world.join(node));
      world.start({ ...draft, race: true, timeoutMs: undefined, maxWorkers: undefined });
      const job = world.jobs[0]!;
      for (world.advance(); !job.over; world.advance()) {
        const attempt = [...world.held.values()].find(({ worker }) => !behaviours[worker.id - 1]);
        if (attempt) world.answer(attempt, 'finish', 1);
        world.take(job);
        if (!attempt && !job.over) world.nowMs = world.scheduler.wakeAtMs;
        expect(world.nowMs, 'the job waits for nothing').toBeLessThan(Infinity);
      }
      expect(job.committedTo).toBe(job.spec.range.end);
    }),
    { numRuns: RUNS / 3 },
  );
});
