// The thread that profiles a run under `--auto`. It sends the hot loops now and then, so that exit need not wait for it.
import { statSync } from 'node:fs';
import { workerData } from 'node:worker_threads';
import type { SamplerData } from '../profile/channel.js';
import type { Profile } from '../profile/hot-loops.js';
import { sampleMainThread } from '../profile/sampler.js';
import { isFile, isOwn } from './files.js';
import type { SourceFile } from './source.js';

/** A sample takes the main thread about a third of a millisecond. */
const SAMPLE_INTERVAL_MS = 40;
const SEND_INTERVAL_MS = 400;
/** Parsing takes a core that a worker could use, so a large file is read only once the run has been long. */
const FREE_BYTES = 300_000;
const BYTES_PER_MS = 100;
const MOST_BYTES = 3_000_000;

const data = workerData as SamplerData<undefined>;
const unread: [stack: string, ms: number][] = [];
let profile: Profile | undefined;
let sendAtMs = performance.now() + SEND_INTERVAL_MS;

sampleMainThread(data, SAMPLE_INTERVAL_MS, (stack, ms) => {
  unread.push([stack, ms]);
  if (performance.now() < sendAtMs) return;
  // The compiler is loaded only now, so that a short run does not pay for it.
  profile ??= new (require('../profile/hot-loops.js') as typeof import('../profile/hot-loops.js')).Profile(
    read,
    'lines',
  );
  for (const sample of unread.splice(0)) profile.add(...sample);
  data.port.postMessage(profile.hotLoops());
  sendAtMs = performance.now() + Math.max(SEND_INTERVAL_MS, profile.totalMs / 10);
});

function read(file: string): SourceFile | undefined {
  const mostBytes = Math.min(MOST_BYTES, FREE_BYTES + BYTES_PER_MS * profile!.totalMs);
  if (isOwn(file) || !isFile(file) || statSync(file).size > mostBytes) return undefined;
  return (require('./source.js') as typeof import('./source.js')).readSource(file);
}
