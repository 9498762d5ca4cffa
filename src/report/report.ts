// What this run did, for --report and the summary line.
import type { Label } from '../diagnostics/diagnostic.js';
import { displayPath } from '../diagnostics/paths.js';
import { sum } from './figures.js';

export interface FallbackReason {
  readonly code: string;
  /** The name or access path as the source writes it. */
  readonly variable?: string | null | undefined;
  readonly message: string;
  readonly suspect?: string | undefined;
  /** The places in the source that show it. */
  readonly labels?: readonly Label[] | undefined;
  readonly advice?: string | undefined;
}

/** Where a loop's time went, over all its entries. */
export interface LoopCosts {
  /** What the loop would have taken alone, at the main thread's own rate. Missing where that was never measured. */
  readonly serialEstimateMs?: number | undefined;
  /** The main thread running iterations itself, in the original code. */
  readonly serialMs: number;
  /** The main thread walking the heap for a snapshot. */
  readonly captureMs: number;
  /** The main thread comparing the live heap with the snapshot, and sending the changes. */
  readonly compareMs: number;
  /** The main thread validating outcomes, applying their writes and running their ordered statements. */
  readonly commitMs: number;
  /** The main thread idle, waiting for a worker. */
  readonly waitMs: number;
  /** The workers' time in chunks that were committed. */
  readonly workerMs: number;
  /** The workers' time in chunks that were dropped. */
  readonly droppedMs: number;
  /** The workers' time starting, instrumenting code and opening snapshots. */
  readonly warmUpMs: number;
}

/** One marked loop's figures over all its entries. They are read only at exit, so any of them may be a getter. */
export interface LoopRecord {
  /** Absolute. */
  readonly file: string;
  readonly line: number;
  readonly entries: number;
  readonly iterations: number;
  readonly workerIterations: number;
  readonly workers: number;
  readonly chunks: number;
  readonly retries: number;
  readonly engine: 'javascript' | 'compiled';
  readonly tier?: 'wasm' | 'native' | undefined;
  /** Why the loop did not run as a compiled kernel, where that was tried. */
  readonly notCompiled?: string | null | undefined;
  readonly reason: FallbackReason | null;
  readonly costs?: LoopCosts | undefined;
  /** Without the time spent parsing, which the report adds. */
  readonly schedulingMs: number;
  readonly networkMs: Readonly<Record<string, number>>;
  readonly totalMs: number;
}

export interface LoopReport extends LoopRecord {
  readonly parsingMs: number;
}

export interface Report {
  readonly version: 1;
  readonly loops: readonly LoopReport[];
}

/** The work of one thread, or of all. */
export interface Figures {
  readonly loops: readonly LoopReport[];
  readonly calls: number;
  readonly tasks: number;
}

const figuresByWorker = new Map<number, Figures>();
const loopRecords: LoopRecord[] = [];
const parsingMsByFile = new Map<string, number>();
const workCounts = { call: 0, task: 0 };

/** Call once for each marked loop, when it is first reached. */
export function addLoopRecord(record: LoopRecord): void {
  loopRecords.push(record);
}

/** Call once for each library call or declared task, so that the run is not warned of having had no work. */
export function noteWork(kind: keyof typeof workCounts): void {
  workCounts[kind]++;
}

export function noteParsing(file: string, ms: number): void {
  parsingMsByFile.set(file, ms);
}

function parsingMsOf(file: string): number {
  return parsingMsByFile.get(file) ?? 0;
}

export function ownLoops(): readonly LoopRecord[] {
  return loopRecords;
}

export function ownFigures(): Figures {
  return { loops: loopRecords.map(reportOf), calls: workCounts.call, tasks: workCounts.task };
}

/** The latest figures of a Worker that the program started. */
export function addWorkerFigures(threadId: number, figures: Figures): void {
  figuresByWorker.set(threadId, figures);
}

export function allFigures(): Figures {
  const threads = [ownFigures(), ...figuresByWorker.values()];
  const loops = new Map<string, LoopReport>();
  for (const loop of threads.flatMap((figures) => figures.loops)) {
    const place = `${loop.file}:${loop.line}`;
    const known = loops.get(place);
    loops.set(place, known ? merged(known, loop) : loop);
  }
  return {
    loops: [...loops.values()],
    calls: sum(threads.map((figures) => figures.calls)),
    tasks: sum(threads.map((figures) => figures.tasks)),
  };
}

const ADDED_FIELDS = [
  'entries',
  'iterations',
  'workerIterations',
  'workers',
  'chunks',
  'retries',
  'parsingMs',
  'schedulingMs',
  'totalMs',
] as const;

function merged(first: LoopReport, second: LoopReport): LoopReport {
  const networkMs = { ...first.networkMs };
  for (const [node, ms] of Object.entries(second.networkMs)) networkMs[node] = rounded((networkMs[node] ?? 0) + ms);
  const added = Object.fromEntries(ADDED_FIELDS.map((field) => [field, rounded(first[field] + second[field])]));
  const costs = first.costs && second.costs ? addedCosts(first.costs, second.costs) : undefined;
  return { ...first, ...added, networkMs, costs, reason: first.reason ?? second.reason };
}

const COST_FIELDS = [
  'serialEstimateMs',
  'serialMs',
  'captureMs',
  'compareMs',
  'commitMs',
  'waitMs',
  'workerMs',
  'droppedMs',
  'warmUpMs',
] as const;

function mapCosts(valueOf: (field: keyof LoopCosts) => number | undefined): LoopCosts {
  const costs: Partial<Record<keyof LoopCosts, number>> = {};
  for (const field of COST_FIELDS) {
    const ms = valueOf(field);
    if (ms !== undefined) costs[field] = rounded(ms);
  }
  return costs as LoopCosts;
}

function addedCosts(first: LoopCosts, second: LoopCosts): LoopCosts {
  return mapCosts((field) => {
    const [one, other] = [first[field], second[field]];
    return one === undefined || other === undefined ? undefined : one + other;
  });
}

function reportOf(record: LoopRecord): LoopReport {
  const { line, entries, iterations, workerIterations, workers, chunks, retries, engine, reason } = record;
  const parsingMs = parsingMsOf(record.file);
  return {
    file: displayPath(record.file),
    line,
    entries,
    iterations,
    workerIterations,
    workers,
    chunks,
    retries,
    engine,
    tier: record.tier,
    notCompiled: record.notCompiled ?? null,
    costs: record.costs && mapCosts((field) => record.costs![field]),
    reason: reason && reportOfReason(reason),
    parsingMs: rounded(parsingMs),
    schedulingMs: rounded(record.schedulingMs + parsingMs),
    networkMs: Object.fromEntries(Object.entries(record.networkMs).map(([node, ms]) => [node, rounded(ms)])),
    totalMs: rounded(record.totalMs),
  };
}

function reportOfReason({ code, variable, message, suspect, labels, advice }: FallbackReason): FallbackReason {
  const shown = labels?.map((label) => ({ ...label, file: displayPath(label.file) }));
  return { code, variable: variable ?? null, message, suspect, labels: shown, advice };
}

function rounded(ms: number): number {
  return Math.round(ms * 100) / 100;
}
