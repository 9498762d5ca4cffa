// `parfor tune` and `--auto` on real programs. Their loops wait on the clock, so they gain on a busy machine too.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, runNode, runParfor } from '../support/programs.js';

const WAIT = 'function wait(ms) { for (const end = Date.now() + ms; Date.now() < end; ); return ms; }';

function project(files: Record<string, string>) {
  const cwd = folderWith(files);
  const read = (name: string) => readFileSync(join(cwd, name), 'utf8');
  return { read, options: { cwd, env: { PARFOR_WORKERS: '4' } } };
}

test.each([
  ['program-failed', 'throw new Error("no input");', 'no input'],
  ['program-reads-stdin', 'process.stdin.resume();', 'stdin'],
  ['output-varies', 'console.log("done"); console.log(process.hrtime.bigint());', 'line 2 of stdout'],
])('tune refuses with %s, and leaves the source alone', async (code, start, detail) => {
  const source = `${start}\nfor (let i = 0; i < 9; i++) Math.sqrt(i);`;
  const { read, options } = project({ 'main.js': source });
  const run = await runParfor(['tune', '--write', 'main.js'], options);
  expect(run).toMatchObject({ status: 2, stdout: '' });
  expect(run.stderr).toMatch(new RegExp(`several times[^]*\\[${code}\\][^]*${detail}`));
  expect(read('main.js')).toBe(source);
});

test('tune finds the loop of a TypeScript file, and writes its marker with the file’s line endings', async () => {
  const lines = [
    'enum Pace { Slow = 10 }',
    WAIT,
    'function total(count: number): number {',
    '\tlet sum = 0;',
    '\tfor (let i = 0; i < count; i++) sum += wait(Pace.Slow) * i;',
    '\treturn sum;',
    '}',
    'console.log("secret", total(Number(process.argv[2])));',
  ];
  const { read, options } = project({ 'mé me.ts': lines.join('\r\n') });
  const run = await runParfor(['tune', '--write', '--json', 'mé me.ts', '150'], options);
  expect(run.status, run.stderr).toBe(0);
  expect(run.stdout + run.stderr).not.toContain('secret');
  const { version, loops } = JSON.parse(run.stdout);
  expect([version, loops[0]], run.stdout).toMatchObject([1, { file: 'mé me.ts', line: 5 }]);
  expect(loops[0].share).toBeGreaterThan(0.3);
  // On a machine that is very busy even this loop loses, and must then be left as it is.
  const isRecommended = loops[0].reason === null;
  expect(loops[0].marker).toBe(isRecommended ? '// @parallel' : null);
  expect(read('mé me.ts')).toBe((isRecommended ? lines.toSpliced(4, 0, '\t// @parallel') : lines).join('\r\n'));
});

test('--auto finds a package’s loop in one run and speeds it up in the next, without a word', async () => {
  const { read, options } = project({
    'node_modules/slow/index.js': `${WAIT}
      exports.table = (count) => {
        const rows = [];
        for (let i = 0; i < count; i++) rows.push(wait(10) * i);
        return rows;
      };`,
    'main.js': `let state = 1;
      for (let i = 0; i < 2000; i++) state = (state * 31 + i) % 1009;
      Promise.resolve().then(() => console.log('later'));
      console.log(state, require('slow').table(200).join());`,
  });
  const auto = (...flags: string[]) =>
    runParfor(['run', '--auto', ...flags, '--strict', '--report', 'report.json', 'main.js'], options);
  const [serial, first] = await Promise.all([runNode(['main.js'], options), auto()]);
  expect([first, await auto('--force')]).toEqual([serial, serial]);
  const loop = JSON.parse(read('report.json')).loops.find(({ file }: { file: string }) => file.includes('slow'));
  expect(loop.line).toBe(4);
  expect(loop.workerIterations).toBeGreaterThan(0);
});
