import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { folderWith, PARFOR, ROOT, runNode, runParfor } from '../support/programs.js';

/** Runs a program under plain Node and both ways under parfor. */
async function expectAsNode(files: Record<string, string>, args: string[], input = '') {
  const options = { cwd: folderWith({ ...files, 'node_modules/.keep': '' }), input };
  symlinkSync(ROOT, join(options.cwd, 'node_modules/parfor'));
  const [plain, run, registered] = await Promise.all([
    runNode(args, options),
    runParfor(['run', '--quiet', ...args], options),
    runNode(['--import', 'parfor/register', ...args], { ...options, env: { PARFOR_QUIET: '1' } }),
  ]);
  expect(run, run.stderr).toMatchObject({ stdout: plain.stdout, status: plain.status });
  expect(registered.status, registered.stderr).toBe(plain.status);
  expect(registered.stdout.split('\n').sort()).toEqual(plain.stdout.split('\n').sort());
  return { plain, run };
}

describe('the process is the program’s own', () => {
  test('arguments, stdin, environment and exit code', async () => {
    const program = `
      console.log(process.argv.slice(1), require('fs').readFileSync(0, 'utf8'), require.main === module);
      console.log(process.env.PARFOR_WORKERS, Object.keys(require.extensions));
      process.exitCode = 3;`;
    const args = ['dé jà/main', '--workers', '9', '--help', '--', 'x'];
    const { plain } = await expectAsNode({ 'dé jà/main.js': program }, args, 'typed');
    expect(plain.status).toBe(3);
  });

  test.each(['main.cjs', 'main.mjs'])('the order of ticks, microtasks and errors in %s', async (name) => {
    const program = `
      Promise.resolve().then(() => console.log('microtask'));
      process.nextTick(() => console.log('tick'));
      process.on('uncaughtException', (error) => console.log(error.message));
      setTimeout(() => { throw new Error('late') });`;
    await expectAsNode({ [name]: program }, [name]);
  });

  test('a preload runs once', async () => {
    const many = Array.from({ length: 5 }, (_, index) => [`lib${index}.ts`, 'export enum A {}']);
    const cwd = folderWith({
      ...Object.fromEntries(many),
      'main.mts': `${many.map(([name]) => `import './${name}';`).join('')} await import('./lib0');`,
      'preload.cjs': "require('fs').appendFileSync('preloads', 'x');",
    });
    const run = await runParfor(['run', '--quiet', 'main.mts'], { cwd, env: { NODE_OPTIONS: '-r ./preload.cjs' } });
    expect(run).toMatchObject({ stderr: '', status: 0 });
    expect(readFileSync(join(cwd, 'preloads'), 'utf8')).toBe('x');
  });

  test('an await that never settles', async () => {
    const { run } = await expectAsNode({ 'main.mjs': 'await new Promise(() => {});' }, ['main.mjs']);
    expect(run.status).toBe(13);
  });

  test('a syntax error is reported by Node', async () => {
    const { run } = await expectAsNode({ 'main.js': 'console.log(1);\nlet = = 2;' }, ['main.js']);
    expect(run.stderr).toMatch(/main\.js:2[^]*SyntaxError/);
  });

  test.each([
    ['', [null, 'SIGTERM']],
    ["process.on('SIGTERM', () => process.exit(7));", [7, null]],
  ])('a signal, with the handler %j', async (handler, ending) => {
    const cwd = folderWith({ 'main.mjs': `${handler} console.log('ready'); setInterval(() => {}, 1000);` });
    const child = spawn(process.execPath, [PARFOR, 'run', 'main.mjs'], { cwd });
    await once(child.stdout, 'data');
    child.kill('SIGTERM');
    expect(await once(child, 'exit')).toEqual(ending);
  });
});

test('modules of every format load each other as under Node', async () => {
  const { plain } = await expectAsNode(
    {
      'main.js': `\uFEFFimport legacy, { named } from 'legacy';\r
        import data from './data.json' with { type: 'json' };\r
        console.log(named, legacy.facts, data, (await legacy.later()).value);`,
      'data.json': '[1]',
      'node_modules/legacy/index.js': `#!/usr/bin/env node
        exports.named = require('./required.mjs').value;
        exports.facts = [typeof require.cache, typeof require.extensions, module.children.length];
        exports.later = () => import('./shared.mjs');`,
      'node_modules/legacy/required.mjs': "export { value } from './shared.mjs';",
      'node_modules/legacy/shared.mjs': "console.log('once'); export const value = 5;",
    },
    ['main.js'],
  );
  expect(plain.status).toBe(0);
});

test.each([
  [['missing.js'], /missing-file[^]*missing\.js/],
  [['--workers', '0', 'main.js'], /--workers must be a whole number/],
  [['--wrokers', '2', 'main.js'], /Did you mean --workers/],
  [['--force=yes', 'main.js'], /unknown option '--force=yes'/],
  [['--workers', '2'], /missing required argument 'program'/],
  [['--schedule', 'gs', 'main.js'], /bad-option[^]*gs/],
  [['--backend', 'gpu', 'main.js'], /threads or processes/],
  [['--loop', 'main.js', 'main.js'], /a file and a line/],
  [['--loop', 'other.js:1', 'main.js'], /missing-file[^]*other\.js/],
  [['--report', 'nowhere/report.json', 'main.js'], /unwritable-file/],
  [['--trace', '.', 'main.js'], /it is a folder/],
])('%j is refused before the program runs', async (args, message) => {
  const cwd = folderWith({ 'main.js': "require('fs').writeFileSync('ran', '');" });
  const run = await runParfor(['run', ...args], { cwd });
  expect(run.stderr).toMatch(message);
  expect(run).toMatchObject({ status: 2, stdout: '' });
  expect(existsSync(join(cwd, 'ran'))).toBe(false);
});

test('a run with no work gets a warning, unless it is quiet or parfor is off', async () => {
  const cwd = folderWith({ 'main.js': '' });
  expect((await runParfor(['run', 'main.js'], { cwd })).stderr).toContain('[no-work]');
  expect((await runParfor(['run', '--quiet', 'main.js'], { cwd })).stderr).toBe('');
  expect((await runParfor(['run', 'main.js'], { cwd, env: { PARFOR: 'off' } })).stderr).toBe('');
});
