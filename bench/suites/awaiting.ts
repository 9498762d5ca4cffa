// Loops as asynchronous code writes them, with default settings.
import { appendFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { againstNode, emptyCache, sample } from '../harness/against-node.js';
import { parforRun, program, SCRATCH } from '../harness/processes.js';
import type { Row } from '../harness/suite.js';

const JSON_LINES = program('awaiting/json-lines.mjs');
const FILE_BYTES = 2e9;
const LINES_PER_BLOCK = 1000;

/** Lines of about 1 KB. */
function fileOfLines(scale: number): string {
  const file = join(SCRATCH, `lines-${scale}.jsonl`);
  if (existsSync(file)) return file;
  const words = Array.from({ length: 20_000 }, (_, n) => ((n * n) % 4999).toString(36)).join(' ');
  for (let [bytes, id] = [0, 0]; bytes < FILE_BYTES * scale;) {
    const lines = Array.from({ length: LINES_PER_BLOCK }, () => {
      const start = (++id * 7919) % (words.length - 1000);
      return `${JSON.stringify({ id, topic: `topic ${id % 12}`, text: words.slice(start, start + 960) })}\n`;
    });
    const block = lines.join('');
    appendFileSync(file, block);
    bytes += block.length;
  }
  return file;
}

export const rows: Row[] = [
  againstNode({ name: '2 GB of JSON lines', file: JSON_LINES, args: (scale) => [fileOfLines(scale)], atLeast: 1.6 }),
  {
    name: 'peak memory for those lines',
    unit: 'MB',
    target: { atMost: 400 },
    async measure({ scale }) {
      const { peakBytes } = await sample(parforRun('--quiet', JSON_LINES, fileOfLines(scale)), emptyCache());
      if (peakBytes === 0) throw new Error('This system does not tell the peak memory of a process.');
      return { value: peakBytes / 1e6 };
    },
  },
  ...['async-generator', 'promise-all', 'awaiting-body'].map((name) =>
    againstNode({ name, file: program(`awaiting/${name}.mjs`), atLeast: 1.4 }),
  ),
];
