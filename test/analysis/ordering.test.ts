// The read/write analysis, and how it splits a body. Nothing here starts a process.
import { describe, expect, test } from 'vitest';
import { mentionsIn, withoutNodes } from '../../src/compiler/accesses.js';
import { callbackBody, loopBody, type Body } from '../../src/compiler/body.js';
import { ignoresResultOf, isTemporary } from '../../src/compiler/flow.js';
import type { Hints } from '../../src/compiler/ordered/infer.js';
import { outlineOf, splitBody, type SplitBody } from '../../src/compiler/ordered/split.js';
import { parseUnit } from '../../src/compiler/unit.js';
import { writesOf } from '../../src/compiler/writes.js';

function bodyOf(code: string, uncaptured: string[] = []): Body {
  const variables = uncaptured.map((name, slot) => ({ name, slot, by: 'value' as const, unseenAfterThrow: true }));
  const source = `for (let i = 0; i < n; i++) { ${code} }`;
  const site = { file: 'a.js', line: 1, kind: 'for' as const, clauses: {}, outerLabels: [], mayBeLong: true };
  return loopBody({ ...site, source, variables, strict: true, awaits: false });
}

function split(body: Body, hints: Partial<Hints> = {}): SplitBody {
  const { earlyAssignments: quiet } = outlineOf(body);
  const collections = ['out', 'other', 'map'];
  return splitBody(body, { collections, quiet, promoted: [], banned: [], ignoringResults: [], ...hints });
}

const holesOf = ({ statements }: SplitBody): string[] => statements.map(({ holes }) => holes.join(' | '));

test('lists each whole access path with what is done to it', () => {
  const uses = mentionsIn(bodyOf('a.b[i].c += d.e(f); g = 1; let own = i; own++;')).map(withoutNodes);
  expect(uses).toEqual([
    { root: 'a.b', rest: [null, 'c'], assignment: 'update' },
    { root: 'd', rest: [], method: 'e' },
    { root: 'f', rest: [] },
    { root: 'g', rest: [], assignment: 'store' },
  ]);
});

test('a summary of writes leaves out new objects, and is plain data', () => {
  const unit = parseUnit('(p, k) => { const own = []; own.push(1); p.x = 1; list.push(p); table.rows[k] = 2; }')!;
  const summary = writesOf(unit);
  expect(summary).toMatchObject({ names: ['x'], anyContainer: false, anyObject: false });
  expect(summary.holders).toEqual([
    ['list', 'anyContainer'],
    ['rows', 'anyObject'],
  ]);
  expect(JSON.parse(JSON.stringify(summary))).toEqual(summary);
});

test.each([
  ['t = f(); g(t);', true],
  ['for (t = 0; t < 3; t++) g(t);', true],
  ['for (t of list) g(t);', true],
  ['if (i) t = 1; else t = 2; g(t);', true],
  ['if (i) { t = 1; g(t); }', true],
  ['if (i) t = 1; g(t);', false],
  ['t = t + 1;', false],
  ['for (t of list); g(t);', false],
  ['while (f()) t = 1; g(t);', false],
  ['try { t = f(); } catch {} g(t);', false],
  ['skip: { if (i) break skip; t = 1; } g(t);', false],
  ['switch (i) { case 0: t = 1; case 1: g(t); }', false],
  ['f?.g((t = 1)); g(t);', false],
  ['[list[(t = 1)]] = [t];', false],
  ['x ||= t = 1; g(t);', false],
])('t is a temporary in `%s`: %s', (code, expected) => {
  const body = bodyOf(code);
  const mentions = mentionsIn(body).filter(({ root }) => root === 't');
  expect(isTemporary(body.unit.tree, body.region, mentions)).toBe(expected);
});

test.each([
  ['(x, f) => { if (f) f(x); f?.(x); f && f(x); }', true],
  ['function walk(x, f) { f(x); for (const y of x.all) walk(y, f); }', true],
  ['(x, f) => f(x)', false],
  ['(x, f) => { if (f(x)) g(); }', false],
  ['(x, f) => { other(x, f); }', false],
  ['(x, f) => { const g = f || h; g(); }', false],
  ['function (x, f) { return arguments[1](); }', false],
])("`%s` ignores its callback's result: %s", (source, expected) => {
  expect(ignoresResultOf(parseUnit(source)!, 1)).toBe(expected);
});

describe('the work is a hole', () => {
  test.each([
    ['total += heavy(i) * 2;', ['heavy(i) * 2']],
    ['map.set(key(i), heavy(i));', ['key(i) | heavy(i)']],
    ['text += `${i}: ${heavy(i)}`;', ['`${i}: ${heavy(i)}`']],
    ['out.push({ id: next++, value: heavy(i) });', ['heavy(i)']],
    ['(groups[key(i)] ??= []).push(heavy(i));', ['key(i) | heavy(i)']],
    ['i % 2 ? out.push(heavy(i)) : other.push(heavy(-i));', ['heavy(i)', 'heavy(-i)']],
    ['a += heavy(i), b += heavy(-i);', ['heavy(i)', 'heavy(-i)']],
    ['hash = mix(hash, heavy(i));', ['heavy(i)']],
    ['heavy(i).forEach((x) => out.push(x));', ['x']],
    ['out.push(heavy(i, (x) => { other.push(x); }));', ['heavy(i, (x) => { other.push(x); })', 'x']],
  ])('in `%s`', (code, holes) => {
    expect(holesOf(split(bodyOf(code)))).toEqual(holes);
  });

  test('of a promoted sink, which leaves temporaries in locals', () => {
    const body = bodyOf('colour = shade(i); sink(i, colour.level);', ['colour']);
    const { statements, worker } = split(body, { promoted: ['sink'] });
    expect(statements).toMatchObject([{ holes: ['i', 'colour.level'], uses: [{ root: 'sink' }] }]);
    expect(worker.source).toContain('let colour=');
  });

  test("in a library call's callback, as in a loop's body", () => {
    const callback = parseUnit('async (x, i) => { results[i] = f(x); total += await g(x); }')!;
    const { roots, statements, worker } = split(callbackBody(callback, 'forEach', true)!);
    expect({ roots, statements }).toMatchObject({
      roots: ['total'],
      statements: [{ holes: ['await g(x)'], awaits: false }],
    });
    expect(worker.writes).toMatchObject([{ root: 'results' }]);
    expect(holesOf(split(callbackBody(parseUnit('(x) => out.push(f(x))')!, 'forEach')!))).toEqual(['f(x)']);
    expect(holesOf(split(callbackBody(parseUnit('(x) => out.push(f(x))')!, 'map')!))).toEqual([]);
  });
});

test.each([
  'forces[i].x += heavy(i);',
  'const b = bodies[i]; for (const o of bodies) forces[b.id].x += heavy(b, o);',
  'if (!map.has(i)) map.set(i, heavy(i));',
  'state = heavy(state);',
  'pages[i].html = render(i, (at) => out.push(at));',
])('`%s` is left to tracked writes', (code) => {
  expect(split(bodyOf(code)).statements).toEqual([]);
});

test("a callback's push is ordered once its taker is known to ignore the result", () => {
  const body = bodyOf('pages[i].html = render(i, (at) => out.push(at));');
  const { callbackTakers } = outlineOf(body);
  expect(callbackTakers).toEqual([{ path: 'render', position: 1 }]);
  expect(split(body, { ignoringResults: callbackTakers })).toMatchObject({
    statements: [{ holes: ['at'], mayBeCaught: true }],
    reliesOn: ['render'],
  });
});
