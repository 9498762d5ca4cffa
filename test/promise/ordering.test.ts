// Ordered statements keep the store on the main thread and the work on the workers, with the serial result.
import { test } from 'vitest';
import { expectSamples, type Sample } from './support.js';

const HEAVY = `const heavy = (i) => (i * 7919) % 101 / 3;`;

const loop = (before: string, body: string, after: string): string => `${HEAVY} ${before}
    // @parallel
    for (let i = 0; i < 60; i++) { ${body} }
    show(${after});`;

/** Its ordered statement throws at iteration 50, with a message that quotes the code. */
const failing = (statement: string): Sample => [
  'parallel',
  `const tools = { list: (i) => (i === 50 ? 3 : [i]) }, groups = { 0: [], 1: [] };
  let all = [], count = 0;
  try {
    // @parallel
    for (let i = 0; i < 60; i++) {
      const row = tools.list(i), keys = { of: [i === 50 ? 'toString' : i % 2] };
      count += i;
      ${statement}
    }
  } catch (error) { show(String(error), count); }`,
];

const SAMPLES: Record<string, Sample> = {
  'an error that quotes a variable': failing('all = [...all, ...row];'),
  'an error that quotes a call': failing('all = [...all, ...tools.list(i)];'),
  'an error that quotes a path': failing(`groups[ keys['of'][i * 0] ].push(row);`),
  'an error that quotes the accumulator': [
    'parallel',
    `try {
      // @parallel
      range(60).reduce((all, i) => { if (i === 50) return 4; return [...all, i % 5]; }, []);
    } catch (error) { show(String(error)); }`,
  ],
  'a push in the callback of a function that ignores its result': [
    'parallel',
    loop(
      `const links = [], pages = range(60).map((n) => ({ n }));
       function render(n, onLink) { if (n % 3) onLink(n); if (n > 50) render(n - 50, onLink); return 'p' + heavy(n); }`,
      'pages[i].html = render(i, (at) => links.push(`${i}:${at}`));',
      'links, pages',
    ),
  ],
  'a push whose result is used': [
    'same',
    loop(
      'const out = [], sizes = []; const call = (f) => f() * 2;',
      'sizes[i] = call(() => out.push(i));',
      'out, sizes',
    ),
  ],
  'a forEach that looks at results': [
    'same',
    loop(
      'const out = [], seen = []; const list = (i) => ({ forEach: (f) => { seen[i] = f(i); } });',
      'list(i).forEach((x) => out.push(x));',
      'out, seen',
    ),
  ],
  'callbacks inside an ordered statement': [
    'parallel',
    loop(
      'const out = [], notes = []; const visit = (i, f) => { f(i); f(-i); return heavy(i); };',
      'out.push(visit(i, (x) => { notes.push(x); })); [i, heavy(i)].forEach((x) => out.push(x));',
      'out, notes',
    ),
  ],
  'a sum that its own operand adds to': [
    'same',
    loop('let total = 0; const visit = (f) => { f(); return 1; };', 'total += visit(() => { total += i; });', 'total'),
  ],
  'stores in conditions and sequences': [
    'parallel',
    loop(
      'const a = [], b = []; let x = 0, y = 1;',
      'i % 2 ? a.push(heavy(i)) : b.push(heavy(-i)); i % 3 && a.push(-heavy(i)); x += heavy(i), y += heavy(i + 1);',
      'a, b, x, y',
    ),
  ],
  'a counter or a group before the work': [
    'parallel',
    loop(
      'const out = [], groups = {}; let next = 5, done = 0;',
      'out.push({ id: next++, value: heavy(i) }); (groups[i % 7] ??= []).push(heavy(i)); console.log(`${++done}: ${heavy(i)}`);',
      'out, groups, next',
    ),
  ],
  'a function that combines': [
    'parallel',
    loop('let hash = 1; const mix = (a, b) => (a * 31 + b) % 1009;', 'hash = mix(hash, heavy(i));', 'hash'),
  ],
  'work behind a test of the state': [
    'parallel',
    loop('const cache = new Map();', 'if (!cache.has(i)) cache.set(i, heavy(i));', 'cache'),
  ],
  'a sink inside forEach': [
    'parallel',
    loop(
      'let sum = 0; const sink = (x) => { sum = (sum * 3 + x) % 997; };',
      '[heavy(i), i].forEach((x) => sink(x));',
      'sum',
    ),
  ],
  'stores in the functions that the body calls': [
    'parallel',
    loop(
      `const found = [], stats = { visits: 0 }; let total = 0, best = -1, sum = 0;
       function note(n) { found.push(-n); }
       function visit(n) {
         const r = heavy(n);
         stats.visits++; total += r;
         if (r > best) best = r;
         if (n % 4) found.push({ n, r }); else note(n);
         return n > 50 ? visit(n - 50) : r;
       }`,
      'sum += visit(i); found.push(i);',
      'found, stats, total, best, sum',
    ),
  ],
  'a callee whose sum is read, or added to in mid-statement': [
    'same',
    `${HEAVY} let a = 0, b = 0, c = 0; const out = [];
    function add(n) { a += heavy(n); } const peek = () => a;
    function walk(n) { if (n > 0) b += walk(n >> 2) + 1; return n; }
    function bump(n) { c += n; return 1; }
    // @parallel
    for (let i = 0; i < 60; i++) { add(i); if (i > 40) out[i] = peek(); }
    // @parallel
    for (let i = 0; i < 60; i++) walk(i);
    // @parallel
    for (let i = 0; i < 60; i++) c += bump(i);
    show(a, b, c, out);`,
  ],
  'a sum whose operand pushes': [
    'parallel',
    loop(
      'let total = 0; const out = []; const visit = (n, f) => { f(n); return heavy(n); };',
      'total += visit(i, (x) => out.push(x));',
      'total, out',
    ),
  ],
  'function-wide temporaries': [
    'parallel',
    `${HEAVY} let sum = 0;
    function draw(sink) {
      var x, y, colour, rare = 'never', last;
      // @parallel
      for (y = 0; y < 60; y++) {
        for (x = 0; x < 3; x++) { colour = { level: heavy(x + y) }; sink(x, y, colour.level); }
        if (y === 7) { rare = y; last = rare * 2; }
      }
      show(x, y, colour, rare, last);
    }
    draw((x, y, level) => { sum = (sum * 31 + level + x - y) % 1009; });
    show(sum);`,
  ],
  'temporaries after an ordered statement has thrown': [
    'same',
    `let sum = 0;
    const sink = (x) => { if ((sum += x) > 900) throw new Error('full'); };
    var t;
    try {
      // @parallel
      for (let i = 0; i < 60; i++) { t = Math.abs(i); sink(t); }
    } catch { show(t, sum); }`,
  ],
  'a sink that is not a function': [
    'same',
    `let sink = () => {}, n = 0; const keep = () => [sink, n];
    try {
      // @parallel
      for (let i = 0; i < 60; i++) {
        // @ordered
        { if (++n === 40) sink = 3; sink(i); }
      }
    } catch (error) { show(error.message, keep()); }`,
  ],
};

test('ordered statements give the serial result', () =>
  expectSamples(SAMPLES, ['--workers', '2', '--schedule', 'gss']));
