import { join } from 'node:path';
import { expect, test } from 'vitest';
import { expectSamples, SETTINGS, type Sample } from '../promise/support.js';
import { expectSerialResult, folderWith, PARFOR, ROOT, runCommand, runNode } from '../support/programs.js';
import { each } from './support.js';

/** A loop that runs with `holder[key]` set to `value`. The built-in is put back before anything is printed. */
function patched(holder: string, key: string, value: string, body: string) {
  return `const [holder, key, out] = [${holder}, ${key}, []];
    const [was, original] = [Object.getOwnPropertyDescriptor(holder, key), holder[key]];
    let calls = 0;
    ${value ? `holder[key] = ${value}` : 'delete holder[key]'};
    // @parallel
    for (let i = 0; i < 24; i++) out[i] = ${body};
    const counted = calls;
    if (was) Object.defineProperty(holder, key, was);
    else delete holder[key];
    show(out, counted);`;
}

const ARRAY_ITERATOR = 'Object.getPrototypeOf([].values())';

const PATCHES: Record<string, Sample> = {
  "an error's toJSON": [
    'parallel',
    patched(
      'Error.prototype',
      "'toJSON'",
      'function () { return this.message; }',
      "JSON.stringify(new Error('e' + i))",
    ),
  ],
  "a Buffer's toJSON": [
    'parallel',
    patched(
      'Buffer.prototype',
      "'toJSON'",
      "function () { return this.toString('hex'); }",
      'JSON.stringify(Buffer.of(i))',
    ),
  ],
  "a URL's toJSON": [
    'parallel',
    patched(
      'URL.prototype',
      "'toJSON'",
      'function () { return this.pathname; }',
      "JSON.stringify(new URL('file:///' + i))",
    ),
  ],
  'a class of Intl': [
    'parallel',
    patched(
      'Intl',
      "'NumberFormat'",
      "function () { return new original('de'); }",
      'new Intl.NumberFormat().format(i / 8)',
    ),
  ],
  'a method that is found by a computed name': [
    'parallel',
    patched('Math', "'hy' + 'pot'", '(x) => original(x, 1)', 'Math[key](i)'),
  ],
  'a deleted method': ['parallel', patched('Math', "'expm1'", '', 'typeof Math.expm1')],
  'a method added to iterators': [
    'parallel',
    patched(ARRAY_ITERATOR, "'count'", 'function () { return [...this].length; }', 'range(i).values().count()'),
  ],
  'a replaced Date': [
    'parallel',
    patched(
      'globalThis',
      "'Date'",
      'function () { return new original(7); }',
      '+new Date() + +new globalThis.Date() + i',
    ),
  ],
  'a replaced Array': [
    /unsupported-loop Array:/,
    patched('globalThis', "'Array'", 'function (n) { return new original(n).fill(1); }', 'new Array(i).length'),
  ],
  'a method that counts its calls': [
    /unsupported-loop Array.prototype.push/,
    patched('Array.prototype', "'push'", 'function (x) { calls++; return original.call(this, x); }', '[].push(i)'),
  ],
  'the next of arrays': [
    /array iterator.next/,
    patched(ARRAY_ITERATOR, "'next'", 'function () { return { done: ++calls % 3 === 0, value: calls }; }', '[...[i]]'),
  ],
  'a property of every object': ['same', patched('Object.prototype', "'get'", '5', '({}).get + i')],
  'a built-in that an iteration deletes': [
    'same',
    each(
      'if (i === 15) delete Map.prototype.clear; return typeof new Map().clear;',
      'const { clear } = Map.prototype;',
    ) + `Object.defineProperty(Map.prototype, 'clear', { value: clear, writable: true, configurable: true });`,
  ],
  'a property that an iteration gives a built-in function': [
    'same',
    each('if (i === 15) Math.max.calls = i; return Math.max.calls;'),
  ],
};

