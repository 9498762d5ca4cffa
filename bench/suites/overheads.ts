// What parfor costs at the edges: start-up, loops that cannot gain, memory, and beside threads written by hand.
import { execFile } from 'node:child_process';
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { againstNode } from '../harness/against-node.js';
import {
  median,
  node,
  parforRun,
  program,
  race,
  runOnWorkers,
  SCRATCH,
  speedUp,
  timeProcess,
} from '../harness/processes.js';
import { once, type Row } from '../harness/suite.js';

const SHARED_INPUT_MB = 400;
/** Start-up is short and noisy, so it is measured this many times as often. */
const START_UP_REPEATS = 4;

function loopRow(name: string, file: string, atLeast?: number): Row {
  return againstNode({ name, file: program(`loops/${file}`), args: () => [], flags: ['--no-compile'], atLeast });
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

function startUp(kind: string, extension: string, plainExtension: string = extension): Row {
  const copyAs = (ending: string): string => {
    const path = join(SCRATCH, `start-up.${ending}`);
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

function megabytes(bytes: number): string {
  return `${(bytes / 1e6).toFixed(0)} MB`;
}

const mandelbrot = once((options) => {
  const file = program('mandelbrot.mjs');
  const piscina = node(program('loops/mandelbrot-piscina.mjs'));
  return race({ node: node(file), parfor: parforRun('--no-compile', '--quiet', file), piscina }, options);
});

export const rows: Row[] = [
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
  loopRow('four long iterations', 'four-iterations.mjs', 1.6),
  loopRow('a tiny loop entered ten million times', 'tiny-loop.mjs'),
  loopRow('printing a million numbers', 'printing.mjs'),
  loopRow('a loop that turns out dependent', 'dependent.mjs'),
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
