// Setting a cluster up and getting into it, and what is turned away.
import { statSync } from 'node:fs';
import { connect } from 'node:net';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { serialize } from 'node:v8';
import { nkeys } from '@nats-io/transport-node';
import { describe, expect } from 'vitest';
import { agentSubject, memberKey, openMembers, readMembers } from '../../src/backends/nats/members.js';
import { PROTOCOL_VERSION } from '../../src/protocol/messages.js';
import { PARFOR, runParfor } from '../support/programs.js';
import { certificates, operatorMode } from './credentials.js';
import { Probe, probedCluster } from './probe.js';
import { clusterTest, freePorts, until, type Site } from './support.js';

const parfor = (site: Site, ...args: string[]) => site.start(process.execPath, [PARFOR, ...args]);

async function expectRefused(args: string[], reason: RegExp) {
  const { status, stdout, stderr } = await runParfor(args);
  expect(stderr).toMatch(reason);
  expect(stderr).not.toMatch(/secret|\n\s+at /);
  expect({ stdout, failed: status !== 0 }).toEqual({ stdout: '', failed: true });
}

function isListening(port: number) {
  const socket = connect(port, '127.0.0.1');
  return new Promise((answer) => socket.on('connect', () => answer(true)).on('error', () => answer(false))).finally(
    () => socket.destroy(),
  );
}

describe.concurrent('parfor cluster up', () => {
  clusterTest(
    'keeps a private TLS URL on loopback, which outlives a restart, and takes its server along when killed',
    async (site) => {
      const server = await site.up();
      await server.says(/tls:.*\n/);
      const { url } = site;
      expect(server.stdout).toBe(`${url}\n`);
      expect(url).toMatch(/^tls:\/\/\w{48}@127\.0\.0\.1:\d+\?/);
      for (const name of ['url', 'cluster.json', 'key.pem', 'nats-server.conf']) {
        expect(statSync(join(site.folder, 'cluster', name)).mode & 0o077).toBe(0);
      }
      const second = parfor(site, 'cluster', 'up', '--dir', 'other', '--listen', new URL(url).host);
      expect(await second.status).not.toBe(0);
      expect(second.stderr).toMatch(/server-failed[^]*already in use/);
      expect(await server.kill('SIGINT')).toBe(0);
      const again = await site.up();
      expect(site.url).toBe(url);

      await again.kill('SIGKILL');
      await until(async () => !(await isListening(Number(new URL(url).port))));
    },
  );

  clusterTest('refuses a bad address, a missing server and a folder of another version', async (site) => {
    const missing = ['--dir', site.folder, '--server', join(site.folder, 'nats-server')];
    await expectRefused(['cluster', 'up', ...missing], /server-missing[^]*apt install nats-server/);
    await expectRefused(['cluster', 'up', '--listen', '127.0.0.1:99999'], /--listen must be/);
    site.write('newer/cluster.json', '{ "version": 2 }');
    await expectRefused(['cluster', 'up', '--dir', join(site.folder, 'newer')], /bad-cluster-folder[^]*version 1/);
  });
});

