// The working tree as `npm pack` gives it to users.
import { cpSync, existsSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect } from 'vitest';
import { version } from '../../package.json';
import { ROOT, runCommand, type RunOptions } from '../support/programs.js';

export const NPM_INSTALL = ['install', '--engine-strict', '--prefer-offline', '--no-audit', '--no-fund'];

export async function succeed(command: string, args: string[], options: RunOptions) {
  const run = await runCommand(command, args, { timeoutMs: 280_000, ...options });
  expect(run.status, `${command} ${args.join(' ')}\n${run.stdout}${run.stderr}`).toBe(0);
  return run;
}

/** Call it at the top of a test file. The copy has no dist/, so packing has to build it, as in a fresh clone. */
export function usePacked() {
  const repository = mkdtempSync(join(tmpdir(), 'parfor-package-'));
  beforeAll(async () => {
    const { stdout } = await succeed('git', ['ls-files', '-z', '-co', '--exclude-standard'], { cwd: ROOT });
    const files = stdout.split('\0').filter((file) => file && existsSync(join(ROOT, file)));
    for (const file of files) cpSync(join(ROOT, file), join(repository, file));
    const git = (...args: string[]) => succeed('git', args, { cwd: repository });
    await git('init');
    await git('add', '.');
    await git('-c', 'user.name=test', '-c', 'user.email=test@localhost', 'commit', '--no-gpg-sign', '-m', 'Test');
    symlinkSync(join(ROOT, 'node_modules'), join(repository, 'node_modules'));
    await succeed('npm', ['pack'], { cwd: repository });
  });
  afterAll(() => rmSync(repository, { recursive: true, force: true }));
  return { repository, tarball: join(repository, `parfor-${version}.tgz`) };
}
