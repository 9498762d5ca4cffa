// Runs nats-server with JetStream, a token and TLS.

import { spawn, type ChildProcess } from 'node:child_process';
import { hostname, networkInterfaces } from 'node:os';
import { delimiter, join } from 'node:path';
import { createInterface } from 'node:readline';
import { pinnedUrl } from '../backends/nats/address.js';
import { ParforError } from '../diagnostics/error.js';
import type { ClusterFolder, ClusterSecrets } from './folder.js';

export interface Listen {
  readonly host: string;
  /** Where there is none, the folder's last port is used, or any free one. */
  readonly port: number | undefined;
}

export interface ServerOptions {
  /** A name on the PATH, or a path. */
  readonly program: string;
  readonly listen: Listen;
  /** Stops the server. */
  readonly signal: AbortSignal;
  onWarning(line: string): void;
}

export interface NatsServer {
  readonly url: string;
  readonly urlFile: string;
  readonly hostAndPort: string;
  /** Rejects unless the server ended because it was asked to. */
  readonly ended: Promise<void>;
}

const ANY_FREE_PORT = -1;
const ALL_INTERFACES = ['0.0.0.0', '::'];
/** Debian installs the server here, which only root has on its path. */
const SYSTEM_PROGRAMS = '/usr/sbin';

/** Resolves once the server accepts clients and the folder has its URL. */
export async function startServer(folder: ClusterFolder, options: ServerOptions): Promise<NatsServer> {
  const { program, listen, signal, onWarning } = options;
  const identity = folder.identity();
  const child = spawn(program, serverArguments(folder, identity, listen), {
    env: { ...process.env, PATH: [process.env.PATH, SYSTEM_PROGRAMS].join(delimiter) },
    stdio: ['ignore', 'ignore', 'pipe'],
    signal,
    killSignal: 'SIGINT',
  });
  process.on('exit', () => child.kill('SIGINT'));
  if (child.pid !== undefined) startWatchdog(child);

  let lastLine = '';
  const ended = new Promise<void>((resolve, reject) => {
    child.on('error', (error: NodeJS.ErrnoException) => {
      if (!signal.aborted) reject(new ParforError(describeSpawnError(program, error)));
    });
    child.on('close', (code, killer) => {
      if (signal.aborted || code === 0) return resolve();
      const message = killer ? `nats-server was ended by ${killer}.` : `nats-server stopped: ${lastLine}`;
      reject(new ParforError({ code: 'server-failed', message }));
    });
  });
  const port = await new Promise<number>((resolve, reject) => {
    let listeningOn = 0;
    createInterface(child.stderr).on('line', (line) => {
      lastLine = line.replace(/^.*?\[[A-Z]{3}\] /, '');
      listeningOn = Number(/^Listening for client connections on .*:(\d+)$/.exec(lastLine)?.[1] ?? listeningOn);
      if (lastLine === 'Server is ready') resolve(listeningOn);
      if (/\[(WRN|ERR)\]/.test(line)) onWarning(lastLine);
    });
    ended.then(() => reject(new ParforError({ code: 'server-failed', message: 'nats-server was stopped.' })), reject);
  });

  folder.keep({ ...identity, port });
  const host = ALL_INTERFACES.includes(listen.host) ? outwardAddress() : listen.host;
  const hostAndPort = `${host.includes(':') ? `[${host}]` : host}:${port}`;
  const url = pinnedUrl(hostAndPort, identity.token, identity.certificate);
  return { url, urlFile: folder.write('url', `${url}\n`), hostAndPort, ended };
}

function startWatchdog(server: ChildProcess): void {
  const watchdog = spawn(process.execPath, [require.resolve('./server-watchdog.js'), String(server.pid)], {
    env: { ...process.env, NODE_OPTIONS: '' },
    stdio: ['pipe', 'ignore', 'ignore'],
    windowsHide: true,
  });
  watchdog.on('error', () => {});
  // The server's process id may soon be another's.
  server.on('exit', () => watchdog.kill('SIGKILL'));
}

/** Only the token is in the config file, since anyone on the machine can read a command line. */
function serverArguments(folder: ClusterFolder, identity: ClusterSecrets, { host, port }: Listen): string[] {
  const flags = {
    config: folder.write('nats-server.conf', `authorization { token: ${JSON.stringify(identity.token)} }\n`),
    addr: host,
    port: (port ?? identity.port) || ANY_FREE_PORT,
    tlscert: folder.write('certificate.pem', identity.certificate),
    tlskey: folder.write('key.pem', identity.key),
    store_dir: join(folder.path, 'store'),
  };
  return ['--jetstream', '--tls', ...Object.entries(flags).map(([name, value]) => `--${name}=${value}`)];
}

function describeSpawnError(
  program: string,
  error: NodeJS.ErrnoException,
): ConstructorParameters<typeof ParforError>[0] {
  if (error.code === 'ENOENT') return { code: 'server-missing', message: `The program ${program} was not found.` };
  return { code: 'server-failed', message: `${program} could not be started: ${error.message}.` };
}

function outwardAddress(): string {
  const addresses = Object.values(networkInterfaces()).flat();
  return addresses.find((address) => address?.family === 'IPv4' && !address.internal)?.address ?? hostname();
}
