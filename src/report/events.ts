// The file that --trace writes: Chrome's trace event format. Times are microseconds since the program started.
//
// The main thread is process 0, thread 0. Each node is a process of its own, and each worker a thread in it.
import type { LoopReport } from './report.js';

export const TRACE_VERSION = 1;

export interface TraceFile {
  readonly traceEvents: readonly TraceEvent[];
  readonly displayTimeUnit: 'ms';
  readonly otherData: {
    readonly format: 'parfor-trace';
    readonly version: typeof TRACE_VERSION;
    readonly sources: readonly TraceSource[];
    /** How long the program ran. */
    readonly totalMs: number;
    /** Events past the recorder's limit, which the file lacks. */
    readonly droppedEvents: number;
    /** This machine's. Older traces lack these three. */
    readonly cores?: number | undefined;
    readonly loops?: readonly LoopReport[] | undefined;
    /** The time of a serial run of the same program, which `parfor verify` adds. */
    readonly measuredSerialMs?: number | undefined;
  };
}

/** The text of a loop, callback or declaration. `name` is the one that its jobs and spans bear. */
export interface TraceSource {
  readonly name: string;
  readonly file: string;
  /** The line on which `text` begins. */
  readonly line: number;
  readonly text: string;
  readonly orderedLines?: readonly number[] | undefined;
}

interface Event<Name extends string, Phase extends string, Args> {
  readonly name: Name;
  readonly cat: 'parfor';
  readonly ph: Phase;
  readonly ts: number;
  readonly pid: number;
  readonly tid: number;
  readonly args: Args;
}

type Span<Name extends string, Args> = Event<Name, 'X', Args> & { readonly dur: number };
type Instant<Name extends string, Args> = Event<Name, 'i', Args> & { readonly s: 't' };

/** A loop entered many times has many jobs of one name. */
export interface JobArgs {
  readonly job: number;
  readonly name: string;
  readonly start: number;
  readonly end: number;
}

/** `start` and `end` are the chunk's. */
export interface ChunkArgs extends JobArgs {
  readonly worker: number;
  readonly node: string;
}

export interface JobEndArgs extends JobArgs {
  readonly outcome: 'done' | 'failed' | 'cancelled';
  readonly chunks: number;
  readonly retries: number;
  readonly workers: number;
  readonly schedulingMs: number;
  readonly networkMs: Readonly<Record<string, number>>;
}

/** What the main thread does besides handing out work. A `commit` is also a task's merge or a call's delivery. */
export type MainSpanName = 'parsing' | 'snapshot' | 'compile' | 'kernel' | 'compare' | 'wait' | 'commit' | 'serial';

export interface MainSpanArgs {
  readonly name: string;
  readonly job?: number;
  readonly start?: number;
  readonly end?: number;
  readonly bytes?: number;
  /** Why a stretch ran serially: `probe`, or a diagnostic's code. */
  readonly reason?: string;
}

export type TraceEvent =
  | Event<'process_name' | 'thread_name', 'M', { readonly name: string }>
  // On the main thread's lane:
  | Instant<'job start', JobArgs & { readonly schedule: string; readonly backend: string }>
  | Instant<'job end', JobEndArgs>
  | Span<MainSpanName, MainSpanArgs>
  // On a worker's lane:
  | Instant<'worker connected' | 'worker lost', { readonly worker: number; readonly node: string }>
  /** From handing the chunk out until it starts; `openMs` of that went on opening the broadcast. */
  | Span<'input received', ChunkArgs & { readonly openMs: number }>
  /** A chunk that did not end as `done` has no transfer spans, and lasts from handing out to failing or cancelling. */
  | Span<'chunk', ChunkArgs & { readonly outcome: 'done' | 'failed' | 'cancelled' }>
  /** From the chunk's end until the main thread has read its result. */
  | Span<'result sent', ChunkArgs & { readonly bytes: number }>
  | Instant<'failure', ChunkArgs & { readonly reason: string; readonly message: string }>
  | Instant<'re-execution', ChunkArgs & { readonly reason: 'retry' | 'race' }>;
