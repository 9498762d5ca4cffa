// Library calls on a cluster, under plain Node.
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { IMPORTS, RANGE, SERIAL } from '../library/support.js';
import { ROOT, runNode } from '../support/programs.js';
import { clusterTest, until, type Site } from './support.js';

const EVERY_CALL = `
import { readFileSync } from 'node:fs';
import { cube } from 'cubing';
class Odd extends Error {}
class Box { #n; constructor(n) { this.#n = n; } get n() { return this.#n; } }
const model = Float64Array.from(range(300_000), Math.sqrt);
const boxes = range(50).map((n) => new Box(n));

const cubes = await map(boxes, async (box) => new Box(cube(await box.n) + model[box.n]), options);
console.log(cubes.map((box) => box instanceof Box && box.n));
console.log((await filter(boxes, (box) => box.n % 7 === 0, options)).map((box) => boxes.indexOf(box)));
console.log(await reduce(range(500), (sum, n) => sum + model[n], 0, options));
await forEach(range(5), (n) => console.log(n, readFileSync('note.txt', 'utf8')), options);
for await (const bytes of stream(range(3), (n) => new Uint8Array(2e6).fill(n), options)) console.log(bytes.at(-1));
console.log(await Promise.all(range(4).map(prepare((n) => model[n], options))));
await map(range(9), (n) => { if (n % 2) throw new Odd(String(n)); }, options).catch((e) => console.log(e instanceof Odd, e.message));`;

const GATED = `
import { existsSync } from 'node:fs';
const wait = (n) => {
  while (!existsSync('open')) range(1e5);
  return n;
};
await map(range(8), wait, { ...options, schedule: 'dynamic,size=1' }).then(console.log);`;

const ENDLESS = `
import { readFileSync } from 'node:fs';
const spin = () => { for (;;); };
await map([1], spin, { ...options, timeout: 100 }).catch((e) => console.log(e.reason));
await map([1], spin, { ...options, signal: AbortSignal.timeout(500) }).catch((e) => console.log(e.name));
console.log(await map([1, 2], (n) => -n, options));
const cluster = readFileSync(options.cluster, 'utf8').replace(/\\/\\/[^@]+@/, '//wrong@');
await map([1], (n) => n, { cluster }).catch((e) => console.log(e.code));`;

const PRELUDE = `${IMPORTS}${RANGE}const options = { cluster: process.argv[2] };`;

function startCalls(site: Site, program: string) {
  const file = site.write('calls.mjs', PRELUDE + program);
  mkdirSync(join(site.folder, 'node_modules'), { recursive: true });
  symlinkSync(ROOT, join(site.folder, 'node_modules/parfor'), 'junction');
  return site.start(process.execPath, [file, site.cluster]);
}

async function outputOf(master: ReturnType<typeof startCalls>) {
  expect(await master.status, master.stderr).toBe(0);
  return master.stdout;
}

describe.concurrent('a library call on a cluster', () => {
  clusterTest('gives the serial results, with a package and a file that only the master has', async (site) => {
    await site.up();
    const agent = await site.agent('a');
    site.write('node_modules/cubing/index.js', 'exports.cube = (n) => n ** 3;');
    site.write('note.txt', 'é');
    site.write('serial.mjs', SERIAL);
    site.write('main.mjs', PRELUDE.replace('parfor', './serial.mjs') + EVERY_CALL);
    const master = startCalls(site, EVERY_CALL);
    expect(await outputOf(master)).toBe((await runNode(['main.mjs'], { cwd: site.folder })).stdout);
    expect(master.stderr).toBe('');
    await agent.says(/left: [1-9]\d+ chunks/);
  });

  clusterTest("runs a killed agent's items on another", async (site) => {
    await site.up();
    const [agent] = await Promise.all([site.agent('a'), site.agent('b')]);
    const master = startCalls(site, GATED);
    await until(async () => (await site.nodes()).every(({ busy }) => busy));
    await agent.kill('SIGKILL');
    site.write('open', '');
    expect((await outputOf(master)).match(/\d/g)?.join('')).toBe('01234567');
  });

  clusterTest('rejects at a timeout, a signal and a wrong token, and the agent serves on', async (site) => {
    await site.up();
    await site.agent('a');
    const master = startCalls(site, ENDLESS);
    expect(await outputOf(master), master.stderr).toBe('timeout\nTimeoutError\n[ -1, -2 ]\ncluster-credentials\n');
  });
});
