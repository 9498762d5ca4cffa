// The native tier: what it leaves when it stops half-way, its compiler and cache, and its threads. It needs `cc`.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test, vi } from 'vitest';
import { HOST_MATH } from '../../src/kernels/builtins.js';
import { expectSerialResult, folderWith, PARFOR, ROOT, runParfor } from '../support/programs.js';
import { ownCache, serially, withKernel, type Case, type Settings } from './support.js';

const fixture = (name: string): string => join(ROOT, 'test/fixtures/kernels', name);

afterAll(ownCache());
process.env.PARFOR_CC = fixture('cc-checking-bounds');

function runsOf(loop: Case, settings: Settings = {}) {
  const { outcome, runs } = withKernel(loop, { engine: 'native', ...settings });
  expect(outcome).toBe(serially(loop));
  for (const { figures, committed } of runs) if (committed > 0) expect(figures.tier).toBe('native');
  return runs;
}

const DATA = 'const a = Float64Array.from({ length: 5000 }, (_, k) => k / 3), out = a.slice(); let total = 0.5;';
const results = ['out', 'total'];

describe.each<Settings>([{}, { force: false }, { schedule: { name: 'static' } }])('with %j', (settings) => {
  test('a bail-out leaves the serial state before exactly that iteration', () => {
    const setup = `${DATA} let stop = 3209.5; const stops = [-0.5, 4998.5, 2499.5, 5000.5];`;
    const body = 'out[i] += a[i]; total += out[i]; if (i > stop && i < stop + 1) break;';
    const loop = { setup, body, limit: 5000, results, entries: 5, between: 'stop = stops[entry]' };
    expect(runsOf(loop, settings).map(({ committed }) => committed)).toEqual([3210, 0, 4999, 2500, 5000]);
  });

  test('an endless iteration that the serial loop never reaches is stopped', () => {
    const body = `let x = a[i];
      for (let k = 0; k < 20000; k++) x = Math.sqrt(x + k);
      if (i === 499) break;
      while (i >= 512 && x >= 0) x += 1;
      out[i] = x;`;
    expect(runsOf({ setup: DATA, body, limit: 1024, results }, settings)[0]!.committed).toBe(499);
  });
});

test('logs that outgrow one run are replayed in order', () => {
  const body = 'for (let k = 0; k < 300; k++) total = total * 0.999 + a[i] * k;';
  expect(runsOf({ setup: DATA, body, limit: 5000, results })[0]!.committed).toBe(5000);
});

test('an index that is changed between entries is checked, wherever it is in its array', () => {
  const setup = `${DATA} const links = new Int32Array(1003).fill(7), changes = [[1002, 4999], [40, 70000], [40, -1]];`;
  const between = 'if (entry < 3) links[changes[entry][0]] = changes[entry][1]';
  const runs = runsOf({ setup, body: 'out[i] += a[links[i]];', limit: 1003, results, entries: 4, between });
  expect(runs.map(({ committed }) => committed)).toEqual([1003, 1003, 40, 40]);
});

test("every Math function is the engine's own", () => {
  const calls = [...HOST_MATH.map((name) => `Math.${name}(x)`), 'Math.atan2(x, 0.3)', 'x ** 1.7', '1.1 ** x'];
  const setup = `${DATA} const all = new Float64Array(${calls.length * 500});`;
  const stores = calls.map((call, at) => `all[i * ${calls.length} + ${at}] = ${call};`);
  const body = `const x = (a[i] - 40) / 17; ${stores.join('')}`;
  expect(runsOf({ setup, body, limit: 500, results: ['all'] })[0]!.committed).toBe(500);
});

