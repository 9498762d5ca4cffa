// Loops as asynchronous code writes them, each compared with the serial program.
import { test } from 'vitest';
import { expectSamples, SETTINGS, type Sample } from './support.js';

const LINES = `const { createInterface } = await import('node:readline');
  const text = range(400).map((i) => JSON.stringify({ i, pad: 'é'.repeat(i % 50) })).join('\\r\\n');
  fs.writeFileSync('lines.txt', text);
  const open = (highWaterMark = 4096) => createInterface({ input: fs.createReadStream('lines.txt', { highWaterMark }), crlfDelay: Infinity });`;

const FOR_AWAIT: Record<string, Sample> = {
  'lines of a file': [
    'parallel',
    `${LINES} let total = 0;
    const lines = open().on('close', () => console.log('closed'));
    // @parallel
    for await (const line of lines) { const { i, pad } = JSON.parse(line); total += Math.sqrt(i); if (i % 90 === 0) console.log(pad); }
    show(total);`,
  ],
  'what readline still holds after a break': [
    'parallel',
    `${LINES} const lines = open(1 << 20), seen = [];
    // @parallel
    for await (const line of lines) { if (JSON.parse(line).i === 300) break; seen.push(line.length); }
    for await (const line of lines) seen.push(line);
    show(seen);`,
  ],
  'lines that go to another stream': [
    'parallel',
    `${LINES} const out = fs.createWriteStream('out.txt');
    // @parallel
    for await (const line of open()) {
      const { i } = JSON.parse(line);
      // @ordered
      out.write(i * i + ',');
    }
    await new Promise((done) => out.end(done));
    show(fs.readFileSync('out.txt', 'utf8'));`,
  ],
  'chunks of a file, with a body that awaits and throws': [
    'parallel',
    `${LINES} const stream = fs.createReadStream('lines.txt', { highWaterMark: 200, start: 7 }), sums = [];
    const digest = async (chunk) => createHash('md5').update(chunk).digest('hex');
    try {
      // @parallel
      for await (const chunk of stream) { if (/"i":3[89]\\d/.test(chunk)) throw new Error('found'); sums.push(await digest(chunk)); }
    } catch (error) { show(error.message, sums, stream.destroyed); }
    await new Promise((done) => stream.on('close', done));`,
  ],
  'another listener hears the lines': [
    /unsafe-iterator.*'line'/,
    `${LINES} const lines = open().on('line', (line) => line.includes('00') && console.log('heard'));
    // @parallel
    for await (const line of lines) if (line.includes('0,')) console.log(line);`,
  ],
  'a stream that can be read only once': [
    /unsafe-iterator.*only once/,
    `${LINES} fs.writeFileSync('lines.gz', zlib.gzipSync(text)); let size = 0;
    // @parallel
    for await (const line of createInterface({ input: fs.createReadStream('lines.gz').pipe(zlib.createGunzip()) })) size += line.length;
    show(size);`,
  ],
  'the same, unchecked': [
    'parallel',
    `${LINES} let size = 0;
    // @parallel unchecked
    for await (const line of createInterface({ input: fs.createReadStream('lines.gz').pipe(zlib.createGunzip()) })) size += line.length;
    show(size);`,
  ],
  'generators that read a file, or a stream that they are given': [
    'parallel',
    `${LINES} const out = [];
    async function* records(path) { for await (const line of createInterface({ input: fs.createReadStream(path) })) yield JSON.parse(line); }
    async function* parsed(lines) { for await (const line of lines) yield JSON.parse(line); }
    // @parallel
    for await (const { i, pad } of records('lines.txt')) out.push(i + pad.length);
    // @parallel
    for await (const record of parsed(open())) if (record.i % 40 === 0) out.push(record);
    show(out);`,
  ],
  'an endless generator, and one that throws': [
    'parallel',
    `async function* naturals() { for (let i = 0; ; i++) { await null; yield i; } }
    async function* failing() { for (let i = 0; i < 90; i++) yield i; throw new RangeError('spent'); }
    const out = [], numbers = naturals();
    // @parallel
    for await (const i of numbers) { if (i === 150) break; out.push(i * i); }
    try {
      // @parallel
      for await (const i of failing()) out.push(-i);
    } catch (error) { show(error.message, out); }`,
  ],
  'a generator that may never give another item': [
    /unsafe-iterator.*for ever/,
    `async function* small() { for (let i = 0; ; i++) { await null; if (i < 60) yield i; } }
    // @parallel
    for await (const i of small()) { console.log(i); if (i === 59) break; }`,
  ],
  'a generator with effects': [
    /unsafe-iterator.*made/,
    `let made = 0;
    async function* counted() { try { while (made < 80) yield made++; } finally { made = -made; } }
    // @parallel
    for await (const i of counted()) { console.log(i); if (i === 50) break; }
    show(made);`,
  ],
  'the body changes what the generator reads': [
    'same',
    `const limits = { step: 1 };
    async function* stepping() { for (let i = 0; i < 200; i += limits.step) yield i; }
    // @parallel
    for await (const i of stepping()) { console.log(i); if (i === 70) limits.step = 3; }`,
  ],
  'the body writes the file that the generator reads next': [
    /unsafe-iterator.*may write/,
    `range(41).forEach((i) => fs.writeFileSync('chain' + i, '0'));
    async function* chain() { for (let i = 0; i < 40; i++) yield [i, await fs.promises.readFile('chain' + i, 'utf8')]; }
    // @parallel
    for await (const [i, text] of chain()) fs.writeFileSync('chain' + (i + 1), text + i);
    show(fs.readFileSync('chain40', 'utf8'));`,
  ],
  'another task watches': [
    /other-work-pending/,
    `async function* upTo(n) { for (let i = 0; i < n; i++) yield i; }
    const out = [], seen = [];
    const watcher = (async () => { while (out.length < 60) seen.push(await out.length); })();
    // @parallel
    for await (const i of upTo(60)) out.push(i);
    await watcher;
    show(seen);`,
  ],
  'an array, and a stream of one': [
    'parallel',
    `const { Readable } = await import('node:stream'), out = [];
    // @parallel
    for await (const i of range(80)) out.push(i * 2);
    // @parallel
    for await (const { i } of Readable.from(range(80).map((i) => ({ i })))) out.push(i);
    show(out);`,
  ],
  'an array of promises': [
    'same',
    `const out = [];
    // @parallel
    for await (const i of range(80).map(async (i) => i)) out.push(i);
    show(out);`,
  ],
};

