// The search, against tables of what each trial would give.
import { expect, test } from 'vitest';
import type { HotLoop } from '../../src/profile/hot-loops.js';
import { search, type Trial } from '../../src/tune/search.js';

function loop(line: number, share: number, inner: HotLoop[] = [], kind: HotLoop['kind'] = 'markable'): HotLoop {
  return { file: 'a.js', line, column: 0, kind, share, inner };
}

const FIGURES = { entries: 1, iterations: 1000, workerIterations: 500, engine: 'javascript', reason: null } as const;
const gains = (speedup: number, figures = {}): Trial => ({
  speedup,
  figures: { ...FIGURES, ...figures },
  difference: undefined,
});
const differs: Trial = { speedup: undefined, figures: FIGURES, difference: 'line 1 differed' };
const refused = (advice?: string): Trial => ({
  speedup: undefined,
  difference: undefined,
  figures: { ...FIGURES, workerIterations: 0, reason: { code: 'carried-dependence', message: 'It reads x.', advice } },
});

/** `table` has each trial's result by its marks; a list gives one for each time. */
async function searched(loops: HotLoop[], table: Record<string, Trial | Trial[]>, mostTrials = Infinity) {
  const tried: string[] = [];
  const findings = await search(loops, {
    cores: 2,
    hasTimeFor: () => tried.length < mostTrials,
    diagnose: async ({ loop: { line } }) =>
      (table[`${line} forced`] as Trial | undefined)?.figures?.reason ?? undefined,
    async run(choices) {
      const marks = choices.map((choice) => [choice.loop.line, ...choice.clauses].join(' ')).join(' + ');
      tried.push(marks);
      const result = table[marks]!;
      return Array.isArray(result) ? result.shift()! : result;
    },
  });
  const chosen = findings.loops
    .filter(({ reason }) => !reason)
    .map((each) => [each.loop.line, ...each.clauses].join(' '));
  return { ...findings, tried, chosen };
}

const NEST = [loop(1, 0.95, [loop(2, 0.9, [loop(3, 0.85)])])];

test('the outermost loop that gains well is taken, and tried twice', async () => {
  const found = await searched(NEST, { 1: [gains(1.65), gains(1.73)] });
  expect(found).toMatchObject({ tried: ['1', '1'], chosen: ['1'] });
  expect(found.speedup).toBeCloseTo(1.69, 2);
});

test('a loop that gains only once the cache is filled is taken', async () => {
  const found = await searched([loop(1, 0.95)], { 1: [gains(0.95), gains(2.3), gains(2.3)] });
  expect(found).toMatchObject({ chosen: ['1'], speedup: expect.closeTo(2.3, 2) });
});

test('a refused loop and a while loop give way to the next level', async () => {
  const nest = [loop(1, 0.95, [loop(2, 0.9, [loop(3, 0.85)], 'while')])];
  const found = await searched(nest, { 1: refused(), 3: gains(1.5) });
  expect(found).toMatchObject({ tried: ['1', '3', '3'], chosen: ['3'] });
  expect(found.loops.map(({ reason }) => reason?.code)).toEqual([undefined, 'carried-dependence', 'unsupported-loop']);
});

test('a loop of few iterations loses to a better one inside it', async () => {
  expect((await searched(NEST, { 1: gains(1.45, { iterations: 3 }), 2: gains(1.8) })).chosen).toEqual(['2']);
});

test('separate nests are recommended together only if they add up', async () => {
  const loops = [loop(1, 0.5), loop(9, 0.4)];
  const alone = { 1: gains(1.3), 9: gains(1.2) };
  expect(await searched(loops, { ...alone, '1 + 9': gains(1.7) })).toMatchObject({ chosen: ['1', '9'], speedup: 1.7 });
  expect(await searched(loops, { ...alone, '1 + 9': gains(1.25) })).toMatchObject({ chosen: ['1'], speedup: 1.3 });
});

test.each<[string, Trial | Trial[]]>([
  ['loses', gains(0.9)],
  ['seems to gain although it stayed serial', gains(1.3, { workerIterations: 0 })],
  ['gains only once', [gains(1.5), gains(0.95)]],
  ['changes the result', differs],
  ['changes the result the second time', [gains(1.5), differs]],
])('nothing is recommended for a loop that %s', async (_how, trial) => {
  expect(await searched([loop(1, 0.9)], { 1: trial })).toMatchObject({ chosen: [], speedup: undefined });
});

test('a clause is offered only after a trial that kept the result', async () => {
  const offer = refused('If that is only a cache, add `private(cache)`.');
  expect((await searched([loop(1, 0.9)], { 1: offer, '1 private(cache)': gains(1.7) })).chosen).toEqual([
    '1 private(cache)',
  ]);

  const changed = await searched([loop(1, 0.9)], { 1: offer, '1 private(cache)': differs });
  expect(changed.chosen).toEqual([]);
  expect(changed.loops[0]!.reason!.message).toMatch(/no help\. The result changed/);
  const untried = await searched([loop(1, 0.9)], { 1: offer }, 1);
  expect(JSON.stringify(untried.loops)).not.toContain('private');
});

test('a loop that was left serial is forced, to learn its obstacle and the clause', async () => {
  const table = {
    1: gains(1, { workerIterations: 0 }),
    '1 forced': refused('Add `private(ids)`.'),
    '1 private(ids)': gains(1.6),
  };
  expect((await searched([loop(1, 0.9)], table)).chosen).toEqual(['1 private(ids)']);
});

test('a loop must add to the gain of the markers that are there', async () => {
  const found = await searched([loop(1, 0.5), loop(9, 0.4, [], 'marked')], { 1: gains(1.25), 9: gains(1.24) });
  expect(found).toMatchObject({ tried: ['9', '1', '1', '9'], chosen: ['9'] });
});

test('the search ends when its time is spent', async () => {
  const found = await searched(NEST, { 1: refused(), 2: refused() }, 2);
  expect(found.loops.map(({ reason }) => reason?.code)).toEqual([
    'carried-dependence',
    'carried-dependence',
    'not-tried',
  ]);
});
