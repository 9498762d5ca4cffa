// Corners of the language, each beside the serial program.
import { expect, test } from 'vitest';
import { folderWith, runNode, runParfor } from '../support/programs.js';
import { expectSamples, SETTINGS, type Sample } from './support.js';

const SAMPLES: Record<string, Sample> = {
  'a parent and a child with one private name': [
    'parallel',
    `class Base { #tag = 1; #shown() { return 'base' + this.#tag; } raise(n) { this.#tag += n; return this.#shown(); } }
    class Child extends Base {
      #tag = 'c'; #shown() { return 'child' + this.#tag; }
      both(n) { this.#tag += n; return this.raise(n) + this.#shown(); }
      spread(count) {
        const out = [];
        // @parallel
        for (let i = 0; i < count; i++) out[i] = this.#tag + i;
        return out;
      }
    }
    const old = range(24).map(() => new Child()), made = [];
    // @parallel
    for (let i = 0; i < 24; i++) { old[i].both(i); const child = new Child(); child.both(-i); made[i] = child; }
    show([...old, ...made].map((each) => each.both(1)), old[3].spread(24), String(Child.prototype.both));`,
  ],
  'a private name of another class, or of another evaluation of one': [
    'same',
    `const make = () => class { #id = 1; owns(other) { try { return other.#id === 1; } catch { return false; } } };
    class Near { #id = 1; read() { return this.#id; } }
    class Far { #id = 2; }
    const [A, B] = [make(), make()], a = new A(), others = [new A(), new B(), new Near()], far = new Far(), seen = [];
    // @parallel
    for (let i = 0; i < 24; i++) seen[i] = a.owns(others[i % 3]);
    // @parallel
    for (let i = 0; i < 24; i++) { try { seen[i] += Near.prototype.read.call(far); } catch { seen[i] += '!'; } }
    show(seen);`,
  ],
  'a method that is borrowed for another evaluation of its class': [
    'same',
    `const make = () => class { #id = 1; read() { return this.#id; } static peek(other) { return other.#id; } };
    const [A, B] = [make(), make()], b = new B(), out = new Float64Array(24);
    const attempt = (loop) => { try { loop(); } catch (error) { show(String(error), out); } };
    attempt(() => {
      // @parallel
      for (let i = 0; i < 24; i++) out[i] = i > 20 ? A.prototype.read.call(b) : i;
    });
    attempt(() => {
      // @parallel
      for (let i = 0; i < 24; i++) out[i] = i > 20 ? A.peek(b) : -i;
    });
    show(out);`,
  ],
  'classes from one text, each with its own instances': [
    'parallel',
    `const make = (step) => class { #sum = step; plus(other) { return this.#sum + other.#sum; } };
    const pairs = [make(1), make(2)].map((Class) => [new Class(), new Class()]), out = [];
    // @parallel
    for (let i = 0; i < 24; i++) out[i] = pairs[i % 2][0].plus(pairs[i % 2][1]) + i;
    show(out);`,
  ],
  'a private getter runs once': [
    'parallel',
    `class Meter { #reads = 0; get #level() { return this.#reads++ || undefined; } look() { return this.#level; } }
    const meters = range(24).map(() => new Meter()), seen = [];
    // @parallel
    for (let i = 0; i < 24; i++) seen[i] = [meters[i].look(), meters[i].look()];
    show(seen, meters[5].look());`,
  ],
  'classes that an iteration declares': [
    'parallel',
    `const seen = [];
    // @parallel
    for (let i = 0; i < 24; i++) {
      class One { #own = i; static has(value) { return #own in value; } own() { return this.#own++; } }
      class Two extends One { #own = -i; static has(value) { return #own in value; } }
      seen[i] = [One.has(new Two()), Two.has(new One()), One.has({ ...new One() }), new Two().own()];
    }
    show(seen);`,
  ],
  'a class that adds fields to an existing object': [
    'same',
    `const records = range(24).map(() => ({}));
    class Same { constructor(object) { return object; } }
    class Stamp extends Same { stamped = true; }
    // @parallel
    for (const record of records) new Stamp(record);
    show(records);`,
  ],
  'elements that are read-only or have getters': [
    'same',
    `let reads = 0;
    const live = Object.defineProperty(range(60), 40, { get: () => ++reads });
    const fixed = Object.defineProperty(range(24), 20, { writable: false }), seen = [];
    // @parallel
    for (let i = 0; i < 24; i++) seen[i] = live[40];
    // @parallel
    for (let i = 0; i < 24; i++) seen[i] += String(Reflect.set(fixed, i, -1));
    show(seen, reads, fixed);`,
  ],
  'an object stored into a typed array': [
    'same',
    `const cell = new Float64Array(1);
    // @parallel
    for (let i = 0; i < 24; i++) cell[0] = { valueOf: () => cell[0] * 2 + i };
    show(cell);`,
  ],
  'the strings of a tagged template': [
    'same',
    `const identity = (strings) => strings, at = (value) => identity\`a\${value}b\`, kept = [];
    // @parallel
    for (let i = 0; i < 24; i++) kept[i] = at(i);
    const known = new WeakSet([at(0)]), found = [];
    // @parallel
    for (let i = 0; i < 24; i++) found[i] = known.has(at(i));
    show(kept.map((strings) => strings === at(0)), found);`,
  ],
  'a tag that only reads its strings': [
    'parallel',
    `const join = (strings, value) => strings.join(value), seen = [];
    // @parallel
    for (let i = 0; i < 24; i++) seen[i] = join\`<\${i}>\` + String.raw\`\\n\${i}\`;
    show(seen);`,
  ],
  'new.target, proxies and revoked proxies': [
    'same',
    `const { proxy, revoke } = Proxy.revocable({}, {}), traps = [], seen = [];
    revoke();
    const spy = new Proxy({}, { get: (_, key) => traps.push(String(key)) });
    function Table() {
      // @parallel
      for (let i = 0; i < 24; i++) seen[i] = new.target.name;
    }
    new Table();
    // @parallel
    for (let i = 0; i < 24; i++) { try { seen[i] += [spy, proxy][i % 2].size; } catch (error) { seen[i] += error.message; } }
    show(seen, traps);`,
  ],
  'a computed key that reads a collection': [
    'same',
    `const sized = new Set(), marked = new Map(), seen = [], keys = ['size', 'no' + 'te'];
    const add = (value) => sized.add(value), note = (map, key, value) => { map[key] = value; };
    // @parallel
    for (let i = 0; i < 24; i++) { seen[i] = sized[keys[0]]; add(i); }
    const notes = [];
    // @parallel
    for (let i = 0; i < 24; i++) { notes[i] = marked[keys[1]]; note(marked, keys[1], i); }
    show(seen, notes);`,
  ],
  'a variable that holds the elements of a literal': [
    'parallel',
    `const rows = range(24).map(() => ({ n: 0 }));
    // @parallel
    for (let i = 0; i < 24; i++) { for (const row of [rows[i]]) row.n += i; const [own] = [rows[i]]; own.n++; }
    show(rows);`,
  ],
};

