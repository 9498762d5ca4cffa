// Finding loops from stacks and from the text, and writing their markers.
import { expect, test } from 'vitest';
import { findMarked } from '../../src/compiler/load/marked.js';
import { parseTree } from '../../src/compiler/syntax.js';
import { learn } from '../../src/loader/auto.js';
import { Profile, type HotLoop } from '../../src/profile/hot-loops.js';
import type { LoopRecord } from '../../src/report/report.js';
import { withMarkers } from '../../src/tune/markers.js';

const SOURCE = `function step(cells) {
  for (const cell of cells) relax(cell);
}
function relax(cell) {
  for (const next of cell.near) cell.sum += weigh(next);
}
const cells = load().map(parse);
for (let time = 0; time < 99; time++) {
  step(cells);
  for (let i = 0; i < 9; i++) cells[i].sum = 0;
}
function walk(tree) { tree.children.forEach(walk); }
walk(cells);
const { weigh } = require("./weights.js");`;

/** Each frame is the first place of some text, outermost first. */
function stackAt(...texts: string[]) {
  const frames = texts.map((text) => {
    const lines = SOURCE.slice(0, SOURCE.indexOf(text)).split('\n');
    return `${lines.length} ${lines.at(-1)!.length + 1} /a.js`;
  });
  return frames.reverse().join('\n');
}

function outline(loops: readonly HotLoop[]): string {
  return loops
    .map(({ line, share, inner }) => `${line}:${share}${inner.length > 0 ? `(${outline(inner)})` : ''}`)
    .join(' ');
}

test('time goes to every loop on the stack, and none to a loop for making its items', () => {
  const profile = new Profile(() => ({ code: SOURCE, format: 'commonjs' }), 'columns');
  profile.add(stackAt('step(cells);', 'relax(cell);', 'weigh'), 50);
  profile.add(stackAt('step(cells);', 'relax(cell);'), 10);
  profile.add(stackAt('cells[i]'), 5);
  profile.add(stackAt('load()'), 20);
  profile.add(stackAt('map(parse)'), 15);
  expect(outline(profile.hotLoops())).toBe('8:0.65(2:0.6(5:0.5)) 7:0.15');
});

function guessed(code: string, auto = {}) {
  const module = { code, file: 'a.js', format: 'commonjs', marks: [] } as const;
  const marked = findMarked(parseTree(code, 'commonjs'), {
    ...module,
    auto: { guesses: true, added: [], dropped: [], ...auto },
  });
  return marked.filter(({ clauses }) => clauses.auto).map(({ line }) => line);
}

test('--auto guesses the outer loops and the heavy ones just inside them, through calls', () => {
  expect(guessed(SOURCE)).toEqual([2, 7, 8]);
  expect(guessed(SOURCE, { added: [5, 10, 40], dropped: [8] })).toEqual([2, 5, 7]);
  expect(guessed('for (const a of b) {\n// @parallel\nfor (const c of a) f(c);\n}\nfor (const a of b) f(a);')).toEqual([
    5,
  ]);
});

test('--auto drops what was refused or lies inside a gain, and adds one more level', () => {
  const hot = (line: number, ...inner: HotLoop[]): HotLoop => ({
    file: 'a.js',
    line,
    column: 0,
    kind: 'markable',
    share: 0.5,
    inner,
  });
  const record = (line: number, figures: object) =>
    ({
      file: 'a.js',
      line,
      entries: 1,
      iterations: 100,
      workerIterations: 0,
      totalMs: 400,
      reason: null,
      ...figures,
    }) as LoopRecord;
  const records = [
    record(1, { reason: { code: 'carried-dependence' } }),
    record(5, { workerIterations: 50 }),
    record(6, {}),
    record(8, { entries: 1e7 }),
    record(9, { reason: { code: 'not-worth-it' } }),
  ];
  const learnt = learn(
    { files: {}, isSettled: false },
    records,
    [hot(1, hot(2, hot(3))), hot(5, hot(6, hot(7)))],
    1000,
  );
  expect(learnt).toMatchObject({ files: { 'a.js': { added: [1, 2, 5], dropped: [1, 8, 6] } }, isSettled: false });
});

test.each([
  ['\uFEFFfor (;;) f();', 1, 0, '\uFEFF// @parallel private(é)\nfor (;;) f();'],
  ['a\r\n\tfor (;;) f();', 2, 1, 'a\r\n\t// @parallel private(é)\r\n\tfor (;;) f();'],
  ['if (a) for (;;) f();\n', 1, 7, 'if (a) /* @parallel private(é) */ for (;;) f();\n'],
  ['// @ts-expect-error\nfor (;;) f();', 2, 0, '// @parallel private(é)\n// @ts-expect-error\nfor (;;) f();'],
  ['// @parallel workers(2)\nfor (;;) f();', 2, 0, '// @parallel private(é) workers(2)\nfor (;;) f();'],
])('a marker goes into %j', (text, line, column, expected) => {
  const kind = text.includes('@parallel') ? 'marked' : 'markable';
  const loop = { file: 'a.js', line, column, kind, share: 1, inner: [] } as const;
  expect(withMarkers(text, [{ loop, clauses: ['private(é)'] }])).toBe(expected);
});
