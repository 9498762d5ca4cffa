// Marked loops on a cluster, against the serial program.
import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import type { Report } from '../../src/report/report.js';
import { blocksOf } from '../docs/pages.js';
import { PARFOR, ROOT, runNode, type RunOptions } from '../support/programs.js';
import { clusterTest, until, type Site } from './support.js';

const SUM = `
const roots = new Float64Array(4000);
let total = 0;
// @parallel
for (let i = 0; i < roots.length; i++) {
  roots[i] = Math.pow(i, 0.37);
  total += roots[i];
}
console.log(total, roots[77]);`;

/** No iteration ends before the file `open` is there. */
const GATED = `
import { existsSync } from 'node:fs';
const pause = () => Array.from({ length: 1e5 }, (_, k) => k).length;
let total = 0;
// @parallel schedule(dynamic,size=1)
for (let i = 0; i < 8; i++) {
  while (!existsSync('open')) pause();
  total += 1 / (i + 1);
  console.log(i);
}
console.log(total);`;

const AMBIENT = `
import { readFileSync } from 'node:fs';
import { Shape } from 'shapes';
const shapes = Array.from({ length: 40 }, (_, i) => new Shape(i * 1000.5));
const lines = [];
// @parallel
for (const shape of shapes) {
  const place = [process.env.AGENT, process.env.WORD, readFileSync('note.txt', 'utf8')];
  lines.push([shape.area.toLocaleString(), new Date(shape.area).getHours(), ...place].join(' '));
}
console.log(lines.join('\\n'));`;

const fixture = (name: string) => readFileSync(join(ROOT, 'test/fixtures/cluster', name), 'utf8');
const JAVASCRIPT = { env: { PARFOR_NO_COMPILE: '1' } };

/** The first loop's report, after the output has been compared with a serial run's. */
async function runLoop(site: Site, source: string, options: RunOptions = {}) {
  const program = site.write('program.mjs', source);
  const flags = ['--force', '--cluster', site.cluster, '--report', 'report.json'];
  const master = site.start(process.execPath, [PARFOR, 'run', ...flags, program], options);
  expect(await master.status, master.stderr).toBe(0);
  expect(master.stdout).toBe((await runNode([program], { cwd: site.folder, ...options })).stdout);
  const { loops } = JSON.parse(readFileSync(join(site.folder, 'report.json'), 'utf8')) as Report;
  return { ...loops[0], loops, nodes: Object.keys(loops[0].networkMs), stderr: master.stderr };
}

async function agentsOf(site: Site, ...names: string[]) {
  await site.up();
  return Promise.all(names.map((name) => site.agent(name)));
}

const ranSerially = (loop: Report['loops'][number]) => loop.workerIterations * 2 < loop.iterations;
const allBusy = (site: Site) => until(async () => (await site.nodes()).every(({ busy }) => busy));

describe.concurrent('a marked loop on a cluster', () => {
  clusterTest('goes on serially when all agents are gone', async (site) => {
    const [agent] = await agentsOf(site, 'a');
    site.cluster = site.write('impatient', `${site.url}&patience=4`);
    const running = runLoop(site, GATED);
    await allBusy(site);
    await agent.kill('SIGKILL');
    site.write('open', '');
    expect(await running).toMatchObject({ workerIterations: 0, stderr: expect.stringMatching(/ran serially/) });
  });

  clusterTest("commits a killed agent's chunk once, from another", async (site) => {
    const [agent] = await agentsOf(site, 'a', 'b');
    const running = runLoop(site, GATED);
    await allBusy(site);
    await agent.kill('SIGKILL');
    site.write('open', '');
    const loop = await running;
    expect(loop).toMatchObject({ workerIterations: 8, nodes: ['b'] });
    expect(loop.retries).toBeGreaterThan(0);
  });

  clusterTest("sees the master's packages, files, environment, time zone and locale", async (site) => {
    await site.up();
    await site.agent('a', { env: { TZ: 'America/Lima', LC_ALL: 'en_US.UTF-8', WORD: 'theirs' } });
    site.write('note.txt', 'é');
    const shape = 'class { #side; constructor(side) { this.#side = side; } get area() { return this.#side ** 2; } }';
    site.write('node_modules/shapes/index.js', `exports.Shape = ${shape};`);
    const env = { TZ: 'Asia/Tokyo', LC_ALL: 'de_DE.UTF-8', WORD: 'ours' };
    expect(await runLoop(site, AMBIENT, { env })).toMatchObject({ workerIterations: 40, nodes: ['a'] });
  });

  clusterTest("sends an array's slices only to the node that needs them", async (site) => {
    await site.up();
    const cables = [await site.cable(), await site.cable()];
    await Promise.all(cables.map(({ url }, index) => site.agent(`agent${index}`, { cluster: url })));
    const { loops } = await runLoop(site, fixture('slices.mjs'), JAVASCRIPT);
    expect(loops.filter(ranSerially)).toEqual([]);
    // Each of the loops reads 2 MB.
    expect(Math.round((cables[0].fromServer + cables[1].fromServer) / 2e6)).toBe(loops.length);
  });

  clusterTest('shares a static schedule among all agents, though it starts before they are greeted', async (site) => {
    await agentsOf(site, 'a', 'b');
    const loop = await runLoop(site, SUM.replace('@parallel', '@parallel schedule(static)'));
    expect(loop).toMatchObject({ chunks: 2, workerIterations: 4000 });
  });

  clusterTest('gives the serial result where an array only seems to be used in slices', async (site) => {
    await agentsOf(site, 'a', 'b');
    const { loops } = await runLoop(site, fixture('slice-hazards.mjs'), JAVASCRIPT);
    expect(loops.filter(ranSerially)).toEqual([]);
  });

  clusterTest('leaves out agents with another V8 or other last bits, and says so', async (site) => {
    await site.up();
    const pretences = {
      engine: "Object.defineProperty(process.versions, 'v8', { value: '99.1' });",
      bits: 'const { pow } = Math; Math.pow = (x, y) => pow(x, y) * (x > 100 && x < 101 ? 1 + 2 ** -52 : 1);',
    };
    const others = Object.entries(pretences).map(([name, code]) =>
      site.agent(name, { nodeFlags: ['--require', site.write(`${name}.cjs`, code)] }),
    );
    await Promise.all([...others, site.agent('same')]);
    const loop = await runLoop(site, SUM);
    expect(loop).toMatchObject({ workerIterations: 4000, nodes: ['same'] });
    expect(loop.stderr).toMatch(/engine is left out: it has V8 99\.1/);
    expect(loop.stderr).toMatch(/bits is left out: it has .* Math results [\da-f]{8}/);
  });

  clusterTest('runs as the manual shows', async (site) => {
    for (const { file, text } of blocksOf('docs/cluster.md')) if (file) site.write(file, text);
    chmodSync(site.write('bin/parfor', '#!/bin/sh\nexec "$NODE" "$COMMAND" "$@"\n'), 0o755);
    const env = { NODE: process.execPath, COMMAND: PARFOR };
    const shell = site.start('sh', ['-ec', 'PATH="$PWD/bin:$PATH"; . ./try.sh'], { env });
    expect(await shell.status, shell.stderr).toBe(0);
    expect(shell.stdout).toBe((await runNode(['primes.mjs'], { cwd: site.folder })).stdout);
    expect(shell.stderr).toMatch(/master \w+ left: [1-9]\d* chunks/);
  });
});