describe.concurrent('joining', () => {
  clusterTest("fails with a wrong token, or with another server's certificate", async (site) => {
    const { probe } = await probedCluster(site);
    const wrong = site.url.replace(/\/\/\w+@/, '//secret@');
    await expectRefused(['agent', '--cluster', wrong], /cluster-credentials/);
    await expectRefused(['nodes', '--cluster', wrong], /cluster-credentials/);
    const master = probe.start({ cluster: wrong });
    expect(await master.status).not.toBe(0);
    expect(master.stderr).toMatch(/refused the credentials/);
    expect(master.stderr).not.toMatch(/secret/);

    const { search } = new URL(site.url);
    await site.up('--dir', 'other');
    site.cluster = join(site.folder, 'other/url');
    await expectRefused(['nodes', '--cluster', site.url.replace(/\?.*/, search)], /cluster-tls/);
  });

  clusterTest('sends no token to a plain-text server behind a TLS URL, and needs JetStream', async (site) => {
    const server = await site.plainServer('--auth', 'secret', '--trace');
    await expectRefused(['agent', '--cluster', `tls://secret@${server.address}`], /cluster-tls[^]*plain text/);
    expect(server.stderr).not.toContain('CONNECT');
    await expectRefused(['agent', '--cluster', `nats://secret@${server.address}`], /cluster-unsuitable[^]*JetStream/);
    expect(server.stderr).toContain('CONNECT');
    await server.kill('SIGKILL');
    await expectRefused(['nodes', '--cluster', `nats://secret@${server.address}`], /cluster-unreachable/);
  });

  clusterTest('works with an existing server, an NKey and no more than the documented subjects', async (site) => {
    const user = nkeys.createUser();
    const subjects = JSON.stringify(['parfor.>', '$KV.parfor-nodes.>', '$JS.>', '_INBOX.>']);
    const permissions = `{ publish: ${subjects}, subscribe: ${subjects} }`;
    const users = `authorization { users: [{ nkey: ${user.getPublicKey()}, permissions: ${permissions} }] }`;
    const server = await site.plainServer('--jetstream', '--config', site.write('nats.conf', users));
    site.write('user.nk', `${Buffer.from(user.getSeed())}\r\n`);
    site.cluster = site.write('url', `nats://${server.address}?nkey=user.nk\r\n`);
    const [probe] = await Promise.all([Probe.in(site), site.agent('a'), site.agent('b')]);
    await probe.run({ blobBytes: 1e6, options: { minWorkers: 2 } });
    expect(server.stderr).not.toMatch(/violation/i);
  });

  clusterTest('names the subject that the server denies', async (site) => {
    const denied = { publish: 'parfor.agent.>', subscribe: 'parfor.agent.>', store: '$JS.>' };
    const users = Object.entries(denied).map(([user, subject]) => {
      const action = user === 'subscribe' ? 'subscribe' : 'publish';
      return `{ user: ${user}, password: secret, permissions: { ${action}: { deny: "${subject}" } } }`;
    });
    const config = `authorization { users: [{ user: all, password: secret }, ${users.join(', ')}] }`;
    const server = await site.plainServer('--jetstream', '--config', site.write('nats.conf', config));
    const as = (user: string) => `nats://${user}:secret@${server.address}`;
    const [probe] = await Promise.all([Probe.in(site), site.agent('a', { cluster: as('all') })]);
    await expectRefused(['agent', '--cluster', as('subscribe')], /cluster-permissions[^]*subscribe to parfor\.agent/);
    await expectRefused(['nodes', '--cluster', as('publish')], /cluster-permissions[^]*publish to parfor\.agent/);
    const master = probe.start({ cluster: as('store') });
    expect(await master.status).toBe(1);
    expect(master.stderr).toMatch(/does not let this user publish to \$JS\./);
  });

  clusterTest("works with an existing server's authority, a client certificate and a user's JWT", async (site) => {
    const { serverConfig, credentials } = operatorMode();
    const { authority, server: own, client } = await certificates();
    const server = await site.plainServer(
      ...['--jetstream', '--config', site.write('nats.conf', serverConfig), '--tlsverify'],
      ...['--tlscacert', site.write('ca.pem', authority.cert)],
      ...['--tlscert', site.write('server.pem', own.cert), '--tlskey', site.write('server.key', own.private)],
    );
    site.write('client.pem', client.cert);
    site.write('client.key', client.private);
    site.write('user.creds', credentials.replaceAll('\n', '\r\n'));
    const url = `tls://${server.address}?cert=client.pem&key=client.key`;
    await expectRefused(['nodes', '--cluster', site.write('url', `${url}&creds=user.creds`)], /cluster-tls/);
    await expectRefused(['nodes', '--cluster', site.write('url', `${url}&ca=ca.pem`)], /cluster-credentials/);
    site.cluster = site.write('url', `${url}&ca=ca.pem&creds=user.creds`);
    const [probe] = await Promise.all([Probe.in(site), site.agent('a')]);
    expect((await probe.run({ count: 1 })).nodes).toEqual(['a']);
  });

  clusterTest('waits for the server, finds a free name, and shows in a watch', async (site) => {
    const [port] = await freePorts(1);
    const cluster = (site.cluster = `nats://127.0.0.1:${port}`);
    const early = parfor(site, 'agent', '--cluster', cluster, '--workers', '1');
    await early.says(/waiting for a server/);
    await site.plainServer('--jetstream', '--port', String(port));
    await early.says(/joined/);
    const watch = site.start(process.execPath, [PARFOR, 'nodes', '--watch'], { env: { PARFOR_CLUSTER: cluster } });
    await watch.says(/NAME +STATE +CORES +BUSY +LOAD.*\n.* serving +1 /);
    parfor(site, 'agent', '--cluster', cluster, '--workers', '1');
    await until(() => watch.stdout.includes(`${hostname()}-2 `));
    await expectRefused(['agent', '--cluster', cluster, '--name', hostname()], /node-name-taken/);
  });
});

