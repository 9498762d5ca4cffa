import { readFile } from 'node:fs/promises';
import { writeFiles } from './files.mjs';
import { repetition } from './score.mjs';

let total = 0;
// @parallel
for (const path of writeFiles(Math.ceil(400 * Number(process.argv[2] ?? 1)))) {
  const text = await readFile(path, 'utf8');
  total += repetition(text, 800);
}
console.log(total);
