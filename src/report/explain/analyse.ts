// A trace's events, added up for each loop, call or task.
import type { MainSpanName, TraceEvent, TraceFile, TraceSource } from '../events.js';
import { sum } from '../figures.js';
import type { LoopReport } from '../report.js';

export interface NodeFigures {
  chunks: number;
  iterations: number;
  computeMs: number;
  networkMs: number;
}

/** All jobs of one name. */
export interface TracedWork {
  readonly name: string;
  readonly source: TraceSource | undefined;
  /** The run's own figures, which declared tasks and older traces lack. */
  loop?: LoopReport;
  readonly nodes: Map<string, NodeFigures>;
  readonly mainMs: Record<MainSpanName, number>;
  /** By `probe`, or a diagnostic's code. */
  readonly serialMs: Map<string, number>;
  /** Its jobs and what the main thread did for it, counted once where they overlap. */
  wallMs: number;
  jobs: number;
  schedule: string;
  backend: string;
  workers: number;
  failures: number;
  retries: number;
  snapshotBytes: number;
  /** The times below are the whole job's: what it would save if they were nil. */
  waitingMs: number;
  openMs: number;
  transferMs: number;
  lostMs: number;
}

export interface Analysis {
  readonly totalMs: number;
  readonly parsingMs: number;
  /** Outside every loop, call and task. */
  readonly elsewhereMs: number;
  /** The longest first. */
  readonly works: readonly TracedWork[];
  readonly droppedEvents: number;
  /** This machine's, or on a cluster the workers and the main thread. */
  readonly cores: number;
  readonly measuredSerialMs: number | undefined;
}

type Interval = readonly [startMs: number, endMs: number];

interface Job {
  readonly work: TracedWork;
  readonly startMs: number;
  endMs: number;
  firstChunkMs: number;
  readonly lanes: Set<number>;
  /** Summed over its workers. */
  readonly workerMs: { openMs: number; transferMs: number; lostMs: number };
}

export function analyse({ traceEvents, otherData }: TraceFile): Analysis {
  const tally = new Tally(otherData.sources);
  // Jobs first: a chunk's events may stand before its job's in a file that another tool has sorted.
  for (const event of traceEvents) if (event.name === 'job start') tally.startJob(event);
  for (const event of traceEvents) tally.add(event);
  const works = tally.finish(otherData.loops ?? []);
  const parsingMs = lengthOf(tally.parsing);
  // Spans need not cover a loop's whole time, and a loop's own figure may include another's.
  const spannedMs = lengthOf([...tally.intervals.values(), tally.parsing].flat());
  const coveredMs = Math.max(spannedMs, parsingMs + sum(works.map(({ loop }) => loop?.totalMs ?? 0)));
  return {
    totalMs: otherData.totalMs,
    parsingMs,
    elsewhereMs: Math.max(0, otherData.totalMs - coveredMs),
    works: works.sort((a, b) => b.wallMs - a.wallMs),
    droppedEvents: otherData.droppedEvents,
    cores: coresOf(works, otherData.cores),
    measuredSerialMs: otherData.measuredSerialMs,
  };
}

function coresOf(works: readonly TracedWork[], ownCores: number | undefined): number {
  const workers = Math.max(1, ...works.map((work) => work.workers));
  const isRemote = works.some(({ nodes }) => [...nodes.keys()].some((node) => node !== 'local'));
  if (ownCores === undefined) return workers;
  return isRemote ? workers + 1 : ownCores;
}

export function totalOf(work: TracedWork, field: keyof NodeFigures): number {
  return sum([...work.nodes.values()].map((node) => node[field]));
}

class Tally {
  readonly intervals = new Map<TracedWork, Interval[]>();
  readonly parsing: Interval[] = [];
  readonly #works = new Map<string, TracedWork>();
  readonly #jobs = new Map<number, Job>();

  constructor(private readonly sources: readonly TraceSource[]) {}

