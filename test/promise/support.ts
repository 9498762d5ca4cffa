// Many small programs run as one, since starting a process and its workers takes most of the time.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { folderWith, runNode, runParfor } from '../support/programs.js';

/**
 * `parallel`: most iterations of each marked loop come from workers. `same`: only the output is compared.
 * Anything else is a pattern for the code and the variable of the reason why a loop ran serially.
 */
export type Sample = readonly [expected: 'parallel' | 'same' | RegExp, code: string];

const PRELUDE = `import fs from 'node:fs';
import zlib from 'node:zlib';
import { createHash } from 'node:crypto';
import { inspect } from 'node:util';
const range = (n) => Array.from({ length: n }, (_, i) => i);
const show = (...values) => console.log(inspect(values, { depth: 9, maxArrayLength: null, breakLength: Infinity }));
`;

/** In place of `--force`: default settings, with the points at which work changes hands drawn from this seed. */
export const HANDOVER = '--handover';

export const SETTINGS = [
  ['--workers', '2', '--schedule', 'static'],
  ['--workers', '3', '--schedule', 'dynamic,size=3', '--backend', 'processes'],
  ['--workers', '3', HANDOVER, '1'],
];

export async function expectSamples(samples: Record<string, Sample>, flags: string[]) {
  let program = PRELUDE;
  const lineNow = () => program.split('\n').length;
  const spans = Object.entries(samples).map(([name, [expected, code]]) => {
    const first = lineNow();
    program += `console.log('=== ' + ${JSON.stringify(name)});\nawait (async () => {${code}\n})();\n`;
    return { name, expected, first, end: lineNow() };
  });
  const [serialFolder, folder] = [folderWith({ 'main.mjs': program }), folderWith({ 'main.mjs': program })];
  const serial = await runNode(['main.mjs'], { cwd: serialFolder });
  const seed = flags.includes(HANDOVER) ? flags.at(-1) : undefined;
  const mode = seed === undefined ? ['--force', ...flags] : flags.slice(0, -2);
  const run = ['run', '--quiet', '--no-compile', '--report', 'report.json', ...mode, 'main.mjs'];
  const parallel = await runParfor(run, { cwd: folder, timeoutMs: 100_000, env: { PARFOR_HANDOVER: seed } });
  expect(serial).toMatchObject({ status: 0, stderr: '' });
  expect(parallel).toMatchObject({ status: 0, stderr: '' });
  const [wanted, got] = [serial, parallel].map(({ stdout }) => stdout.split('=== ').slice(1));
  const { loops } = JSON.parse(readFileSync(join(folder, 'report.json'), 'utf8'));
  for (const [index, { name, expected, first, end }] of spans.entries()) {
    expect.soft(got[index], name).toBe(wanted[index]);
    const own = loops.filter(({ line }) => line >= first && line < end);
    const reasons = own.map(({ reason }) => `${reason?.code} ${reason?.variable}: ${reason?.message}`).join('\n');
    expect.soft(own.length, name).toBeGreaterThan(0);
    expect.soft(reasons, name).not.toMatch(/internal-error/);
    // Which iterations the workers get is then up to the seed.
    if (seed !== undefined) continue;
    const isParallel = own.every((loop) => 2 * loop.workerIterations >= loop.iterations);
    if (expected === 'parallel') expect.soft(isParallel, `${name}\n${reasons}`).toBe(true);
    else if (expected !== 'same') expect.soft(reasons, name).toMatch(expected);
  }
  if (seed !== undefined)
    expect(loops.filter((loop) => loop.workerIterations > 0).length).toBeGreaterThan(loops.length / 4);
}
