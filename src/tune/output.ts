// What a run printed and wrote, and whether two runs agree on it.
import { createHash } from 'node:crypto';
import { createReadStream, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { displayPath } from '../diagnostics/paths.js';

export interface Output {
  /** The paths of the files that hold these streams. */
  readonly stdout: string;
  readonly stderr: string;
  /** A hash of each file under the current folder that changed during the run. */
  readonly files: ReadonlyMap<string, string>;
}

/** Looking through more would take longer than a short run. The nearest folders come first. */
const MOST_ENTRIES = 20_000;
const SKIPPED_FOLDER = /^(node_modules|\..*)$/;
/** File systems keep coarser times than the clock. */
const CLOCK_SLACK_MS = 10;
const SHOWN_CHARACTERS = 100;

export async function outputOf(stdout: string, stderr: string, startedAt: number, ownFolder: string): Promise<Output> {
  const files = new Map<string, string>();
  for (const file of filesChangedSince(startedAt - CLOCK_SLACK_MS, ownFolder)) {
    files.set(file, await hashOf(file).catch(() => 'unreadable'));
  }
  return { stdout, stderr, files };
}

/** The first line of stdout or stderr on which they differ, in words. */
export async function printedDifference(one: Output, other: Output): Promise<string | undefined> {
  for (const stream of ['stdout', 'stderr'] as const) {
    if ((await hashOf(one[stream])) === (await hashOf(other[stream]))) continue;
    const found = await firstDifferingLine(one[stream], other[stream]);
    if (found) return `line ${found.line} of ${stream} was ${found.texts.map(quoted).join(', and then ')}`;
    if (stream === 'stdout') return 'stdout differed in its line endings or in bytes that are not text';
  }
  return undefined;
}

/** Without the files on which two serial runs disagree, such as a log: those say nothing about a trial. */
export function steadyPartOf(one: Output, other: Output): Output {
  return { ...one, files: new Map([...one.files].filter(([file, hash]) => other.files.get(file) === hash)) };
}

export async function differenceFrom(expected: Output, actual: Output): Promise<string | undefined> {
  const file = [...expected.files].find(([name, hash]) => actual.files.get(name) !== hash)?.[0];
  return (await printedDifference(expected, actual)) ?? (file && `the file ${displayPath(file)} differed`);
}

function quoted(text: string | undefined): string {
  return text === undefined ? 'missing' : JSON.stringify(text.slice(0, SHOWN_CHARACTERS));
}

async function firstDifferingLine(
  ...paths: string[]
): Promise<{ line: number; texts: (string | undefined)[] } | undefined> {
  const inputs = paths.map((path) => createReadStream(path));
  const readers = inputs.map((input) => createInterface({ input, crlfDelay: Infinity })[Symbol.asyncIterator]());
  try {
    for (let line = 1; ; line++) {
      const next = await Promise.all(readers.map((reader) => reader.next()));
      // Node's warnings start with the process's id.
      const texts = next.map(({ value }) => (value as string | undefined)?.replace(/^\(node:\d+\)/, '(node)'));
      if (texts[0] !== texts[1]) return { line, texts };
      if (texts[0] === undefined) return undefined;
    }
  } finally {
    for (const input of inputs) input.destroy();
  }
}

async function hashOf(file: string): Promise<string> {
  const hash = createHash('sha256');
  for await (const bytes of createReadStream(file)) hash.update(bytes as Buffer);
  return hash.digest('hex');
}

function filesChangedSince(time: number, ownFolder: string): string[] {
  const changed: string[] = [];
  const folders = [process.cwd()];
  let entries = 0;
  for (const folder of folders) {
    try {
      for (const entry of readdirSync(folder, { withFileTypes: true })) {
        if (++entries > MOST_ENTRIES) return changed;
        const path = join(folder, entry.name);
        if (entry.isDirectory() && !SKIPPED_FOLDER.test(entry.name) && path !== ownFolder) folders.push(path);
        if (entry.isFile() && statSync(path).mtimeMs >= time) changed.push(path);
      }
    } catch {
      // A folder that cannot be read, or that has just gone, holds nothing to compare.
    }
  }
  return changed;
}