  startJob({ ts, args }: Extract<TraceEvent, { name: 'job start' }>): void {
    const work = Object.assign(this.#work(args.name), { schedule: args.schedule, backend: args.backend });
    const startMs = ts / 1000;
    const workerMs = { openMs: 0, transferMs: 0, lostMs: 0 };
    this.#jobs.set(args.job, {
      work,
      startMs,
      endMs: startMs,
      firstChunkMs: Infinity,
      lanes: new Set(),
      workerMs,
    });
  }

  add(event: TraceEvent): void {
    const startMs = event.ts / 1000;
    const ms = 'dur' in event ? event.dur / 1000 : 0;
    switch (event.name) {
      case 'parsing':
        this.parsing.push([startMs, startMs + ms]);
        break;
      case 'snapshot':
      case 'compile':
      case 'kernel':
      case 'compare':
      case 'wait':
      case 'commit':
      case 'serial': {
        const work = this.#work(event.args.name);
        const { bytes = 0, reason = 'probe' } = event.args;
        work.mainMs[event.name] += ms;
        this.intervals.get(work)!.push([startMs, startMs + ms]);
        if (event.name === 'snapshot') work.snapshotBytes = Math.max(work.snapshotBytes, bytes);
        if (event.name === 'serial') work.serialMs.set(reason, (work.serialMs.get(reason) ?? 0) + ms);
        break;
      }
      default: {
        const job = 'job' in event.args ? this.#jobs.get(event.args.job!) : undefined;
        if (job) addToJob(job, event, startMs, ms);
      }
    }
  }

  finish(loops: readonly LoopReport[]): TracedWork[] {
    for (const job of this.#jobs.values()) {
      closeJob(job);
      this.intervals.get(job.work)!.push([job.startMs, job.endMs]);
    }
    for (const [work, intervals] of this.intervals) work.wallMs = lengthOf(intervals);
    for (const loop of loops) Object.assign(this.#work(`${loop.file}:${loop.line}`), { loop, wallMs: loop.totalMs });
    return [...this.#works.values()];
  }

  #work(name: string): TracedWork {
    let work = this.#works.get(name);
    if (!work) {
      work = newWork(
        name,
        this.sources.find((source) => source.name === name),
      );
      this.#works.set(name, work);
      this.intervals.set(work, []);
    }
    return work;
  }
}

function addToJob(job: Job, event: TraceEvent, startMs: number, ms: number): void {
  const { work, workerMs } = job;
  job.endMs = Math.max(job.endMs, startMs + ms);
  if (event.name === 'input received' || event.name === 'chunk') job.firstChunkMs = Math.min(job.firstChunkMs, startMs);
  switch (event.name) {
    case 'input received':
      workerMs.openMs += event.args.openMs;
      workerMs.transferMs += Math.max(0, ms - event.args.openMs);
      break;
    case 'result sent':
      workerMs.transferMs += ms;
      break;
    case 'chunk': {
      job.lanes.add(event.tid);
      if (event.args.outcome === 'failed') workerMs.lostMs += ms;
      if (event.args.outcome !== 'done') break;
      const node = nodeOf(work, event.args.node);
      node.chunks++;
      node.iterations += event.args.end - event.args.start;
      node.computeMs += ms;
      break;
    }
    case 'failure':
      work.failures++;
      break;
    case 'job end':
      work.retries += event.args.retries;
      for (const [node, networkMs] of Object.entries(event.args.networkMs)) nodeOf(work, node).networkMs += networkMs;
  }
}

function closeJob({ work, startMs, endMs, firstChunkMs, lanes, workerMs }: Job): void {
  work.jobs++;
  work.waitingMs += Math.min(firstChunkMs, endMs) - startMs;
  const workers = lanes.size;
  if (workers === 0) return;
  work.workers = Math.max(work.workers, workers);
  work.openMs += workerMs.openMs / workers;
  work.transferMs += workerMs.transferMs / workers;
  work.lostMs += workerMs.lostMs / workers;
}

function nodeOf({ nodes }: TracedWork, name: string): NodeFigures {
  if (!nodes.has(name)) nodes.set(name, { chunks: 0, iterations: 0, computeMs: 0, networkMs: 0 });
  return nodes.get(name)!;
}

function newWork(name: string, source: TraceSource | undefined): TracedWork {
  const mainMs = { parsing: 0, snapshot: 0, compile: 0, kernel: 0, compare: 0, wait: 0, commit: 0, serial: 0 };
  const counts = { jobs: 0, workers: 0, failures: 0, retries: 0, snapshotBytes: 0 };
  const times = {
    wallMs: 0,
    waitingMs: 0,
    openMs: 0,
    transferMs: 0,
    lostMs: 0,
  };
  return {
    name,
    source,
    nodes: new Map(),
    serialMs: new Map(),
    mainMs,
    schedule: '',
    backend: '',
    ...counts,
    ...times,
  };
}

/** The length of the intervals' union. */
function lengthOf(intervals: readonly Interval[]): number {
  let length = 0;
  let reached = -Infinity;
  for (const [start, end] of intervals.toSorted((a, b) => a[0] - b[0])) {
    length += Math.max(0, end - Math.max(start, reached));
    reached = Math.max(reached, end);
  }
  return length;
}
