// The `perWorker` clause, with small packages that do what keeps real ones from being copied.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { expectSerialResult, folderWith, runParfor } from '../support/programs.js';

const FLAGS = ['--workers', '2', '--no-compile'];
/** A module whose function `twice` doubles a number. */
const WASM = '0061736d0100000001060160017f017f0302010007090105747769636500000a09010700200020006a0b';

const PACKAGES = {
  'node_modules/lib/index.js': `
    const { twice } = new WebAssembly.Instance(new WebAssembly.Module(Buffer.from('${WASM}', 'hex'))).exports;
    let [calls, prefix] = [0, ''];
    console.log('loaded');
    exports.setPrefix = (text) => { prefix = text; };
    exports.work = (i) => { calls++; return prefix + require('./lazy.js')(twice(i)); };
    exports.say = (i) => console.log('said', i);
    exports.fill = (page) => { page.html = '<' + page.n + '>'; delete page.draft; page.tags[1] = page.n; page.bytes[0] = page.n; };
    exports.sum = (list) => { let sum = 0; for (let at = 0; at < list.length; at++) sum += list[at]; return sum; };
    exports.bump = (state) => ++state.count;
    exports.Index = class { constructor(items) { this.items = items; } at(i) { return this.items[i]; } };
    exports.Point = require('./point.js');
    exports.Renderer = class {
      #plugins = [];
      use(plugin) { this.#plugins.push(plugin); return this; }
      render(text) { return this.#plugins.reduce((done, plugin) => plugin(done), String(text)); }
    };`,
  'node_modules/lib/point.js': 'module.exports = class Point { constructor(x) { this.x = x; } };',
  'node_modules/lib/lazy.js': 'module.exports = (n) => `[${n}]`;',
  'node_modules/later/package.json': '{ "type": "module", "main": "index.js" }',
  'node_modules/later/index.js': `
    const offset = await Promise.resolve(100);
    export const shifted = async (i) => (await import('./part.js')).default(i) + offset;`,
  'node_modules/later/part.js': 'export default (i) => i * i;',
};

function programWith(main: string, others: Record<string, string> = {}, name = 'main.cjs'): string {
  const head = name === 'main.cjs' ? "const lib = require('lib'), out = [];" : '';
  return join(folderWith({ ...PACKAGES, ...others, [name]: head + main }), name);
}

function loopOf(clause: string, body: string): string {
  return `\n// @parallel perWorker(${clause})\nfor (let i = 0; i < 30; i++) { ${body} }\n`;
}

test('workers load and configure their own packages and variables, and what those write or print comes back', async () => {
  const main = `
    require('./settings.cjs');
    const style = { mark: '*' }, plugins = [];
    plugins.push((text) => text + style.mark);
    const md = new lib.Renderer().use((text) => text.toUpperCase());
    plugins.forEach((plugin) => md.use(plugin));
    const context = { md }, shout = new Proxy({}, { get: (_, key) => String(key).toUpperCase() });
    ${loopOf('package:lib', 'out.push(lib.work(i)); lib.say(i);')}
    ${loopOf('md, shout', "out.push(md.render('a' + i), context.md.render(style.mark), shout.hey);")}
    const pages = Array.from({ length: 30 }, (_, n) => ({ draft: true, n, tags: ['a'], bytes: new Uint8Array(2) }));
    ${loopOf('package:lib', 'lib.fill(pages[i]); pages[i].html += i;')}
    // @parallel perWorker(package:lib)
    const sums = pages.map((page) => [page.bytes].map(lib.sum));
    const { Point } = lib, words = pages.map(({ n }) => ({ n })), index = new lib.Index(words);
    // @parallel perWorker(package:lib, index)
    const found = pages.map((_, i) => [index.at(i), new Point(i)]);
    console.log(out, pages, sums, found, found[20][0] === words[20], found[20][1] instanceof Point);`;
  const program = programWith(main, { 'settings.cjs': "const { setPrefix } = require('lib'); setPrefix('#');" });
  const { loops } = await expectSerialResult(program, FLAGS);
  expect(loops.map(({ reason }: { reason: unknown }) => reason)).toEqual([null, null, null, null, null]);
  for (const { workerIterations } of loops) expect(workerIterations).toBeGreaterThan(20);
});

test('an ES package may await as it loads, and import more later', async () => {
  const main = `import { shifted } from 'later'; const out = [];
    ${loopOf('package:later', 'out.push(await shifted(i));')} console.log(out);`;
  const { loops } = await expectSerialResult(programWith(main, {}, 'main.mjs'), [...FLAGS, '--backend', 'processes']);
  expect(loops[0].reason).toBeNull();
  expect(loops[0].workerIterations).toBeGreaterThan(15);
});

test('what the clause cannot vouch for runs serially, with a reason', async () => {
  const main = `
    const state = { count: 0 }, running = [0], seen = [];
    ${loopOf('package:lib', 'out.push(lib.bump(state));')}
    ${loopOf('package:lib', 'running[0] = i + lib.sum(running);')}
    const noting = new lib.Renderer().use((text) => seen.push(text) && text);
    ${loopOf('noting', 'out.push(noting.render(i));')}
    let level = 0;
    const levelled = new lib.Renderer().use((text) => text + level);
    ${loopOf('levelled', 'level = i; out.push(levelled.render(i));')}
    const hidden = [lib];
    hidden[0].setPrefix('?');
    ${loopOf('package:lib', 'out.push(lib.work(i));')}
    // @parallel perWorker(package:lib)
    const mapped = out.map((_, i) => lib.work(i));
    console.log(out, mapped, state, running, seen);`;
  const { loops } = await expectSerialResult(programWith(main), FLAGS);
  expect(loops.map(({ reason }: { reason?: { message: string } }) => reason?.message)).toEqual([
    expect.stringContaining('state'),
    expect.stringContaining('running'),
    expect.stringContaining('seen'),
    expect.stringContaining('level, which the program assigns'),
    expect.stringContaining('another value for `lib.work(i)`'),
    expect.stringContaining('that a worker repeats'),
  ]);
});

test.each([
  ['package:absent', 'package:absent, which is not installed'],
  ['absent', 'absent, and no such variable is in scope'],
  ['lib.work', 'takes variables and package:name'],
])('perWorker(%s) is refused before the program runs', async (clause, message) => {
  const run = await runParfor(['run', programWith(loopOf(clause, ''))]);
  expect(run.stdout).toBe('');
  expect(run.stderr).toMatch(new RegExp(`main.cjs:[23].*bad-clause[^]*${message}`));
});

test('a package that is too large to copy is named with the clause', async () => {
  const huge = { 'node_modules/huge/index.js': `exports.work = (i) => i; // ${'x'.repeat(4_100_000)}` };
  const main = "const { work } = require('huge');\n// @parallel\nfor (let i = 0; i < 30; i++) out.push(work(i));";
  const { stderr } = await runParfor(['run', '--force', ...FLAGS, programWith(main, huge)]);
  expect(stderr).toContain('perWorker(package:huge)');
});
