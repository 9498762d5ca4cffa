import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import type { TraceFile } from '../../src/report/events.js';
import { BACKENDS, SIX, usePool } from './support.js';

const { run, printedBy } = usePool();

describe.each(BACKENDS)('on %s', (backend) => {
  test('every schedule gives each iteration once and in order, blocking or not', async () => {
    const runs = await printedBy(
      backend,
      `const list = (first, { end }) => Array.from({ length: end - first }, (_, index) => first + index);
       const jobs = () => ['auto', 'static', 'gss', 'factoring', 'tss', 'qss', 'dynamic,size=7']
         .map((schedule) => start(list, { schedule, iterations: 500 }));
       const runs = [...jobs().map(finish), ...(await Promise.all(jobs().map(finishAsync)))];
       print(runs.map(({ values }) => values.flat()));`,
    );
    expect(runs).toEqual(Array(14).fill([...Array(500).keys()]));
  });

  test('two chunks run at the same time', async () => {
    const { values } = await printedBy(
      backend,
      `print(finish(start((index) => {
         once('arrived ' + index);
         while (!fs.existsSync('arrived ' + (1 - index)));
         return index;
       }, { iterations: 2 })));`,
    );
    expect(values).toEqual([0, 1]);
  });

  test('shared memory is shared only where the pool says so', async () => {
    const printed = await printedBy(
      backend,
      `const data = new Int32Array(new SharedArrayBuffer(4)).fill(7);
       const { values } = finish(start((_, { data }) => data[0]++, { data, iterations: 1 }));
       print([values, pool.sharesMemory, data[0]]);`,
    );
    expect(printed).toEqual(backend === 'threads' ? [[7], true, 8] : [[7], false, 7]);
  });

  test('large inputs and results arrive whole', async () => {
    const printed = await printedBy(
      backend,
      `const numbers = Float64Array.from({ length: 2e6 }, (_, index) => index / 3);
       const options = { iterations: 3, data: numbers, inputFor: () => ({ input: numbers }) };
       const { values } = finish(start((_, { data, input }) => data.map((x, index) => x + input[index]), options));
       print(values.map((sums) => sums.length === 2e6 && sums.every((sum, index) => sum === 2 * numbers[index])));`,
    );
    expect(printed).toEqual([true, true, true]);
  });

  test('what cannot be cloned fails its job, and the next job runs', async () => {
    const printed = await printedBy(
      backend,
      `const jobs = [
         start(() => 1, { data: () => {} }),
         start(() => 1, { inputFor: () => ({ input: Symbol() }) }),
         start(() => () => {}),
       ];
       print([...jobs.map((job) => finish(job).failure.reason), finish(start((index) => index)).values]);`,
    );
    expect(printed).toEqual(['input', 'input', 'threw', SIX]);
  });

  test('what a chunk prints comes before its result', async () => {
    const { stdout, stderr } = await run(
      backend,
      `finish(start(() => { console.log('out é'); console.error('err'); }, { iterations: 1 }));
       console.log('after');`,
    );
    expect({ stdout, stderr }).toEqual({ stdout: 'out é\nafter\n', stderr: 'err\n' });
  });

  test('workers follow the program into another folder', async () => {
    const source = `pool.waitForWorkersSync(2, 60_000);
      process.chdir('inner');
      print(finish(start(() => fs.readFileSync('name', 'utf8'), { iterations: 2 })).values);`;
    const files = { name: 'outer', 'inner/name': 'inner' };
    expect(await printedBy(backend, source, { files })).toEqual(['inner', 'inner']);
  });

  test('a larger pool adds to the workers of a smaller one', async () => {
    const printed = await printedBy(
      backend,
      `const larger = poolFor({ backend: process.env.BACKEND, workers: 3 });
       pool.waitForWorkersSync(2, 60_000);
       await larger.waitForWorkers(3, 60_000);
       const job = start(() => 0, { iterations: 50 });
       finish(job);
       print([larger.workers().map(({ id }) => id).sort(), job.figures.workers]);`,
    );
    expect(printed).toEqual([[1, 2, 3], 2]);
  });

  test('the trace has each chunk, and a death with its re-execution', async () => {
    const { cwd } = await run(backend, `finish(start((index) => index === 2 && once('death') && process.exit(3)));`, {
      env: { PARFOR_TRACE: 'trace.json' },
    });
    const { traceEvents }: TraceFile = JSON.parse(readFileSync(join(cwd, 'trace.json'), 'utf8'));
    const named = (name: string) => traceEvents.filter((event) => event.name === name);
    expect(named('job start')).toMatchObject([{ pid: 0, args: { name: 'test', schedule: 'dynamic', backend } }]);
    expect(named('job end')).toMatchObject([{ args: { outcome: 'done', chunks: 6, retries: 1 } }]);
    expect(named('failure')).toMatchObject([{ args: { start: 2, end: 3, reason: 'died' } }]);
    expect(named('re-execution')).toMatchObject([{ args: { start: 2, end: 3, reason: 'retry' } }]);
    expect(named('worker lost')).toMatchObject([{ tid: named('failure')[0]!.tid }]);
    expect(['input received', 'chunk', 'result sent'].map((name) => named(name).length)).toEqual([6, 7, 6]);
    for (const { tid } of named('worker connected')) {
      const spans = traceEvents.flatMap((event) => (event.ph === 'X' && event.tid === tid ? [event] : []));
      spans
        .slice(1)
        .forEach(({ ts }, index) => expect(ts).toBeGreaterThanOrEqual(spans[index]!.ts + spans[index]!.dur));
    }
  });
});

