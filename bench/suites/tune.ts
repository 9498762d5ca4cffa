// `parfor tune --write` on programs without markers: its time, its choice, and whether the gain that it prints comes true.
import { basename } from 'node:path';
import { argumentsOf, emptyCache, expectSameOutput, sample } from '../harness/against-node.js';
import { node, parfor, parforRun, timeProcess } from '../harness/processes.js';
import { once, type BenchOptions, type Measurement, type Row } from '../harness/suite.js';
import { UNMARKED, unmarkedCopyOf, type UnmarkedProgram } from '../harness/unmarked.js';

interface Printed {
  readonly speedup: number | null;
  readonly loops: readonly { file: string; line: number; marker: string | null }[];
}

const MOST_ERROR = 0.15;
/** Another loop than the expected one counts if the program is then this near the speed of the marked one. */
const AS_GOOD = 0.97;

async function measure(program: UnmarkedProgram, { scale }: BenchOptions): Promise<Measurement & { isRight: boolean }> {
  const { file, expected } = unmarkedCopyOf(program);
  const args = argumentsOf(program, scale);
  const cache = emptyCache();
  const plain = await sample(node(file, ...args));
  const tuning = timeProcess(parfor('tune', '--write', '--json', file, ...args), cache);
  const { speedup, loops } = JSON.parse(tuning.stdout) as Printed;
  const value = tuning.ms / plain.ms;
  const chosen = loops.filter(({ marker }) => marker);
  if (speedup === null)
    return { value, isRight: !program.canGain, detail: `marks nothing${program.canGain ? ', wrongly' : ''}` };

  const flags = chosen
    .flatMap(({ marker }) => /^--loop "?(.*?)"?$/.exec(marker!)?.[1] ?? [])
    .map((mark) => `--loop=${mark}`);
  const written = await sample(parforRun('--quiet', ...flags, file, ...args), cache);
  expectSameOutput([plain, written]);
  const after = plain.ms / written.ms;
  const places = chosen.map((loop) => `${basename(loop.file)}:${loop.line}`);
  const markedMs = async (): Promise<number> =>
    (await sample(parforRun('--quiet', ...(program.flags ?? []), program.file, ...args), cache)).ms;
  const isRight = places.includes(expected ?? '') || (await markedMs()) / written.ms >= AS_GOOD;
  const broken = [
    ...(Math.abs(speedup / after - 1) > MOST_ERROR ? ['its figure is off'] : []),
    ...(after < 1 ? ['it loses'] : []),
  ];
  const choice = `${places.join(' ')}${isRight ? '' : `, not ${expected}`}`;
  return {
    value,
    isRight,
    broken,
    detail: `marks ${choice}; printed ${speedup.toFixed(2)}×, then ${after.toFixed(2)}×`,
  };
}

const each = UNMARKED.map((program) => ({ name: program.name, measure: once((options) => measure(program, options)) }));

export const rows: Row[] = [
  ...each.map((row) => ({ ...row, unit: '× serial time', target: { atMost: 6 } })),
  {
    name: `right choices, of ${each.length}`,
    unit: '',
    target: { atLeast: 18 },
    async measure(options) {
      let value = 0;
      for (const row of each) if ((await row.measure(options)).isRight) value++;
      return { value };
    },
  },
];
