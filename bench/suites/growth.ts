// How parfor's own time grows with the data and with the source.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { TraceFile } from '../../src/report/events.js';
import { sum } from '../../src/report/figures.js';
import { emptyCache } from '../harness/against-node.js';
import { median, node, program, race, runOnWorkers, parforRun, SCRATCH, timeProcess } from '../harness/processes.js';
import type { BenchOptions, Measurement, Row } from '../harness/suite.js';

const HEAP = program('loops/heap.mjs');
const OBJECTS = 100_000;
const SOURCE_BYTES = 200_000;
/** parfor does all its work, and the loop gains nothing that would hide it. */
const ONE_WORKER = ['--force', '--no-compile', '--workers', '1'];

function medianOver({ runs }: BenchOptions, measure: () => number): number {
  return median(Array.from({ length: runs }, measure));
}

function captureMs(objects: number, kind: string): number {
  const trace = join(SCRATCH, 'trace.json');
  runOnWorkers('--trace', trace, HEAP, String(objects), kind);
  const { traceEvents } = JSON.parse(readFileSync(trace, 'utf8')) as TraceFile;
  return sum(traceEvents.map((event) => (event.name === 'snapshot' ? event.dur / 1000 : 0)));
}

function captureRow(kind: string): Row {
  return {
    name: `capturing 100,000 ${kind}, over structuredClone`,
    unit: '×',
    target: { atMost: 2 },
    measure(options) {
      // The first run fills the cache, and the second shows what a capture costs whatever its size.
      captureMs(1, kind);
      const fixedMs = captureMs(1, kind);
      const ms = medianOver(options, () => captureMs(OBJECTS, kind)) - fixedMs;
      const cloneMs = medianOver(options, () => Number(timeProcess(node(HEAP, String(OBJECTS), kind, 'clone')).stdout));
      const detail = `${ms.toFixed(0)} ms against ${cloneMs.toFixed(0)} ms, beside ${fixedMs.toFixed(0)} ms for any capture`;
      return { value: ms / cloneMs, detail };
    },
  };
}

/** What parfor adds to a program, with an empty cache. */
function addedMs(options: BenchOptions, flags: readonly string[], ...commandLine: string[]): number {
  const parfor = parforRun('--quiet', ...flags, ...commandLine);
  return medianOver(options, () => {
    const ms = race({ node: node(...commandLine), parfor }, { runs: 1, env: emptyCache() });
    return ms.parfor - ms.node;
  });
}

function growth(smallMs: number, largeMs: number): Measurement {
  return { value: largeMs / smallMs, detail: `${smallMs.toFixed(0)} ms, then ${largeMs.toFixed(0)} ms` };
}

/** Many small functions that share a counter, and a marked loop that calls one of them. */
function writeSource(bytes: number): string {
  const file = join(SCRATCH, `source-${bytes}.mjs`);
  let source = 'let calls = 0;\n';
  for (let index = 0; source.length < bytes; index++) {
    source += `export function rule${index}(order) {
      if (order.audit) calls++;
      return order.lines.filter((line) => line.price > ${index % 97}).map((line) => line.price * ${index}).length;
    }\n`;
  }
  const loop = 'for (let i = 0; i < 100; i++) counts.push(rule0({ lines: [{ price: i }] }));';
  writeFileSync(file, `${source}const counts = [];\n// @parallel\n${loop}\nconsole.log(counts.join(), calls);\n`);
  return file;
}

export const rows: Row[] = [
  captureRow('objects'),
  captureRow('instances'),
  {
    name: 'parfor’s own time, ten times the data',
    unit: '×',
    target: { atMost: 12 },
    measure: (options) =>
      growth(
        addedMs(options, ONE_WORKER, HEAP, String(OBJECTS)),
        addedMs(options, ONE_WORKER, HEAP, String(OBJECTS * 10)),
      ),
  },
  {
    name: 'parfor’s own time, ten times the source',
    unit: '×',
    target: { atMost: 12 },
    measure: (options) =>
      growth(
        addedMs(options, ONE_WORKER, writeSource(SOURCE_BYTES)),
        addedMs(options, ONE_WORKER, writeSource(SOURCE_BYTES * 10)),
      ),
  },
  {
    name: 'time added to a 2 MB source, default settings and an empty cache',
    unit: 'ms',
    measure: (options) => ({ value: addedMs(options, [], writeSource(SOURCE_BYTES * 10)) }),
  },
];
