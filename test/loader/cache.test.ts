// The cache only ever saves time.
import { chmodSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, runParfor } from '../support/programs.js';

const PROGRAM = "console.log('fresh' as string);";

function project() {
  const cwd = folderWith({ 'main.ts': PROGRAM });
  const cache = join(cwd, 'cache');
  return {
    cache,
    entries: (pattern = /^[\da-f]{64}$/) =>
      readdirSync(cache).flatMap((name) => (pattern.test(name) ? [join(cache, name)] : [])),
    async print(env = {}) {
      const options = { cwd, env: { PARFOR_CACHE: cache, TMPDIR: cwd, ...env } };
      const run = await runParfor(['run', '--quiet', 'main.ts'], options);
      expect(run).toMatchObject({ stderr: '', status: 0 });
      return run.stdout.trim();
    },
  };
}

test('a second run takes its code from the cache, unless others may write to the folder', async () => {
  const { cache, entries, print } = project();
  const inodes = () => entries().map((entry) => statSync(entry).ino);
  expect(await print()).toBe('fresh');
  expect(statSync(cache).mode & 0o777).toBe(0o700);
  const first = inodes();
  expect(entries(/^code-main/)).toHaveLength(1);
  await print();
  expect(inodes()).toEqual(first);
  for (const entry of entries(/./)) rmSync(entry);
  chmodSync(cache, 0o777);
  expect(await print()).toBe('fresh');
  expect(readdirSync(cache)).toEqual([]);
});

test.each([
  ['cut short', (bytes: Buffer) => bytes.subarray(0, bytes.length >> 1)],
  ['zeroed in the middle', (bytes: Buffer) => bytes.fill(0, bytes.length >> 2, bytes.length >> 1)],
  ['changed', (bytes: Buffer) => Buffer.from(bytes.toString('latin1').replace(/fresh|parfor/, 'wrong'), 'latin1')],
])('code and bytecode that were %s are made again', async (_, damage) => {
  const { entries, print } = project();
  await print();
  const damaged = entries(/^([\da-f]{64}|code-.*)$/).flatMap((entry) => {
    const whole = readFileSync(entry);
    writeFileSync(entry, damage(Buffer.from(whole)));
    return whole.equals(readFileSync(entry)) ? [] : [{ entry, bytes: readFileSync(entry) }];
  });
  expect(damaged.length).toBeGreaterThan(1);
  expect(await print()).toBe('fresh');
  expect(damaged.filter(({ entry, bytes }) => bytes.equals(readFileSync(entry)))).toEqual([]);
});

test('a program runs where the folder cannot be made', async () => {
  expect(await project().print({ PARFOR_CACHE: 'main.ts/cache' })).toBe('fresh');
});