const GATHERING: Record<string, Sample> = {
  'results, with files': [
    'parallel',
    `while (/Req/.test(process.getActiveResourcesInfo())) await new Promise((done) => setImmediate(done));
    const names = range(40).map((i) => 'part' + i);
    const load = async (name) => ({ name, size: (await fs.promises.readFile(name, 'utf8')).length });
    // @parallel
    await Promise.all(names.map(async (name, i) => { await fs.promises.writeFile(name, 'x'.repeat(i)); }));
    // @parallel
    const loaded = await Promise.all(names.map((name) => load(name)));
    show(loaded);`,
  ],
  'effects in the order of their turns': [
    'parallel',
    `const order = [], items = range(30).map((i) => ({ i }));
    let total = 0;
    // @parallel
    await Promise.all(items.map(async (item) => {
      console.log('start', item.i);
      for (let turn = 0; turn < item.i % 4; turn++) { await null; order.push(item.i); }
      item.root = await (async () => Math.sqrt(item.i))();
      total += item.root;
      console.log('done', item.i);
    }));
    show(order, total, items);`,
  ],
  'in a method, returned, with the arrow’s this': [
    'parallel',
    `class Scorer {
      weight = 3;
      async score(x) { await null; return x * this.weight; }
      all(xs) {
        // @parallel
        return Promise.all(xs.map((x) => this.score(x)));
      }
      each(xs) {
        // @parallel
        return xs.map((x) => x * this.weight);
      }
    }
    show(await new Scorer().all(range(40)), new Scorer().each(range(40)));`,
  ],
  'an update that is lost across an await': [
    /carried-dependence total/,
    `let total = 0;
    // @parallel
    await Promise.all(range(40).map(async (i) => { total += await i; }));
    show(total);`,
  ],
  'shared places between turns': [
    'same',
    `const state = { active: 0, last: 39 }, pattern = /a/g;
    // @parallel
    const peaks = await Promise.all(range(40).map(async () => { state.active++; await null; const peak = state.active; await null; state.active--; return peak; }));
    // @parallel
    const lasts = await Promise.all(range(40).map(async (i) => { state.last = i; await null; return state.last; }));
    const cells = range(41);
    // @parallel
    const nexts = await Promise.all(range(40).map(async (i) => { cells[i] = -i; await null; return cells[i + 1]; }));
    // @parallel
    const places = await Promise.all(range(40).map(async () => { pattern.lastIndex += 1; await null; const at = pattern.lastIndex; await null; pattern.lastIndex = 0; return at; }));
    show(peaks, lasts, nexts, places);`,
  ],
  'rejections that are settled': [
    'parallel',
    `// @parallel
    const settled = await Promise.allSettled(range(40).map(async (i) => { await null; if (i % 9 === 4) throw new TypeError('no ' + i); return i; }));
    show(settled.map(({ value, reason }) => value ?? reason.stack.split('\\n', 2).map((line) => line.replace(/file:.*\\/|:\\d+$/g, ''))));`,
  ],
  'the first rejection, while the others go on': [
    'same',
    `try {
      // @parallel
      await Promise.all(range(40).map(async (i) => {
        for (let turn = 0; turn < (40 - i) % 7; turn++) await null;
        if (i % 10 === 8) throw new Error('no ' + i);
        console.log(i);
      }));
    } catch (error) { console.log(error.message); }
    await new Promise((done) => setImmediate(done));`,
  ],
  'a caller that goes on': [
    /other-work-pending.*goes on/,
    `let factor = 1;
    async function scale() {
      // @parallel
      return await Promise.all(range(40).map(async (i) => [factor, await i, factor]));
    }
    const scaled = scale();
    factor = 2;
    show(await scaled);`,
  ],
  'jobs that are already queued': [
    'same',
    `let factor = 1;
    const change = () => void factor++;
    for (const queue of [() => void (async () => change(await null))(), () => queueMicrotask(change), () => process.nextTick(change)]) {
      queue();
      // @parallel
      const seen = await Promise.all(range(20).map(async (i) => [factor, await i, factor, await fs.promises.access('.'), factor]));
      show(seen);
    }`,
  ],
  'work that is not awaited': [
    /untracked-effect/,
    `// @parallel
    await Promise.all(range(20).map(async (i) => { void (async () => { for (let turn = 0; turn < 5; turn++) await null; console.log(i); })(); }));
    console.log('after');
    await new Promise((done) => setImmediate(done));`,
  ],
};

