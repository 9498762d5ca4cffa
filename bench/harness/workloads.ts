// The programs that several suites run.
import { readdirSync, readFileSync } from 'node:fs';
import { join, parse } from 'node:path';
import type { Workload } from './against-node.js';
import { program, ROOT } from './processes.js';

const PACKAGE_NAMES =
  'acorn ajv csso fuse graphology jpeg-js marked ml-matrix pixelmatch simple-statistics terser zod'.split(' ');

/** Published packages, unedited, under a marked loop. ml-matrix's loop is the package's own. */
export const PACKAGES: readonly Workload[] = PACKAGE_NAMES.map((name) => ({
  name,
  file: join(ROOT, 'bench/packages', `${name}.mjs`),
  flags: name === 'ml-matrix' ? ['--loop', 'ml-matrix/matrix.js:2226'] : [],
  atLeast: 0.97,
}));

/** Packages whose state keeps a loop without a clause serial. They show what finding that out costs. */
export const REFUSED_PACKAGES: readonly Workload[] = ['fflate', 'handlebars', 'highlight'].map((name) => ({
  name,
  file: join(ROOT, 'bench/packages', `${name}.mjs`),
}));

/** For work that grows as the size to this power. */
function sized(size: number, power: number): (scale: number) => number[] {
  return (scale) => [Math.ceil(size * scale ** (1 / power))];
}

export const CLASSICS: readonly Workload[] = [
  { name: 'mandelbrot', file: program('mandelbrot.mjs'), args: sized(2000, 2), atLeast: 1.75 },
  { name: 'matmul', file: program('matmul.mjs'), args: sized(1000, 3), atLeast: 1.75 },
  { name: 'ray tracer', file: program('loops/ray-tracer.mjs'), args: sized(1800, 2), atLeast: 1.75 },
  { name: 'spelling', file: program('loops/spelling.mjs'), atLeast: 1.75 },
  { name: 'nbody', file: program('nbody.mjs'), args: (scale) => [2000, Math.ceil(200 * scale)], atLeast: 1.4 },
];

/** The programs in a folder that have a marker. A first line such as `// target: 1.6` is the speed-up to reach. */
export function workloadsIn(folder: string): Workload[] {
  return readdirSync(folder)
    .filter((name) => /\.[cm]?js$/.test(name))
    .flatMap((name) => {
      const file = join(folder, name);
      const source = readFileSync(file, 'utf8');
      const target = /^\/\/ target: ([\d.]+)/.exec(source)?.[1];
      const workload = { name: parse(name).name, file, atLeast: target === undefined ? undefined : Number(target) };
      return source.includes('@parallel') ? [workload] : [];
    });
}
