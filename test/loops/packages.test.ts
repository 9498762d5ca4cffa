// What npm packages do, each in a small package of its own.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { expectSerialResult, folderWith, runParfor } from '../support/programs.js';

const ITERATIONS = 40;

/** A program that calls the package's `work` for each item, with the package's code as given. */
function programWith(
  code: string,
  clauses = '',
  body = 'const result = lib.work(i); out.push(result);',
  printed = 'out',
): string {
  const main = `const lib = require('lib');
    const out = [];
    // @parallel ${clauses}
    for (let i = 0; i < ${ITERATIONS}; i++) { ${body} }
    console.log(${printed}, Error.stackTraceLimit);`;
  return join(folderWith({ 'main.cjs': main, 'node_modules/lib/index.js': code }), 'main.cjs');
}

const FLAGS = ['--workers', '2', '--no-compile'];

async function expectParallel(program: string): Promise<void> {
  const { loops } = await expectSerialResult(program, FLAGS);
  expect(loops[0].reason).toBeNull();
  expect(loops[0].workerIterations).toBeGreaterThan(ITERATIONS * 0.8);
}

describe('runs in parallel with a package that', () => {
  test.each(
    Object.entries({
      'keeps boxed primitives': `
        const star = Object.assign(new String('*'), { LEADING: 1 });
        exports.work = (i) => [star + i, star.LEADING, star.length, new Number(i), new String('a' + i)];`,
      'lowers the stack trace limit for a moment': `
        Error.stackTraceLimit = 7;
        exports.work = (i) => {
          const limit = Error.stackTraceLimit;
          Error.stackTraceLimit = 0;
          const { message } = new Error('item ' + i);
          Error.stackTraceLimit = limit;
          return [message, limit];
        };`,
      'names parts of Node that it does not use': `
        const { Readable } = require('stream');
        exports.work = (i) => (i >= 0 ? i : [crypto.getRandomValues([]), new AbortController(), Readable]);`,
      'names eval in code that does not run': 'exports.work = (i) => (i >= 0 ? i : [eval]);',
      'keeps its settings on the global object': `
        globalThis.libSettings ??= { factor: 3 };
        exports.work = (i) => i * globalThis.libSettings.factor;`,
      'picks functions from a table': `
        const table = { ${Array.from({ length: 12 }, (_, index) => `k${index}: (i) => i * ${index}`)} };
        exports.work = (i) => table['k' + (i % 12)](i);`,
      'has a helper that replaces itself': `
        function kind(value) { kind = (each) => typeof each; return kind(value); }
        exports.work = (i) => kind(i);`,
      'wraps a recursive function after declaring it': `
        function depth(n) { return n === 0 ? '' : '(' + depth(n - 1) + ')'; }
        const plain = depth;
        depth = (n) => n + plain(n);
        exports.work = (i) => depth(i % 4);`,
    }),
  )('%s', (_, code) => expectParallel(programWith(code)));
});

test.each([
  ['under a symbol', `globalThis[Symbol.for('lib')] = 3; exports.work = (i) => [i, globalThis[Symbol.for('lib')]];`],
  ['that changes', 'globalThis.count = 0; exports.work = () => (count++, globalThis.count);'],
])('a global %s gives the serial result', async (_, code) => {
  await expectSerialResult(programWith(code), FLAGS);
});

test("of a package's weak map, only the entries whose keys are kept come back", async () => {
  const code = `const hidden = new WeakMap();
    exports.work = (i) => {
      const [dropped, kept, inner] = [{}, {}, {}];
      hidden.set(inner, i).set(kept, inner).set(dropped, () => 'a closure, which could not come back');
      return kept;
    };
    exports.reveal = (kept) => hidden.get(hidden.get(kept));`;
  await expectParallel(programWith(code, '', undefined, 'out.map(lib.reveal)'));
});

