// Every fault ends with the serial result or with a clear error. Chunks are held up until the fault has struck.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { jetstreamManager } from '@nats-io/jetstream';
import { describe, expect } from 'vitest';
import { ROOT } from '../support/programs.js';
import { Probe, probedCluster } from './probe.js';
import { clusterTest, freePorts, isRunning, until } from './support.js';

const BOTH = { options: { minWorkers: 2 } };
const only = (name: string) => Array(8).fill(name);

describe.concurrent('a job', () => {
  clusterTest('whose agents are all gone rejects', async (site) => {
    const { probe, agents } = await probedCluster(site, 'a');
    probe.order('hold', 'a');
    const master = probe.start({ cluster: `${site.url}&patience=4` });
    await probe.startedOn('a');
    await agents[0].kill('SIGKILL');
    expect(await master.status).toBe(1);
    expect(master.stderr).toMatch(/no-agents][^]*last agent, a, is gone[^]*test\.probe.*found no worker/);
  });

  clusterTest('says that there is no agent, and runs on one that joins', async (site) => {
    const { probe } = await probedCluster(site);
    const master = probe.start({ cluster: `${site.url}&patience=60` });
    await master.says(/no-agents][^]*no live agent/);
    await site.agent('a');
    expect((await probe.result(master)).nodes).toEqual(only('a'));
  });

  clusterTest('says that the server is lost, and rejects once the patience is over', async (site) => {
    const { probe, server } = await probedCluster(site, 'a');
    probe.order('hold', 'a');
    const master = probe.start({ cluster: `${site.url}&patience=4` });
    await probe.startedOn('a');
    await server.kill('SIGTERM');
    expect(await master.status).toBe(1);
    expect(master.stderr).toMatch(/warning \[cluster-lost][^]*did not come back within 4 s/);
  });

  clusterTest('can start again once a server that was given up is back', async (site) => {
    const server = await site.up();
    await site.agent('a');
    const watcher = `const pool = require(process.argv[1]).poolFor({ cluster: process.argv[2] });
      pool.warm();
      setInterval(() => console.log(pool.error?.code ?? \`\${pool.readyWorkers()} ready\`), 50);`;
    const pool = join(ROOT, 'dist/runtime/pool/index.js');
    const master = site.start(process.execPath, ['-e', watcher, pool, `${site.url}&patience=2`]);
    await master.says(/1 ready/);
    await server.kill('SIGTERM');
    await master.says(/^cluster-lost/m);
    await site.up();
    await until(() => /cluster-lost\n[^]*1 ready/.test(master.stdout));
  });

  clusterTest('whose master is killed loses its workers and its data', async (site) => {
    const { probe } = await probedCluster(site, 'a', 'b');
    for (const name of ['a', 'b']) probe.order('spin', name);
    const master = probe.start({ blobBytes: 2e6, ...BOTH });
    const workers = await Promise.all([probe.startedOn('a'), probe.startedOn('b')]);
    const { streams } = await jetstreamManager(await site.connect());
    const { state, config } = await streams.info('parfor-pieces');
    expect(state.bytes).toBeGreaterThan(2e6);
    expect(config.max_age).toBeGreaterThan(0);
    await master.kill('SIGKILL');
    await until(() => !workers.some(isRunning));
    await until(async () => (await streams.info('parfor-pieces')).state.bytes === 0);
  });

  clusterTest('goes on through a restart of the server, with the results that were sent meanwhile', async (site) => {
    const { probe, server } = await probedCluster(site, 'a', 'b');
    const releases = [probe.order('hold', 'a'), probe.order('hold', 'b')];
    const options = { minWorkers: 2, retries: 0 };
    const master = probe.start({ cluster: `${site.url}&patience=60`, padBytes: 700_000, options });
    await Promise.all([probe.startedOn('a'), probe.startedOn('b')]);
    await server.kill('SIGTERM');
    for (const release of releases) release();
    await Promise.all([probe.finishedOn('a'), probe.finishedOn('b')]);
    await sleep(1000);
    await site.up();
    expect(new Set((await probe.result(master)).nodes)).toEqual(new Set(['a', 'b']));
  });

  clusterTest('goes on when one of three servers is killed, and a new one can start', async (site) => {
    const routes = (await freePorts(3)).map((port) => `nats://127.0.0.1:${port}`);
    const servers = await Promise.all(
      routes.map((route, index) => {
        const peers = ['--cluster_name', 'three', '--cluster', route, '--routes', routes.join()];
        return site.plainServer('--jetstream', '--user', 'ann', '--pass', 'word', '--name', `n${index}`, ...peers);
      }),
    );
    const via = (index: number) => `nats://ann:word@${servers[index].address}`;
    site.cluster = site.write('url', [0, 1, 2].map(via).join('\n'));
    const probe = await Probe.in(site);
    // The master and one agent use the server that leads the bucket, and learn of the others from it.
    await site.agent('b');
    const { cluster } = await (await jetstreamManager(await site.connect())).streams.info('KV_parfor-nodes');
    expect(cluster!.replicas).toHaveLength(2);
    const leader = Number(cluster!.leader!.slice(1));
    await site.agent('a', { cluster: via(leader) });

    const releases = [probe.order('hold', 'a'), probe.order('hold', 'b')];
    const options = { minWorkers: 2, retries: 0 };
    const master = probe.start({ cluster: `${via(leader)}?patience=60`, blobBytes: 1e6, options });
    await Promise.all([probe.startedOn('a'), probe.startedOn('b')]);
    await servers[leader].kill('SIGKILL');
    for (const release of releases) release();
    expect(new Set((await probe.result(master)).nodes)).toEqual(new Set(['a', 'b']));
    await probe.run({ blobBytes: 2e6, ...BOTH });
  });
});

