import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { addSerialTime } from '../../src/report/measured.js';
import { folderWith, runParfor } from '../support/programs.js';
import { evenWorkers, madeTrace, type Plan } from './made-traces.js';

const workers = evenWorkers(4, 100);

test.each<[string, Plan]>([
  ['No single change', { workers }],
  [
    '1. Idle cores in blur.js:14 (up to 225 ms)',
    {
      workers: [
        ['local', [100]],
        ['local', [550]],
      ],
    },
  ],
  ['1. Heavy snapshot in blur.js:14 (up to 500 ms)', { workers, snapshotMs: 500, transferMs: 20 }],
  ['1. Long ordered tail in blur.js:14 (up to 700 ms)', { workers, commitMs: 700, snapshotMs: 200 }],
  ['1. Costly transfers in blur.js:14 (up to 240 ms)', { workers, transferMs: 60 }],
  ['1. Failed chunks in blur.js:14 (up to 50 ms)', { workers, failure: 'killed' }],
  [
    'old took 4.0× as long',
    {
      workers: [
        ['new', [100, 100, 100, 100]],
        ['old', [400]],
      ],
    },
  ],
])('the advice: %s', async (advice, plan) => {
  const run = await runParfor(['report', madeTrace(plan)]);
  expect(run).toMatchObject({ status: 0, stderr: '' });
  expect(run.stdout.split('What would help most')[1]).toContain(advice);
});

test('the figures add up', async () => {
  const { stdout } = await runParfor(['report', madeTrace({ workers, transferMs: 25 })]);
  expect(stdout).toContain('The program ran for 500 ms: at most 1.60× the serial speed');
  expect(stdout).toContain('80 iterations in 8 chunks, 2 workers (threads), schedule static');
  expect(stdout).toMatch(/own work +800 ms +80%.*\n +transfers +200 ms +20%/);
});

const COSTS = { serialMs: 480, captureMs: 60, compareMs: 20, commitMs: 40, waitMs: 0, droppedMs: 30, warmUpMs: 70 };
const LOOP = {
  file: 'blur.js',
  line: 14,
  entries: 1,
  iterations: 80,
  workerIterations: 32,
  totalMs: 600,
  reason: null,
};

test('the report leads with the gain, and the rest of the cores’ time adds up', async () => {
  const loop = { ...LOOP, costs: { ...COSTS, workerMs: 480, serialEstimateMs: 800 } };
  const path = madeTrace({ workers, loop, totalMs: 800, source: 'for (;;) {\n  blur();\n}' });
  const { stdout } = await runParfor(['report', path]);
  expect(stdout.replace(/ +[█░]+/g, '').replace(/ +/g, ' ')).toContain(`\
The program ran for 800 ms: 1.25× the serial speed (estimated: 1.00 s serially).
For this program, 2 cores could give at most 1.67×.

Where the time of 2 cores went
 the program's own work 1.00 s 62%
 idle during its serial part 200 ms 12%
 capture and comparing 80 ms 5%
 warm-up 70 ms 4%
 guards and cold code 160 ms 10%
 commits and ordered statements 40 ms 2%
 dropped work 30 ms 1%
 imbalance and waiting 20 ms 1%

What would help most
 1. Unmarked code (up to 100 ms)`);
  expect(stdout).toContain('↑ 600 ms, about 1.33× its serial speed, 40% of its iterations on workers');

  addSerialTime(path, 1200);
  expect((await runParfor(['report', path])).stdout).toContain('1.50× the serial speed (measured: 1.20 s serially)');
});

test('a name cannot steer the terminal', async () => {
  const { stdout } = await runParfor(['report', madeTrace({ name: 'a\x1b[2Jb', workers })]);
  expect(stdout).toContain('a [2Jb');
  expect(stdout).not.toContain('\x1b');
});

test.each<[string, (text: string) => string]>([
  ['cannot be read as JSON', (text) => text.slice(0, 200)],
  ['cannot be read as JSON', () => ''],
  ['is not a trace that parfor wrote', () => 'null'],
  ['was written by --report', () => '{ "version": 1, "loops": [] }'],
  ['has version 2', (text) => text.replace('"version":1', '"version":2')],
  ['is damaged at traceEvents.2.dur', (text) => text.replace('"dur":0', '"dur":"long"')],
])('a file that %s is refused', async (message, change) => {
  const cwd = folderWith({ 'trace.json': change(readFileSync(madeTrace({ workers }), 'utf8')) });
  const run = await runParfor(['report', 'trace.json'], { cwd });
  expect(run).toMatchObject({ status: 2, stdout: '' });
  expect(run.stderr).toContain(`trace.json ${message}`);
});

test('a trace that an editor has saved again reads the same', async () => {
  const path = madeTrace({ workers });
  const indented = JSON.stringify(JSON.parse(readFileSync(path, 'utf8')), null, 2);
  const cwd = folderWith({ 'dé jà.json': `\uFEFF${indented.replaceAll('\n', '\r\n')}` });
  expect(await runParfor(['report', 'dé jà.json'], { cwd })).toEqual(await runParfor(['report', path]));
});

test('the page never overwrites its trace', async () => {
  const path = madeTrace({ workers });
  const before = readFileSync(path, 'utf8');
  expect((await runParfor(['report', path, '--html', path])).status).toBe(2);
  expect(readFileSync(path, 'utf8')).toBe(before);
});
