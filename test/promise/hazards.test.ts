// The ways in which running ahead on a copy could give a wrong result, or hang.
import { expect, test } from 'vitest';
import { folderWith, runParfor } from '../support/programs.js';
import { expectSamples, SETTINGS, type Sample } from './support.js';

const ORDERED: Record<string, Sample> = {
  'an ordered statement reads a scratch buffer': [
    'parallel',
    `
    const [scratch, seen] = [new Int32Array(2), []];
    const keep = () => seen.push(scratch.join());
    // @parallel
    for (let i = 0; i < 40; i++) {
      scratch[0] = i;
      // @ordered
      keep();
      scratch[1] = -i;
    }
    show(seen, scratch);`,
  ],
  'an ordered statement moves a RegExp that the body sets before and uses after it': [
    'same',
    `
    const pattern = /a(\\d)/y, index = new Map([['key', [pattern]]]), seen = [];
    // @parallel
    for (let i = 0; i < 24; i++) {
      pattern.lastIndex = i % 3 ? 1 : 0;
      // @ordered
      index.get('key')[0].test('a1a2a3');
      seen[i] = 'a1a2'.replace(pattern, '-');
      pattern.lastIndex = 0;
    }
    show(seen);`,
  ],
  'an ordered statement throws half-way through a chunk': [
    'same',
    `
    const before = [], after = [];
    let total = 0;
    try {
      // @parallel
      for (let i = 0; i < 40; i++) { before[i] = i; total += i === 25 ? 1n : i; after[i] = i; }
    } catch (error) { show(error.message, before, after, total); }`,
  ],
  'the body reads what an ordered statement changes, through an alias': [
    'same',
    `
    const [list, out] = [[], []];
    const holder = { list };
    // @parallel
    for (let i = 0; i < 40; i++) { list.push(i); out[i] = holder.list.length; }
    show(out);`,
  ],
  'an ordered statement makes a closure': [
    'same',
    `
    const readers = [];
    let phase = 'during';
    // @parallel
    for (let i = 0; i < 20; i++) readers.push(() => phase + i);
    phase = 'after';
    show(readers.map((read) => read()));`,
  ],
  'a sum passes the safe integers and comes back': [
    'parallel',
    `
    let total = 2 ** 53 - 20;
    // @parallel
    for (let i = 0; i < 80; i++) total += i < 40 ? 3 : -3;
    show(total);`,
  ],
};

const SHARING: Record<string, Sample> = {
  'two closures share a variable': [
    /carried-dependence count/,
    `
    const [bump, read] = (() => { let count = 0; return [() => void count++, () => count]; })();
    const out = [];
    // @parallel schedule(dynamic,size=3)
    for (let i = 0; i < 60; i++) out[i] = [bump(), read()];
    show(out, read());`,
  ],
  'two closures have equal variables of their own': [
    'parallel',
    `
    const make = () => { let last = 0; return { set: (n) => (last = n), get: () => last }; };
    const [a, b, out] = [make(), make(), []];
    // @parallel
    for (let i = 0; i < 40; i++) out[i] = a.set(i) + b.get();
    show(out, a.get(), b.get());`,
  ],
  'a write stores the value that was there at entry': [
    'same',
    `
    const [flag, out] = [new Int8Array(1), []];
    const set = (value) => { flag[0] = value; };
    // @parallel
    for (let i = 0; i < 40; i++) { if (i === 1) set(1); if (i === 30) set(0); if (i > 35) out.push(flag[0]); }
    show(flag, out);`,
  ],
  'built-ins read and write': [
    'same',
    `
    const [deck, bag, pattern, out] = [[3, 1, 2], {}, /\\d/g, []];
    // @parallel
    for (let i = 0; i < 30; i++) { out[i] = deck[0]; deck.reverse(); }
    // @parallel
    for (let i = 0; i < 30; i++) { out[i] += Object.keys(bag).length; Object.assign(bag, { ['k' + i]: i }); }
    // @parallel
    for (let i = 0; i < 30; i++) out[i] += pattern.exec('1234567')?.[0];
    show(deck, bag, pattern.lastIndex, out);`,
  ],
  'views overlap, and small Buffers share a pool': [
    'same',
    `
    const words = new Uint16Array(41);
    const [bytes, buffers] = [new Uint8Array(words.buffer), range(40).map((i) => Buffer.from([i]))];
    // @parallel
    for (let i = 0; i < 40; i++) words[i + 1] = bytes[2 * i] + 1;
    // @parallel
    for (let i = 0; i < 40; i++) buffers[i][0] *= 3;
    show(words, buffers);`,
  ],
};

