// The real scheduler on a simulated clock: uneven nodes, message delays, a master that does one thing at a time,
// and nodes that die. Nothing here is a measurement of a real cluster.
import TinyQueue from 'tinyqueue';
import { parseSchedule } from '../../src/settings/schedule.js';
import { Scheduler } from '../../src/runtime/scheduler/scheduler.js';
import type { Attempt } from '../../src/runtime/scheduler/types.js';

const FASTEST_TO_SLOWEST = 4;
/** One way, for the nearest and the farthest node. */
const LATENCY_MS = { least: 0.25, most: 1 };
/** The master's time to send a chunk, and again to read a result. */
const MASTER_MS = 0.05;
/** Each chunk takes up to this much more or less than its node's speed says. */
const JITTER = 0.1;
const PART_THAT_DIES = 0.05;
/** How long a dead node is taken to be alive. */
const DETECTION_MS = 5_000;

/** The relative cost of the iteration at `x`, from 0 to 1. */
export const SHAPES = {
  even: () => 1,
  rising: (x) => x,
  falling: (x) => 1 - x,
  peaked: (x) => 1 + 20 * Math.exp(-(((x - 0.5) / 0.1) ** 2)),
  random: (_x, random) => -Math.log(1 - random()),
} satisfies Record<string, (x: number, random: () => number) => number>;

export interface Scenario {
  readonly nodes: number;
  readonly iterations: number;
  /** What the whole job takes on a node of speed 1, which is the middle one. */
  readonly serialMs: number;
  readonly shape: keyof typeof SHAPES;
  readonly seed: number;
}

interface Node {
  readonly speed: number;
  readonly latencyMs: number;
  readonly diesAtMs: number;
}

/** The master hears of a death, of a result, or, with no `workerMs`, that a chunk was cancelled. */
type Event = { readonly atMs: number } & (
  { readonly dead: number } | { readonly attempt: Attempt; readonly workerMs: number | undefined }
);

export class Simulation {
  readonly #nodes: Node[];
  /** The cost of all the iterations before each one. */
  readonly #costBefore: Float64Array;

  constructor(private readonly scenario: Scenario) {
    const { nodes, iterations, serialMs, shape, seed } = scenario;
    const random = seeded(seed);
    this.#nodes = Array.from({ length: nodes }, (_, index) => ({
      speed: FASTEST_TO_SLOWEST ** (random() - 0.5),
      latencyMs: LATENCY_MS.least + random() * (LATENCY_MS.most - LATENCY_MS.least),
      diesAtMs: index % Math.round(1 / PART_THAT_DIES) === 0 ? (random() * serialMs) / nodes : Infinity,
    }));
    const sums = new Float64Array(iterations + 1);
    for (let index = 0; index < iterations; index++) {
      sums[index + 1] = sums[index]! + SHAPES[shape]((index + 0.5) / iterations, random);
    }
    this.#costBefore = sums.map((sum) => (sum * serialMs) / sums[iterations]!);
  }

  /** The finish if every node worked without a pause until its death or the end, and no work was lost. */
  idealMs(): number {
    let speed = this.#nodes.reduce((sum, node) => sum + node.speed, 0);
    let work = this.scenario.serialMs;
    for (const node of this.#nodes.toSorted((a, b) => Math.sign(a.diesAtMs - b.diesAtMs) || 0)) {
      if (work / speed <= node.diesAtMs) break;
      work -= node.speed * node.diesAtMs;
      speed -= node.speed;
    }
    return work / speed;
  }

  /** When the last result is delivered. The job may race, as a marked loop's does. */
  finishMs(schedule: string): number {
    const scheduler = new Scheduler<null>({ maxHeldBytes: Infinity, patienceMs: Infinity });
    const events = new TinyQueue<Event>([], (a, b) => a.atMs - b.atMs);
    const random = seeded(this.scenario.seed + 1);
    const unanswered = new Set<Attempt>();
    let nowMs = 0;

    const answer = (attempt: Attempt, workerMs?: number): void => {
      const { latencyMs, diesAtMs } = this.#nodes[attempt.worker.id]!;
      const leavesAtMs = nowMs + latencyMs + (workerMs ?? 0);
      if (leavesAtMs < diesAtMs) events.push({ atMs: leavesAtMs + latencyMs, attempt, workerMs });
    };
    const run = (attempt: Attempt): void => {
      const { worker, range } = attempt;
      const cost = this.#costBefore[range.end]! - this.#costBefore[range.start]!;
      unanswered.add(attempt);
      answer(attempt, (cost / this.#nodes[worker.id]!.speed) * (1 + JITTER * (2 * random() - 1)));
    };
    const receive = (event: Event): void => {
      if ('dead' in event) return scheduler.workerLeft(event.dead, 'died');
      if (!unanswered.delete(event.attempt)) return;
      const { attempt, workerMs } = event;
      nowMs += MASTER_MS;
      if (workerMs === undefined) return scheduler.chunkDeclined(attempt.worker.id, undefined);
      const completion = { end: attempt.range.end, final: false, openMs: 0, workerMs, bytes: 0, payload: null };
      scheduler.chunkDone(attempt.worker.id, completion, nowMs);
    };

    this.#nodes.forEach(({ diesAtMs }, id) => {
      scheduler.workerJoined({ id, node: `node ${id}`, engine: 'simulated' });
      if (diesAtMs === Infinity) return;
      events.push({ atMs: diesAtMs + DETECTION_MS, dead: id });
    });
    const range = { start: 0, end: this.scenario.iterations };
    scheduler.jobStarted({ id: 1, broadcast: 1, range, schedule: parseSchedule(schedule), retries: 9, race: true });
    for (;;) {
      for (const instruction of scheduler.advance(nowMs)) {
        if (instruction.type !== 'run' && instruction.type !== 'cancel') continue;
        const { attempt } = instruction;
        nowMs += MASTER_MS;
        if (instruction.type === 'run') run(attempt);
        else answer(attempt);
      }
      for (let delivery = scheduler.take(1); delivery; delivery = scheduler.take(1)) {
        if (delivery.type === 'end') return nowMs;
        if (delivery.type === 'failure') throw new Error(`The simulated job failed: ${delivery.reason}`);
      }
      const event = (events.peek()?.atMs ?? Infinity) <= scheduler.wakeAtMs ? events.pop() : undefined;
      nowMs = Math.max(nowMs, event?.atMs ?? scheduler.wakeAtMs);
      if (nowMs === Infinity) throw new Error('The simulated job hangs.');
      if (event) receive(event);
    }
  }
}

/** Numbers in [0, 1), from a linear congruential generator. */
function seeded(seed: number): () => number {
  let state = Math.imul(seed, 0x9e3779b1);
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}
