import { expect, test } from 'vitest';
import { folderWith, runNode, runParfor } from '../support/programs.js';

const ITERABLES = [
  'nothing',
  'box.rows',
  "box['rows']",
  'box?.rows',
  'box.a || 5',
  'box.rows()',
  'use()',
  'nothing(1)',
  'Object(box).z',
];
const CALLS = [
  'nothing?.a.b.map(box.c.d)',
  'box?.rows.map(use)',
  "(box)?.list['forEach']((item) => console.log(item))",
  'box.find?.().map(use)',
  'box.map(use)',
  'box.rows.map(use)',
  'box.forEach?.(use)',
  'Object(box).filter(use)',
  '(box.a ?? box).map(use)',
];

test('--auto leaves the engine’s errors about a loop’s head as they are', async () => {
  const loops = [
    ...ITERABLES.map((iterable) => `for (const item of ${iterable}) use(item);`),
    ...CALLS.map((call) => `${call};`),
  ];
  const lines = loops.map((loop) => `try { ${loop} } catch (error) { console.log(error.name, error.message); }`);
  const cwd = folderWith({
    'main.js': `let nothing;\nconst box = { list: [1] }, use = () => {};\n${lines.join('\n')}`,
  });
  const [serial, auto] = await Promise.all([
    runNode(['main.js'], { cwd }),
    runParfor(['run', '--auto', 'main.js'], { cwd }),
  ]);
  expect(serial.stdout.trim().split('\n')).toHaveLength(loops.length - 3);
  expect(auto).toEqual(serial);
});