describe.concurrent('an agent', () => {
  clusterTest('that is killed loses its chunk to another, leaves no worker and is listed as lost', async (site) => {
    const { probe, agents } = await probedCluster(site, 'a', 'b');
    probe.order('spin', 'a');
    const master = probe.start(BOTH);
    const worker = await probe.startedOn('a');
    await agents[0].kill('SIGKILL');
    expect((await probe.result(master)).nodes).toEqual(only('b'));
    await until(() => !isRunning(worker));
    expect(await site.nodes()).toMatchObject([
      { name: 'b', live: true },
      { name: 'a', live: false, state: 'lost' },
    ]);
  });

  clusterTest('that freezes is given up, and its late result is not merged', async (site) => {
    const { probe, agents } = await probedCluster(site, 'a', 'b');
    const [releaseA, releaseB] = [probe.order('hold', 'a'), probe.order('hold', 'b')];
    const master = probe.start({ cluster: `${site.url}&patience=4`, count: 2, sleepMs: 1000, ...BOTH });
    await Promise.all([probe.startedOn('a'), probe.startedOn('b')]);
    agents[0].child.kill('SIGSTOP');
    releaseA();
    releaseB();
    await probe.finishedOn('b');
    // The retry is held up on b while a wakes with the result of the first try.
    const releaseRetry = probe.order('hold', 'b');
    await Promise.all([probe.finishedOn('a'), probe.startedOn('b', 2)]);
    agents[0].child.kill('SIGCONT');
    await agents[0].says(/master \w+ (left|is gone)/);
    releaseRetry();
    expect((await probe.result(master)).nodes).toEqual(['b', 'b']);
  });

  clusterTest('that is cut off loses its chunk, ends its worker, and serves again when it is back', async (site) => {
    const { probe } = await probedCluster(site, 'b');
    const cable = await site.cable();
    const agent = await site.agent('a', { cluster: `${cable.url}&patience=4` });
    const release = probe.order('spin', 'a');
    const master = probe.start({ cluster: `${site.url}&patience=4`, ...BOTH });
    const worker = await probe.startedOn('a');
    cable.pulled = true;
    expect((await probe.result(master)).nodes).toEqual(only('b'));
    await until(() => !isRunning(worker));
    release();
    cable.pulled = false;
    await agent.says(/reconnected/);
    expect((await probe.run({ flags: ['--nodes', 'a'] })).nodes).toEqual(only('a'));
  });

  clusterTest('outlives a worker that crashes and one that runs away', async (site) => {
    const { probe } = await probedCluster(site, 'a');
    const stopCrashing = probe.order('crash', 'a');
    const crashed = probe.start({ options: { retries: 1 } });
    expect(await crashed.status).toBe(1);
    expect(crashed.stderr).toMatch(/lost its worker[^]*SIGSEGV/);
    stopCrashing();
    const stopSpinning = probe.order('spin', 'a');
    const ranAway = probe.start({ options: { retries: 0, timeout: 300 } });
    expect(await ranAway.status).toBe(1);
    expect(ranAway.stderr).toMatch(/timed out/);
    stopSpinning();
    expect((await probe.run()).nodes).toEqual(only('a'));
  });

  clusterTest('drains at SIGTERM, at the cost of no retry', async (site) => {
    const { probe, agents } = await probedCluster(site, 'a', 'b');
    const [releaseA, releaseB] = [probe.order('hold', 'a'), probe.order('hold', 'b')];
    const master = probe.start({ options: { minWorkers: 2, retries: 0 } });
    await probe.startedOn('a');
    agents[0].child.kill('SIGTERM');
    await agents[0].says(/draining/);
    releaseA();
    expect(await agents[0].status).toBe(0);
    releaseB();
    expect((await probe.result(master)).nodes.toSorted()).toEqual(['a', ...only('b').slice(1)]);
    expect((await site.nodes())[1]).toMatchObject({ name: 'a', live: false, state: 'stopped' });
  });
});
