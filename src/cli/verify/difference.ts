import { closeSync, openSync, readSync } from 'node:fs';
import type { FinishedRun } from './runs.js';

const BLOCK_BYTES = 1 << 20;
const CONTEXT_BYTES = 60;
const NEWLINE = 10;

/** In words, or undefined if there is none. A failure's stderr holds a stack, whose lowest frames are parfor's. */
export function differenceOf(serial: FinishedRun, other: FinishedRun, otherName: string): string | undefined {
  if (serial.status !== other.status) return 'They ended differently.';
  const streams = serial.status === 0 ? (['stdout', 'stderr'] as const) : (['stdout'] as const);
  for (const stream of streams) {
    const found = firstDifference([serial[stream], other[stream]]);
    if (!found) continue;
    const [first, second] = found.texts;
    return `Line ${found.line} of ${stream}:\n  serial    ${first}\n  ${otherName.padEnd(8)}  ${second}`;
  }
  return undefined;
}

function firstDifference(paths: readonly [string, string]): { line: number; texts: string[] } | undefined {
  const files = paths.map((path) => openSync(path, 'r'));
  try {
    for (let line = 1; ;) {
      const [first, second] = files.map(nextBlock) as [Buffer, Buffer];
      if (!first.equals(second)) {
        let at = 0;
        while (first[at] === second[at]) at++;
        return { line: line + newlinesIn(first.subarray(0, at)), texts: [around(first, at), around(second, at)] };
      }
      if (first.length === 0) return undefined;
      line += newlinesIn(first);
    }
  } finally {
    for (const file of files) closeSync(file);
  }
}

function nextBlock(file: number): Buffer {
  const block = Buffer.allocUnsafe(BLOCK_BYTES);
  return block.subarray(0, readSync(file, block));
}

function newlinesIn(bytes: Buffer): number {
  let newlines = 0;
  for (let at = bytes.indexOf(NEWLINE); at >= 0; at = bytes.indexOf(NEWLINE, at + 1)) newlines++;
  return newlines;
}

function around(block: Buffer, at: number): string {
  const start = Math.max(block.subarray(0, at).lastIndexOf(NEWLINE) + 1, at - CONTEXT_BYTES);
  const text = block.toString('utf8', start, at + CONTEXT_BYTES);
  return text === '' ? '(the end)' : JSON.stringify(text.split('\n')[0]);
}
