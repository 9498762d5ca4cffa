import { spawnSync } from 'node:child_process';
import { createHash, createPrivateKey, X509Certificate } from 'node:crypto';
import { constants, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ConnectionOptions as TlsOptions, PeerCertificate } from 'node:tls';
import fc from 'fast-check';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { readAddress } from '../../src/backends/nats/address.js';
import { serveMasterCall } from '../../src/backends/nats/master-calls.js';
import { cutIntoPieces } from '../../src/backends/nats/pieces.js';
import { selfSignedCertificate } from '../../src/cluster/certificate.js';
import { readConfig } from '../../src/cluster/config.js';
import { restrictingCommand } from '../../src/cluster/folder.js';
import { PieceCache } from '../../src/cluster/piece-cache.js';
import { Turns } from '../../src/cluster/turns.js';
import { reviveError } from '../../src/protocol/errors.js';
import { folderWith } from '../support/programs.js';

const noise = (seed: number, length: number) =>
  createHash('shake256', { outputLength: length }).update(String(seed)).digest();

describe("a cluster's address", () => {
  test('gives the credentials to the client, and only hosts to messages', () => {
    const { display, options } = readAddress('tls://ann:p%40ss,word@one:1, tls://[::1]');
    expect(display).toBe('one:1,[::1]:4222');
    expect(options).toMatchObject({ user: 'ann', pass: 'p@ss,word', tls: {} });
    expect(readAddress('nats://secret@host').options).toEqual({ servers: ['host:4222'], token: 'secret' });
  });

  test("has a server's certificate checked against its name, or the addresses in the URL", () => {
    const { checkServerIdentity } = readAddress('tls://10.0.0.1,tls://[::1],tls://one').options.tls as TlsOptions;
    const accepts = (name: string, subjectaltname: string) =>
      !checkServerIdentity!(name, { subject: {}, subjectaltname } as PeerCertificate);
    expect([accepts('localhost', 'IP Address:10.0.0.1'), accepts('one', 'DNS:one')]).toEqual([true, true]);
    expect([accepts('localhost', 'DNS:localhost'), accepts('one', 'IP Address:10.0.0.1')]).toEqual([false, false]);
  });

  test('is read from a file as people save it', () => {
    const folder = folderWith({
      'the url é': '\ufeff\r\nTLS://secret@host:5?ca=ca.pem\r\n\r\n',
      'ca.pem': 'authority',
    });
    const { options } = readAddress(join(folder, 'the url é'));
    expect(options).toMatchObject({ servers: ['host:5'], token: 'secret', tls: { ca: Buffer.from('authority') } });
  });

  test.each([
    ['secret@host:4222', /neither a tls/],
    ['http://secret@host', /not http:/],
    ['tls://secret/secret@host', /does not parse/],
    ['tls://secret?secret@host', /does not parse/],
    ['tls://secret@host:99999', /does not parse/],
    ['tls://host?secret', /none of pin/],
    ['tls://secret@host?pin=MIIB', /cut short/],
    ['tls://secret@host?patience=0', /number of seconds/],
    ['tls://secret@host?creds=missing', /`creds`.*ENOENT/],
  ])('%s is refused without being quoted', (url, reason) => {
    expect(() => readAddress(url)).toThrow(reason);
    expect(() => readAddress(url)).not.toThrow(/secret/);
  });
});

describe("an agent's config", () => {
  const read = (text: string) => readConfig(join(folderWith({ 'agent.json': text, 'w.js': '' }), 'agent.json'));

  test('may have a byte order mark, and finds workers from its own folder', () => {
    const config = read('\ufeff{\r\n"version": 1, "tasks": { "a.b": { "worker": "w.js" } } }\r\n');
    expect(readFileSync(config.tasks.get('a.b')!.worker!, 'utf8')).toBe('');
  });

  test.each([
    ['{ "version": 2, "other": 1 }', /has version 2/],
    ['{ "onlydeployed": true }', /onlydeployed is not a setting/],
    ['{ "tasks": { "a.b": { "initArgs": [3] } } }', /tasks.a.b.initArgs.0 must be string, not 3/],
    ['{ "tasks": { "a.b": { "worker": "gone.js" } } }', /gone.js, is not a file/],
    ['{ "onlyDeployed": true }', /could run nothing/],
    ['[]', /a list/],
    ['{ oops', /agent.json cannot be used/],
  ])('%s is refused', (text, reason) => expect(() => read(text)).toThrow(reason));
});

describe('pieces', () => {
  async function send(cache: PieceCache, parts: Uint8Array[]) {
    const { manifest, pieces } = cutIntoPieces(parts);
    let fetched = 0;
    const arrived = await cache.assemble(manifest, async (hash) => {
      fetched += pieces.get(hash)!.length;
      return pieces.get(hash)!;
    });
    expect(arrived.map((part, index) => Buffer.compare(part, parts[index]))).toEqual(parts.map(() => 0));
    return fetched;
  }

  test('add up to the parts, whatever the cache holds', async () => {
    const cache = new PieceCache(1_000_000);
    const part = fc.tuple(fc.nat(2), fc.nat(1_200_000)).map(([seed, length]) => noise(seed, length));
    const arrives = async (parts: Buffer[]) => void (await send(cache, parts));
    await fc.assert(fc.asyncProperty(fc.array(part, { maxLength: 4 }), arrives), { seed: 1, numRuns: 20 });
  });

  test('that were seen are not fetched again, though they have shifted or their neighbours have changed', async () => {
    const cache = new PieceCache(1e8);
    const [code, data] = [noise(1, 2_000_000), noise(2, 4_000_000)];
    expect(await send(cache, [code, data])).toBeGreaterThan(5_990_000);
    data[1_000_000] ^= 1;
    expect(await send(cache, [Buffer.concat([noise(3, 77), code]), data])).toBeLessThan(700_000);
  });

  test('that are not what their name says are refused', async () => {
    const { manifest } = cutIntoPieces([noise(1, 10_000)]);
    await expect(new PieceCache(1e6).assemble(manifest, async () => noise(2, 10_000))).rejects.toThrow(/changed/);
  });
});

