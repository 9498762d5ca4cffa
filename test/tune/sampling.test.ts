import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, ROOT, runNode } from '../support/programs.js';

const built = (file: string) => `require(${JSON.stringify(join(ROOT, 'dist', file))})`;

test('samples of the stack do not disturb the debugger as it steps into a function', async () => {
  const cwd = folderWith({
    'thread.cjs': `${built('profile/sampler.js')}.sampleMainThread(require('node:worker_threads').workerData, 1, () => {});`,
    'main.cjs': `${built('profile/start.js')}.startSampling(require.resolve('./thread.cjs'), undefined);
      const { evaluateInside } = ${built('heap/inspector.js')};
      let calls = 0, wrong = 0;
      for (let n = 0, until = Date.now() + 3000; Date.now() < until; n++) {
        const own = n;
        if (evaluateInside(() => calls++ + own, 0, 'own')?.value !== n) wrong++;
      }
      console.log(calls, wrong);`,
  });
  expect(await runNode(['main.cjs'], { cwd, timeoutMs: 20_000 })).toEqual({ stdout: '0 0\n', stderr: '', status: 0 });
});
