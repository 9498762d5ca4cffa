// Twenty programs with their markers taken out, for `parfor tune` and `--auto`. The loop that is expected of each is the
// one that its marker stood above. Those markers are model-labelled, and so is the list of programs that cannot gain.
import { cpSync, existsSync, mkdtempSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { installPackagesFor, type Workload } from './against-node.js';
import { program, SCRATCH } from './processes.js';
import { CLASSICS, PACKAGES } from './workloads.js';

export interface UnmarkedProgram extends Workload {
  readonly canGain: boolean;
}

export interface UnmarkedCopy {
  readonly file: string;
  /** As `name:line`. */
  readonly expected: string | undefined;
  readonly needsClause: boolean;
}

const CANNOT_GAIN: readonly Workload[] = [
  { name: 'annealing', file: program('loops/annealing.mjs') },
  { name: 'dependent rows', file: program('loops/dependent.mjs') },
  { name: 'tiny loop', file: program('loops/tiny-loop.mjs') },
  { name: 'hidden dependence', file: program('shapes/hidden-dependence.mjs') },
  { name: 'light records', file: program('shapes/light-records.mjs') },
];

/** zod's driver is ajv's again, and matmul is ml-matrix's. */
const GAIN = [...PACKAGES, ...CLASSICS].filter(({ name }) => name !== 'zod' && name !== 'matmul');

export const UNMARKED: readonly UnmarkedProgram[] = [
  ...GAIN.map((workload) => ({ ...workload, canGain: true })),
  ...CANNOT_GAIN.map((workload) => ({ ...workload, canGain: false })),
];

/** A fresh copy, beside the packages and inputs that it needs. */
export function unmarkedCopyOf({ file, flags = [] }: Workload): UnmarkedCopy {
  installPackagesFor(file);
  const [from, folder] = [dirname(file), mkdtempSync(join(SCRATCH, 'unmarked-'))];
  if (existsSync(join(from, 'node_modules'))) {
    symlinkSync(join(from, 'node_modules'), join(folder, 'node_modules'), 'junction');
    cpSync(join(from, 'inputs.mjs'), join(folder, 'inputs.mjs'));
  }
  const lines = readFileSync(file, 'utf8').split('\n');
  const at = lines.findIndex((line) => line.trimStart().startsWith('// @parallel'));
  const copy = join(folder, basename(file));
  writeFileSync(copy, lines.filter((_, index) => index !== at).join('\n'));
  const flagged = flags[1] && basename(flags[1]);
  return {
    file: copy,
    expected: at < 0 ? flagged : `${basename(file)}:${at + 1}`,
    needsClause: !!lines[at]?.includes('('),
  };
}
