import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bundleWorker } from '../../src/tasks/runner/bundle.js';
import { folderWith, runNode } from '../support/programs.js';

test('a bundle for a cluster runs in an empty folder, with its packages', async () => {
  const project = folderWith({
    'tsconfig.json': '{ "compilerOptions": { "paths": { "@/*": ["./lib/*"] } } }',
    'lib/scale.ts': 'export enum Scale { Twice = 2 }',
    'table.json': '[20]',
    'node_modules/old/index.js': "exports.name = require('node:path').basename('/a/old');",
    'node_modules/new/package.json': '{ "type": "module", "exports": "./main.js" }',
    'node_modules/new/main.js': 'export const one = await Promise.resolve(1);',
    'task.worker.ts': `import { one } from 'new'; import { name } from 'old';
      import { Scale } from '@/scale'; import table from './table.json';
      console.log(name, (table[0] + one) * Scale.Twice);`,
  });
  const code = await bundleWorker(join(project, 'task.worker.ts'), 'any machine');
  const { bundle } = code as { bundle: string };
  writeFileSync(join(project, 'node_modules/old/index.js'), 'throw new Error("not bundled")');
  writeFileSync(join(project, 'node_modules/new/main.js'), 'throw new Error("not bundled")');
  const run = await runNode(['bundle.mjs'], { cwd: folderWith({ 'bundle.mjs': bundle }) });
  expect(run).toEqual({ stdout: 'old 42\n', stderr: '', status: 0 });
});

test('a native add-on cannot travel, and the message names it', async () => {
  const project = folderWith({ 'task.worker.js': "require('./fast.node');", 'fast.node': '' });
  const code = await bundleWorker(join(project, 'task.worker.js'), 'any machine');
  expect(code).toEqual({ problem: expect.stringMatching(/could not be bundled for the cluster[^]*fast\.node/) });
});
