// Runs a program serially while a thread writes samples of its stack to a file, a line of JSON each.
// Usage: profiled-run.js <samples file> <the program’s real path> <its name> [its arguments…]
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { resolve } from 'node:path';
import { isMainThread, workerData } from 'node:worker_threads';
import type { SamplerData } from '../profile/channel.js';

const SAMPLE_INTERVAL_MS = 10;
const STDIN_PATHS: readonly unknown[] = ['/dev/stdin', '/dev/fd/0'];

function writeSamples(data: SamplerData<string>): void {
  const { sampleMainThread } = require('../profile/sampler.js') as typeof import('../profile/sampler.js');
  sampleMainThread(data, SAMPLE_INTERVAL_MS, (...sample) => fs.appendFileSync(data.job, `${JSON.stringify(sample)}\n`));
}

/** The parent sees a read of descriptor 0 by the offset that they share. Opening it by name leaves no such trace. */
function noticeStdinByName(): void {
  for (const holder of [fs, fs.promises] as unknown as Record<string, unknown>[]) {
    for (const name of ['open', 'openSync', 'readFile', 'readFileSync']) {
      const original = holder[name];
      if (typeof original !== 'function') continue;
      holder[name] = (...values: unknown[]): unknown => {
        if (STDIN_PATHS.includes(values[0])) fs.readSync(0, Buffer.alloc(1));
        return original(...values);
      };
    }
  }
  syncBuiltinESMExports();
}

function runProfiled(samplesFile: string, file: string, name: string): void {
  const { startSampling } = require('../profile/start.js') as typeof import('../profile/start.js');
  const { runProgram } = require('../loader/index.js') as typeof import('../loader/index.js');
  startSampling(__filename, samplesFile);
  noticeStdinByName();
  process.argv.splice(1, 4, resolve(name));
  runProgram(file);
}

if (isMainThread) runProfiled(process.argv[2]!, process.argv[3]!, process.argv[4]!);
else writeSamples(workerData as SamplerData<string>);
