// The quick ways of reading a file agree with the slow ones, on published code.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hideableSpans } from '../../src/compiler/load/skim.js';
import { outlineOf } from '../../src/compiler/outline.js';
import { isFunction, parseTree, walk } from '../../src/compiler/syntax.js';
import { parseUnit, summarise, withoutName } from '../../src/compiler/unit.js';
import { expectSerialResult, folderWith, ROOT } from '../support/programs.js';

const PUBLISHED = ['acorn/dist/acorn.js', 'commander/lib/command.js', 'magic-string/dist/magic-string.umd.js'].map(
  (file) => readFileSync(join(ROOT, 'node_modules', file), 'utf8'),
);

test('an outline says of each function what its own text says', () => {
  for (const source of PUBLISHED) {
    const functions = Object.entries(outlineOf(source)!.functions);
    expect(functions.length).toBeGreaterThan(50);
    for (const [start, { end, summary, isRenamed }] of functions) {
      const text = source.slice(Number(start), end);
      expect(summary).toEqual(summarise(parseUnit(isRenamed ? withoutName(text) : text)!));
    }
  }
});

test.each([
  [true, '(function () { let n; use(() => n); })()'],
  [true, '(function (f) { typeof exports ? f(exports) : define([], f); })(function () { let n; use(() => n); })'],
  [false, '(function (f) { f(); f(); })(function () { let n; use(() => n); })'],
  [false, '(function (f) { keep(f); })(function () { let n; use(() => n); })'],
  [false, '(function again() { let n; use(() => n); keep(again); })()'],
  [false, 'for (;;) { let n; use(() => n); }'],
])('runs once is %s for %s', (expected, source) => {
  const { functions, bindings, scopes } = outlineOf(source)!;
  const [binding] = functions[source.indexOf('() => n')]!.bindings;
  expect(scopes[bindings[binding!]!.scope]!.runsOnce).toBe(expected);
});

test('skimming finds only bodies and literals', () => {
  const tricky =
    'x = a / b / c; y = /[/{]/; z = `${{ a: "}" }.a}{`; if /* ( */ (x) { var v; } f()\n{ var w; } g = () => {};';
  for (const source of [...PUBLISHED, tricky]) {
    const allowed = new Set<string>();
    walk(parseTree(source, 'commonjs').program, (node, parent) => {
      const isBody = node.type === 'BlockStatement' && isFunction(parent!);
      if (isBody || /^(Array|Object)(Expression|Pattern)$/.test(node.type)) allowed.add(`${node.start}-${node.end}`);
    });
    const spans = hideableSpans(source)!.map(({ start, end }) => `${start}-${end}`);
    expect(spans.length).toBeGreaterThan(0);
    expect(spans.filter((span) => !allowed.has(span))).toEqual([]);
  }
  expect(hideableSpans('if (a) /}/.test(b)')).toBeUndefined();
});

test('a loop in a large file shares its variables with the code that was not parsed', async () => {
  const filler = Array.from({ length: 1000 }, (_, index) => `function unused${index}(x) { return [x, ${index}]; }`);
  const main = `${filler.join('\n')}
    let scratch = 0, last;
    const square = (i) => { scratch = i * i; last = i; };
    function run() {
      let offset = 0;
      const read = () => { return scratch + offset; };
      const out = [];
      // @parallel
      for (let i = 0; i < 40; i++) { offset = i; square(i); out[i] = [1].map(() => { return read(); })[0]; }
      return [out, offset];
    }
    console.log(run(), scratch, last);`;
  const { loops } = await expectSerialResult(join(folderWith({ 'main.cjs': main }), 'main.cjs'), [
    '--workers',
    '2',
    '--no-compile',
  ]);
  expect(loops[0]).toMatchObject({ reason: null, workerIterations: 40 });
});
