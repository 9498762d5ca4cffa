// Kernels as a user meets them: through `parfor run`, with the program's own variables, modules and classes.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Report } from '../../src/report/report.js';
import { expectSerialResult, ROOT } from '../support/programs.js';

async function loopsOf(name: string, ...flags: string[]): Promise<Report['loops']> {
  return (await expectSerialResult(join(ROOT, 'test/fixtures/kernels', name), ['--workers', '2', ...flags])).loops;
}

test.each(['threads', 'processes'])('compiles each form of loop that it can, on %s', async (backend) => {
  const lines = readFileSync(join(ROOT, 'test/fixtures/kernels/forms.mjs'), 'utf8').split('\n');
  const expected = lines.filter((_, at) => lines[at - 1]?.endsWith('@parallel'));
  const loops = await loopsOf('forms.mjs', '--backend', backend);
  expect(loops.map(({ line, engine }) => lines[line - 1]!.replace(/\w+$/, engine))).toEqual(expected);
  for (const loop of loops.filter(({ engine }) => engine === 'compiled')) {
    expect(loop.workerIterations).toBe(loop.iterations);
  }
});

test('goes on compiled after the few iterations that read outside an array', async () => {
  const [loop] = await loopsOf('edge.mjs', '--schedule', 'dynamic,size=100');
  expect(loop).toMatchObject({ engine: 'compiled', iterations: 4000, reason: null });
  expect(loop!.workerIterations).toBeGreaterThan(3500);
});

test('--no-compile keeps to JavaScript', async () => {
  expect(await loopsOf('edge.mjs', '--no-compile')).toMatchObject([{ engine: 'javascript' }]);
});
