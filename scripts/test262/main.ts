// Wraps a sample of the language's conformance tests in marked loops, and compares parfor with plain Node.
//   npm run test262 -- [--count 2000] [--seed text] [--dir <test262>] [--node <path>] [part of a path…]
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { Dice } from '../../test/fuzz/dice.js';
import { wrapTest } from './wrap.js';

const REPOSITORY = 'https://github.com/tc39/test262.git';
const SUITES = ['language', 'built-ins', 'intl402', 'annexB'];
const PARFOR = resolve(__dirname, '../../dist/cli/main.js');
const BATCH = join(__dirname, 'batch.cjs');
const TESTS_PER_PROCESS = 100;
/** A few tests go through all of Unicode. */
const SLOW_TEST_MS = 300;
const PROCESS_LIMIT_MS = 900_000;

const { values: options, positionals: filters } = parseArgs({
  allowPositionals: true,
  options: {
    count: { type: 'string', default: '2000' },
    seed: { type: 'string', default: 'parfor' },
    dir: { type: 'string', default: join(tmpdir(), 'parfor-test262') },
    node: { type: 'string', default: process.execPath },
  },
});

interface Ending {
  readonly result: string;
  readonly ms: number;
}

/** By file. A process that ends in the middle of a test is followed by one for the rest. */
function runTests(prefix: readonly string[], files: readonly string[], afterProcess?: () => void): Map<string, Ending> {
  const endings = new Map<string, Ending>();
  for (let left = files; left.length > 0; left = files.filter((file) => !endings.has(file))) {
    const limits = { timeout: PROCESS_LIMIT_MS, killSignal: 'SIGKILL', maxBuffer: 2 ** 28 } as const;
    const run = spawnSync(options.node, [...prefix, BATCH, ...left], { encoding: 'utf8', ...limits });
    const lines = run.stdout.split('\n').filter((line) => line.startsWith('{"file"'));
    for (const line of lines) endings.set(JSON.parse(line).file, JSON.parse(line));
    const stopped = left[lines.length];
    if (stopped && (lines.length === 0 || run.status !== 0))
      endings.set(stopped, {
        result: `the process ended with ${run.status ?? run.signal}: ${run.stderr}`,
        ms: Infinity,
      });
    afterProcess?.();
  }
  return endings;
}

/** In the seed's order. */
function testPaths(): string[] {
  if (!existsSync(options.dir))
    execFileSync('git', ['clone', '--depth', '1', REPOSITORY, options.dir], { stdio: 'inherit' });
  const paths = SUITES.flatMap((suite) =>
    readdirSync(join(options.dir, 'test', suite), { recursive: true, encoding: 'utf8' }).map((path) =>
      join(suite, path),
    ),
  );
  const isWanted = (path: string): boolean =>
    /(?<!_FIXTURE)\.js$/.test(path) && (filters.length === 0 || filters.some((filter) => path.includes(filter)));
  const ranked = paths
    .filter(isWanted)
    .map((path) => ({ path, rank: new Dice(options.seed + path).between(0, 2 ** 30) }));
  return ranked.sort((a, b) => a.rank - b.rank).map(({ path }) => path);
}

const folder = realpathSync(mkdtempSync(join(tmpdir(), 'parfor-wrapped-')));
const totals = { compared: 0, onWorkers: 0, differences: 0 };

function compare(files: readonly string[]): void {
  const serial = runTests([], files);
  const quick = files.filter((file) => serial.get(file)!.ms < SLOW_TEST_MS);
  const report = join(folder, 'report.json');
  const onWorkers = new Set<string>();
  const command = [PARFOR, 'run', '--force', '--quiet', '--no-compile', '--workers', '2', '--report', report];
  const parallel = runTests(command, quick, () => {
    const loops: { file: string; workerIterations: number }[] = existsSync(report)
      ? JSON.parse(readFileSync(report, 'utf8')).loops
      : [];
    for (const { file, workerIterations } of loops) if (workerIterations > 0) onWorkers.add(basename(file));
    rmSync(report, { force: true });
  });
  for (const file of quick) {
    const [wanted, got] = [serial.get(file)!.result, parallel.get(file)!.result];
    if (wanted === got) continue;
    totals.differences++;
    console.log(`${file}\n  node:   ${wanted.slice(0, 300)}\n  parfor: ${got.slice(0, 300)}`);
  }
  totals.compared += quick.length;
  totals.onWorkers += onWorkers.size;
  console.log(
    `${totals.compared} compared, ${totals.onWorkers} with iterations on workers, ${totals.differences} differences`,
  );
}

let batch: string[] = [];
for (const path of testPaths()) {
  const test = wrapTest(options.dir, path, new Dice(`${options.seed} shape ${path}`));
  if (!test) continue;
  const file = join(folder, `${path.replace(/[\\/]/g, '~').slice(0, -'.js'.length)}.${test.shape}.cjs`);
  writeFileSync(join(folder, `${test.harness.name}.cjs`), test.harness.code);
  writeFileSync(file, test.code);
  if (batch.push(file) < Math.min(TESTS_PER_PROCESS, Number(options.count) - totals.compared)) continue;
  compare(batch);
  batch = [];
  if (totals.compared >= Number(options.count)) break;
}
if (batch.length > 0) compare(batch);
// The wrapped tests stay where there is something to look into.
if (totals.differences === 0) rmSync(folder, { recursive: true });
process.exitCode = totals.differences > 0 || totals.compared === 0 ? 1 : 0;
