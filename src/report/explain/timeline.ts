import type { TraceEvent, TraceFile } from '../events.js';

export function timelineOf({ traceEvents, otherData }: TraceFile): TimelineData {
  const nodeNames = new Map<number, string>();
  const lanes = new Map<string, TimelineLane>([['0 0', { label: 'main thread', marks: [] }]]);
  for (const { name, pid, args } of traceEvents) if (name === 'process_name') nodeNames.set(pid, args.name);
  const threads = traceEvents.flatMap((event) => (event.name === 'thread_name' && event.pid !== 0 ? [event] : []));
  // Workers connect in any order, so a lane's number need not follow its worker's.
  const { compare } = new Intl.Collator('en', { numeric: true });
  for (const { pid, tid, args } of threads.sort((a, b) => a.pid - b.pid || compare(a.args.name, b.args.name))) {
    lanes.set(`${pid} ${tid}`, { label: `${nodeNames.get(pid) ?? ''} ${args.name}`, marks: [] });
  }

  const kinds = new Map<MarkKind, number>();
  const texts = new Map<string, number>();
  for (const event of traceEvents) {
    const described = describe(event);
    if (!described) continue;
    const [kind, text] = described;
    const { start = 0, end = start } = event.args as { start?: number; end?: number };
    const ms = 'dur' in event ? event.dur / 1000 : 0;
    lanes
      .get(`${event.pid} ${event.tid}`)
      ?.marks.push([event.ts / 1000, ms, indexIn(kinds, kind), indexIn(texts, text), start, end]);
  }
  return { totalMs: otherData.totalMs, kinds: [...kinds.keys()], texts: [...texts.keys()], lanes: [...lanes.values()] };
}

function describe(event: TraceEvent): [MarkKind, string] | undefined {
  switch (event.name) {
    case 'parsing':
    case 'snapshot':
    case 'compile':
    case 'kernel':
    case 'compare':
    case 'wait':
    case 'commit':
    case 'serial':
      return [event.name, `${event.name}${event.args.reason ? ` (${event.args.reason})` : ''}: ${event.args.name}`];
    case 'input received':
    case 'result sent':
      return ['transfer', `${event.name}: ${event.args.name}`];
    case 'chunk': {
      const { outcome, name } = event.args;
      if (outcome === 'done') return ['chunk', `chunk: ${name}`];
      return [outcome === 'failed' ? 'failed' : 'cancelled', `${outcome} chunk: ${name}`];
    }
    case 'failure':
      return ['failure', `failure (${event.args.reason}): ${event.args.message}`];
    case 're-execution':
      return ['re-execution', `re-execution (${event.args.reason}): ${event.args.name}`];
    case 'worker connected':
      return ['connection', event.name];
    case 'worker lost':
      return ['failure', event.name];
    default:
      return undefined;
  }
}

function indexIn<Value>(indices: Map<Value, number>, value: Value): number {
  if (!indices.has(value)) indices.set(value, indices.size);
  return indices.get(value)!;
}
