// The plugin with esbuild, which parfor installs. `npm run test:toolchains` tries the other bundlers.
import { cpSync, readFileSync, renameSync, symlinkSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { folderWith, ROOT, runNode, runParfor } from '../support/programs.js';

const built = createRequire(__filename);
const { esbuild: parfor } = built('../../dist/plugin.js');

function project(files: Record<string, string> = {}) {
  const cwd = folderWith({ ...files, 'node_modules/.keep': '' });
  symlinkSync(ROOT, join(cwd, 'node_modules/parfor'), 'junction');
  const bundle = (entry: string, options = {}) => {
    const common = { absWorkingDir: cwd, bundle: true, platform: 'node', logLevel: 'silent' } as const;
    return build({ ...common, entryPoints: [entry], outfile: 'bundle.cjs', plugins: [parfor()], ...options });
  };
  return { cwd, bundle };
}

test('a minified bundle runs its loops on workers wherever it is moved, and serially when parfor is off', async () => {
  const { cwd, bundle } = project();
  cpSync(join(ROOT, 'test/fixtures/toolchains/app'), cwd, { recursive: true });
  await bundle('main.mjs', { minify: true });
  renameSync(join(cwd, 'bundle.cjs'), join(cwd, 'dé placé.cjs'));
  const options = (report: string, more = {}) => ({
    cwd,
    env: { PARFOR_FORCE: '1', PARFOR_STRICT: '1', PARFOR_WORKERS: '1', PARFOR_REPORT: report, ...more },
  });
  const [serial, ...runs] = await Promise.all([
    runNode(['main.mjs'], { cwd, env: { PARFOR: 'off' } }),
    runNode(['dé placé.cjs'], options('plain.json')),
    runParfor(['run', 'dé placé.cjs'], options('run.json')),
    runNode(['dé placé.cjs'], options('off.json', { PARFOR: 'off' })),
  ]);
  expect(runs).toEqual([serial, serial, serial]);
  const onWorkers = ['plain.json', 'run.json', 'off.json'].map((name) => {
    const [{ file, iterations, workerIterations }] = JSON.parse(readFileSync(join(cwd, name), 'utf8')).loops;
    expect(file).toBe('dé placé.cjs');
    return workerIterations / iterations;
  });
  expect(onWorkers).toEqual([1, 1, 0]);
});

test('markers are put back wherever a minifier has moved their statements', async () => {
  const { cwd, bundle } = project({
    'main.js': `#!/usr/bin/env node
      'use strict';
      const limit = 3, seen = [], missing = process.argv[9];
      function lengths(words) {
        seen.push('first');
        // @parallel private(limit)
        words.forEach((word) => seen.push(word));
        // @parallel
        return missing?.map((word) => word.length);
      }
      let count = 0;
      // @parallel
      for (let i = 0; /* ; */; i++) if ((count += i) > limit) break;
      // @parallel
      for (const key in { a: 1, b: 2 }) seen.push(key);
      console.log(lengths(['x', 'y']), seen, count, (function () { return this; })());`.replaceAll('\n', '\r\n'),
  });
  expect((await bundle('main.js', { minify: true })).warnings).toEqual([]);
  expect(readFileSync(join(cwd, 'bundle.cjs'), 'utf8').match(/function __pf_describe/g)).toHaveLength(4);
  expect(await runNode(['bundle.cjs'], { cwd })).toEqual(await runNode(['main.js'], { cwd }));
});

test.each([
  ['// @parallel shedule(gss)\nfor (const x of []);', /main\.ts:1: There is no clause shedule/],
  ['\n// @parallel\nfor (const x of [1]) {\n// @ordered\nconst y = x;\n}', /main\.ts:4: A declaration cannot keep/],
])('a mistake fails the build: %j', async (text, message) => {
  await expect(project({ 'main.ts': text }).bundle('main.ts')).rejects.toThrow(message);
});

test('a bundler is given all that the package exports', async () => {
  const { cwd, bundle } = project({
    'main.mjs': `import * as calls from 'parfor'; import * as task from 'parfor/task';
      console.log(JSON.stringify([calls, task].map((all) => Object.keys(all).sort())));`,
  });
  await bundle('main.mjs', { plugins: [] });
  const exported = ['index', 'task'].map((name) => Object.keys(built(`../../dist/${name}.js`)).sort());
  expect(JSON.parse((await runNode(['bundle.cjs'], { cwd })).stdout)).toEqual(exported);
});
