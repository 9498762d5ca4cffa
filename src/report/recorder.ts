import { closeSync, openSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { TRACE_VERSION } from './events.js';
import type { MainSpanArgs, MainSpanName, TraceEvent, TraceFile, TraceSource } from './events.js';
import { allFigures } from './report.js';

/** Room for 250,000 chunks, in a file that Node and browsers can still read as one string. */
const MAX_EVENTS = 1_000_000;
const EVENTS_PER_WRITE = 2_000;

export interface Lane {
  readonly pid: number;
  readonly tid: number;
}

export const MAIN_LANE: Lane = { pid: 0, tid: 0 };

type ArgsOf<Name, Candidate = TraceEvent> = Candidate extends TraceEvent
  ? Name extends Candidate['name']
    ? Candidate['args']
    : never
  : never;
type NamesOf<Phase> = Extract<TraceEvent, { ph: Phase }>['name'];

/** Keeps a run's events until they are written. All times are given as `performance.now()` gives them. */
export class Recorder {
  readonly #events: TraceEvent[] = [];
  readonly #sources = new Map<string, TraceSource>();
  readonly #nodes = new Map<string, number>();
  #lanes = 0;
  #droppedEvents = 0;

  constructor() {
    this.#label('process_name', MAIN_LANE, 'program');
    this.#label('thread_name', MAIN_LANE, 'main thread');
  }

  /** Something that the main thread did from `startMs` until now, or until `endMs`. */
  span(name: MainSpanName, args: MainSpanArgs, startMs: number, endMs: number = performance.now()): void {
    this.spanOn(MAIN_LANE, name, args, startMs, endMs);
  }

  source(source: TraceSource): void {
    this.#sources.set(source.name, source);
  }

  newLane(node: string, worker: number): Lane {
    const lane = { pid: this.#nodes.get(node) ?? this.#nodes.size + 1, tid: ++this.#lanes };
    if (!this.#nodes.has(node)) this.#label('process_name', lane, node);
    this.#nodes.set(node, lane.pid);
    this.#label('thread_name', lane, `worker ${worker}`);
    return lane;
  }

  spanOn<Name extends NamesOf<'X'>>(lane: Lane, name: Name, args: ArgsOf<Name>, startMs: number, endMs: number): void {
    const ts = microseconds(startMs);
    const dur = Math.max(0, microseconds(endMs) - ts);
    this.#add({ name, cat: 'parfor', ph: 'X', ts, dur, pid: lane.pid, tid: lane.tid, args } as TraceEvent);
  }

  instantOn<Name extends NamesOf<'i'>>(lane: Lane, name: Name, args: ArgsOf<Name>, atMs: number): void {
    const ts = microseconds(atMs);
    this.#add({ name, cat: 'parfor', ph: 'i', s: 't', ts, pid: lane.pid, tid: lane.tid, args } as TraceEvent);
  }

  write(path: string): void {
    const otherData: TraceFile['otherData'] = {
      format: 'parfor-trace',
      version: TRACE_VERSION,
      sources: [...this.#sources.values()],
      totalMs: performance.now(),
      droppedEvents: this.#droppedEvents,
      cores: availableParallelism(),
      loops: allFigures().loops,
    };
    const file = openSync(path, 'w');
    try {
      writeFileSync(file, `{"displayTimeUnit":"ms","otherData":${JSON.stringify(otherData)},"traceEvents":[`);
      for (let first = 0; first < this.#events.length; first += EVENTS_PER_WRITE) {
        const lines = this.#events.slice(first, first + EVENTS_PER_WRITE).map((event) => JSON.stringify(event));
        writeFileSync(file, `${first === 0 ? '' : ','}\n${lines.join(',\n')}`);
      }
      writeFileSync(file, '\n]}\n');
    } finally {
      closeSync(file);
    }
  }

  #label(name: NamesOf<'M'>, lane: Lane, label: string): void {
    this.#events.push({ name, cat: 'parfor', ph: 'M', ts: 0, ...lane, args: { name: label } });
  }

  #add(event: TraceEvent): void {
    if (this.#events.length < MAX_EVENTS) this.#events.push(event);
    else this.#droppedEvents++;
  }
}

function microseconds(milliseconds: number): number {
  return Math.round(milliseconds * 1000);
}