const SURROUNDINGS: Record<string, Sample> = {
  'the body catches what stops its chunk': [
    /untracked-effect/,
    `
    const out = [];
    // @parallel
    for (let i = 0; i < 30; i++) { try { clearTimeout(setTimeout(() => {})); out[i] = 'ran'; } catch { out[i] = 'caught'; } }
    show(out);`,
  ],
  "the body catches the engine's errors": [
    'same',
    `
    const [out, deep] = [[], (n) => deep(n) + 1];
    // @parallel
    for (let i = 0; i < 6; i++) { try { i % 2 ? deep(i) : out.missing.call(); } catch (error) { out[i] = error.message; } }
    show(out);`,
  ],
  'a replaced built-in and the environment': [
    'parallel',
    `
    const { cbrt } = Math;
    Math.cbrt = (n) => -n;
    process.env.GREETING = 'set late';
    const out = [];
    // @parallel
    for (let i = 0; i < 20; i++) out[i] = Math.cbrt(i) + process.env.GREETING;
    Math.cbrt = cbrt;
    show(out);`,
  ],
  'a file is read after an earlier iteration wrote it': [
    'same',
    `
    fs.writeFileSync('step0', 'x');
    // @parallel
    for (let i = 0; i < 20; i++) fs.writeFileSync('./step' + (i + 1), fs.readFileSync('step' + i) + String(i));
    show(fs.readFileSync('step20', 'utf8'));`,
  ],
  'drawing items ahead could be seen': [
    'same',
    `
    let drawn = 0;
    function* counting() { try { while (drawn < 90) yield drawn++; } finally { console.log('closed at', drawn); } }
    // @parallel
    for (const n of counting()) { console.log(n); if (n === 40) break; }
    show(drawn);`,
  ],
  'other work is pending while the body awaits': [
    /other-work-pending/,
    `
    const [out, seen] = [[], []];
    const watcher = (async () => { while (out.length < 50) seen.push(await out.length); })();
    // @parallel
    for (let i = 0; i < 50; i++) out.push(await i);
    await watcher;
    show(seen);`,
  ],
};

const RUNAWAYS: Record<string, Sample> = {
  'an iteration that is never reached spins, or allocates, for ever': [
    'same',
    `
    const out = [];
    // @parallel
    for (let i = 0; i < 40; i++) {
      if (i === 12) break;
      const hoard = [];
      while (i > 12) if (i % 2) hoard.push(new Array(1000).fill(i));
      out[i] = i;
    }
    show(out);`,
  ],
  'an iteration spins on stale data': [
    'same',
    `
    const ready = new Uint8Array(5);
    ready[0] = 1;
    // @parallel schedule(static) workers(2)
    for (let i = 1; i < 5; i++) { while (!ready[i - 1]); ready[i] = 1; }
    show(ready);`,
  ],
  'outcomes are large': [
    'parallel',
    `
    const out = [];
    // @parallel
    for (let i = 0; i < 40; i++) out.push(new Uint8Array(1e6).fill(i));
    show(out.map((bytes) => bytes.at(-1)));`,
  ],
  'the heap is deep': [
    'parallel',
    `
    let list = null;
    for (let n = 0; n < 100_000; n++) list = { n, next: list };
    const out = [];
    // @parallel
    for (let i = 0; i < 8; i++) { let sum = 0; for (let at = list; at; at = at.next) sum += at.n % (i + 2); out[i] = sum; }
    show(out);`,
  ],
};

test.each(SETTINGS.map((flags) => [flags]))('no hazard changes the result: %j', async (flags) => {
  await expectSamples({ ...ORDERED, ...SHARING, ...SURROUNDINGS, ...RUNAWAYS }, flags);
});

const BLUR = `const pixels = Float64Array.from({ length: 90 }, (_, i) => i);
// @parallel schedule(dynamic,size=4)
for (let i = 1; i < pixels.length; i++) {
  const before = pixels[i - 1];
  pixels[i] = (pixels[i] + before * before) % 97;
}
console.log(pixels[89]);
`;

test('a fallback says once what was read and written, and where; with --strict it fails', async () => {
  const cwd = folderWith({ 'blur.mjs': BLUR });
  const { stderr, status } = await runParfor(['run', '--force', '--workers', '2', 'blur.mjs'], { cwd });
  expect(status).toBe(0);
  expect(stderr.match(/ran serially/g)).toHaveLength(1);
  expect(stderr).toMatch(
    /blur\.mjs:3 ran serially \[carried-dependence\]\n.*reads pixels\[\d+\][^]*4 │[^]*read here[^]*5 │[^]*written here/,
  );
  const strict = await runParfor(['run', '--force', '--strict', '--workers', '2', 'blur.mjs'], { cwd });
  expect(strict).toMatchObject({ status: 70, stdout: '' });
});

test('with a seed, Math.random repeats whatever the workers, the schedule or a fallback', async () => {
  const program = `const out = [Math.random()];
    // @parallel
    for (let i = 0; i < 50; i++) out.push(Math.random() + Math.random());
    console.log(new Set(out).size, out.join(), Math.random());`;
  const cwd = folderWith({ 'dice.mjs': program });
  const outputOf = async (seed: string, ...flags: string[]) =>
    (await runParfor(['run', '--seed', seed, ...flags, 'dice.mjs'], { cwd })).stdout;
  const [serial, other, ...parallel] = await Promise.all([
    outputOf('7'),
    outputOf('8'),
    ...SETTINGS.slice(0, 2).map((flags) => outputOf('7', '--force', ...flags)),
  ]);
  expect(serial).toMatch(/^51 /);
  expect(parallel).toEqual([serial, serial]);
  expect(other).not.toBe(serial);
});
