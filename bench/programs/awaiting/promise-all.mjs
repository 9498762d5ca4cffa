import { readFile } from 'node:fs/promises';
import { writeFiles } from './files.mjs';
import { repetition } from './score.mjs';

const paths = writeFiles(Math.ceil(400 * Number(process.argv[2] ?? 1)));
// @parallel
const scores = await Promise.all(paths.map(async (path) => repetition(await readFile(path, 'utf8'), 800)));
console.log(scores.reduce((sum, score) => sum + score));
