// Closures' variables in code that the loader has not rewritten, in this process.
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import type * as Outlines from '../../src/heap/outlines.js';
import type * as Units from '../../src/heap/units.js';
import type * as VariablesModule from '../../src/heap/variables.js';
import { folderWith, ROOT } from '../support/programs.js';

const load = createRequire(join(ROOT, 'dist/heap/'));
const { Variables, UNREADABLE } = load('./variables.js') as typeof VariablesModule;
const { unitOf } = load('./units.js') as typeof Units;
const { withoutWaiting, CodeNotReady, codeReady } = load('./outlines.js') as typeof Outlines;

function exportsOf(code: string) {
  return load(join(folderWith({ 'lib.cjs': code }), 'lib.cjs'));
}

test('closures share a variable only with those of the same call, however alike the calls are', () => {
  const [a, b] = exportsOf(`
    const counter = () => { let n = 0; return { add: () => ++n, get: () => n }; };
    module.exports = [counter(), counter()];`);
  const variables = new Variables();
  const [addA, addB, getA, getB] = [a.add, b.add, a.get, b.get].map((fn) => variables.scopeOf(fn).variable('n'));
  expect(addA).not.toBe(addB);
  expect(getA).toBe(addA);
  expect(getB).toBe(addB);
  addA!.write!(7);
  expect([a.get(), b.get(), addA!.isAmbiguous]).toEqual([7, 0, false]);
});

test('two files with the same text have variables of their own', () => {
  const [first, second] = [1, 2].map(() => exportsOf('let n = 0; module.exports = () => n++;'));
  const variables = new Variables();
  variables.scopeOf(first).variable('n').write!(5);
  variables.scopeOf(second).variable('n').write!(9);
  expect([first(), second()]).toEqual([5, 9]);
});

test('variables read their current values after the program has run', () => {
  const lib = exportsOf(`
    let byClosure = 0;
    function* owner() { var late; let byOwner = 1; yield () => [byOwner, late, byClosure++]; byOwner = 2; var late = 3; }
    module.exports = owner();`);
  const fn = lib.next().value;
  const variables = new Variables();
  const found = ['byOwner', 'late', 'byClosure'].map((name) => variables.scopeOf(fn).variable(name));
  expect(found.map((variable) => variable.read())).toEqual([1, undefined, 0]);
  lib.next();
  fn();
  variables.reread();
  expect(found.map((variable) => variable.read())).toEqual([2, 3, 1]);
});

test('getting a setter runs none of the function, whatever it starts with', () => {
  const starts = [
    '() => (ran++, n++)',
    'async () => { ran++; n++; }',
    '(a = ran++, { b, c = 1 }, [d], ...e) => n++',
    '() => { for (const x of (ran++, [1])) n++; }',
    '() => { for (var k in (ran++, {})) n++; }',
    '() => { var { a } = (ran++, {}); n++; }',
    '() => { const A = class extends (ran++, Object) {}; n++; }',
    '() => { let a, [b] = [ran++]; n++; }',
    '() => { for (let i = ran++; ; ) return n++; }',
    '() => { a: while (true) if (++ran) throw n++; }',
    '() => ({ [ran++]: n++ })',
    'async () => { for await (const x of [ran++]) n++; }',
    '() => { try { switch (ran++) { default: n++; } } finally { ran++; } }',
    '() => { do ran++; while (n++ < 0); }',
    'function () { return `${ran++}${n++}`; }',
  ];
  const refused = [
    '() => { class A extends (ran++, Object) {} n++; }',
    '({ a = ran++ }) => n++',
    'function* () { n++; }',
    '() => { { let n; ran++; } n++; }',
  ];
  const made = exportsOf(
    `module.exports = [${[...starts, ...refused].map((fn) => `(() => { let ran = 0, n = 0; return [${fn}, () => [ran, n]]; })()`)}]`,
  );
  const after = made.map(([fn, state]: [object, () => number[]]) => {
    new Variables().scopeOf(fn).variable('n').write?.(4);
    return state();
  });
  expect(after).toEqual([...starts.map(() => [0, 4]), ...refused.map(() => [0, 0])]);
});

test("finds an arrow's this and a function's own name, and does not guess", () => {
  const lib = exportsOf(`
    exports.holder = { make() { return () => this; } };
    exports.named = function outer() { return () => outer; };
    exports.early = (() => { return () => late; const late = 1; })();
    exports.inWith = (() => { let x = 1; with (Object.create({ x: 2 })) return () => x; })();
    exports.hoisted = (() => { { function f() {} } return () => f; })();`);
  const variable = (fn: object, name: string) => new Variables().scopeOf(fn).variable(name);
  expect(variable(lib.holder.make(), 'this').read()).toBe(lib.holder);
  expect(variable(lib.named(), 'outer').read()).toBe(lib.named);
  expect(variable(lib.early, 'late').read()).toBe(UNREADABLE);
  expect(variable(lib.inWith, 'x').read()).toBe(UNREADABLE);
  expect(variable(lib.hoisted, 'f').read()).toBe(lib.hoisted());
});

test("a file's declared functions cost one question to the inspector, and are parsed on another thread", async () => {
  const names = Array.from({ length: 1000 }, (_, index) => `f${index}`);
  const chain = names.map((name, index) => `function ${name}(x) { return x + ${names[index + 1] ?? 'Math.abs'}(x); }`);
  let fn = exportsOf(`${chain.join('\n')}\nmodule.exports = f0; // ${Math.random()}`);
  expect(() => withoutWaiting(() => unitOf(fn))).toThrow(CodeNotReady);
  await codeReady();
  const post = vi.spyOn(load('node:inspector').Session.prototype, 'post');
  const variables = new Variables();
  for (const name of names.slice(1)) {
    expect([...withoutWaiting(() => unitOf(fn))!.uses.variables.keys()]).toEqual([name]);
    fn = variables.scopeOf(fn).variable(name).read();
  }
  expect(fn.name).toBe('f999');
  expect(post.mock.calls.filter(([method]) => method === 'Runtime.getProperties')).toHaveLength(1);
  post.mockRestore();
});
