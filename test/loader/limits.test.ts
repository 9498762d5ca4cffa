// A process in which parfor cannot work still gives the program's result.
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, PARFOR, ROOT, runCommand, runNode, runParfor } from '../support/programs.js';

const LOOP = `const words = [];
// @parallel
for (let i = 0; i < 6; i++) words[i] = { text: 'é'.repeat(i) }.text.length;
const roots = new Float64Array(6);
// @parallel
for (let i = 0; i < 6; i++) roots[i] = i * i;
console.log(words.join(''), roots.join(''));`;
const STDOUT = '012345 01491625\n';
const PERMISSION = process.allowedNodeEnvironmentFlags.has('--permission')
  ? '--permission'
  : '--experimental-permission';

test.each([
  [[PERMISSION, '--allow-fs-read=*'], /ran serially \[restricted-process][^]*permission/],
  [['--frozen-intrinsics'], /ran serially \[restricted-process][^]*frozen/],
  [['--disable-proto=throw'], /^$/],
  [['--disallow-code-generation-from-strings'], /^($|parfor: .* ran serially)/],
])('under %j, a loop and a library call give the serial result', async (flags, stderr) => {
  const call = "import { map } from 'parfor'; console.log(JSON.stringify(await map([1, 2], (n) => ({ n }))));";
  const cwd = folderWith({ 'main.mjs': LOOP, 'call.mjs': call, 'node_modules/.keep': '' });
  symlinkSync(ROOT, join(cwd, 'node_modules/parfor'));
  const options = { cwd, env: { PARFOR_FORCE: '1', PARFOR_WORKERS: '1', NODE_NO_WARNINGS: '1' } };
  const [loop, library] = await Promise.all([
    runNode([...flags, PARFOR, 'run', 'main.mjs'], options),
    runNode([...flags, 'call.mjs'], options),
  ]);
  expect(loop).toEqual({ stdout: STDOUT, stderr: expect.stringMatching(stderr), status: 0 });
  expect(library).toMatchObject({ stdout: '[{"n":1},{"n":2}]\n', status: 0 });
});

test.runIf(process.platform === 'linux')('under ulimit -v, with and without room for a thread', async () => {
  const cwd = folderWith({ 'main.mjs': LOOP });
  const status = await runNode(['-p', "fs.readFileSync('/proc/self/status', 'utf8')"]);
  const nodeKb = Number(/VmPeak:\s*(\d+)/.exec(status.stdout)![1]);
  for (const spareMb of [500, 1400, 2500]) {
    const command = `ulimit -v ${nodeKb + spareMb * 1024} && exec "$0" "$1" run --force --workers 3 main.mjs`;
    const run = await runCommand('sh', ['-c', command, process.execPath, PARFOR], { cwd });
    expect(run, run.stderr).toMatchObject({ stdout: STDOUT, status: 0 });
  }
});

test('a marker in a file that cannot be rewritten is reported, and fails --strict', async () => {
  // Node takes a call as the target of an assignment until it runs; acorn never does.
  const cwd = folderWith({ 'main.cjs': `function unused() { unused() = 1; }\n${LOOP}` });
  const [run, strict] = await Promise.all([
    runParfor(['run', 'main.cjs'], { cwd }),
    runParfor(['run', '--strict', 'main.cjs'], { cwd }),
  ]);
  expect(run).toMatchObject({ stdout: STDOUT, status: 0 });
  expect(run.stderr.match(/^parfor: .*/gm)).toEqual(['parfor: main.cjs:3 ran serially [not-rewritten]']);
  expect(strict).toMatchObject({ stdout: '', status: 70 });
});
