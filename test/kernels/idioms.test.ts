// Numeric code as people write it: each loop must run compiled to its end, or be declined, with the serial result.
import { afterAll, describe, expect, test } from 'vitest';
import { ownCache, serially, withKernel } from './support.js';

afterAll(ownCache());

const N = 21;
const PROGRAM = `
class Vec {
  constructor(x = 0, y = 0) { this.x = x; this.y = y; }
  static of(both) { return new this(both, both); }
  plus({ x, y }) { return new Vec(this.x + x, this.y + y); }
  times(k) { return typeof k === 'number' ? new Vec(this.x * k, this.y * k) : new Vec(this.x * k.x, this.y * k.y); }
  add(other) { if (other instanceof Vec) { this.x += other.x; this.y += other.y; } else this.x += other; return this; }
  clone() { return new this.constructor(this.x, this.y); }
  get length() { return Math.hypot(this.x, this.y); }
  set length(to) { const k = to / this.length; this.x *= k; this.y *= k; }
}
class Tagged extends Vec {
  tag = 'new';
  constructor(x, y, weight) { super(x, y); this.weight = weight; }
  times(k) { return super.times(k * this.weight); }
}
class Complex {
  #re; #im = 0; scale = 1;
  constructor(re, im) { this.#re = re; this.#im = im; }
  #norm() { return this.#re ** 2 + this.#im ** 2; }
  mul(other) { return new Complex(this.#re * other.#re - this.#im * other.#im, 2 * this.#re * other.#im); }
  nudge(by) { this.#re += by; }
  get abs() { return Math.sqrt(this.#norm()); }
}
function Pair(a, b) { this.a = a; this.b = b; }
Pair.prototype.swap = function () { return new Pair(this.b, this.a); };
const n = ${N}, ZERO = new Vec(), ONE = new Vec(1, 1), range = (length, f) => Array.from({ length }, (_, k) => f(k));
let xs = range(n, (k) => Math.sin(k) * 9), typed = Float32Array.from(xs), flags = xs.map((x) => x > 0);
let grid = range(n, (r) => range(6, (k) => ((r * 7 + k * 3) % 11) / 2)), ragged = range(n, (r) => range(1 + (r % 5), (k) => r - k));
let vecs = range(n, (k) => new Vec(k, 5 - k)), zs = range(n, (k) => new Complex(k / 9, 0.5));
let bodies = range(n, (k) => ({ at: new Vec(k, k % 4), v: new Vec(1, -1), mass: 1 + k, kind: k % 2 ? 'star' : 'dust' }));
let words = range(n, (k) => 'kittensitting'.slice(k % 5, 6 + (k % 7)));
let out = [], holey = new Array(n), zeros = new Array(n).fill(0), total = 0, best = null, last;`;
const RESULTS = 'xs typed flags grid vecs zs bodies out holey zeros total best last ZERO'.split(' ');

function runOf(body: string, more = '') {
  const loop = { setup: `${PROGRAM}\n${more}`, body, limit: N, results: RESULTS };
  const { outcome, runs } = withKernel(loop, { force: false, maxWorkers: 1, engine: 'wasm' });
  expect(outcome).toBe(serially(loop));
  return runs[0]!;
}

