// Runs tests on other releases of Node: `all`, the whole suite on each supported line; `cases`, the comparisons with
// the serial program on the oldest and the newest release.
import { spawnSync } from 'node:child_process';
import { delimiter, dirname, join } from 'node:path';
import { NEWEST_NODE, nodeOf, OLDEST_NODE, SUPPORTED_NODES } from '../test/package/nodes.js';

const VITEST = join(dirname(require.resolve('vitest/package.json')), 'vitest.mjs');

const [mode, ...filters] = process.argv.slice(2);
if (!['all', 'cases'].includes(mode!)) throw new Error('The first argument must be all or cases.');

const failed: string[] = [];
for (const version of mode === 'all' ? SUPPORTED_NODES : [OLDEST_NODE, NEWEST_NODE]) {
  const node = nodeOf(version);
  console.log(`\nOn Node ${version}:`);
  const env = { ...process.env, PATH: [dirname(node), process.env.PATH].join(delimiter) };
  const selection = mode === 'cases' ? ['--mode', 'cases'] : filters;
  if (spawnSync(node, [VITEST, 'run', ...selection], { env, stdio: 'inherit' }).status !== 0) failed.push(version);
}
if (failed.length > 0) {
  console.error(`Tests failed on Node ${failed.join(', ')}.`);
  process.exitCode = 1;
}
