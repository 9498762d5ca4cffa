// The jobs of examples/packages under `perWorker`, beside piscina. Each takes about ten seconds under plain Node.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { emptyCache, expectSameOutput, installPackagesFor, sample, type Sample } from '../harness/against-node.js';
import { median, node, parforRun, ROOT, SCRATCH } from '../harness/processes.js';
import { once, type BenchOptions, type Row } from '../harness/suite.js';

const FOLDER = join(ROOT, 'examples/packages');
const MOST_MEMORY_RATIO = 1.3;

const JOBS = [
  { job: 'markdown', input: 'markdown', files: 1500 },
  { job: 'transpile', input: 'typescript', files: 400 },
  { job: 'format', input: 'typescript', files: 200 },
  { job: 'csv', input: 'csv', files: 450 },
];

type Contender = 'plain' | 'piscina' | 'loop' | 'map';
type Figures = Record<Contender, { seconds: number; megabytes: number }>;

async function measure({ job, input, files }: (typeof JOBS)[number], { runs, scale }: BenchOptions): Promise<Figures> {
  const [makeInputs, inputs] = [join(FOLDER, 'make-inputs.js'), join(SCRATCH, `per-worker-${job}`)];
  installPackagesFor(makeInputs);
  execFileSync(process.execPath, [makeInputs, input, inputs, String(Math.ceil(files * scale))]);
  const lines = {
    plain: node(join(FOLDER, job, 'loop.js'), inputs),
    piscina: node(join(FOLDER, 'with-piscina.js'), job, inputs),
    loop: parforRun('--quiet', join(FOLDER, job, 'loop.js'), inputs),
    map: node(join(FOLDER, job, 'map.js'), inputs),
  };
  const lanes = Object.entries(lines).map(([name, line]) => ({ name, line, samples: [] as Sample[] }));
  const cache = emptyCache();
  for (let run = 0; run < runs; run++) for (const { line, samples } of lanes) samples.push(await sample(line, cache));
  expectSameOutput(lanes.flatMap(({ samples }) => samples));
  const figuresOf = (samples: Sample[]): Figures[Contender] => ({
    seconds: median(samples.map(({ ms }) => ms)) / 1000,
    megabytes: median(samples.map(({ peakBytes }) => peakBytes)) / 1e6,
  });
  return Object.fromEntries(lanes.map(({ name, samples }) => [name, figuresOf(samples)])) as Figures;
}

export const rows: Row[] = JOBS.flatMap((job) => {
  const measured = once((options) => measure(job, options));
  return (['loop', 'map'] as const).map((way): Row => ({
    name: `${job.job} as ${way === 'loop' ? 'a marked loop' : 'map'}: time against piscina’s`,
    unit: '×',
    target: { atMost: 1.05 },
    async measure(options) {
      const { plain, piscina, [way]: own } = await measured(options);
      const shown = Object.entries({ Node: plain, piscina, parfor: own }).map(
        ([name, { seconds, megabytes }]) => `${name} ${seconds.toFixed(1)} s ${megabytes.toFixed(0)} MB`,
      );
      const broken = own.megabytes > MOST_MEMORY_RATIO * piscina.megabytes ? ['too much memory'] : [];
      return { value: own.seconds / piscina.seconds, detail: shown.join(', '), broken };
    },
  }));
});
