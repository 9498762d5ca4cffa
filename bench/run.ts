// Usage: npm run bench -- [--runs <n>] [--scale <x>] [--folder <programs>] [--out <file without extension>] [--list] [filter…]
// A filter is a suite's name, or text that "suite: row" contains. --folder adds a suite: the programs in that folder.
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { againstNode } from './harness/against-node.js';
import type { BenchOptions, Row, Target } from './harness/suite.js';
import { workloadsIn } from './harness/workloads.js';

interface Result {
  readonly suite: string;
  readonly name: string;
  readonly value: number | null;
  readonly unit: string;
  readonly target: Target | undefined;
  readonly verdict: 'met' | 'MISSED' | 'reported' | 'FAILED';
  readonly detail: string;
}

const SUITES = join(__dirname, 'suites');
const MACHINE = `${availableParallelism()} cores of ${cpus()[0]?.model}, ${process.platform}, Node ${process.version}`;

function selectRows(filters: readonly string[]): { suite: string; row: Row }[] {
  const suites = readdirSync(SUITES)
    .filter((file) => file.endsWith('.ts'))
    .map((file) => basename(file, '.ts'));
  const selects = (filter: string, suite: string, row: Row): boolean =>
    suites.includes(filter) ? filter === suite : `${suite}: ${row.name}`.toLowerCase().includes(filter.toLowerCase());
  return suites.flatMap((suite) => {
    const { rows } = require(join(SUITES, `${suite}.ts`)) as { rows: readonly Row[] };
    const wanted = rows.filter((row) => filters.length === 0 || filters.some((filter) => selects(filter, suite, row)));
    return wanted.map((row) => ({ suite, row }));
  });
}

function folderRows(folder: string): { suite: string; row: Row }[] {
  return workloadsIn(resolve(folder)).map((workload) => ({
    suite: `${basename(folder)}/`,
    row: againstNode(workload),
  }));
}

async function measure(suite: string, row: Row, options: BenchOptions): Promise<Result> {
  const { name, unit, target } = row;
  try {
    const { value, detail = '', broken = [] } = await row.measure(options);
    const verdict = broken.length > 0 ? 'MISSED' : judge(value, target);
    return { suite, name, unit, target, value, detail: [detail, ...broken].join('; '), verdict };
  } catch (error) {
    return { suite, name, unit, target, value: null, detail: String(error), verdict: 'FAILED' };
  }
}

function judge(value: number, target: Target | undefined): Result['verdict'] {
  if (!target) return 'reported';
  return value >= (target.atLeast ?? -Infinity) && value <= (target.atMost ?? Infinity) ? 'met' : 'MISSED';
}

function cellsOf({ suite, name, value, unit, target, verdict, detail }: Result): string[] {
  const withUnit = (figure: number): string => `${Number(figure.toPrecision(3))}${/^\w/.test(unit) ? ' ' : ''}${unit}`;
  const bounds = [];
  if (target?.atLeast !== undefined) bounds.push(`≥ ${withUnit(target.atLeast)}`);
  if (target?.atMost !== undefined) bounds.push(`≤ ${withUnit(target.atMost)}`);
  return [`${suite}: ${name}`, value === null ? '' : withUnit(value), bounds.join(', '), verdict, detail];
}

function save(out: string, results: readonly Result[], { runs, scale }: BenchOptions): void {
  const header = ['Row', 'Measured', 'Target', 'Verdict', 'Detail'];
  const table = [header, header.map(() => '---'), ...results.map(cellsOf)];
  const lines = table.map((cells) => `| ${cells.join(' | ').replaceAll('\n', ' ')} |\n`);
  mkdirSync(dirname(out), { recursive: true });
  writeFileSync(`${out}.md`, `${MACHINE}; ${runs} runs at scale ${scale}.\n\n${lines.join('')}`);
  writeFileSync(`${out}.json`, `${JSON.stringify({ version: 1, machine: MACHINE, runs, scale, results }, null, 2)}\n`);
}

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      runs: { type: 'string', default: '3' },
      scale: { type: 'string', default: '1' },
      folder: { type: 'string', multiple: true, default: [] },
      out: { type: 'string', default: join(__dirname, 'results/latest') },
      list: { type: 'boolean' },
    },
  });
  const options = { runs: Number(values.runs), scale: Number(values.scale) };
  if (!(options.scale > 0)) throw new Error('--scale must be a number above 0.');
  if (!Number.isInteger(options.runs) || options.runs < 1) throw new Error('--runs must be a whole number from 1.');
  const onlyFolders = positionals.length === 0 && values.folder.length > 0;
  const selected = [...(onlyFolders ? [] : selectRows(positionals)), ...values.folder.flatMap(folderRows)];
  if (selected.length === 0) throw new Error(`No row matches ${positionals.join(' or ')}. --list shows them.`);
  const titles = selected.map(({ suite, row }) => `${suite}: ${row.name}`);
  if (values.list) return console.log(titles.join('\n'));

  // Where this is set, Node spends 0.15 s of every start on certificates, which would blur every ratio.
  delete process.env.NODE_EXTRA_CA_CERTS;
  console.log(MACHINE);
  const widths = [Math.max(...titles.map((title) => title.length)), 11, 11, 8, 0];
  const results: Result[] = [];
  for (const { suite, row } of selected) {
    const result = await measure(suite, row, options);
    const cells = cellsOf(result).map((cell, column) => cell.padEnd(widths[column]!));
    console.log(cells.join('  ').trimEnd());
    results.push(result);
    save(values.out, results, options);
  }
  if (results.some((result) => result.verdict === 'FAILED')) process.exitCode = 1;
}

void main();