test('tiled, unrolled and aligned loops reach the ends of views whose sizes nothing divides', () => {
  const setup = `const n = 139, view = (start) => Float64Array.from({ length: n * n + 9 }, (_, k) => (k % 31) / 7).subarray(start, start + n * n);
    const a = view(1), b = view(2), out = view(3), whole = new Float64Array(out.buffer);`;
  const product = `for (let j = 0; j < n; j++) {
    let sum = 0;
    for (let k = 0; k < n; k++) sum += a[i * n + k] * b[j * n + k];
    out[i * n + j] = sum;
  }`;
  const stencil = `for (let j = 0; j < n; j++) {
    out[i * n + j] = a[j] + a[j + 8] * a[j + 16];
    if (j > 0 && b[i * n + j] > 1) out[i * n + j] += b[i * n + j - 1];
  }`;
  for (const body of [product, stencil])
    expect(runsOf({ setup, body, limit: 'n', results: ['whole'] })[0]!.committed).toBe(139);
});

test('a loop that is entered again follows whatever has changed', async () => {
  const { loops } = await expectSerialResult(fixture('steps.mjs'), ['--engine', 'wasm', '--workers', '1']);
  expect(loops[0].engine).toBe('compiled');
});

describe('the C compiler', () => {
  /** Runs with a compiler that is this shell script, which finds its folder in `$HERE`. */
  function withCompiler(script: string) {
    const folder = folderWith({ cc: `#!/bin/sh\n${script}\n` });
    chmodSync(join(folder, 'cc'), 0o755);
    const cache = join(folder, 'the café cache');
    const env = { PARFOR_CC: join(folder, 'cc'), PARFOR_CACHE: cache, HERE: folder };
    const run = async (...flags: string[]) => {
      const report = join(folder, 'report.json');
      const { stdout, stderr } = await runParfor(['run', '--report', report, ...flags, fixture('long.mjs')], { env });
      return { stdout, stderr, tier: JSON.parse(readFileSync(report, 'utf8')).loops[0].tier as string };
    };
    const cached = (ending: string): string[] =>
      readdirSync(cache).flatMap((name) => (name.endsWith(ending) ? [join(cache, name)] : []));
    return { folder, env, run, cached };
  }

  test('is not waited for, sees none of the program, and serves the next run unless its work is damaged', async () => {
    const { folder, run, cached } = withCompiler(
      'echo "$@" >"$HERE/seen.$$"; while [ -e "$HERE/cc" ] && [ ! -e "$HERE/go" ]; do sleep 0.1; done; tee -a "$HERE/seen.$$" | cc "$@"',
    );
    const first = await run();
    expect(first).toMatchObject({ tier: 'wasm', stderr: '' });
    writeFileSync(join(folder, 'go'), '');
    await vi.waitFor(() => expect(cached('.sum')).toHaveLength(2), { timeout: 100_000 });
    const seen = readdirSync(folder).filter((name) => name.startsWith('seen'));
    expect(seen).toHaveLength(2);
    for (const name of seen) expect(readFileSync(join(folder, name), 'utf8')).not.toMatch(/\b(steps|fill|long\.mjs)\b/);
    expect(await run()).toEqual({ ...first, tier: 'native' });

    for (const library of cached('.so')) writeFileSync(library, readFileSync(library).fill(0xcc, 4096, 8192));
    expect(await run('--engine', 'native')).toEqual({ ...first, tier: 'native' });
  });

  test('that fails leaves the loop to WebAssembly, with a warning if native was asked for', async () => {
    const { run } = withCompiler('echo "fatal error: no pthread.h" >&2; exit 1');
    const { tier, stderr } = await run('--engine', 'native');
    expect(tier).toBe('wasm');
    expect(stderr).toMatch(/no-native-kernel[^]*no pthread\.h/);
  });
});

test('the threads sleep after a loop, and Ctrl-C stops one', async () => {
  const command = ['run', '--engine', 'native', '--workers', '2', fixture('long.mjs')];
  expect((await runParfor([...command, 'pause'], { timeoutMs: 60_000 })).status).toBe(0);
  const child = spawn(process.execPath, [PARFOR, ...command, 'endless']);
  await once(child.stdout, 'data');
  await new Promise((resume) => setTimeout(resume, 200));
  child.kill('SIGINT');
  expect((await once(child, 'exit'))[1]).toBe('SIGINT');
});
