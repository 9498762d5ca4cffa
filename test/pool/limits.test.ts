import { describe, expect, test } from 'vitest';
import { defaultWorkers, MemoryLimits } from '../../src/backends/capacity.js';
import { runCommand } from '../support/programs.js';
import { BACKENDS, usePool } from './support.js';

const { write, printedBy } = usePool();

describe.each(BACKENDS)('on %s', (backend) => {
  const HEAPS = `const limit = () => require('node:v8').getHeapStatistics().heap_size_limit / 2 ** 20;
    print([limit(), ...finish(start(limit, { iterations: 1 })).values]);`;

  test.each([
    ['flags', { flags: ['--max-old-space-size=300', '--max-semi-space-size=8', '--expose-gc'] }],
    ['NODE_OPTIONS', { env: { NODE_OPTIONS: '--max_old_space_size=300' } }],
  ])("a worker's heap is the size that %s gave the main thread", async (_, setting) => {
    const [main, worker] = await printedBy(backend, HEAPS, setting);
    expect(main).toBeLessThan(600);
    expect(worker).toBe(main);
  });

  test("a worker has the program's conditions and environment, but not its preloads", async () => {
    const files = {
      'package.json': '{ "imports": { "#flavour": { "mint": "./mint.cjs" } } }',
      'mint.cjs': `module.exports = 'mint';`,
      'preload.cjs': `require('node:fs').appendFileSync('preloads', 'x');`,
    };
    const printed = await printedBy(
      backend,
      `const { values } = finish(start(() => [
         require('node:module').createRequire(process.cwd() + '/main.cjs')('#flavour'),
         process.env.NODE_OPTIONS,
       ], { iterations: 1 }));
       print([...values[0], require('node:fs').readFileSync('preloads', 'utf8')]);`,
      { files, flags: ['-C', 'mint', '-r', './preload.cjs'], env: { NODE_OPTIONS: '--require ./preload.cjs' } },
    );
    expect(printed).toEqual(['mint', '--require ./preload.cjs', 'x']);
  });

  test.each([[[]], [['--stack-size=2000']]])(
    "with flags %j a worker's stack is as deep as the main thread's",
    async (flags) => {
      const [main, worker] = await printedBy(
        backend,
        `const depth = () => {
         let reached = 0;
         const dive = () => { reached++; dive(); };
         try { dive(); } catch {}
         return reached;
       };
       print([depth(), ...finish(start(depth, { iterations: 1 })).values]);`,
        { flags },
      );
      expect(worker / main).toBeGreaterThan(0.75);
      expect(worker / main).toBeLessThan(1.25);
    },
  );
});

describe('the default number of workers', () => {
  const on = (files: Record<string, string>, memoryMb = 64_000) =>
    defaultWorkers({ cores: 16, memoryMb, read: (path) => files[path] });
  const v2 = (limits: Record<string, string>) => ({
    '/proc/self/cgroup': '0::/pod/app\n',
    ...Object.fromEntries(Object.entries(limits).map(([group, text]) => [`/sys/fs/cgroup${group}/cpu.max`, text])),
  });
  const v1 = (quota: number) => ({
    '/proc/self/cgroup': '5:memory:/docker/1\n4:cpu,cpuacct:/docker/1\n0::/\n',
    '/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us': `${quota}\n`,
    '/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us': '100000\n',
  });

  test.each([
    ['no control groups', {}, 16],
    ['no quota', v2({ '/pod/app': 'max 100000\n' }), 16],
    ['a quota', v2({ '/pod/app': '400000 100000\n' }), 4],
    ['a tighter quota on the parent', v2({ '/pod/app': '400000 100000\n', '/pod': '150000 50000\n' }), 3],
    ['a tenth of a core', v2({ '': '10000 100000\n' }), 1],
    ['a version 1 quota, seen from inside the container', v1(200_000), 2],
    ['no version 1 quota', v1(-1), 16],
  ])('with %s', (_, files, workers) => {
    expect(on(files)).toBe(workers);
  });

  test('leaves memory for the main thread', () => {
    expect([on({}, 512), on({}, 100)]).toEqual([3, 1]);
  });

  test("follows a parent's memory limit", () => {
    expect(on({ ...v2({}), '/sys/fs/cgroup/pod/memory.max': `${512 * 2 ** 20}\n` })).toBe(3);
  });

  test.runIf(process.platform === 'linux')('follows CPU affinity, on Linux', async () => {
    const cwd = write('print(poolFor({}).size);');
    const { stdout: mine } = await runCommand('taskset', ['-cp', String(process.pid)]);
    const core = /: (\d+)/.exec(mine)![1]!;
    expect((await runCommand('taskset', ['-c', core, process.execPath, 'main.cjs'], { cwd })).stdout).toBe('1\n');
  });
});

describe('the memory that is left', () => {
  const MB = 2 ** 20;
  const freeMb = (files: Record<string, string>) =>
    new MemoryLimits({ cores: 1, memoryMb: 64_000, read: (path) => files[path] }).freeBytes() / MB;

  test('is the least under any limit, and cached files do not count', () => {
    const unified = {
      '/proc/self/cgroup': '0::/pod/app\n',
      '/sys/fs/cgroup/pod/app/memory.max': 'max\n',
      '/sys/fs/cgroup/pod/memory.max': `${1000 * MB}\n`,
      '/sys/fs/cgroup/pod/memory.current': `${900 * MB}\n`,
      '/sys/fs/cgroup/pod/memory.stat': `anon 5\ninactive_file ${200 * MB}\nactive_file ${50 * MB}\n`,
    };
    const version1 = {
      '/proc/self/cgroup': '5:memory:/docker/1\n',
      '/sys/fs/cgroup/memory/docker/1/memory.limit_in_bytes': '9223372036854771712\n',
      '/sys/fs/cgroup/memory/memory.limit_in_bytes': `${300 * MB}\n`,
      '/sys/fs/cgroup/memory/memory.usage_in_bytes': `${200 * MB}\n`,
      '/sys/fs/cgroup/memory/memory.stat': `inactive_file 1\ntotal_inactive_file ${20 * MB}\n`,
    };
    const addresses = {
      '/proc/self/limits': `Max stack size  8  unlimited\nMax address space  ${800 * MB}  unlimited  bytes\n`,
      '/proc/self/status': `VmPeak:\t 999999 kB\nVmSize:\t ${700 * 1024} kB\n`,
    };
    expect([{}, unified, version1, { ...unified, ...addresses }].map(freeMb)).toEqual([Infinity, 350, 120, 100]);
  });

  test.runIf(process.platform === 'linux')('goes back to a program that comes close to its limit', async () => {
    const cwd =
      write(`const { memoryLimits } = require(Object.keys(require.cache).find((file) => file.endsWith('capacity.js')));
      const { values } = finish(start((index) => index, { iterations: 2 }));
      const kept = [];
      while (memoryLimits().freeBytes() > 40 * 2 ** 20 && !pool.error) kept.push(Buffer.allocUnsafe(2 ** 24));
      while (!pool.error) await new Promise((wake) => setTimeout(wake, 10));
      print([values, pool.error.message]);`);
    const run = await runCommand('sh', ['-c', 'ulimit -v 5000000 && exec "$0" main.cjs', process.execPath], { cwd });
    expect(JSON.parse(run.stdout), run.stderr).toEqual([[0, 1], expect.stringContaining('memory limit')]);
  });
});
