// `parfor run --auto` on programs without markers: its second run beside the marked program, and both beside plain Node.
import { argumentsOf, emptyCache, expectSameOutput, isTooSlow, sample } from '../harness/against-node.js';
import { node, parforRun } from '../harness/processes.js';
import type { BenchOptions, Measurement, Row } from '../harness/suite.js';
import { UNMARKED, unmarkedCopyOf, type UnmarkedProgram } from '../harness/unmarked.js';

const LEAST_OF_MARKED = 0.85;

async function measure(program: UnmarkedProgram, { scale }: BenchOptions): Promise<Measurement> {
  const { file, needsClause } = unmarkedCopyOf(program);
  const args = argumentsOf(program, scale);
  const cache = emptyCache();
  const plain = await sample(node(file, ...args));
  const first = await sample(parforRun('--auto', file, ...args), cache);
  const second = await sample(parforRun('--auto', file, ...args), cache);
  expectSameOutput([plain, first, second]);
  const details = [`first ${(plain.ms / first.ms).toFixed(2)}×`, `Node ${(plain.ms / 1000).toFixed(1)} s`];
  const broken = Object.entries({ first, second }).flatMap(([name, { ms }]) =>
    isTooSlow(ms, plain.ms) ? `${name} run too slow` : [],
  );
  if (program.canGain && !needsClause) {
    const marked = parforRun('--quiet', ...(program.flags ?? []), program.file, ...args);
    await sample(marked, cache);
    const share = (await sample(marked, cache)).ms / second.ms;
    details.push(`${Math.round(share * 100)}% of the marked speed`);
    if (share < LEAST_OF_MARKED) broken.push('too far behind it');
  }
  return { value: plain.ms / second.ms, detail: details.join(', '), broken };
}

export const rows: Row[] = UNMARKED.map((program) => ({
  name: program.name,
  unit: '×',
  measure: (options) => measure(program, options),
}));
