// A diagnostic names `private` only for state that reaches no result.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, runParfor } from '../support/programs.js';

/** For each loop: its set-up, the value of an iteration, what follows it, and the clause that is to be advised. */
const LOOPS: Record<string, readonly [before: string, value: string, after: string, clause?: string]> = {
  memo: [
    'const memo = new Map(); const f = (n) => { if (!memo.has(n)) memo.set(n, n * n); return memo.get(n); };',
    'f(i >> 1)',
    '',
    'private(memo)',
  ],
  ids: ['let ids = 0; const node = (v) => ({ id: ids++, v });', 'node(i).v', '', 'private(ids)'],
  'ids in results': ['let next = 0; const tag = (v) => `${next++}:${v}`;', 'tag(i)', ''],
  'a generator in a package': [`const dice = require('dice');`, 'dice.roll() + i', ''],
  'a toggle': ['let odd = false; const flip = () => (odd = !odd);', 'flip()', ''],
  'a count that is printed later': [
    'let calls = 0; const g = (n) => (calls++ < 0 ? 0 : n);',
    'g(i)',
    'console.log(calls);',
  ],
};

test('advises private for a cache and an id counter, and for nothing that reaches a result', async () => {
  const loops = Object.values(LOOPS).map(
    ([before, value, after]) => `{ ${before} const out = [];
    // @parallel
    for (let i = 0; i < 60; i++) out[i] = ${value};
    ${after} }`,
  );
  const folder = folderWith({
    'main.cjs': loops.join('\n'),
    'node_modules/dice/index.js': 'let s = 1; exports.roll = () => (s = (s * 48271) % 2147483647) % 6;',
  });
  const flags = ['--force', '--no-compile', '--workers', '2', '--schedule', 'dynamic,size=1'];
  const { stderr } = await runParfor(['run', ...flags, join(folder, 'main.cjs')]);
  const reports = stderr.split(/^parfor: /m).slice(1);
  expect(reports).toHaveLength(loops.length);
  for (const [at, [name, [, , , clause]]] of Object.entries(LOOPS).entries()) {
    expect.soft(/private\(.*?\)/.exec(reports[at]!)?.[0], `${name}\n${reports[at]}`).toBe(clause);
  }
  expect(reports[0]).toContain('later code does not see those changes');
  expect(reports[3]).toContain('gave other results');
});
