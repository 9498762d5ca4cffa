// The packed tarball beside real test runners, coverage tools and bundlers.
import { cpSync, mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { folderWith, ROOT, runNode } from '../support/programs.js';
import { NPM_INSTALL, succeed, usePacked } from './packed.js';

/** The newest of each that runs on the oldest Node. esbuild comes with parfor. */
const TOOLS = ['jest@30', 'vitest@4', 'nyc@18', 'c8@12', 'tsx@4', 'vite@8', 'rollup@4', 'webpack@5'];
const ON_WORKERS = { PARFOR_FORCE: '1', PARFOR_WORKERS: '2', PARFOR_STRICT: '1', PARFOR_REPORT: 'report.json' };

const { tarball } = usePacked();
const cwd = realpathSync(mkdtempSync(join(tmpdir(), 'parfor toolchains é-')));
const parfor = join(cwd, 'node_modules/parfor/dist/cli/main.js');

beforeAll(async () => {
  cpSync(join(ROOT, 'test/fixtures/toolchains'), cwd, { recursive: true });
  await succeed('npm', [...NPM_INSTALL, tarball, ...TOOLS], { cwd });
});
afterAll(() => rmSync(cwd, { recursive: true, force: true }));

function run(tool: string, args: string[], env: Record<string, string> = {}) {
  const program = tool === 'node' ? process.execPath : join(cwd, 'node_modules/.bin', tool);
  return succeed(program, args, { cwd, env: { NO_COLOR: '1', NODE_EXTRA_CA_CERTS: '', ...env } });
}

const serialOutput = async (entry: string) => (await run('tsx', [entry], { PARFOR: 'off' })).stdout;

/** Over all the marked loops of the last run. A minified bundle has them all on one line. */
function loopIterations() {
  const { loops } = JSON.parse(readFileSync(join(cwd, 'report.json'), 'utf8'));
  rmSync(join(cwd, 'report.json'));
  const sum = (field: string) => loops.reduce((total: number, loop: Record<string, number>) => total + loop[field], 0);
  return { all: sum('iterations'), onWorkers: sum('workerIterations') };
}

describe('library calls, with mocked modules, functions and timers', () => {
  test('under Jest', async () => {
    const { stderr } = await run('jest', []);
    expect(stderr).toMatch(/Tests: +(\d+) passed, \1 total/);
    expect(stderr).not.toContain('ERR_');
  });

  test.each(['forks', 'threads', 'vmForks', 'vmThreads'])('under Vitest, in the pool %s', async (pool) => {
    const { stdout, stderr } = await run('vitest', ['run', '--pool', pool]);
    expect(stdout).toMatch(/Tests +(\d+) passed \(\1\)/);
    expect(stderr).not.toContain('ERR_');
  });
});

test.each(['nyc', 'c8'])('%s reports the coverage of the serial program', async (tool) => {
  const serial = await run(tool, ['node', 'covered.cjs']);
  expect(serial.stdout).toMatch(/covered\.cjs.*\| 6\b/);
  expect(await run(tool, ['node', parfor, 'run', 'covered.cjs'])).toEqual(serial);
});

test.each([
  ['tsx', ['--import', 'parfor/register', 'app/typed.ts']],
  ['node', ['--import', 'tsx', '--import', 'parfor/register', 'app/typed.ts']],
  ['node', ['--import', 'parfor/register', '--import', 'tsx', 'app/typed.ts']],
  ['tsx', ['--import', 'parfor/register', 'app/main.mjs']],
])('marked loops run on workers under %s %j', async (tool, args) => {
  const { stdout, stderr } = await run(tool, args, ON_WORKERS);
  expect({ stdout, stderr }).toEqual({ stdout: await serialOutput(args.at(-1)!), stderr: '' });
  const { all, onWorkers } = loopIterations();
  expect(onWorkers).toBe(all);
  expect(all).toBeGreaterThan(0);
});

test('a library call runs under plain tsx', async () => {
  expect((await run('tsx', ['app/main.mjs'], { PARFOR_FORCE: '1' })).stdout).toBe(await serialOutput('app/main.mjs'));
});

describe('parfor/plugin', () => {
  test.each([
    ['esbuild', 'main.mjs', 'plain.mjs', []],
    ['esbuild', 'main.mjs', 'small.cjs', ['minify']],
    ['esbuild', 'typed.ts', 'typed.cjs', []],
    ['vite', 'main.mjs', 'small.mjs', ['minify']],
    ['vite', 'typed.ts', 'typed.cjs', []],
    ['rollup', 'main.mjs', 'plain.cjs', []],
    ['rollup', 'main.mjs', 'plain.mjs', []],
    ['webpack', 'main.mjs', 'plain.cjs', []],
    ['webpack', 'main.mjs', 'small.cjs', ['minify']],
  ])('keeps the loops through %s: %s as %s', async (bundler, entry, name, switches) => {
    const bundle = `out/${bundler}/${name}`;
    expect((await run('node', ['bundle.mjs', bundler, `app/${entry}`, bundle, ...switches])).stderr).toBe('');
    const { stdout, stderr } = await run('node', [bundle], ON_WORKERS);
    expect({ stdout, stderr }).toEqual({ stdout: await serialOutput(`app/${entry}`), stderr: '' });
    const { all, onWorkers } = loopIterations();
    expect(onWorkers).toBe(all);
    expect(all).toBeGreaterThanOrEqual(entry === 'main.mjs' ? 172 : 29);
  });
});

test.each(['esbuild', 'vite', 'webpack'])('%s may bundle a program that imports parfor', async (bundler) => {
  const bundle = `out/${bundler}/no-plugin.cjs`;
  await run('node', ['bundle.mjs', bundler, 'app/main.mjs', bundle, 'no-plugin']);
  expect((await run('node', [bundle], { PARFOR_FORCE: '1' })).stdout).toBe(await serialOutput('app/main.mjs'));

  const elsewhere = folderWith({ 'alone.cjs': readFileSync(join(cwd, bundle)) });
  const alone = await runNode(['alone.cjs'], { cwd: elsewhere, env: { NODE_PATH: undefined } });
  expect(alone).toMatchObject({ status: 1, stderr: expect.stringContaining('Error: parfor cannot be bundled') });
});