const EFFECTS: Record<string, Sample> = {
  'a WeakMap keyed by built-ins': [
    'parallel',
    each(
      `return [labels.get(Math[names[i % 2]]), labels.get(Object.getPrototypeOf([].keys())), labels.get(new Date(i).constructor)];`,
      `const names = ['sin', 'cos'];
      const labels = new WeakMap([[Math.sin, 'sine'], [${ARRAY_ITERATOR}, 'iterator'], [Date, 'date']]);`,
    ),
  ],
  'a function from another context': [
    /cannot-capture/,
    each(
      'return [scale(i), Object.getPrototypeOf(list(i)) === Array.prototype];',
      `const [scale, list] = (await import('node:vm')).runInNewContext('[(x) => x * rate, (x) => [x]]', { rate: 3 }); globalThis.rate = 1;`,
    ),
  ],
  'private members that an object only inherits': [
    'same',
    each(
      `try { return i < 15 ? i : i % 2 ? Child.count() : Object.create(new Base()).id(); } catch { return 'refused'; }`,
      'class Base { static #count = 1; #id = 2; static count() { return this.#count; } id() { return this.#id; } } class Child extends Base {}',
    ),
  ],
  "a private method that the parent's constructor reaches": [
    'parallel',
    each(
      `try { return new Child(i === 23).describe(); } catch { return 'too early'; }`,
      `class Parent { constructor(isEager) { if (isEager) this.describe(); } }
      class Child extends Parent { #size() { return 1; } get #twice() { return 2 * this.#size(); } describe() { return this.#size.name + this.#twice; } }`,
    ),
  ],
  'private names a field that two classes have': [
    'parallel',
    `class Other { #uses = 0; }
    class Squares { #uses = 0; of(n) { this.#uses = (this.#uses * 3 + 1) % 7; return n * n; } }
    const [squares, out] = [new Squares(), []];
    // @parallel private(squares.#uses)
    for (let i = 0; i < 24; i++) out[i] = squares.of(i);
    show(out);`,
  ],
  'a revoked proxy': [
    'same',
    each(
      'try { return Array.isArray(i < 15 ? [] : proxy); } catch { return i; }',
      'const { proxy, revoke } = Proxy.revocable([], {}); revoke();',
    ),
  ],
  'an iterator that reuses its result': [
    'same',
    each(
      `if (i % 5 === 4) step.value = i; const [first] = source; return first;`,
      'const step = { done: false, value: 0 }; const source = { [Symbol.iterator]: () => ({ next: () => step }) };',
    ),
  ],
  'options that the iteration before has changed': [
    'same',
    each(
      `const text = Format('en', options).format(1); options.minimumFractionDigits = i % 7; return text;`,
      'const [Format, options] = [Intl.NumberFormat, {}];',
    ),
  ],
  'the keys of a captured array': [
    'parallel',
    each(
      'return [Object.getOwnPropertyNames(pair), Reflect.ownKeys(pair), Object.isFrozen(pair)];',
      'const pair = Object.freeze([1, 2]);',
    ),
  ],
  'newer built-ins that write, where the engine has them': [
    'parallel',
    each(
      `rows[i].setFromHex?.((4096 + i).toString(16)); halves.fill(i / 3, i, i + 1); return maps[i].getOrInsert?.('key', i);`,
      'const [rows, maps, halves] = [range(24).map(() => new Uint8Array(2)), range(24).map(() => new Map()), new (globalThis.Float16Array ?? Float32Array)(24)];',
    ) + 'show(rows, maps, halves);',
  ],
  ...Object.fromEntries(
    [
      'Iterator.from(rows[i]).toArray()',
      'Iterator.concat(rows[i]).toArray()',
      '[0].values().flatMap(() => rows[i]).toArray()',
      '[rows[i].toHex().slice(1)]',
    ].map((reading): [string, Sample] => [
      `${reading}, where the engine has it`,
      [
        'same',
        each(
          `rows[i + 1][0] = hasIt ? (parseInt(${reading}[0], 16) + 1) % 9 : 0; return rows[i][0];`,
          `const rows = range(25).map(() => Uint8Array.of(1));
            const hasIt = await (async (i) => ${reading})(0).catch(() => false) && true;`,
        ),
      ],
    ]),
  ),
  'raw JSON, where the engine has it': [
    'same',
    each(
      `kept[i] = JSON.rawJSON?.(i + '.50'); return JSON.stringify(given);`,
      `const [kept, given] = [[], JSON.rawJSON?.('1.0')];`,
    ) + 'show(JSON.stringify(kept));',
  ],
};

test('patched and newer built-ins give the serial result', async () => {
  await expectSamples({ ...PATCHES, ...EFFECTS }, SETTINGS[0]!);
});

test('a library call sees what was patched before parfor was loaded', async () => {
  const program = `Buffer.prototype.toJSON = function () { return this.toString('hex'); };
    Array.prototype.second = function () { return this[1]; };
    const { map } = require(${JSON.stringify(ROOT)});
    map([1, 2], (n) => [0, n].second()).then(console.log)
      .then(() => map([1, 2], (n) => JSON.stringify(Buffer.of(n)))).then(console.log);`;
  const { stdout } = await runNode(['main.cjs'], { cwd: folderWith({ 'main.cjs': program }) });
  expect(stdout).toBe(`[ 1, 2 ]\n[ '"01"', '"02"' ]\n`);
});

test("a failed assert quotes its code, and an ordered statement's error has the loop's stack", async () => {
  const program = `const assert = require('node:assert');
    try {
      // @parallel
      for (let i = 0; i < 8; i++) assert.ok(i < 7);
    } catch (error) { console.log(error.message); }
    const sink = { put(n) { if (n === 6) throw new Error('full'); } };
    function fill() {
      // @parallel
      for (let i = 0; i < 8; i++) {
        // @ordered
        sink.put(Math.abs(i));
      }
    }
    try { fill(); } catch (error) { console.log(error.stack.split('\\n', 4)); }`;
  await expectSerialResult(join(folderWith({ 'main.cjs': program }), 'main.cjs'), ['--workers', '2', '--no-compile']);
});

test("a file sees the last match of another file's loop", async () => {
  const folder = folderWith({
    'main.cjs': `'use strict'\nrequire('./years.cjs')();\nconsole.log(RegExp.$1, RegExp.leftContext);`,
    'years.cjs': `module.exports = () => {\n// @parallel\nfor (let i = 0; i < 40; i++) /(\\d+)/.test('born ' + i);\n};`,
  });
  const { parallel } = await expectSerialResult(join(folder, 'main.cjs'), ['--workers', '2']);
  expect(parallel.stdout).toBe('39 born \n');
});

test.runIf(process.platform !== 'win32')(
  'a write past the limit on file sizes is caught where the body catches it',
  async () => {
    const program = `const save = (name, text) => { try { require('node:fs').writeFileSync(name, text); } catch ({ code }) { return code; } };
    const states = [];
    // @parallel
    for (let i = 0; i < 24; i++) states[i] = save('page' + i, 'x'.repeat(i === 20 ? 9e6 : 9));
    console.log(states.flatMap((code, i) => (code ? [code, i] : [])));`;
    const command = [process.execPath, PARFOR, 'run', '--force', '--quiet', '--workers', '2', 'main.cjs'];
    const { stdout } = await runCommand('sh', ['-c', 'ulimit -f 8000; exec "$@"', 'sh', ...command], {
      cwd: folderWith({ 'main.cjs': program }),
    });
    expect(stdout).toBe("[ 'EFBIG', 20 ]\n");
  },
);
