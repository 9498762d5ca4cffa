import { describe, expect, test } from 'vitest';
import { BACKENDS, SIX, usePool } from './support.js';

const { printedBy } = usePool();

/** A job of six iterations, of which the third does this on its first attempt. */
function firstAttempt(mishap: string, options = '{}') {
  return `start(async (index) => { if (index === 2 && once('mishap')) { ${mishap} } return index; }, ${options})`;
}

const FILL_HEAP = 'for (const kept = []; ; ) kept.push(Array.from({ length: 1000 }, () => ({})));';

describe.each(BACKENDS)('on %s', (backend) => {
  test.each([
    ['exits', 'process.exit(0);', 'finish'],
    ['throws in a timer', `await new Promise(() => setTimeout(() => { throw new Error('late'); }));`, 'finishAsync'],
  ])('the chunk of a worker that %s runs again', async (_, mishap, finish) => {
    const printed = await printedBy(backend, `print(await ${finish}(${firstAttempt(mishap)}));`);
    expect(printed).toEqual({ values: SIX, retries: 1 });
  });

  test("a worker that fills its heap dies alone, within the program's limit", async () => {
    const source = `print(finish(${firstAttempt(FILL_HEAP, '{ retries: 0 }')}));`;
    const { values, failure } = await printedBy(backend, source, { flags: ['--max-old-space-size=48'] });
    expect(values).toEqual([0, 1]);
    expect(failure).toMatchObject({ reason: 'died', message: expect.stringMatching(/out of memory/) });
  });

  test('a range that kills every worker fails after the results before it, and the pool recovers', async () => {
    const printed = await printedBy(
      backend,
      `const failed = finish(start((index) => (index === 2 ? process.exit(9) : index), { retries: 2 }));
       print([failed, finish(start((index) => index)).values, pool.waitForWorkersSync(2, 60_000)]);`,
    );
    const message = expect.stringMatching(/\[2, 3\) lost its worker \(3 attempts on local\).*code 9/);
    expect(printed).toMatchObject([{ values: [0, 1], failure: { reason: 'died', message } }, SIX, 2]);
  });

  test.each([
    ['spins', 'for (;;);', 'finish'],
    ['never settles', 'await new Promise(() => {});', 'finishAsync'],
  ])('a chunk that %s is raced, and its worker replaced', async (_, mishap, finish) => {
    const printed = await printedBy(
      backend,
      `pool.waitForWorkersSync(2, 60_000);
       const { values } = await ${finish}(${firstAttempt(mishap, '{ race: true, retries: 0 }')});
       while (!pool.workers().some(({ id }) => id > 2)) await new Promise((wake) => setTimeout(wake, 20));
       print([values, pool.workers().length <= 2]);`,
    );
    expect(printed).toEqual([SIX, true]);
  });

  test('a chunk that always overruns its timeout fails', async () => {
    const source = `print(finish(start(() => { for (;;); }, { iterations: 1, timeoutMs: 50 })));`;
    expect(await printedBy(backend, source)).toMatchObject({ retries: 1, failure: { reason: 'timeout' } });
  });

  test('a cancel reaches a chunk that computes, and its result is not taken for the next job', async () => {
    const printed = await printedBy(
      backend,
      `const { existsSync, rmSync } = require('node:fs');
       const ids = () => String(pool.workers().map(({ id }) => id));
       let job, values;
       // On a busy machine a worker may be replaced before it has heard the cancel.
       for (let tries = 0; tries < 20 && !existsSync('told'); tries++) {
         rmSync('running', { recursive: true, force: true });
         pool.waitForWorkersSync(2, 60_000);
         const before = ids();
         job = start((index, { cancelled }) => {
           once('running');
           while (!cancelled());
           once('told');
           return 'stale';
         }, { iterations: 1 });
         while (!existsSync('running')) job.nextSync(5);
         job.cancel();
         ({ values } = finish(start((index) => index)));
         while (!existsSync('told') && ids() === before) await new Promise((wake) => setTimeout(wake, 5));
       }
       print([existsSync('told'), job.nextSync(0), values]);`,
    );
    expect(printed).toEqual([true, { type: 'end' }, SIX]);
  });

  test('a worker that answers a cancelled chunk is given work again', async () => {
    const printed = await printedBy(
      backend,
      `const values = [];
       for (let round = 0; round < 6; round++) {
         pool.waitForWorkersSync(2, 60_000);
         start((index, { cancelled }) => { while (!cancelled()); }, { iterations: 2 }).cancel();
         values.push(finish(start((index) => index)).values);
       }
       print(values);`,
    );
    expect(printed).toEqual(Array(6).fill(SIX));
  });

  test('workers that die at random lose and repeat nothing', async () => {
    const { values, retries } = await printedBy(
      backend,
      `print(finish(start((index) => {
         if (index % 50 === 7 && once('death ' + index)) setTimeout(() => process.exit(1), Math.random() * 3);
         if (index === 200 && once('sure death')) process.exit(1);
         return index;
       }, { iterations: 300, retries: 20 })));`,
    );
    expect(values).toEqual([...Array(300).keys()]);
    expect(retries).toBeGreaterThan(0);
  });
});

test('a thread is not killed for a cancel that comes while it opens its job', async () => {
  const printed = await printedBy(
    'threads',
    `const slow = pool.broadcast('task', { open: "() => { require('node:fs').mkdirSync('opening'); for (const until = Date.now() + 700; Date.now() < until; ); return {}; }" });
     const job = start(() => {}, { iterations: 1 });
     finish(job);
     const opening = pool.start({ ...job.options, broadcast: slow });
     while (!require('node:fs').existsSync('opening')) opening.nextSync(5);
     opening.cancel();
     await new Promise((wake) => setTimeout(wake, 500));
     print(pool.workers().map(({ id }) => id));`,
  );
  expect(printed).toEqual([1, 2]);
});

describe('a worker process', () => {
  test.each([
    ['is killed', `process.kill(process.pid, 'SIGKILL'); for (;;);`],
    ['aborts', 'process.abort();'],
  ])('that %s has its chunk run again', async (_, mishap) => {
    expect(await printedBy('processes', `print(finish(${firstAttempt(mishap)}));`)).toEqual({
      values: SIX,
      retries: 1,
    });
  });

  test('that is frozen is raced', async () => {
    const job = firstAttempt(`process.kill(process.pid, 'SIGSTOP');`, '{ race: true }');
    expect((await printedBy('processes', `print(finish(${job}));`)).values).toEqual(SIX);
  });

  test('that cannot start fails the job with the reason', async () => {
    const source = `require('node:fs').writeFileSync('bad.cnf', 'nodejs_conf = [');
      process.execArgv.push('--openssl-config=bad.cnf');
      print(finish(start(() => 1)));`;
    const { failure } = await printedBy('processes', source);
    expect(failure).toMatchObject({ reason: 'unavailable', message: expect.stringMatching(/OpenSSL/) });
  });
});