const COMPILED: Record<string, (string | [body: string, more: string])[]> = {
  rows: [
    'out.push([]); for (let j = 0; j < 6; j++) out[i].push(grid[i][j]);',
    'const row = (holey[i] = new Array(6)); for (let j = 5; j >= 0; j--) row[j] = grid[i][j];',
    'out[i] = []; for (let j = 0; j < 6; j++) { out[i][j] = 0; for (let k = 0; k < n; k++) out[i][j] += xs[k] * grid[k][j]; }',
    'const row = new Array(6); for (let j = 0; j < 6; j++) row[j] = grid[i][j] * 2; holey[i] = row;',
    'const row = []; out.push(row); for (const x of ragged[i]) if (x & 1) row.push(x);',
    'holey[i] = new Array(holey.length).fill(0); for (let j = 0; j < i; j++) holey[i][j] += xs[j];',
    'zeros[i] = new Int8Array(5); for (let j = 1; j < 4; j++) zeros[i][j] = xs[i] * 40 * j;',
    'grid[i] = grid[i].map((x, j) => x + j);',
    'out[i] = 0; for (let k = 0; k < 6; k++) out[i] += grid[i][k];',
    'out.push(grid[i].map((x) => ({ x, pair: [x, x > 2] })));',
    'out[i] = range(3, (r) => range(r + 1, (c) => r * c + i));',
  ],
  classes: [
    [
      'let near; for (const s of shapes) if (s.area() > i && !(s instanceof Square)) near = s; out.push([near, shapes[i].side ?? 0]);',
      `class Square { side = 2; area() { return this.side ** 2; } }
       class Disc { constructor(r) { this.r = r; } area() { return this.r * 3; } }
       const shapes = range(n, (k) => (k % 3 ? new Disc(k / 4) : new Square()));`,
    ],
    [
      'out[i] = new Fixed(i).twice();',
      'class Fixed { constructor(x) { Object.assign(this, { x, y: 1 }); Object.freeze(this); } twice() { return new Fixed(this.x * 2); } }',
    ],
    ['best = best.plus(vecs[i].times(xs[i]));', 'best = ZERO'],
    'let sum = new Vec(); for (const v of vecs) sum = sum.plus(v.times(xs[i])); out[i] = sum;',
    'out[i] = vecs.slice(0, i).reduce((sum, v) => sum.plus(v), ZERO);',
    'const v = vecs[i].clone().add(ONE).add(2); v.length = 3; out.push(v.times(Vec.of(2)));',
    'const t = new Tagged(i, 2, xs[i]); if (i & 1) t.tag = "odd"; out.push({ t, scaled: t.times(2) });',
    'let z = zs[i]; for (let k = 0; k < 5 && z.abs < 9; k++) z = z.mul(z); out[i] = z;',
    'zs[i].nudge(xs[i]); total += zs[i].abs;',
    'out[i] = new Pair(i, vecs[i]).swap();',
    'const b = bodies[i]; b.v = b.v.plus(b.at.times(0.1)); b.at = b.at.plus(b.v);',
    'const pick = (x) => { if (x < -3) return ZERO; if (x > 3) return null; return new Vec(x); }; out[i] = pick(xs[i]);',
    'last = vecs[i].times(2); last.x++; total += last.length;',
  ],
  temporaries: [
    'const from = i & 1 ? grid[i] : xs; if (xs[i] > total) { total = xs[i]; const { at } = bodies[i]; last = at.x + from[1]; }',
    ['const d = Math.abs(xs[i] - 2); if (d < best.d) best = { d, i };', 'best = { d: 99, i: -1 }'],
    ['best = bodies[i].mass * xs[i] > best.mass ? bodies[i] : best;', 'best = bodies[3]'],
    'const v = vecs[i].clone(); for (const axis of ["x", "y"]) v[axis] *= bodies[i].at[axis]; let k; k ??= 2; try { out[i] = [v, k]; } catch {}',
    'const { at: { x, y }, mass, charge = 2 } = bodies[i]; const [a, , b, ...rest] = grid[i]; total += x * y * mass + charge + a * b + rest.length;',
    'let [a, b] = [0, 1]; for (let k = 0; k < i; k++) [a, b] = [b, a + b]; zeros[i] = a;',
    'let near = null; for (const b of bodies) { if (b === bodies[i]) continue; const d = Math.abs(b.mass - xs[i]); if (!near || d < near.d) near = { b, d }; } out[i] = near;',
    'const stats = { low: Infinity, count: 0 }; grid[i].forEach((x) => { stats.low = Math.min(stats.low, x); stats.count++; }); out.push({ ...stats, i, size: i > 5 ? "big" : "small" });',
    'let p = { x: 1, y: 2 }, q = { x: 3, y: i }; for (let k = 0; k < i; k++) { const t = p; p = q; q = t; p.x += k; } out[i] = [p, q];',
    'if (xs[i] > total) { total = xs[i]; best = { i, body: bodies[i] }; }',
    'const b = bodies[i]; if (b.kind === "star") b.energy = b.mass * 2; b.v.x += 1; flags[i] = !flags[i];',
    'zeros[i] = (grid[i - 1]?.[i] ?? 7) + (xs[i + 1] || 0) + (grid[i + 1] && grid[i + 1][0] ? 1 : 0) + (xs[i - 2] === undefined);',
    'const queue = [[i, 0]]; while (queue.length > 0) { const [x, depth] = queue.pop(); total += x; if (depth < 2) queue.push([x + 1, depth + 1], [x * 2, depth + 1]); }',
  ],
  methods: [
    'const from = i & 1 ? grid[i] : xs; zeros[i] = from[2] + from.length + from.reduce((a, b) => a + b); out[i] = from;',
    'const seen = new Set([0, NaN]); for (const x of grid[i]) if (!seen.delete(x)) seen.add(x); zeros[i] = seen.size + seen.has(-0) + seen.has(0 / 0);',
    'zeros[i] = parseInt(xs[i]) + +"17"[i & 1] + Object.values(vecs[i]).concat(1, grid[i]).length;',
    'zeros[i] = typed.subarray(i, i + 3).reduce((a, b) => a + b) + Math.max.apply(null, grid[i]);',
    'out[i] = grid[i].map((x, k) => [Math.abs(x - 2), k]).toSorted(([a], [b]) => a - b).filter(([, k]) => k !== 1);',
    'const ds = grid.map((row) => row.reduce((sum, x, k) => sum + (x - grid[i][k]) ** 2, 1)); zeros[i] = ds.indexOf(Math.max(...ds));',
    'zeros[i] = Math.hypot(...grid[i].map((x) => x - 1)) + Math.hypot(xs[i], 3, 4) + Math.min(1, ...typed);',
    'out[i] = typed.map((x) => x * i).filter((x) => x > 0);',
    'out[i] = [xs.some((x) => x > i), xs.every((x) => x < i), xs.find((x) => x > i), xs.findIndex((x) => x > i), grid[i].includes(2), xs.at(-i)];',
    'out[i] = [...grid[i]].sort((a, b) => b - a).concat(ragged[i]).reverse();',
    'out[i] = bodies.map((b) => ({ b, d: (b.mass * i) % 5 })).sort((p, q) => p.d - q.d).slice(0, 3).map(({ b }) => b.mass);',
    'out[i] = Float64Array.from(ragged[i], Math.abs).sort();',
    'for (const [k, x] of grid[i].entries()) total += k * x; out[i] = [...Array(3).keys()].flatMap((k) => [k, i]);',
    'const moments = grid[i].reduce((m, x) => { m.sum += x; return m; }, { sum: 0 }); zeros[i] = [...Array(4)].map((_, k) => k).reduce((a, b) => a + b) + moments.sum;',
    'const table = Array.from({ length: 4 }, () => new Array(5).fill(1)); for (let r = 1; r < 4; r++) for (let c = 1; c < 5; c++) table[r][c] = table[r - 1][c] + table[r][c - 1] * i; zeros[i] = table[3][4];',
  ],
  recursion: [
    [
      'const f = i & 1 ? Math.abs : library.gamma; zeros[i] = f(xs[i]) + library.gamma(i) + library.isList(typed);',
      `function gamma(x) { return x < 5 ? gamma(x + 1) / 2 : x; }
       const library = { gamma, isList: (x) => ArrayBuffer.isView(x) && Object.prototype.toString.call(x).endsWith('Array]') };`,
    ],
    ['fill(grid[i], 0);', 'function fill(row, k) { if (k < row.length) { row[k] += k; fill(row, k + 1); } }'],
    [
      'const used = new Array(5), lines = []; used[i % 5] = true; total += place(1, used, lines);',
      `function place(row, used, lines) {
        let count = row === 5 ? 1 : 0;
        for (let k = 0; k < 5; k++) if (!used[k] && !lines[row + k]) { used[k] = lines[row + k] = true; count += place(row + 1, used, lines); used[k] = lines[row + k] = false; }
        return count;
      }`,
    ],
    ['zeros[i] = fib(i % 12);', 'function fib(k) { return k < 2 ? k : fib(k - 1) + fib(k - 2); }'],
    [
      'flags[i] = isEven(i);',
      'const isEven = (k) => k === 0 || isOdd(k - 1), isOdd = (k) => k !== 0 && isEven(k - 1);',
    ],
    [
      'zeros[i] = queens(4 + (i % 3));',
      `function queens(size) {
        const columns = []; let count = 0;
        function place(row) {
          if (row === size) { count++; return; }
          for (let c = 0; c < size; c++) {
            if (columns.some((other, r) => other === c || Math.abs(other - c) === row - r)) continue;
            columns.push(c); place(row + 1); columns.pop();
          }
        }
        place(0);
        return count;
      }`,
    ],
    [
      'out[i] = bounce(vecs[i], i % 4).times(2);',
      'const bounce = (v, k) => (k === 0 ? ONE : v.plus(bounce(v.times(0.5), k - 1)));',
    ],
    [
      'total += paths([i], 3);',
      'const paths = function go(path, k) { return k ? [1, 2].reduce((sum, step) => sum + go([...path, step], k - 1) * path.length, 0) : path[0]; };',
    ],
  ],
  strings: [
    [
      'let a = words[i].substring(4, 0), b = "tit"; if (a.endsWith("tt")) [a, b] = [b, a]; zeros[i] = edits(a, b);',
      'const edits = (a, b) => (!a || !b ? a.length + b.length : a[0] === b[0] ? edits(a.slice(1), b.slice(1)) : 1 + Math.min(edits(a.slice(1), b), edits(a, b.slice(1))));',
    ],
    [
      'for (const other of words) total += distance(words[i], other);',
      `function distance(a, b) {
        let previous = Array.from({ length: b.length + 1 }, (_, j) => j);
        for (let r = 1; r <= a.length; r++) {
          const current = [r];
          for (let j = 1; j <= b.length; j++)
            current[j] = Math.min(previous[j] + 1, current[j - 1] + 1, previous[j - 1] + (a.charCodeAt(r - 1) === b.charCodeAt(j - 1) ? 0 : 1));
          previous = current;
        }
        return previous[b.length];
      }`,
    ],
    `const a = words[i], b = words[3], dp = [];
     for (let r = 0; r <= a.length; r++) dp[r] = [0];
     for (let c = 0; c <= b.length; c++) dp[0][c] = 0;
     for (let r = 1; r <= a.length; r++) for (let c = 1; c <= b.length; c++) dp[r][c] = a[r - 1] === b.charAt(c - 1) ? dp[r - 1][c - 1] + 1 : Math.max(dp[r - 1][c], dp[r][c - 1]);
     out.push({ word: a, common: dp[a.length][b.length], first: a[0] });`,
    'let old = new Uint16Array(4), next = new Uint16Array(4); for (const c of words[i]) { for (let k = 0; k < 4; k++) next[k] = old[k] * 31 + "aeiou".indexOf(c) + k; [old, next] = [next, old]; } out[i] = old;',
    'switch (words[i][0]) { case "k": total += 1; case "t": total += 2; break; default: zeros[i] = words[i] === words[0] ? 1 : words[i].split("").filter((c) => c > "m").length; }',
  ],
};

