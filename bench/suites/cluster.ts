// One-worker agents on this machine, reached over loopback with TLS.
import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import type { LoopReport, Report } from '../../src/report/report.js';
import { THIS_HOST, withCluster, type Cluster } from '../harness/cluster.js';
import {
  median,
  node,
  parforRun,
  program,
  race,
  speedUp,
  timeProcess,
  type CommandLine,
} from '../harness/processes.js';
import { once, type Measurement, type Row } from '../harness/suite.js';

const SCHEDULES = ['static', 'gss', 'factoring', 'tss', 'qss', 'auto'];
const NODE_COUNTS = [1, 2, 4, 8].filter((count) => count <= Math.max(2, availableParallelism()));

function withAgents<Result>(count: number, use: (cluster: Cluster) => Result): Promise<Result> {
  return withCluster(THIS_HOST, Array(count).fill(THIS_HOST), use);
}

function loopIn(report: string): LoopReport {
  return (JSON.parse(readFileSync(report, 'utf8')) as Report).loops[0]!;
}

/** Runs a program that has one marked loop. Throws unless the agents ran all of it. */
function runLoop({ urlFile, folder }: Cluster, ...args: string[]): LoopReport & { stdout: string } {
  const file = join(folder, 'report.json');
  const { stdout } = timeProcess(parforRun('--cluster', urlFile, '--force', '--report', file, ...args));
  const loop = loopIn(file);
  if (loop.workerIterations < loop.iterations) throw new Error(`The loop ran serially: ${loop.reason?.message}`);
  return { ...loop, stdout };
}

const mandelbrot = once((options) =>
  withAgents(2, ({ urlFile, folder }) => {
    const file = program('mandelbrot.mjs');
    const run = (name: string, ...flags: string[]): CommandLine =>
      parforRun('--cluster', urlFile, '--report', join(folder, name), ...flags, file);
    const ms = race(
      { plain: node(file), javascript: run('javascript', '--no-compile'), compiled: run('compiled') },
      options,
    );
    // The master works until the agents have joined, and a compiled loop could end there.
    const measure = (name: 'javascript' | 'compiled'): Measurement => {
      const { value, detail } = speedUp(ms.plain, ms[name]);
      const { workerIterations, iterations } = loopIn(join(folder, name));
      return { value, detail: `${detail}; agents ran ${workerIterations} of ${iterations} rows` };
    };
    return { javascript: measure('javascript'), compiled: measure('compiled') };
  }),
);

const emptyChunks = once(({ runs }) =>
  withAgents(2, (cluster) =>
    Array.from({ length: runs }, () => runLoop(cluster, '--no-compile', program('empty-chunks.mjs'))),
  ),
);

function emptyChunkRow(name: string, msOf: (loop: LoopReport) => number): Row {
  return {
    name,
    unit: 'ms',
    target: { atMost: 2 },
    async measure(options) {
      const loops = await emptyChunks(options);
      const detail = `${loops[0]!.chunks} chunks on ${loops[0]!.workers} agents, start-up included`;
      return { value: median(loops.map(msOf)), detail };
    },
  };
}

/** The SIPS paper's experiment, with one run for each schedule and node count. */
function matrixProducts(size: number): Row[] {
  const settings = NODE_COUNTS.flatMap((nodes) => SCHEDULES.map((schedule) => ({ nodes, schedule })));
  const measureAll = once(() =>
    withAgents(NODE_COUNTS.at(-1)!, (cluster) => {
      const args = [program('matmul.mjs'), String(size)];
      const local = timeProcess(parforRun(...args)).stdout;
      return settings.map(({ nodes, schedule }) => {
        const loop = runLoop(
          cluster,
          '--nodes',
          cluster.agents.slice(0, nodes).join(),
          '--schedule',
          schedule,
          ...args,
        );
        if (loop.stdout !== local) throw new Error(`${schedule} on ${nodes} nodes gave another product`);
        return overheads(loop);
      });
    }),
  );
  return settings.map(({ nodes, schedule }, index) => ({
    name: `SIPS ${size}², ${schedule}, ${nodes} ${nodes === 1 ? 'node' : 'nodes'}`,
    unit: 'ms',
    measure: async (options) => (await measureAll(options))[index]!,
  }));
}

function overheads({ totalMs, parsingMs, schedulingMs, networkMs, chunks, engine }: LoopReport): Measurement {
  const network = Object.values(networkMs).map(Math.round).join(' and ');
  const times = `parsing ${Math.round(parsingMs)}, scheduling ${Math.round(schedulingMs)}, network ${network} ms`;
  return { value: totalMs, detail: `${times}; ${chunks} chunks, ${engine}` };
}

export const rows: Row[] = [
  {
    name: 'mandelbrot on two agents, --no-compile',
    unit: '×',
    target: { atLeast: 1.5 },
    measure: (options) => mandelbrot(options).then(({ javascript }) => javascript),
  },
  {
    name: 'mandelbrot on two agents',
    unit: '×',
    target: { atLeast: 1.5 },
    measure: (options) => mandelbrot(options).then(({ compiled }) => compiled),
  },
  emptyChunkRow("the loop's time for an empty chunk", ({ totalMs, chunks }) => totalMs / chunks),
  emptyChunkRow("a worker's time for an empty chunk", ({ totalMs, workers, chunks }) => (totalMs * workers) / chunks),
  ...matrixProducts(1000),
  ...matrixProducts(2500),
];
