// Packs the working tree, installs it in empty folders as a user would, and runs its main jobs there.
import { existsSync, readFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { devDependencies } from '../../package.json';
import { folderWith, ROOT } from '../support/programs.js';
import { NEWEST_NODE, nodeOf } from './nodes.js';
import { NPM_INSTALL, succeed, usePacked } from './packed.js';
import { USER_PROJECT } from './user-project.js';

const TOOLS = join(ROOT, 'node_modules/.bin');
const ODD_FOLDER = 'mes données #1 (100%)';

const { repository, tarball } = usePacked();

function newProject(name = 'project') {
  const files = Object.entries(USER_PROJECT).map(([file, text]) => [join(name, file), text]);
  return join(folderWith(Object.fromEntries(files)), name);
}

async function expectMainJobs(cwd: string, node = process.execPath) {
  const env = {
    PATH: [dirname(node), process.env.PATH].join(delimiter),
    NODE_PATH: undefined,
    NODE_EXTRA_CA_CERTS: '',
  };
  const print = async (command: string, args: string[], more = {}) => {
    const { stdout, stderr } = await succeed(command, args, { cwd, env: { ...env, ...more } });
    expect(stderr).toBe('');
    return stdout;
  };
  const parfor = join(cwd, 'node_modules/.bin/parfor');
  const engines = () => JSON.parse(readFileSync(join(cwd, 'report.json'), 'utf8')).loops.map(engineOnWorkers);

  const serial = await print(join(TOOLS, 'tsx'), ['loops.ts']);
  for (const backend of ['threads', 'processes']) {
    const flags = ['--force', '--strict', '--backend', backend, '--report', 'report.json', '--trace', 'trace.json'];
    expect(await print(parfor, ['run', ...flags, 'loops.ts'])).toBe(serial);
    expect(engines()).toEqual(['compiled', 'javascript']);
  }
  expect(await print(node, ['--import', 'parfor/register', 'loops.ts'], { PARFOR_FORCE: '1' })).toBe(serial);
  await print(parfor, ['report', 'trace.json', '--html', 'run.html']);
  expect(await print(parfor, ['--help'])).toContain('cluster');

  expect(await print(node, ['call.mjs'])).toBe('3,6,9\n');
  expect(await print(node, ['call.cjs'])).toBe('3,6,9\n');
  await print(parfor, ['gen', 'lengths.par']);
  expect(await print(parfor, ['run', 'task.ts'])).toBe('1,3\n');
  await print(join(TOOLS, 'tsc'), []);
}

function engineOnWorkers(loop: { workerIterations: number; engine: string }) {
  return loop.workerIterations > 0 ? loop.engine : 'serial';
}

function expectNoDevelopmentDependency(cwd: string) {
  // The runtime's own dependencies may bring type packages with them.
  const tools = Object.keys(devDependencies).filter((name) => !name.startsWith('@types/'));
  expect(tools.filter((name) => existsSync(join(cwd, 'node_modules', name)))).toEqual([]);
}

test('publint finds nothing, and the types resolve from import, require and bundlers', async () => {
  await succeed(join(TOOLS, 'publint'), ['run', tarball, '--strict'], { cwd: repository });
  await succeed(join(TOOLS, 'attw'), [tarball, '--profile', 'node16'], { cwd: repository });
});

test('from npm pack, in a path with spaces and accents, on this Node and on the newest', async () => {
  const cwd = newProject(ODD_FOLDER);
  await succeed('npm', [...NPM_INSTALL, tarball], { cwd });
  expectNoDevelopmentDependency(cwd);
  await expectMainJobs(cwd);
  await expectMainJobs(cwd, nodeOf(NEWEST_NODE));
});

test('from a git URL', async () => {
  const cwd = newProject();
  await succeed('npm', [...NPM_INSTALL, `git+${pathToFileURL(repository).href}`], { cwd });
  expectNoDevelopmentDependency(cwd);
  await expectMainJobs(cwd);
});

test('under pnpm', async () => {
  const cwd = newProject();
  // Without hoisting, a dependency that package.json omits cannot be found by luck.
  await succeed(join(TOOLS, 'pnpm'), ['add', '--config.hoist=false', '--config.engine-strict=true', tarball], { cwd });
  await expectMainJobs(cwd);
});
