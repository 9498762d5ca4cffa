import { expect, test } from 'vitest';
import { explainKernel } from './support.js';

const HELPERS: Record<string, string> = {
  escape: 'function escape(c) { let x = 0, s = 0; while (s < 99 && x < 2) { x = x * x + c; s++; } return s; }',
  fib: 'function fib(k) { return k < 2 ? k : fib(k - 1) + fib(k - 2); }',
};

const POINT = `class Point {
  #x;
  constructor(x) { this.#x = x; }
  plus(other) { return new Point(this.#x + other.#x); }
  get norm() { return Math.abs(this.#x); }
}`;

const NAMES = {
  functionSource: (name: string) => HELPERS[name],
  numberOf: (name: string) => ({ EDGE: 4 })[name],
  classes: () => [POINT],
};

const explain = (body: string) =>
  explainKernel({ kind: 'for', source: `for (let i = 0; i < n; i++) { ${body} }` }, NAMES);

test.each([
  ['out[i] = a[i] * 2 + 1', /vectorises the marked loop, 8 iterations a pass\./],
  ['out[i] = escape(i / n)', /vectorises the marked loop.*with masks/],
  ['for (let j = 0; j < n; j++) out[i * n + j] += a[j]', /vectorises the loop over j/],
  ['for (let j = EDGE; j < n - EDGE; j++) out[i * n + j] = a[j - EDGE]', /vectorises the loop over j/],
  ['out[i] = fib(i)', /does not vectorise a recursion/],
  ['out[i] = points[i].plus(new Point(i)).norm', /vectorises the marked loop/],
  ['out[i] = rows[i].map((x) => x * 2)', /vectorises the loop of `map`/],
  ['total += Math.sqrt(a[i])', /ordered statements run on the ma/],
  [
    'for (let j = 0; a[j] < i; j++) total += a[j]',
    /not vectorise the marked loop, because a loop inside it has an ordered/,
  ],
  [
    'for (let j = 0; j < n; j++) { let s = 0; for (let k = 0; k < n; k++) s += a[i][k] * b[k][j]; c[i][j] = s; }',
    /tiles the nest/,
  ],
])('says what it makes of %s', (body, note) => {
  const { compiles, notes } = explain(body);
  expect(notes.join('\n')).toMatch(note);
  expect(compiles).toBe(true);
});

test.each([
  ["out[i] = 'row ' + i", "`'row ' + i` computes with a string"],
  ['out[i] = Math.random()', '`Math.random` is not a function that can be inlined'],
  ['out[i] = imported(i)', 'compiled only if `imported` can be inlined'],
  ['out[i] = new Map().size', '`new Map()` makes an object'],
  ['out[i] = out[i - 1] + 1', 'its iterations may share elements of out[]'],
  ['seed = seed * 3 + 1; out[i] = seed', 'seed carries over from one iteration to the next'],
  ['i += a[i]', 'its body changes its counter'],
])('names what keeps %s from being compiled', (body, reason) => {
  expect(explain(body)).toEqual({ compiles: false, notes: [expect.stringContaining(reason)] });
});

test.each([
  { kind: 'for-of', source: 'for (const [k, x] of xs.entries()) out[k] = x / 3;' },
  { kind: 'map', source: 'xs.map(escape)', callback: HELPERS.escape },
  { kind: 'reduce', source: 'xs.reduce(add)', callback: '(sum, x) => sum + Math.sqrt(x)' },
])('explains $source as a counted loop', (loop) => {
  expect(explainKernel(loop, NAMES).notes.join()).toMatch('vectorises the marked loop');
});