describe('turns', () => {
  afterEach(() => vi.useRealTimers());

  /** Keeps `seats` chunks of that length waiting or running, for ever. */
  function master(turns: Turns, seats: number, chunkMs: number) {
    const usage = { coreMs: 0 };
    const work = async () => {
      const endTurn = await turns.take(usage);
      setTimeout(() => [(usage.coreMs += chunkMs), endTurn(), work()], chunkMs);
    };
    for (let seat = 0; seat < seats; seat++) void work();
    return usage;
  }

  test('share the cores evenly between short chunks and long ones, whoever came first', async () => {
    vi.useFakeTimers();
    const turns = new Turns(4);
    const early = master(turns, 4, 200);
    await vi.advanceTimersByTimeAsync(20_000);
    early.coreMs = 0;
    const late = master(turns, 4, 20);
    await vi.advanceTimersByTimeAsync(20_000);
    expect(late.coreMs / early.coreMs).toBeGreaterThan(0.85);
    expect(late.coreMs / early.coreMs).toBeLessThan(1.15);
    expect(turns.busy).toBe(4);
  });

  test('let a master in beside chunks that never end', async () => {
    vi.useFakeTimers();
    const turns = new Turns(2);
    master(turns, 2, 1e9);
    const late = master(turns, 2, 10);
    await vi.advanceTimersByTimeAsync(10_000);
    expect(late.coreMs).toBeGreaterThan(8000);
    expect(turns.busy).toBe(3);
  });
});

describe('calls on the master', () => {
  function call(name: string, ...args: unknown[]) {
    const reply = structuredClone(serveMasterCall({ call: name, args }));
    if ('error' in reply) throw reviveError(reply.error);
    return reply.value;
  }

  test('give plain data, and errors as fs throws them', () => {
    const folder = folderWith({ 'a.txt': 'héllo', 'sub/b': '' });
    expect(call('readFileSync', join(folder, 'a.txt'), 'utf8')).toBe('héllo');
    expect(call('statSync', join(folder, 'a.txt'), { bigint: true })).toMatchObject({ size: 6n });
    expect(call('statSync', join(folder, 'none'), { throwIfNoEntry: false })).toBeUndefined();
    expect(call('readdirSync', folder, { withFileTypes: true })).toEqual([
      { name: 'a.txt', parentPath: folder, type: constants.UV_DIRENT_FILE },
      { name: 'sub', parentPath: folder, type: constants.UV_DIRENT_DIR },
    ]);
    const path = join(folder, 'none');
    expect(() => call('readFileSync', path)).toThrow(
      expect.objectContaining({ code: 'ENOENT', syscall: 'open', path }),
    );
  });

  test('change nothing', () => {
    const folder = folderWith({ kept: 'text' });
    const [file, pipe] = [join(folder, 'kept'), join(folder, 'pipe')];
    expect(spawnSync('mkfifo', [pipe]).status).toBe(0);
    const notServed = expect.objectContaining({ code: 'PARFOR_NOT_SERVED' });
    expect(() => call('rmSync', file)).toThrow(notServed);
    expect(() => call('readFileSync', file, { flag: 'w+' })).toThrow(notServed);
    expect(() => call('readFileSync', pipe)).toThrow(notServed);
    expect(() => call('readFileSync', 0)).toThrow(notServed);
    expect(readFileSync(file, 'utf8')).toBe('text');
  });
});

describe("a cluster's credentials", () => {
  test.each(['2030-06-15', '2045-06-15'])('made on %s hold a certificate that its own key signed', (day) => {
    const { certificate, key } = selfSignedCertificate(Date.parse(day));
    const parsed = new X509Certificate(certificate);
    expect([parsed.verify(parsed.publicKey), parsed.checkPrivateKey(createPrivateKey(key))]).toEqual([true, true]);
    const years = [parsed.validFrom, parsed.validTo].map((date) => new Date(date).getUTCFullYear());
    expect(years).toEqual([parseInt(day), parseInt(day) + 10]);
  });

  test('are given to their user alone on Windows, which ignores modes', () => {
    const env = { SystemRoot: 'D:\\Windows', USERDOMAIN: 'LAB', USERNAME: 'a user' };
    expect(restrictingCommand('C:\\a & b\\url', 'win32', env)).toEqual([
      'D:\\Windows\\System32\\icacls.exe',
      'C:\\a & b\\url',
      '/inheritance:r',
      '/grant:r',
      'LAB\\a user:F',
    ]);
    expect(restrictingCommand('url', 'linux', env)).toBeUndefined();
  });
});
