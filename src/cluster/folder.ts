// The folder of `parfor cluster up`. It keeps the credentials and the address, so that the URL outlives a restart.

import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join, win32 } from 'node:path';
import * as v from 'valibot';
import { parseJson } from '../backends/nats/wire.js';
import { ParforError } from '../diagnostics/error.js';
import { selfSignedCertificate } from './certificate.js';

const FOLDER_VERSION = 1;
const SETTINGS_FILE = 'cluster.json';

const ClusterSecrets = v.object({
  version: v.literal(FOLDER_VERSION),
  token: v.string(),
  certificate: v.string(),
  key: v.string(),
  /** The port that the server last listened on. */
  port: v.optional(v.number()),
});
export type ClusterSecrets = v.InferOutput<typeof ClusterSecrets>;

export class ClusterFolder {
  constructor(readonly path: string) {}

  /** The folder's identity, or a fresh one if it has none. */
  identity(): ClusterSecrets {
    const file = join(this.path, SETTINGS_FILE);
    if (!existsSync(file))
      return { version: FOLDER_VERSION, token: randomBytes(24).toString('hex'), ...selfSignedCertificate() };
    const stored = this.guarded(() => readFileSync(file));
    const identity = parseJson(ClusterSecrets, stored);
    if (identity) return identity;
    const message = `${file} is not a cluster's settings of version ${FOLDER_VERSION}.`;
    throw new ParforError({ code: 'bad-cluster-folder', message });
  }

  keep(identity: ClusterSecrets): void {
    this.write(SETTINGS_FILE, `${JSON.stringify(identity, null, 2)}\n`);
  }

  /** Writes a file that only its owner can read and that nobody sees half-written. Returns its path. */
  write(name: string, text: string): string {
    const file = join(this.path, name);
    const draft = `${file}.${randomBytes(6).toString('hex')}`;
    this.guarded(() => {
      const isNew = mkdirSync(this.path, { recursive: true, mode: 0o700 }) !== undefined;
      if (isNew) writeFileSync(join(this.path, '.gitignore'), '*\n');
      writeFileSync(draft, '', { mode: 0o600, flag: 'wx' });
      const [program, ...words] = restrictingCommand(draft, process.platform, process.env) ?? [];
      if (program) execFileSync(program, words, { stdio: 'ignore', windowsHide: true });
      writeFileSync(draft, text, { flag: 'r+' });
      renameSync(draft, file);
    });
    return file;
  }

  private guarded<Result>(action: () => Result): Result {
    try {
      return action();
    } catch (error) {
      const message = `${this.path} cannot be used: ${(error as Error).message}.`;
      throw new ParforError({ code: 'bad-cluster-folder', message });
    }
  }
}

/** The command that takes every right to a file from all but its user, on a system that ignores a file's mode. */
export function restrictingCommand(file: string, platform: string, env: NodeJS.ProcessEnv): string[] | undefined {
  if (platform !== 'win32') return undefined;
  const user = [env.USERDOMAIN, env.USERNAME ?? userInfo().username].filter(Boolean).join('\\');
  // By its full path, as Windows looks for a program in the current folder first.
  const program = win32.join(env.SystemRoot ?? 'C:\\Windows', 'System32', 'icacls.exe');
  return [program, file, '/inheritance:r', '/grant:r', `${user}:F`];
}
