import { expect, test } from 'vitest';
import { folderWith, runParfor } from '../support/programs.js';

const PROGRAM = `import { score } from './model.js';
const [a, b] = [new Float64Array(9), new Float64Array(9)];
let total = 0, seed = 1;
const draw = () => (seed = (seed * 3) % 7);
// @parallel
for (let i = 0; i < 9; i++) {
  let sum = 0;
  for (let k = 0; k < i; k++) sum += b[k];
  a[i] = sum;
  total += sum;
}
for (let i = 1; i < 9; i++) a[i] = a[i - 1] + 1;
for (let i = 0; i < 8; i++) a[i] = a[i + 1] + 1;
for (let i = 0; i < 9; i++) a[i] = draw();
for (let i = 0; i < 9; i++) if (a[i]) i++;
for (const x of a) setTimeout(console.log, 0, x);
while (total > 1) total /= 2;
const scores = [...a].map((x) => score(x));
const shift = (to, from) => { for (let i = 1; i < 9; i++) to[i] = from[i - 1]; };
`;

async function loops(args: string[], files: Record<string, string> = { 'main.mjs': PROGRAM }) {
  return runParfor(['loops', ...args], { cwd: folderWith(files) });
}

test('gives each loop a verdict, and says where that depends on the data', async () => {
  const { loops: found } = JSON.parse((await loops(['main.mjs', '--json'])).stdout);
  expect(found.map((loop) => [loop.line, loop.verdict, loop.reason.code, loop.reason.variable])).toEqual([
    [6, 'parallel', null, null],
    [12, 'serial', 'carried-dependence', 'a'],
    [13, 'parallel', null, null],
    [14, 'serial', 'carried-dependence', 'seed'],
    [15, 'serial', 'changed-counter', 'i'],
    [16, 'serial', 'untracked-effect', 'setTimeout'],
    [17, 'serial', null, null],
    [18, 'depends', null, null],
    [19, 'depends', null, 'to'],
  ]);
  expect(found[0]).toMatchObject({
    marked: true,
    reads: ['b'],
    writes: ['a[i]'],
    ordered: ['total += sum;'],
    loops: [{ line: 8 }],
  });
});

test('prints the same tree for a file with a BOM, CRLF and types', async () => {
  const saved = '\uFEFF' + PROGRAM.replace('let sum', 'let sum: number').replaceAll('\n', '\r\n');
  const [plain, typed] = await Promise.all([loops(['main.mjs']), loops(['mé in.ts'], { 'mé in.ts': saved })]);
  const verdicts = (text: string) => text.match(/^ *\d+ │|(parallel|serial|run-time data).*:/gm);
  expect(plain.stdout).toContain(' 8 │   for (let k = 0; k < i; k++)');
  expect(plain.stdout).toContain('depends on run-time data: It calls score');
  expect(verdicts(typed.stdout)).toEqual(verdicts(plain.stdout));
});

test("shows one loop's reads, writes, kernel and code", async () => {
  const { stdout } = await loops(['--code', 'main.mjs:6']);
  expect(stdout).toMatch(/reads +b\n +writes +a\[i\]\n +orders +total \+= sum;\n +kernel +It is compiled/);
  expect(stdout).toMatch(/In the program[^]*On a worker[^]*On the main thread/);
});

test.each([
  [['main.mjs:7'], /no-such-loop[^]*nearest start on line 6, 8/],
  [['--code', 'main.mjs'], /--code needs one loop/],
  [['absent.mjs'], /missing-file/],
  [['broken.mjs'], /broken\.mjs:2[^]*Unexpected token/],
])('refuses %j', async (args, message) => {
  const run = await loops(args, { 'main.mjs': PROGRAM, 'broken.mjs': 'let a;\nfor (;;;) {}' });
  expect(run).toMatchObject({ status: 2, stdout: '', stderr: expect.stringMatching(message) });
});