test("a remote chunk's calls are answered by its back end's owner, and a local chunk has none", async () => {
  const printed = await printedBy(
    'processes',
    `const dist = require('node:path').join(module.children[0].path, 'dist');
     const { recordError } = require(dist + '/protocol/errors.js');
     const open = String(() => ({
       run({ end }, _input, { onMaster }) {
         if (!onMaster) return { end, value: 'local' };
         const read = (path) => onMaster({ call: 'readFileSync', args: [path] });
         try {
           read('missing');
         } catch ({ code }) {
           return { end, value: [code, read('big').length] };
         }
       },
     }));
     const values = [];
     const send = (worker, chunk, remote) =>
       backend.run(worker, { type: 'chunk', chunk, broadcast: 1, range: { start: 0, end: 1 }, remote });
     const backend = require(dist + '/backends/processes/index.js').startProcesses({ workers: 1 }, (event) => {
       const { type, worker, message } = event;
       if (type === 'joined') return send(worker.id, 1, true);
       if (message.type === 'ask') {
         let reply;
         try {
           reply = { value: require('node:fs')[message.call.call](...message.call.args) };
         } catch (error) {
           reply = { error: recordError(error) };
         }
         return backend.reply(worker, message.chunk, reply);
       }
       if (values.push(message.value) === 1) return send(worker, 2, false);
       print(values);
       backend.close();
     });
     backend.broadcast({ type: 'broadcast', broadcast: 1, kind: 'task', payload: { open } });`,
    { files: { big: 'x'.repeat(3e6) } },
  );
  expect(printed).toEqual([['ENOENT', 3e6], 'local']);
});

test('an answer that a worker repeats is not taken for that of its next chunk', async () => {
  const printed = await printedBy(
    'threads',
    `print(finish(start((index) => {
       const { port } = require('node:worker_threads').workerData;
       port.postMessage = (message) => {
         MessagePort.prototype.postMessage.call(port, message);
         MessagePort.prototype.postMessage.call(port, message);
       };
       return index;
     }, { iterations: 50 })));`,
  );
  expect(printed).toEqual({ values: [...Array(50).keys()], retries: 0 });
});
