// Files as the first release wrote or read them. The samples are never edited: a new version gets new ones.
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { generate } from 'selfsigned';
import { expect, test } from 'vitest';
import { readConfig } from '../../src/cluster/config.js';
import { folderWith, ROOT, runParfor } from '../support/programs.js';
import { clusterTest, freePorts } from './support.js';

const SAMPLES = join(ROOT, 'test/fixtures/stored');

test("an agent's config of version 1", () => {
  const worker = join(SAMPLES, 'count.worker.cjs');
  expect(readConfig(join(SAMPLES, 'agent-config.v1.json'))).toEqual({
    onlyDeployed: true,
    cacheBytes: 64 * 2 ** 20,
    tasks: new Map([['example.count', { initArgs: ['/data/index'], worker }]]),
  });
});

test('a declaration of version 1, with and without saying so; a later version is refused', async () => {
  const text = readFileSync(join(SAMPLES, 'count.v1.par'), 'utf8');
  const cwd = folderWith({ 'said/count.par': `version 1;\n${text}`, 'later.par': '\nversion 2;\nnew syntax' });
  cpSync(join(SAMPLES, 'count.v1.par'), join(cwd, 'count.par'));
  const [known, later] = await Promise.all([
    runParfor(['gen', 'count.par', 'said/count.par'], { cwd }),
    runParfor(['gen', 'later.par'], { cwd }),
  ]);
  expect(known).toMatchObject({ stderr: '', status: 0 });
  expect(readFileSync(join(cwd, 'said/count.gen.ts'), 'utf8')).toBe(readFileSync(join(cwd, 'count.gen.ts'), 'utf8'));
  expect(later).toMatchObject({ status: 2, stderr: expect.stringMatching(/later\.par:2 [^]*reads version 1/) });
});

clusterTest("a cluster's folder of version 1 keeps its URL", async (site) => {
  // The first release made its certificates with this package.
  const made = await generate([{ name: 'commonName', value: 'parfor' }], { keyType: 'ec', algorithm: 'sha256' });
  const [port] = await freePorts(1);
  const sample = JSON.parse(readFileSync(join(SAMPLES, 'cluster.v1.json'), 'utf8'));
  site.write('cluster/cluster.json', JSON.stringify({ ...sample, certificate: made.cert, key: made.private, port }));
  await site.up();
  const pin = Buffer.from(made.cert.replace(/-.*-|\s/g, ''), 'base64').toString('base64url');
  expect(site.url).toBe(`tls://sample-token@127.0.0.1:${port}?pin=${pin}`);
  expect(await site.nodes()).toEqual([]);
});
