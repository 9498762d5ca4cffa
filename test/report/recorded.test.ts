// The traces and reports of real runs.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { TraceFile } from '../../src/report/events.js';
import { folderWith, ROOT, runParfor } from '../support/programs.js';

const DIGITS = 'const digits = (n) => String(3n ** BigInt(n)).length;';
const LOOP = `${DIGITS}
const lengths = [];
// @parallel
for (let n = 0; n < 200; n++) lengths[n] = digits(n);`;
const CALL = `${DIGITS}
require(${JSON.stringify(ROOT)}).map(Array.from({ length: 200 }, (_, n) => n), (n) => digits(n));`;
const WORD_COUNT = [join(ROOT, 'examples/word-count/count.ts'), 'a', 'main.js'];

function readJson(folder: string, name: string) {
  return JSON.parse(readFileSync(join(folder, name), 'utf8'));
}

test.each([
  ['a marked loop', LOOP, ['main.js'], 'lengths[n] = digits(n)'],
  ['a library call', CALL, ['main.js'], 'digits(n)'],
  ['a declared task', LOOP, WORD_COUNT, 'to_split'],
])('the trace of %s is valid, and can be explained', async (_way, source, commandLine, excerpt) => {
  const cwd = folderWith({ 'main.js': source });
  const run = await runParfor(['run', '--force', '--trace', 'trace.json', ...commandLine], { cwd });
  expect(run).toMatchObject({ stderr: '', status: 0 });

  const { traceEvents }: TraceFile = readJson(cwd, 'trace.json');
  const steps = ['job start', 'worker connected', 'input received', 'chunk', 'result sent', 'commit', 'job end'];
  expect([...new Set(traceEvents.map((event) => event.name))]).toEqual(expect.arrayContaining(steps));
  for (const event of traceEvents) {
    expect(['M', 'X', 'i']).toContain(event.ph);
    const figures = [event.ts, event.pid, event.tid, event.ph === 'X' ? event.dur : 0];
    expect(Math.min(...figures), JSON.stringify(event)).toBeGreaterThanOrEqual(0);
  }

  expect((await runParfor(['report', 'trace.json'], { cwd })).stdout).toMatch(/in \d+ chunks?/);
  await runParfor(['report', 'trace.json', '--html', 'run.html'], { cwd });
  expect(readFileSync(join(cwd, 'run.html'), 'utf8')).toContain(excerpt);
});

test.each([
  ['after an exception', `${LOOP}\nthrow new Error('late');`, 1],
  ['after process.exit', `${LOOP}\nprocess.exit(3);`, 3],
  ['for a loop in the program’s own Worker', `new (require('node:worker_threads').Worker)('./loop.js');`, 0],
])('the report is written %s', async (_when, source, status) => {
  const cwd = folderWith({ 'main.js': source, 'loop.js': LOOP });
  expect(await runParfor(['run', '--force', '--report', 'report.json', 'main.js'], { cwd })).toMatchObject({ status });
  const loop = { entries: 1, iterations: 200, workerIterations: 200, reason: null };
  expect(readJson(cwd, 'report.json')).toMatchObject({ version: 1, loops: [loop] });
});