test('corners of the language give the serial result', () => expectSamples(SAMPLES, SETTINGS[0]!));

async function runBoth(program: string, flags: string[] = []) {
  const cwd = folderWith({ 'main.cjs': program });
  const serial = await runNode(['main.cjs'], { cwd });
  const parallel = await runParfor(['run', '--force', '--no-compile', ...flags, 'main.cjs'], { cwd });
  expect(serial).toMatchObject({ status: 0, stderr: '' });
  expect(parallel).toMatchObject({ status: 0, stdout: serial.stdout });
  return parallel.stderr;
}

test('sloppy code runs on the workers: its this, the global object, and await and yield as names', async () => {
  const program = `var root = Function('return this')(), await = 2, yield = 3, seen = [];
    function Wrapper(value) { if (!(this instanceof Wrapper)) return new Wrapper(value); this.value = value; }
    function kind(first = this) { return [this === root, first === root, typeof this, (() => this)() === this]; }
    function absolute(n) { return this.Math.abs(n) + typeof this.missing + (new Function('return this')() === this); }
    // @parallel
    for (let i = 0; i < 24; i++) {
      seen[i] = [Wrapper(i).value * await + yield, kind(), kind.call(i), absolute(-i)];
      (function () { seen[i].push(this === module.exports); }).call(this);
    }
    console.log(JSON.stringify(seen));`;
  expect(await runBoth(program, ['--strict'])).toBe('');
});

test('sloppy code that uses the globals of the program, or with, gives the serial result', async () => {
  await runBoth(`globalThis.rate = 3;
    var seen = [], scaled;
    function read(n) { return this.rate * n; }
    function count() { this.calls = (this.calls || 0) + 1; }
    with ({ rate: 5 }) scaled = (n) => n * rate;
    // @parallel
    for (let i = 0; i < 24; i++) seen[i] = read(i);
    // @parallel
    for (let i = 0; i < 24; i++) count();
    // @parallel
    for (let i = 0; i < 24; i++) seen[i] += scaled(i);
    console.log(seen.join(), globalThis.calls);`);
});

test('RegExp.$1 and its kin hold what the serial loop leaves', async () => {
  const stderr =
    await runBoth(`const show = () => console.log(RegExp.$1, RegExp.$2, RegExp['$&'], RegExp["$'"], RegExp['$+']);
    const words = ['a1', 'b2', 'c3', 'd4'], seen = [];
    /(?<=(b))e(f)o/.exec('just before');
    // @parallel
    for (const word of words) seen.push(word.length);
    show();
    // @parallel
    const digits = words.map((word) => /(\\d)/.test(word));
    show();`);
  expect(stderr).toContain('[unsupported-loop]');
});