const ORDERS = `function* orders(list, n = list.length) {
  if (n <= 1) return yield list.slice();
  for (let i = 0; i < n; i++) { yield* orders(list, n - 1); const j = n % 2 ? 0 : i; [list[n - 1], list[j]] = [list[j], list[n - 1]]; }
}`;

const ITERATORS: Record<string, Sample> = {
  'iterators that are made before the loop': [
    'parallel',
    `function* squares(n) { for (let i = 0; i < n; i++) yield i * i; }
    const out = [], numbers = squares(80), entries = new Map(range(80).entries()).entries();
    // @parallel
    for (const n of numbers) out.push(n);
    // @parallel
    for (const [key, value] of entries) out.push(key + value);
    show(out);`,
  ],
  'iterators that change what they are given': [
    'parallel',
    `${ORDERS} const out = [], letters = [...'abcde'];
    class Count { constructor(n) { this.n = n; } [Symbol.iterator]() { return { i: 0, n: this.n, next() { return { done: this.i === this.n, value: this.i++ }; } }; } }
    // @parallel
    for (const order of orders(letters)) { out.push(order.join('')); if (order.join('') === 'bcdea') break; }
    // @parallel
    for (const i of new Count(80)) out.push(i);
    show(out, letters);`,
  ],
  'the body looks at what the iterator changes': [
    /unsafe-iterator.*the body may use/,
    `${ORDERS} const letters = [...'abcd'];
    // @parallel
    for (const order of orders(letters)) console.log(order[0], letters[0]);`,
  ],
  'the items hold what the iterator may change': [
    /unsafe-iterator.*may also change/,
    `${ORDERS} const boxes = range(4).map((i) => ({ i })), first = boxes[0], out = [];
    // @parallel
    for (const order of orders(boxes)) out.push(order[0]);
    show(out.map((box) => box === first));`,
  ],
  'an iterator that other code uses': [
    /unsafe-iterator/,
    `const numbers = range(80).values();
    // @parallel
    for (const n of numbers) if (n === 60) break;
    show([...numbers]);`,
  ],
};

test.each(SETTINGS)(
  'awaiting loops give the serial result with %s %s %s %s',
  { timeout: 120_000 },
  async (...flags) => {
    await expectSamples({ ...FOR_AWAIT, ...GATHERING, ...ITERATORS }, flags);
  },
);
