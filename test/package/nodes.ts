// Other releases of Node, from conda-forge. Nothing here needs root.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';

export const OLDEST_NODE = '20.19';
export const NEWEST_NODE = '26';
export const SUPPORTED_NODES = ['20', '22', '24', NEWEST_NODE];

const HOME = resolve(__dirname, '../../node_modules/.cache/node');
const INSTALLERS = ['micromamba', 'mamba', 'conda'];

/** The program of the newest release that starts with this version. It is installed when it is first asked for. */
export function nodeOf(version: string): string {
  const folder = join(HOME, version);
  const program = join(folder, process.platform === 'win32' ? 'node.exe' : 'bin/node');
  if (existsSync(program)) return program;
  const installer = INSTALLERS.find((name) => spawnSync(name, ['--version']).status === 0);
  if (!installer) throw new Error(`Node ${version} comes from conda-forge, which needs ${INSTALLERS.join(' or ')}.`);
  const channel = ['--override-channels', '--channel', 'conda-forge'];
  execFileSync(installer, ['create', '--quiet', '--yes', '--prefix', folder, ...channel, `nodejs=${version}`]);
  return program;
}
