import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Speller } from '../../examples/http-server/speller.js';
import { folderWith, ROOT, runNode } from '../support/programs.js';

const TEXT = 'The whale, the WHALE and the white whales; while a wheel made a café whole.';

test('the server answers many requests at once as the speller does, and ends by itself', async () => {
  const text = join(folderWith({ 'text.txt': TEXT }), 'text.txt');
  const server = spawn(process.execPath, ['--import', 'tsx', 'examples/http-server/server.ts', text, '0'], {
    cwd: ROOT,
  });
  onTestFinished(() => void server.kill('SIGKILL'));
  let stderr = '';
  server.stderr.on('data', (data) => (stderr += data));
  const closed = once(server, 'close');
  const [address] = await Promise.race([once(server.stdout, 'data'), closed]);
  expect(String(address), stderr).toMatch(/^http:\/\/127\.0\.0\.1:\d+\n$/);
  const get = async (path: string) => {
    const response = await fetch(String(address).trim() + path);
    return [response.status, await response.json()];
  };

  const words = Array.from({ length: 24 }, (_, index) => ['whal', 'Cafe', 'teh'][index % 3] + 'x'.repeat(index >> 2));
  const answers = await Promise.all(words.map((word) => get(`/suggest?word=${word}`)));
  expect(answers, stderr).toEqual(words.map((word) => [200, new Speller(TEXT).suggest(word)]));
  expect(answers[0]![1][0]).toEqual({ word: 'whale', edits: 1 });
  const others = await Promise.all(['/health', '/suggest', '/other'].map(get));
  expect(others.map(([status]) => status)).toEqual([200, 400, 404]);

  const load = await runNode(['--import', 'tsx', 'examples/http-server/load.ts', String(address).trim(), '0.3', '4'], {
    cwd: ROOT,
  });
  const answered = Number(/(\d+) × 200/.exec(load.stdout)?.[1]);
  expect(answered, load.stderr).toBeGreaterThan(0);
  expect((await get('/stats'))[1]).toMatchObject({ completed: words.length + answered, failed: 0, queued: 0 });

  server.kill('SIGTERM');
  expect([await closed, stderr]).toEqual([[0, null], '']);
});
