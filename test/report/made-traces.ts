// Traces of runs that would be slow or chancy to produce for real, written by the real recorder.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Recorder } from '../../src/report/recorder.js';
import { folderWith } from '../support/programs.js';

export interface Plan {
  name?: string;
  /** Each worker's node, and how long each of its chunks of ten iterations takes. */
  workers: [node: string, chunksMs: number[]][];
  snapshotMs?: number;
  commitMs?: number;
  transferMs?: number;
  /** The first worker's first chunk fails with this message. */
  failure?: string;
  source?: string;
  /** The run's own figures. Without them the trace is as the first release wrote it. */
  loop?: object;
  totalMs?: number;
}

export function madeTrace(plan: Plan) {
  const { name = 'blur.js:14', workers, snapshotMs = 0, commitMs = 0, transferMs = 0, failure, source } = plan;
  const recorder = new Recorder();
  const main = { pid: 0, tid: 0 };
  const job = { job: 1, name, start: 0, end: workers.flatMap(([, chunks]) => chunks).length * 10 };
  if (source) recorder.source({ name, file: 'blur.js', line: 14, text: source });
  recorder.span('snapshot', { name, bytes: 8e7 }, 0, snapshotMs);
  recorder.instantOn(main, 'job start', { ...job, schedule: 'static', backend: 'threads' }, snapshotMs);

  let start = 0;
  const ends = workers.map(([node, chunksMs], worker) => {
    const lane = recorder.newLane(node, worker);
    let now = snapshotMs;
    for (const ms of chunksMs) {
      const chunk = { ...job, start, end: start + 10, worker, node };
      const fails = failure !== undefined && start === 0;
      recorder.spanOn(lane, 'input received', { ...chunk, openMs: 0 }, now, (now += transferMs));
      recorder.spanOn(lane, 'chunk', { ...chunk, outcome: fails ? 'failed' : 'done' }, now, (now += ms));
      if (fails) recorder.instantOn(lane, 'failure', { ...chunk, reason: 'died', message: failure }, now);
      else recorder.spanOn(lane, 'result sent', { ...chunk, bytes: 80 }, now, now);
      start += 10;
    }
    return now;
  });
  const endMs = Math.max(...ends);
  const figures = { chunks: start / 10, retries: 0, workers: workers.length, schedulingMs: 1, networkMs: {} };
  recorder.instantOn(main, 'job end', { ...job, ...figures, outcome: 'done' }, endMs);
  recorder.span('commit', { name }, endMs, endMs + commitMs);

  const path = join(folderWith(), 'trace.json');
  recorder.write(path);
  const trace = JSON.parse(readFileSync(path, 'utf8'));
  const { loop, totalMs = endMs + commitMs } = plan;
  const loops = loop && [{ engine: 'javascript', ...loop }];
  Object.assign(trace.otherData, { totalMs, loops, cores: loop && 2 });
  writeFileSync(path, JSON.stringify(trace));
  return path;
}

export function evenWorkers(chunks: number, ms: number): Plan['workers'] {
  return [
    ['local', Array(chunks).fill(ms)],
    ['local', Array(chunks).fill(ms)],
  ];
}
