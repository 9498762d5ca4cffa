import { readFileSync, statSync } from 'node:fs';
import * as v from 'valibot';
import { ParforError } from '../../diagnostics/error.js';
import { TRACE_VERSION, type TraceFile } from '../events.js';

/** Above any trace that the recorder writes, and below the longest string that V8 can hold. */
const MAX_BYTES = 500_000_000;

const Amount = v.pipe(v.number(), v.finite());
const Job = { job: Amount, name: v.string(), start: Amount, end: Amount };
const Chunk = { ...Job, node: v.string() };
const MainSpan = {
  name: v.string(),
  start: v.optional(Amount),
  end: v.optional(Amount),
  bytes: v.optional(Amount),
  reason: v.optional(v.string()),
};

/** The fields that the explanation reads. Other fields and other events may be added to a version. */
const ARGS: Record<string, v.ObjectEntries> = {
  process_name: { name: v.string() },
  thread_name: { name: v.string() },
  'job start': { ...Job, schedule: v.string(), backend: v.string() },
  'job end': { ...Job, retries: Amount, schedulingMs: Amount, networkMs: v.record(v.string(), Amount) },
  'input received': { ...Chunk, openMs: Amount },
  chunk: { ...Chunk, outcome: v.string() },
  'result sent': Chunk,
  failure: { ...Chunk, reason: v.string(), message: v.string() },
  're-execution': { ...Chunk, reason: v.string() },
  'worker connected': {},
  'worker lost': {},
  ...Object.fromEntries(
    ['parsing', 'snapshot', 'compile', 'kernel', 'compare', 'wait', 'commit', 'serial'].map((name) => [name, MainSpan]),
  ),
};

const Place = { ts: Amount, dur: v.optional(Amount, 0), pid: Amount, tid: Amount };
const EVENTS = new Map(
  Object.entries(ARGS).map(([name, args]) => [name, v.object({ ...Place, name: v.string(), args: v.object(args) })]),
);

const Label = v.object({ file: v.string(), line: Amount, text: v.string() });
const Reason = v.object({
  code: v.string(),
  message: v.string(),
  advice: v.optional(v.string()),
  labels: v.optional(v.array(Label)),
});
const COSTS = [
  'serialMs',
  'captureMs',
  'compareMs',
  'commitMs',
  'waitMs',
  'workerMs',
  'droppedMs',
  'warmUpMs',
] as const;
const Loop = v.object({
  ...v.entriesFromList(['line', 'entries', 'iterations', 'workerIterations', 'totalMs'], Amount),
  file: v.string(),
  engine: v.string(),
  tier: v.optional(v.string()),
  notCompiled: v.nullish(v.string()),
  reason: v.nullable(Reason),
  costs: v.optional(v.object({ ...v.entriesFromList(COSTS, Amount), serialEstimateMs: v.optional(Amount) })),
});

const Header = v.object({
  traceEvents: v.custom<{ name?: string }[]>(Array.isArray, 'Expected a list of events'),
  otherData: v.object({
    sources: v.array(v.object({ name: v.string(), file: v.string(), line: Amount, text: v.string() })),
    totalMs: Amount,
    droppedEvents: Amount,
    cores: v.optional(v.pipe(Amount, v.minValue(1))),
    loops: v.optional(v.array(Loop)),
    measuredSerialMs: v.optional(Amount),
  }),
});

export function readTrace(path: string): TraceFile {
  const refuse = (why: string): never => {
    throw new ParforError({ code: 'bad-trace', message: `${path} ${why}.` });
  };
  const checked = <Output>(schema: v.GenericSchema<unknown, Output>, value: unknown, where: string): Output => {
    const result = v.safeParse(schema, value, { abortEarly: true });
    if (result.success) return result.output;
    return refuse(`is damaged at ${where}${v.getDotPath(result.issues[0]) ?? ''}: ${result.issues[0].message}`);
  };

  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats || stats.isDirectory())
    throw new ParforError({ code: 'missing-file', message: `There is no file ${path}.` });
  if (stats.size > MAX_BYTES) refuse(`is larger than ${MAX_BYTES / 1e6} MB`);
  let json: (Partial<TraceFile> & { loops?: unknown }) | null = null;
  try {
    json = JSON.parse(new TextDecoder().decode(readFileSync(path)));
  } catch (error) {
    refuse(`cannot be read as JSON: ${(error as Error).message}`);
  }
  if (json?.loops) refuse('was written by --report, not by --trace');
  if (json?.otherData?.format !== 'parfor-trace') refuse('is not a trace that parfor wrote');
  const version = json?.otherData?.version;
  if (version !== TRACE_VERSION) refuse(`has version ${version}, and this parfor reads version ${TRACE_VERSION}`);

  const { traceEvents, otherData } = checked(Header, json, '');
  const events = traceEvents.flatMap((event, index) => {
    const schema = EVENTS.get(event?.name ?? '');
    return schema ? checked(schema, event, `traceEvents.${index}.`) : [];
  });
  return { otherData, traceEvents: events } as unknown as TraceFile;
}
