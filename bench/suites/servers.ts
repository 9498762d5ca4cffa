// Library calls as a server makes them: throughput beside piscina, and how long the event loop is kept waiting.
import { median, node, program, speedUp, timeProcess } from '../harness/processes.js';
import { once, type BenchOptions, type Row } from '../harness/suite.js';

const LOAD_SECONDS = 5;

interface Served {
  readonly perSecond: number;
  readonly delayMs: number;
  readonly answers: string;
}

type Blocks = Record<'cloneMs' | 'firstMs' | 'laterMs' | 'preparedMs', number>;

/** What the program printed in each run, for each list of arguments. The contenders take turns. */
function outputsOf<Output>(file: string, contenders: readonly string[][], { runs }: BenchOptions): Output[][] {
  const outputs = contenders.map((): Output[] => []);
  for (let run = 0; run < runs; run++) {
    contenders.forEach((args, at) => outputs[at]!.push(JSON.parse(timeProcess(node(program(file), ...args)).stdout)));
  }
  return outputs;
}

function medianOf<Key extends string>(outputs: readonly Record<Key, number>[], key: Key): number {
  return median(outputs.map((output) => output[key]));
}

function underLoad(searches: number): Row[] {
  const requests = `${searches} search${searches === 1 ? '' : 'es'} of 50,000 objects each`;
  const served = once((options) => {
    const contenders = ['parfor', 'piscina'].map((way) => [
      way,
      String(LOAD_SECONDS * options.scale),
      String(searches),
    ]);
    const [parfor = [], piscina = []] = outputsOf<Served>('library/server.mjs', contenders, options);
    if (parfor[0]!.answers !== piscina[0]!.answers) throw new Error('The two servers gave different answers.');
    return { parfor, piscina };
  });
  const throughput: Row = {
    name: `requests a second with prepare, against piscina: ${requests}`,
    unit: '×',
    target: { atLeast: 0.95 },
    measure(options) {
      const [own, other] = Object.values(served(options)).map((outputs) => medianOf(outputs, 'perSecond'));
      return { value: own! / other!, detail: `${own!.toFixed(0)} against ${other!.toFixed(0)}` };
    },
  };
  const delay: Row = {
    name: `event-loop delay at the 99th percentile: ${requests}`,
    unit: 'ms',
    target: { atMost: 20 },
    measure: (options) => ({
      value: medianOf(served(options).parfor, 'delayMs'),
      detail: `piscina: ${medianOf(served(options).piscina, 'delayMs').toFixed(1)} ms`,
    }),
  };
  return [throughput, delay];
}

const blocks = once((options) => outputsOf<Blocks>('library/large-capture.mjs', [[]], options)[0]!);

function againstClone(call: string, key: keyof Blocks): Row {
  return {
    name: `the longest block of ${call} that captures 50,000 objects, against structuredClone`,
    unit: '×',
    target: { atMost: 2 },
    measure: (options) => speedUp(medianOf(blocks(options), key), medianOf(blocks(options), 'cloneMs')),
  };
}

export const rows: Row[] = [
  ...underLoad(1),
  ...underLoad(10),
  againstClone("a process's first map", 'firstMs'),
  againstClone('a later map', 'laterMs'),
  {
    name: 'the longest block while 8 clients call a function that has those objects prepared',
    unit: 'ms',
    target: { atMost: 20 },
    measure: (options) => ({ value: medianOf(blocks(options), 'preparedMs') }),
  },
  {
    name: 'map over a million cheap items, against Array.prototype.map, in the call alone',
    unit: '×',
    target: { atLeast: 0.9 },
    measure(options) {
      const [serial, parfor] = outputsOf<number>('library/cheap-map.mjs', [['serial'], ['parfor']], options);
      return speedUp(median(serial!), median(parfor!));
    },
  },
];
