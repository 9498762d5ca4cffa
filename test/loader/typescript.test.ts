import { writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { folderWith, REGISTER, ROOT, runNode, runParfor } from '../support/programs.js';

const { compile } = createRequire(__filename)('../../dist/loader/typescript/transpile.js');

const TSX = join(ROOT, 'node_modules/tsx/dist/cli.mjs');

async function expectOutput(files: Record<string, string>, stdout: string) {
  const [main] = Object.keys(files);
  const options = { cwd: folderWith(files), env: { PARFOR_QUIET: '1' } };
  const runs = await Promise.all([runParfor(['run', main], options), runNode(['--import', REGISTER, main], options)]);
  for (const run of runs) expect(run).toEqual({ stdout, stderr: '', status: 0 });
}

const PROJECT = {
  'src/main.ts': `
    import { Shape, Side, type Sized } from './shapes';
    import half from './maths/half.js';
    import { twice } from '@maths/twice';
    import { three } from './maths';
    namespace Units { export const name = 'cm'; }
    const shape: Sized = new Shape(twice(half(three)));
    console.log(shape.size, Side[Side.Right], Units.name);`,
  'src/shapes.ts': `
    export enum Side { Left, Right }
    export interface Sized { size: number }
    export class Shape implements Sized { constructor(public readonly size: number) {} }`,
  'src/maths/half.ts': 'export default (x: number) => x / 2;',
  'src/maths/twice.ts': 'export const twice = (x: number) => x * 2;',
  'src/maths/index.ts': 'export const three = 3;',
  'tsconfig.json': '\uFEFF{ // aliases\r\n"compilerOptions": { "paths": { "@maths/*": ["./src/maths/*"] }, }, }',
};

test.each(['{}', '{"type":"module"}', '{"type":"commonjs"}'])('a project with the package.json %s', (manifest) =>
  expectOutput({ ...PROJECT, 'package.json': manifest }, '3 Right cm\n'),
);

test('imports beside CommonJS names, packages and JSON', () =>
  expectOutput(
    {
      'main.ts': `
        import { made } from 'dynamic';
        import { port } from './config.json';
        import { state } from './state';
        state.count++;
        console.log(made, port, require('./state').state.count, require.main === module, import.meta.dirname === __dirname);
        console.log((function (this: unknown) { return this; })());`,
      'state.ts': 'export const state = { count: 0 };',
      'config.json': '{ "port": 80 }',
      'node_modules/dynamic/index.js': "module.exports = Object.fromEntries([['made', 1]]);",
    },
    '1 80 1 true true\nundefined\n',
  ));

test('top-level await, beside files that are CommonJS', () =>
  expectOutput(
    {
      'main.ts': `
        import fallback, { here, more } from './paths';
        import old from './old.cjs';
        import config from './config.json';
        import deep from 'package/deep';
        console.log(import.meta.resolve('./more').split('/').at(-1), await Promise.resolve(here), more, fallback, old, config, deep);`,
      'paths.ts': "export const here = typeof __dirname; export default 1; export * from './more';",
      'more.ts': 'export const more = 2;',
      'old.cts': "import path = require('path'); export = path.extname('a.b');",
      'config.json': '[3]',
      'node_modules/package/deep.js': 'module.exports = 4;',
    },
    'more.ts string 2 1 .b [ 3 ] 4\n',
  ));

test('a program with nothing but types to remove runs as this Node runs it, or else as tsx does', async () => {
  const cwd = folderWith({
    'main.ts': `
      import { unused } from './effect.ts';
      import old from './old.cts';
      import { both } from './both.js';
      class Box { size!: number }
      const text = process.features.typescript ? String((x: number) => x) : '';
      console.log(process.features.typescript && import.meta.main, old, both, new Box(), text);`,
    'effect.ts': "console.log('effect'); export const unused = 1;",
    'old.cts': 'const one: number = 1; module.exports = { one };',
    'both.ts': "export const both = 'ts';",
    'both.js': "export const both = 'js';",
    'package.json': '{ "type": "module" }',
  });
  const reference = (process.features as { typescript?: string }).typescript ? [] : [TSX];
  const [plain, run] = await Promise.all([
    runNode([...reference, 'main.ts'], { cwd }),
    runParfor(['run', '--quiet', 'main.ts'], { cwd }),
  ]);
  expect(plain.status, plain.stderr).toBe(0);
  expect(run).toEqual({ stdout: plain.stdout, stderr: '', status: 0 });
});

test('a type may be imported without `type`, from a file that is named exactly', () =>
  expectOutput(
    {
      'main.mts':
        "import { Size, /* , */ one, Other } from './lib.mts'; const size: Size | Other = one; console.log(size);",
      'lib.mts': 'export type Size = number; export interface Other {} export const one = 1;',
    },
    '1\n',
  ));

describe('stack traces name the user’s lines', () => {
  const thrower =
    'enum Compiled {} type Unused = {\n  a: 1;\n};\n\nexport function fail(): never {\n  throw new Error("here");\n}';
  test.each([
    ['main.mts', "import { fail } from './lib';\n\n\nfail();"],
    ['main.cts', "import { fail } from './lib';\n\n\nfail();"],
    ['main.mjs', "import { fail } from './lib.ts';\n\n\nfail();"],
  ])('from %s', async (name, program) => {
    const run = await runParfor(['run', name], { cwd: folderWith({ [name]: program, 'lib.ts': thrower }) });
    expect(run.status).toBe(1);
    expect(run.stderr).toContain('lib.ts:6:9');
    expect(run.stderr).toContain(`${name}:4:1`);
  });
});

test('an edited file is not served from the cache', async () => {
  const cwd = folderWith();
  for (const word of ['one', 'two']) {
    writeFileSync(join(cwd, 'main.ts'), `console.log('${word}' as string);`);
    expect((await runParfor(['run', 'main.ts'], { cwd })).stdout).toBe(`${word}\n`);
  }
});

test.each([
  [
    { 'main.mts': "import './lib'; console.log(1);", 'lib.ts': '\nconst é: = 1;' },
    /lib\.ts:2 error \[typescript-syntax]/,
  ],
  [{ 'main.mts': 'interface A {\n  // @parallel\n  a: 1;\n}' }, /main\.mts:2 error \[marker-in-types]/],
  [{ 'main.mts': 'enum A {}', 'tsconfig.json': '{ "extends": "./gone.json" }' }, /bad-tsconfig[^]*gone\.json/],
  [
    {
      'main.mts': 'const tag = () => {}; @tag class A {}',
      'tsconfig.json': '{ "compilerOptions": { "experimentalDecorators": true, "emitDecoratorMetadata": true } }',
    },
    /bad-tsconfig[^]*main\.mts has decorators/,
  ],
])('a mistake is named with its place: %#', async (files, message) => {
  const run = await runParfor(['run', 'main.mts'], { cwd: folderWith(files) });
  expect(run.stderr).toMatch(message);
  expect(run).toMatchObject({ status: 2, stdout: '' });
});

describe.each(['a.mts', 'a.cts'])('the JavaScript for %s', (name) => {
  const javascriptOf = (text: string) =>
    compile(join(folderWith({ [name]: text }), name), name === 'a.mts' ? 'module' : 'commonjs');

  test.each([
    ['// @parallel private(a)\r\nfor (const x of xs) f(x);', /@parallel private\(a\) \*\/ for/],
    ['/* @parallel */ for (const x of xs) f(x);', /@parallel +\*\/ for/],
    ['//! @parallel\n// why\n\nouter: for (const x of xs) continue outer;', /@parallel \*\/ outer:/],
    ['/**\n * @parallel\n */\nfor (const x of xs) f(x);', /@parallel +\*\/ for/],
    ['switch (a) { case 1:\n// @parallel\nfor (const x of xs) f(x); }', /@parallel \*\/ for/],
    ['if (a)\n// @ordered\nf(x);', /@ordered \*\/ f\(x\)/],
    ['// @parallel\nexport const ys = xs.map(f);', /@parallel \*\/ (export )?const ys/],
    ['// @parallel\n(xs as number[]).forEach(f);', /@parallel \*\/ xs\.forEach/],
    ['// @parallel\n(<number[]>xs).forEach(f);', /@parallel \*\/ xs\.forEach/],
    ["import { xs } from 'x';\n// @parallel\nxs.forEach(f);", /@parallel \*\/ (import_x\.)?xs\.forEach/],
    ["import { f } from 'x';\n// @ordered\nf(1);", /@ordered \*\/ (\(0, import_x\.f\)|f)\(1\)/],
    ['function g() {\n// @parallel\nreturn xs.map(f);\n}', /@parallel \*\/ return/],
    ['const ys =\n// @parallel\nxs.map(f);', /@parallel \*\/ xs\.map/],
  ])('keeps the marker in %j', (text, expected) => {
    const { code } = javascriptOf(text);
    expect(code).toMatch(expected);
    expect(code.match(/@(parallel|ordered)/g)).toHaveLength(1);
  });

  test('makes no marker of text in strings or in other comments', () => {
    const { code } = javascriptOf('f(`\n// @parallel\n`);\n/*\nold();\n// @parallel\n*/\nfor (;;) f();');
    expect(code).toContain('f(`\n// @parallel\n`);');
    expect(code).not.toContain('*/');
  });

  test('maps a marker and its loop to their own lines', () => {
    const { code, originalPosition } = javascriptOf('type A = 1;\n\n// @parallel\n  for (const x of xs) f(x);');
    expect(originalPosition(1, code.indexOf('/*'))).toEqual({ line: 3, column: 0 });
    expect(originalPosition(1, code.indexOf('for'))).toEqual({ line: 4, column: 2 });
  });

  test('keeps the names of variables that shadow others', () => {
    const { code } = javascriptOf(
      'const a = 1, f = 2; function g(a: number) { function f() {} return [f, { a }, ...a]; }',
    );
    expect(code).not.toMatch(/[af]\d/);
  });
});
