import { test } from 'vitest';
import { expectSamples, SETTINGS, type Sample } from '../promise/support.js';
import { each } from './support.js';

const OWN_OBJECTS: Record<string, Sample> = {
  crypto: [
    'parallel',
    each(
      `const key = await crypto.subtle.importKey('raw', secret, { name: 'HMAC', hash: 'SHA-256' }, false, ['sign']);
      const signed = await crypto.subtle.sign('HMAC', key, Buffer.from('text' + i));
      const hashed = await webcrypto.subtle.digest('SHA-1', large);
      return [Buffer.from(signed).toString('hex'), new Uint8Array(hashed)[i % 20], crypto.randomUUID().length];`,
      `const [secret, large] = [Uint8Array.of(1, 2, 3), new Uint8Array(40_000).fill(7)];
      const { webcrypto } = await import('node:crypto');`,
    ),
  ],
  'random values stored into a captured array': [
    'parallel',
    `const rows = range(24).map(() => new Uint32Array(8));
    const { randomFillSync } = await import('node:crypto');
    // @parallel
    for (const row of rows) { crypto.getRandomValues(row.subarray(0, 4)); randomFillSync(row, 4); }
    show(rows.map((row) => [row.slice(0, 4).some(Boolean), row.slice(4).some(Boolean)]));`,
  ],
  'Blob, FormData and Response': [
    'parallel',
    each(`const form = new FormData();
      form.append('page', new Blob(['page ', Uint8Array.of(48 + i)], { type: 'text/plain' }), 'page.txt');
      const response = Response.json({ i }, { status: 201, headers: { 'x-page': i } });
      return [await form.get('page').text(), response.status, [...response.headers], await response.json(), response instanceof Response];`),
  ],
  'events and signals': [
    'parallel',
    each(
      `const [bell, controller, heard] = [new Bell(), new AbortController(), []];
      const hear = (event) => heard.push(event.detail ?? event.type);
      bell.addEventListener('ring', hear, { signal: controller.signal });
      controller.signal.onabort = hear;
      bell.ring(i);
      controller.abort();
      bell.ring(-i);
      try { controller.signal.throwIfAborted(); } catch (error) { heard.push(error.name, error instanceof DOMException); }
      return heard;`,
      `class Bell extends EventTarget { ring(detail) { this.dispatchEvent(new CustomEvent('ring', { detail })); } }`,
    ),
  ],
  streams: [
    'parallel',
    each(`let n = 0;
      const numbers = new ReadableStream({ pull(controller) { if (n < 3) controller.enqueue(i + n++); else controller.close(); } });
      const text = numbers.pipeThrough(new TransformStream({ transform(x, controller) { controller.enqueue(x + ';'); } }));
      const packed = text.pipeThrough(new TextEncoderStream()).pipeThrough(new CompressionStream('gzip'));
      const parts = [];
      for await (const part of packed) parts.push(part);
      return [zlib.gunzipSync(Buffer.concat(parts)).toString(), await new Response(new Blob([n]).stream()).text()];`),
  ],
};

const HAZARDS: Record<string, Sample> = {
  'a Blob of bytes that the iteration before has written': [
    'same',
    each(
      `rows[i + 1][0] = (await new Blob([rows[i]]).text()).charCodeAt(0) + 1; return rows[i][0];`,
      'const rows = range(25).map(() => Uint8Array.of(9));',
    ),
  ],
  'a stream that calls the program after its iteration': [
    'same',
    each(`new ReadableStream({ pull() { pulled.push(i); } }); return pulled.length;`, 'const pulled = [];') +
      'await new Promise(setImmediate); show(pulled);',
  ],
  'a pipe that is not awaited': [
    'same',
    each(
      `const packed = new Blob([await i]).stream().pipeThrough(new CompressionStream('gzip'));
      packed.pipeThrough(new TransformStream({ flush() { if (++ended === 24) finish(); } }, {}, { highWaterMark: 9 }));`,
      'let ended = 0, finish; const finished = new Promise((done) => (finish = done));',
    ) + 'await finished; show(ended);',
  ],
  'a listener that throws': [
    'same',
    each(
      `const target = new EventTarget();
      target.addEventListener('x', () => { if (i === 20) throw new Error('late'); });
      return target.dispatchEvent(new Event('x'));`,
      `process.once('uncaughtException', ({ message }) => show(message));`,
    ) + 'await new Promise(setImmediate);',
  ],
  'a DOMException that is kept': [
    /cannot-return/,
    `const errors = [];
    // @parallel
    for (let i = 0; i < 24; i++) errors[i] = new DOMException('part ' + i, 'TimeoutError');
    show(errors.map(({ name, code, message }) => [name, code, message]));`,
  ],
  'a captured signal': [
    'same',
    each(
      `if (i === 15) controller.abort(); return controller.signal.aborted;`,
      'const controller = new AbortController();',
    ),
  ],
  'a patched method of Response': [
    'same',
    each(
      `return await new Response('real').text();`,
      `const { text } = Response.prototype; Response.prototype.text = async () => 'mock';`,
    ) + 'Response.prototype.text = text;',
  ],
  'a clone of a large typed array': [
    'parallel',
    each(
      `const { copy } = structuredClone({ copy: template }); copy[i] += i; return copy.reduce((a, b) => a + b);`,
      'const template = new Float64Array(4096).fill(1);',
    ),
  ],
  'the order in which calls of fs.promises settle': [
    'parallel',
    each(
      `const order = [];
      const calls = [fs.promises.readFile('text').then(() => order.push('read')), fs.promises.stat('text').then(() => order.push('stat'))];
      for (const _ of range(20)) await null;
      order.push('microtasks');
      await Promise.all(calls);
      return order[0];`,
      `fs.writeFileSync('text', 'text');`,
    ),
  ],
  'a tick that waits for the first file': [
    'same',
    each(
      `await (i < 15 ? null : fs.promises.stat('.')); return state.ticked;`,
      'const state = {}; await null; process.nextTick(() => (state.ticked = true));',
    ),
  ],
  "the engine's error in a rejection handler": [
    'same',
    each(
      `return await (async () => shapes[i % 2].area())().catch(({ message }) => message);`,
      'const shapes = [{}, {}]; shapes[0].area = () => 1;',
    ),
  ],
  'a rejection that nothing handles': [
    'same',
    each(
      `if (i === 20) Promise.reject(i); return await i;`,
      `process.once('unhandledRejection', (reason) => show(reason));`,
    ) + 'await new Promise(setImmediate);',
  ],
  'an AsyncLocalStorage': [
    'same',
    `const storage = new (await import('node:async_hooks')).AsyncLocalStorage();
    await storage.run({ user: 'u' }, async () => { ${each(`return storage.getStore().user + await storage.run(i, async () => storage.getStore());`)} });
    storage.disable();`,
  ],
};

test("the web's classes work on workers, and give the serial result", async () => {
  await expectSamples({ ...OWN_OBJECTS, ...HAZARDS }, SETTINGS[0]!);
});
