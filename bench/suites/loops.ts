// Marked loops on this machine's cores, without compiled kernels.
import { execFile } from 'node:child_process';
import { copyFileSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { TraceFile } from '../../src/report/events.js';
import { sum } from '../../src/report/figures.js';
import type { Report } from '../../src/report/report.js';
import { median, node, parforRun, program, race, speedUp, timeProcess } from '../harness/processes.js';
import type { CommandLine } from '../harness/processes.js';
import { once, type Row } from '../harness/suite.js';

const SHARED_INPUT_MB = 400;
/** Start-up is short and noisy, so it is measured this many times as often. */
const START_UP_REPEATS = 4;

const scratch = mkdtempSync(join(tmpdir(), 'parfor-bench-'));
process.on('exit', () => rmSync(scratch, { recursive: true }));

function uncompiled(...args: string[]): CommandLine {
  return parforRun('--no-compile', '--quiet', ...args);
}

function againstNode(name: string, file: string, atLeast: number): Row {
  return {
    name: `${name}, against plain Node`,
    unit: '×',
    target: { atLeast },
    measure(options) {
      const ms = race({ node: node(program(file)), parfor: uncompiled(program(file)) }, options);
      return speedUp(ms.node, ms.parfor);
    },
  };
}

/** What two cores give when nothing is shared or started late. Where they are not independent, it is under 2. */
function twoCopies(name: string, file: string): Row {
  const runCopy = (): Promise<unknown> => promisify(execFile)(process.execPath, [program(file)]);
  return {
    name: `${name}, two plain copies at once against one after the other`,
    unit: '×',
    async measure({ runs }) {
      const ratios: number[] = [];
      for (let run = 0; run < runs; run++) {
        const aloneMs = timeProcess(node(program(file))).ms;
        const startedAtMs = performance.now();
        await Promise.all([runCopy(), runCopy()]);
        ratios.push((2 * aloneMs) / (performance.now() - startedAtMs));
      }
      return { value: median(ratios) };
    },
  };
}

/** Throws if the loop stayed serial, as its memory and capture time would then say nothing. */
function runOnWorkers(...args: string[]): { stdout: string; share: number } {
  const report = join(scratch, 'report.json');
  const { stdout } = timeProcess(uncompiled('--force', '--report', report, ...args));
  const { iterations, workerIterations, reason } = (JSON.parse(readFileSync(report, 'utf8')) as Report).loops[0]!;
  if (workerIterations < iterations / 2) throw new Error(`The loop ran serially: ${reason?.message}`);
  return { stdout, share: workerIterations / iterations };
}

function startUp(kind: string, extension: string, plainExtension: string = extension): Row {
  const copyAs = (ending: string): string => {
    const path = join(scratch, `start-up.${ending}`);
    copyFileSync(program('loops/start-up.js'), path);
    return path;
  };
  return {
    name: `start-up added to ${kind}`,
    unit: 'ms',
    target: { atMost: 100 },
    measure({ runs }) {
      const contenders = { node: node(copyAs(plainExtension)), parfor: parforRun(copyAs(extension)) };
      const coldMs = timeProcess(contenders.parfor).ms;
      const ms = race(contenders, { runs: runs * START_UP_REPEATS });
      const detail = `${speedUp(ms.node, ms.parfor).detail}; ${coldMs.toFixed(0)} ms with a cold cache`;
      return { value: ms.parfor - ms.node, detail };
    },
  };
}

function captureMs(objects: number): number {
  const trace = join(scratch, 'trace.json');
  runOnWorkers('--trace', trace, program('loops/heap.mjs'), String(objects));
  const { traceEvents } = JSON.parse(readFileSync(trace, 'utf8')) as TraceFile;
  return sum(traceEvents.map((event) => (event.name === 'snapshot' ? event.dur / 1000 : 0)));
}

function megabytes(bytes: number): string {
  return `${(bytes / 1e6).toFixed(0)} MB`;
}

const mandelbrot = once((options) => {
  const file = program('mandelbrot.mjs');
  const piscina = node(program('loops/mandelbrot-piscina.mjs'));
  return race({ node: node(file), parfor: uncompiled(file), piscina }, options);
});

export const rows: Row[] = [
  {
    name: 'mandelbrot, against plain Node',
    unit: '×',
    target: { atLeast: 1.7 },
    measure: (options) => speedUp(mandelbrot(options).node, mandelbrot(options).parfor),
  },
  {
    name: 'mandelbrot by hand on piscina, against plain Node',
    unit: '×',
    measure: (options) => speedUp(mandelbrot(options).node, mandelbrot(options).piscina),
  },
  {
    name: 'mandelbrot, against piscina',
    unit: '×',
    target: { atLeast: 0.9 },
    measure: (options) => speedUp(mandelbrot(options).piscina, mandelbrot(options).parfor),
  },
  twoCopies('mandelbrot', 'mandelbrot.mjs'),
  againstNode('matmul', 'matmul.mjs', 1.7),
  againstNode('nbody', 'nbody.mjs', 1.5),
  againstNode('four long iterations', 'loops/four-iterations.mjs', 1.6),
  againstNode('a tiny loop entered ten million times', 'loops/tiny-loop.mjs', 0.9),
  againstNode('printing a million numbers', 'loops/printing.mjs', 1),
  againstNode('spelling suggestions', 'loops/spelling.mjs', 1.6),
  againstNode('ray tracer', 'loops/ray-tracer.mjs', 1.6),
  {
    name: 'a loop that turns out dependent, time over plain Node’s',
    unit: '×',
    target: { atMost: 1.15 },
    measure(options) {
      const file = program('loops/dependent.mjs');
      const ms = race({ node: node(file), parfor: uncompiled(file) }, options);
      return speedUp(ms.parfor, ms.node);
    },
  },
  startUp('CommonJS', 'cjs'),
  startUp('an ES module', 'mjs'),
  startUp('TypeScript as CommonJS', 'cts', 'cjs'),
  startUp('TypeScript as an ES module', 'mts', 'mjs'),
  {
    name: 'copies of read-only typed input for each further worker',
    unit: '',
    // A worker's own heap counts too, so the figure is never quite nil.
    target: { atMost: 0.1 },
    measure() {
      const peakWith = (workers: string): number =>
        Number(runOnWorkers('--workers', workers, program('loops/shared-input.mjs'), String(SHARED_INPUT_MB)).stdout);
      const [two, six] = [peakWith('2'), peakWith('6')];
      const detail = `${SHARED_INPUT_MB} MB of input; the peak is ${megabytes(two)} on 2 workers, ${megabytes(six)} on 6`;
      return { value: (six - two) / 4 / (SHARED_INPUT_MB * 1e6), detail };
    },
  },
  {
    name: 'peak memory over 1,000 entries with fresh arrays, second half over first',
    unit: '×',
    target: { atMost: 1.15 },
    measure() {
      const memory = JSON.parse(runOnWorkers(program('loops/fresh-arrays.mjs')).stdout) as number[];
      const [first, second] = [Math.max(...memory.slice(0, 500)), Math.max(...memory.slice(500))];
      return { value: second / first, detail: `${megabytes(first)}, then ${megabytes(second)}` };
    },
  },
  {
    name: 'capture time per object, a million over 100,000',
    unit: '×',
    target: { atMost: 1.5 },
    measure({ runs }) {
      const pairs = Array.from({ length: runs }, () => ({ small: captureMs(100_000), large: captureMs(1_000_000) }));
      const [small, large] = [median(pairs.map((pair) => pair.small)), median(pairs.map((pair) => pair.large))];
      return { value: large / small / 10, detail: `${small.toFixed(0)} ms, then ${large.toFixed(0)} ms` };
    },
  },
  {
    name: 'a snapshot past its budget, time lost',
    unit: 'ms',
    measure() {
      const [report, heap] = [join(scratch, 'report.json'), [program('loops/heap.mjs'), '2000000']];
      const ms = race({ node: node(...heap), parfor: uncompiled('--report', report, ...heap) }, { runs: 1 });
      const { reason } = (JSON.parse(readFileSync(report, 'utf8')) as Report).loops[0]!;
      if (reason?.code !== 'snapshot-too-large') throw new Error(`Its reason was ${reason?.code}.`);
      return { value: ms.parfor - ms.node, detail: reason.message };
    },
  },
  {
    name: 'a list 100,000 deep, iterations on workers',
    unit: '%',
    target: { atLeast: 50 },
    measure() {
      const file = program('loops/deep-list.mjs');
      const { stdout, share } = runOnWorkers(file);
      if (stdout !== timeProcess(node(file)).stdout) throw new Error('It printed something else than plain Node.');
      return { value: share * 100 };
    },
  },
];