test("a package's object that is in constant use ends as it does serially", async () => {
  const code = `const parser = { at: 0, depth: 0, seen: 0 };
    exports.work = (i) => {
      for (parser.at = parser.depth = 0; parser.at < 400; parser.at++) {
        parser.depth += parser.at % 3;
        parser.note = i;
        if (parser.at === 300) delete parser.note;
      }
      if (i % 16 === 15) parser.seen++;
      return parser.depth;
    };
    exports.parser = parser;`;
  await expectSerialResult(programWith(code, '', undefined, 'out, lib.parser'), FLAGS);
});

test('a lasting change of the stack trace limit reaches the program', async () => {
  const code = 'Error.stackTraceLimit = 3; exports.work = (i) => { if (i === 30) Error.stackTraceLimit = 10; };';
  await expectSerialResult(programWith(code), FLAGS);
});

test('a callback inside an ordered statement runs on the workers, with the package that it calls', async () => {
  const code = 'const last = { i: 0 }; exports.work = (i) => { last.i = i; return [last.i, 2 * last.i]; };';
  await expectParallel(programWith(code, '', 'out.push(lib.work(i).map((each) => each + 1).join());'));
});

test.each([
  ['a variable', 'exports.keep = (list) => (exports.work = (i) => (list[i - 1] ?? 0) + 1);'],
  ['a property', 'exports.keep = (list) => (exports.list = list); exports.work = (i) => exports.list.length + i;'],
])('an output that a package also holds in %s is seen to be read there', async (_, code) => {
  const main = `const lib = require('lib');
    const out = [];
    lib.keep(out);
    // @parallel
    for (let i = 0; i < ${ITERATIONS}; i++) out[i] = lib.work(i);
    console.log(out);`;
  const folder = folderWith({ 'main.cjs': main, 'node_modules/lib/index.js': code });
  const { loops } = await expectSerialResult(join(folder, 'main.cjs'), FLAGS);
  expect(loops[0].reason.code).toBe('carried-dependence');
});

describe('the clause that the diagnostic gives makes it parallel, for', () => {
  test.each([
    [
      'an id counter on a class',
      'private(package:lib)',
      `function Node() { this.id = Node.next++; }
       Node.next = 0;
       Node.prototype.work = function (i) { return new this.constructor().id >= 0 && i; };
       module.exports = new Node();`,
    ],
    [
      'a cache in a typed array',
      'private(package:lib)',
      `const keys = new Int32Array(4), values = new Float64Array(4);
       exports.work = (i) => {
         if (keys[i % 4] !== i + 1) [keys[i % 4], values[i % 4]] = [i + 1, Math.sqrt(i)];
         return values[i % 4];
       };`,
    ],
    [
      'scratch state that holds new closures',
      'private(package:lib)',
      'const state = {}; exports.work = (i) => { state.helper = () => i; return state.helper(); };',
    ],
    [
      'code that the package makes from text',
      'private(package:lib)',
      `new Function('exports', 'var calls = 0; exports.work = function (i) { return ++calls > 0 ? i : 0; }')(exports);`,
    ],
  ])('%s', async (_, clause, code) => {
    const { stderr } = await runParfor(['run', '--force', ...FLAGS, programWith(code)]);
    expect(stderr).toContain(clause);
    await expectParallel(programWith(code, clause));
  });

  test("a package's object that remembers its last query", async () => {
    const code = `exports.Index = class {
      search(query) {
        if (this.query !== query) [this.query, this.hits] = [query, query * 2];
        return this.hits;
      }
    };`;
    const main = (clause: string): string => `const index = new (require('lib').Index)();
      // @parallel ${clause}
      for (let i = 0; i < ${ITERATIONS}; i++) console.log(index.search(i >> 1));`;
    const folder = folderWith({
      'a.cjs': main(''),
      'b.cjs': main('private(index)'),
      'node_modules/lib/index.js': code,
    });
    const { stderr } = await runParfor(['run', '--force', ...FLAGS, join(folder, 'a.cjs')]);
    expect(stderr).toContain('private(index)');
    await expectParallel(join(folder, 'b.cjs'));
  });
});
