import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { BACKENDS, isRunning, SIX, usePool } from './support.js';

const { write, run, printedBy } = usePool();
const PATIENTLY = { timeout: 60_000, interval: 20 };

/** Starts a program in a process group of its own, and waits until both of its workers are in a chunk. */
async function busyProgram(backend: string, { before = '', chunk = 'for (;;);', finish = 'finish' } = {}) {
  const job = `start((index) => { once('pid ' + process.pid + ' ' + index); ${chunk} }, { iterations: 2 })`;
  const cwd = write(`${before}; print(await ${finish}(${job}));`);
  const program = spawn(process.execPath, ['main.cjs'], {
    cwd,
    env: { ...process.env, BACKEND: backend },
    detached: true,
  });
  const pids = () => readdirSync(cwd).flatMap((name) => (name.startsWith('pid ') ? Number(name.split(' ')[1]) : []));
  let output = '';
  for (const stream of [program.stdout, program.stderr]) stream.on('data', (bytes) => (output += bytes));
  const ended = once(program, 'close').then(([code, signal]) => ({ status: code ?? signal, output }));
  onTestFinished(() => {
    for (const pid of [program.pid!, ...pids()].filter(isRunning)) process.kill(pid, 'SIGKILL');
  });
  await expect.poll(pids, PATIENTLY).toHaveLength(2);
  return { pid: program.pid!, workers: pids(), ended };
}

describe.each(BACKENDS)('on %s', (backend) => {
  test('the program exits by itself, with workers starting or a job unread', async () => {
    expect(await printedBy(backend, `pool.warm('task'); print('warm');`)).toBe('warm');
    const source = `pool.waitForWorkersSync(2, 60_000); start(() => { for (;;); }).nextSync(50); print('left');`;
    expect(await printedBy(backend, source)).toBe('left');
  });

  test("the exit code is the program's own", async () => {
    const { status, stderr } = await run(
      backend,
      `finish(start(() => setInterval(() => {}, 10) && 0)); process.exit(5);`,
    );
    expect({ status, stderr }).toEqual({ status: 5, stderr: '' });
  });

  test.each([
    ['Ctrl-C', 'SIGINT', -1],
    ['kill -9', 'SIGKILL', 1],
  ])('%s ends a blocked program and leaves no worker', async (_, signal, sign) => {
    const { pid, workers, ended } = await busyProgram(backend);
    process.kill(sign * pid, signal);
    expect(await ended).toEqual({ status: signal, output: '' });
    await expect.poll(() => workers.filter(isRunning), PATIENTLY).toEqual([]);
  });

  test.each(['SIGINT', 'SIGTERM'])('a program that handles a %s to its group finishes its job', async (signal) => {
    const { pid, ended } = await busyProgram(backend, {
      before: `process.on('${signal}', () => require('node:fs').mkdirSync('handled'))`,
      chunk: `while (!fs.existsSync('handled')); return index;`,
      finish: 'finishAsync',
    });
    process.kill(-pid, signal);
    const retries = backend === 'processes' && signal === 'SIGTERM' ? 2 : 0;
    expect(await ended).toEqual({ status: 0, output: `{"values":[0,1],"retries":${retries}}\n` });
  });

  test("a pool works inside the user's Worker, and ends with it", async () => {
    const printed = await printedBy(
      backend,
      `const { Worker, isMainThread, parentPort } = require('node:worker_threads');
       if (isMainThread) {
         const worker = new Worker(__filename, { resourceLimits: { maxOldGenerationSizeMb: 200 } });
         return worker.on('message', (values) => worker.on('exit', (code) => print([values, code])));
       }
       parentPort.postMessage(finish(start((index) => (index === 2 && once('death') ? process.exit() : index))).values);`,
    );
    expect(printed).toEqual([SIX, 0]);
  });
});

test("terminating the user's Worker in the middle of a job ends its worker processes", async () => {
  const { pid, workers, ended } = await busyProgram('processes', {
    before: `const { Worker, isMainThread } = require('node:worker_threads');
      if (isMainThread) {
        const worker = new Worker(__filename);
        setInterval(() => {}, 1000);
        return process.on('SIGUSR2', () => worker.terminate());
      }`,
  });
  process.kill(pid, 'SIGUSR2');
  await expect.poll(() => workers.filter(isRunning), PATIENTLY).toEqual([]);
  process.kill(pid, 'SIGTERM');
  expect(await ended).toEqual({ status: 'SIGTERM', output: '' });
});

describe('a worker thread that is stuck in native code', () => {
  const STUCK = `const job = start(() => once('stuck') && require('node:crypto').pbkdf2Sync('a', 'b', 2e9, 8, 'sha256'), { iterations: 1 });
    while (!require('node:fs').existsSync('stuck')) job.nextSync(5);
    job.nextSync(50);
    process.on('exit', (code) => print(code));`;

  test.each([
    { ending: 'job.cancel(); job.nextSync(0); process.exitCode = 4;', status: 4, stderr: /^$/ },
    { ending: `throw new RangeError('fatal');`, status: 1, stderr: /RangeError: fatal/ },
  ])('does not hold up the exit after: $ending', async ({ ending, status, stderr }) => {
    expect(await run('threads', STUCK + ending)).toMatchObject({
      status,
      stdout: `${status}\n`,
      stderr: expect.stringMatching(stderr),
    });
  });
});
