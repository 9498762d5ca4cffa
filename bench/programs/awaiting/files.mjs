import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { prose } from './score.mjs';

/** They are removed at exit. */
export function writeFiles(count) {
  const folder = mkdtempSync(join(tmpdir(), 'parfor-files-'));
  process.on('exit', () => rmSync(folder, { recursive: true }));
  const paths = Array.from({ length: count }, (_, n) => join(folder, `${n}.txt`));
  paths.forEach((path, n) => writeFileSync(path, prose(n, 8000)));
  return paths;
}
