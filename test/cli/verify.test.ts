import { expect, test } from 'vitest';
import { folderWith, runParfor } from '../support/programs.js';

function verify(program: string, words: string[] = ['main.js'], input = '') {
  return runParfor(['verify', ...words], { cwd: folderWith({ 'main.js': program }), input });
}

test('both runs get the arguments and the whole input', async () => {
  const program = `
    const input = require('fs').readFileSync(0, 'utf8');
    process.exitCode = input.length === 300000 && process.argv[2] === '--force' ? 5 : 0;`;
  const run = await verify(program, ['main.js', '--force'], 'x'.repeat(300_000));
  expect(run.stdout).toMatch(/^serial .* exit code 5\nparallel .* exit code 5\n/);
  expect(run.stdout).toMatch(/Same output and exit code\. Speed-up: \d+\.\d\d×, but no marked loop was reached\n$/);
  expect(run.status).toBe(0);
});

test.each([
  ["console.log('same'); console.log(process.env.PARFOR);", /Line 2 of stdout:\n.*"off"\n.*"undefined"\nLook for/],
  ['if (process.env.PARFOR) console.error(1);', /Line 1 of stderr:\n.*"1"\n.*\(the end\)/],
  ['process.exitCode = process.env.PARFOR ? 1 : 0;', /They ended differently/],
  ['console.log(process.hrtime.bigint());', /^Cannot be verified: two serial runs differ/m],
])('a difference is found and explained: %s', async (program, explanation) => {
  const run = await verify(program);
  expect(run.stdout).toMatch(explanation);
  expect(run.stdout.match(/Same output|The runs differ|Cannot be verified/g)).toHaveLength(1);
  expect(run.status).toBe(1);
});

test('the serial run is plain Node’s where that can load the program, and warnings compare equal', async () => {
  const cwd = folderWith({
    'main.js': "process.emitWarning('the same'); console.log('.tsx' in require.extensions);",
    'main.ts': "import './lib'; enum A { B } process.emitWarning(A[0]);",
    'lib.ts': '',
  });
  const [plain, typed] = await Promise.all(['main.js', 'main.ts'].map((name) => runParfor(['verify', name], { cwd })));
  expect(plain.stdout).toMatch(/Line 1 of stdout:\n.*"false"\n.*"true"/);
  expect(typed).toMatchObject({ status: 0, stdout: expect.stringMatching(/^serial .* exit code 0/) });
});

test.each([[['missing.js']], [['--schedule', 'gs', 'main.js']]])('%j is refused', async (words) => {
  const run = await verify('', words);
  expect(run).toMatchObject({ status: 2, stdout: '', stderr: expect.stringMatching(/^parfor: error \[/) });
});