describe.each(Object.entries(COMPILED))('%s', (_, cases) => {
  test.each(cases.map((each) => (typeof each === 'string' ? [each, ''] : each)))('compiles %s', (body, more) => {
    const { stopped, committed } = runOf(body, more);
    expect({ stopped, committed }).toEqual({ stopped: undefined, committed: N });
  });
});

test.each([
  ['const v = new Vec(i); out.push(v); holey[i] = v;', '', /keeps an object that is also kept elsewhere/],
  ['const v = new Vec(i); for (let k = 0; k < 2; k++) out.push(v);', '', /also kept elsewhere/],
  ['const v = new Vec(i); if (i & 1) out.push(v); v.x = 9;', '', /changes an object that is also kept/],
  [
    'const a = new Vec(i); let b = ZERO.clone(); if (i & 1) b = a; b.x++; total += a.x;',
    '',
    /changed under another name/,
  ],
  ['const rows = new Array(2).fill([0]); rows[0][0] = i; total += rows[1][0];', '', /also kept elsewhere/],
  ['let v = new Vec(); if (i > 3) v = ZERO; v.x = i;', '', /left the loop/],
  ['out[i] = [i]; total += i > 0 ? out[i - 1][0] : 0;', '', /reads an array/],
  ['bodies[i].at = bodies[(i + 1) % n].at.times(2);', '', /may share elements/],
  ['best = best.plus(ONE); out.push(best);', 'best = ZERO', /also kept elsewhere/],
  ['if (i !== 4) out.push([]); out[i].push(1);', '', /reads an array/],
  ['if (i === 4) continue; out.push([]); out[i].push(1);', '', /exactly once/],
  [
    'out[i] = [...xs].sort((a, b) => count(a) - count(b));',
    'const count = (x) => (total++, x)',
    /depend on the algorithm/,
  ],
  ['zeros[i] = xs[i] === undefined ? 1 : 2;', 'delete xs[4]', /has a hole/],
  ['const row = new Array(3); row[0] = i; out[i] = row;', '', /left the loop/],
  ['out[i] = grid[i].map(() => 1);', 'delete grid[4][2]', /has a hole/],
  ['out[i] = grid[i].map((x) => x);', 'grid[4].map = () => 0', /not the built-in one/],
  ['out[i] = grid[i].slice();', 'grid[4].constructor = { [Symbol.species]: Vec }', /not the built-in one/],
  ['zeros[i] = xs[i - 1] ?? 0;', 'xs[-1] = 5', /negative names/],
  ['out[i] = [...xs].sort((a, b) => (a > b ? 1 : -1));', '', /depend on the algorithm/],
  ['total += zs[i].abs;', 'zs[7] = Object.create(Complex.prototype, { constructor: { value: Vec } })', /is missing/],
  ['for (const c of words[i]) total++;', 'words[2] = "a😀"', /left the loop/],
  ['zeros[i] = down(i * 200);', 'const down = (k) => (k ? down(k - 1) + 1 : 0)', /left the loop/],
  [
    'zeros[i] = twice(i);',
    'let twice = function half(k) { return k ? half(k - 1) : 0; }, half = () => 5',
    /either of two/,
  ],
])('leaves %s to JavaScript %s', (body, more, reason) => {
  expect(runOf(body, more).stopped).toMatch(reason);
});

test.each([
  ['a replaced method', 'Vec.prototype.plus = function () { return this.times(-1); }'],
  ['a setter on the prototype', 'Object.defineProperty(Vec.prototype, "y", { get: () => 4, set(y) { this.z = y; } })'],
])('follows %s', (_, change) => {
  expect(runOf('out[i] = new Vec(i, 2).plus(ONE);', change).committed).toBe(N);
});
