import { expect, test } from 'vitest';
import { folderWith, runParfor } from '../support/programs.js';

const PROGRAM = `import { existsSync, readdirSync } from 'node:fs';
import { getPriority } from 'node:os';
const before = getPriority(), out = [];
for (let entry = 0; entry < 40; entry++) {
  // @parallel
  for (let i = 0; i < 50; i++) out[i] = String(i + entry);
}
const threads = existsSync('/proc/self/task') ? readdirSync('/proc/self/task') : [];
console.log(getPriority() - before, threads.filter((id) => getPriority(Number(id)) > before).length);`;

test.each([
  ['a worker that helps the main thread gives way to it', [], Number(process.platform === 'linux')],
  ['workers that run every iteration keep their priority', ['--force'], 0],
])('%s', async (_, flags, lowered) => {
  const cwd = folderWith({ 'main.mjs': PROGRAM });
  const { stdout } = await runParfor(['run', '--quiet', '--workers', '2', ...flags, 'main.mjs'], {
    cwd,
    env: { PARFOR_HANDOVER: '1' },
  });
  expect(stdout).toBe(`0 ${lowered}\n`);
});
