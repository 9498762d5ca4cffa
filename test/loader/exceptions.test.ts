// A marked loop that an exception has left is over, whether or not its code has a `finally` to say so.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, runNode, runParfor } from '../support/programs.js';

const PROGRAM = `function work(n, last) {
  let sum = 0;
  for (let k = 0; k < 2000; k++) sum += Math.sqrt(n + k);
  if (n === last) throw new RangeError('at ' + n);
  return sum;
}
const out = [];
function fill(last) {
  // @parallel
  for (let i = 0; i < 200; i++) out[i] = work(i, last);
}
function inner(n) {
  const row = [];
  // @parallel
  for (let i = 0; i < 5; i++) row[i] = work(n + i, -1);
  return row;
}
for (const last of [30, 120, -1, 60]) {
  try { fill(last); } catch (error) { console.log(error.message, out.length); }
}
// @parallel
for (let i = 0; i < 100; i++) out[i] = i % 10 ? work(i, -1) : inner(i)[0];
console.log(out.reduce((a, b) => a + b));
try { fill(150); } catch {}
if (process.argv[2]) fill(7);`;

test.each([
  [['--force'], undefined, []],
  [['--force'], undefined, ['uncaught']],
  [[], '1', []],
  [[], '2', ['uncaught']],
])('later loops and the report are as ever, with %j, hand-over %s and %j', async (flags, handover, args) => {
  const cwd = folderWith({ 'main.mjs': PROGRAM });
  const serial = await runNode(['main.mjs', ...args], { cwd });
  const options = ['--quiet', '--no-compile', '--workers', '2', '--report', 'report.json', ...flags];
  const run = await runParfor(['run', ...options, 'main.mjs', ...args], { cwd, env: { PARFOR_HANDOVER: handover } });
  expect(run).toMatchObject({ stdout: serial.stdout, status: serial.status });

  const { loops } = JSON.parse(readFileSync(join(cwd, 'report.json'), 'utf8'));
  const [fill, inner, last] = [10, 15, 22].map((line) => loops.find((loop) => loop.line === line));
  expect(fill.iterations).toBe(31 + 121 + 200 + 61 + 151 + 8 * args.length);
  expect(inner?.workerIterations ?? 0).toBe(0);
  expect(last.iterations).toBe(100);
  if (handover) return;
  expect(fill.workerIterations).toBeGreaterThan(500);
  expect(last.workerIterations).toBeGreaterThan(50);
});