describe.concurrent('a message', () => {
  clusterTest('that is malformed harms neither an agent nor a running job', async (site) => {
    const { probe } = await probedCluster(site, 'a');
    const connection = await site.connect();
    const bucket = await openMembers(connection);
    const [{ member }] = await readMembers(bucket);
    const links = connection.subscribe('parfor.link.>', { max: 1 });
    const release = probe.order('hold', 'a');
    const master = probe.start({ options: { retries: 0 } });
    await probe.startedOn('a');
    const { value: seen } = await links[Symbol.asyncIterator]().next();
    const link = seen.subject.split('.')[2];

    const linkSubjects = ['agent', 'master'].flatMap((side) =>
      ['post', 'frame', 'piece', 'unknown'].map((topic) => `parfor.link.${link}.${side}.${topic}`),
    );
    const junk = [
      '',
      '{',
      'null',
      '{"transfer":-1}',
      Buffer.from([255, 15, 0]),
      serialize({ type: 'whole', number: 'x' }),
    ];
    for (const payload of junk) {
      for (const subject of linkSubjects) connection.publish(subject, payload, { reply: '_INBOX.junk' });
      const reply = await connection.request(agentSubject(member.id, 'hello'), payload, { timeout: 60_000 });
      expect(reply.json()).toEqual({ refusal: 'the greeting could not be read' });
      await bucket.put('junk', payload);
    }
    release();
    await probe.result(master);
    expect(await site.nodes()).toMatchObject([{ name: 'a', live: true }]);
  });

  clusterTest('of another protocol version is refused, by agents and by masters', async (site) => {
    const { probe } = await probedCluster(site, 'a');
    const connection = await site.connect();
    const bucket = await openMembers(connection);
    const [{ member }] = await readMembers(bucket);
    const protocol = PROTOCOL_VERSION + 1;
    const greeting = JSON.stringify({ protocol });
    const reply = await connection.request(agentSubject(member.id, 'hello'), greeting, { timeout: 60_000 });
    expect(reply.string()).toContain(`protocol ${PROTOCOL_VERSION}, and the master ${protocol}`);

    const raise = `require(${JSON.stringify(join(PARFOR, '../../protocol/messages.js'))}).PROTOCOL_VERSION++;`;
    await site.agent('newer', { nodeFlags: ['--require', site.write('raise.cjs', raise)] });
    expect(await bucket.get(memberKey('newer')).then((entry) => entry!.json())).toMatchObject({ protocol });
    const release = probe.order('hold', 'a');
    const master = probe.start();
    await master.says(/node-protocol[^]*newer is left out/);
    release();
    expect(new Set((await probe.result(master)).nodes)).toEqual(new Set(['a']));
  });
});
