// A numeric callback of a library call runs compiled, under plain Node and with default settings.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Report } from '../../src/report/report.js';
import { folderWith, ROOT, runNode } from '../support/programs.js';

test('sees its data as it was at the call, and leaves all the items to the workers if it bails out', async () => {
  const [program, folder] = [join(ROOT, 'test/fixtures/kernels/library.mjs'), folderWith()];
  const env = {
    PARFOR_REPORT: join(folder, 'report.json'),
    PARFOR_CACHE: join(folder, 'cache'),
    PARFOR_ENGINE: 'wasm',
  };
  expect(await runNode([program], { env })).toMatchObject({ stderr: '', status: 0 });
  const { loops } = JSON.parse(readFileSync(env.PARFOR_REPORT, 'utf8')) as Report;
  expect(loops.map(({ engine }) => engine)).toEqual(['compiled', 'compiled', 'javascript']);
});
