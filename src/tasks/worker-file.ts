import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { shortName } from './model.js';

const TYPESCRIPT = ['.ts', '.mts', '.cts'];
const JAVASCRIPT = ['.js', '.mjs', '.cjs'];

/** Where a task's worker file would be, without its extension. */
export function workerStem(generatedFile: string, taskName: string): string {
  return join(dirname(generatedFile), `${shortName(taskName)}.worker`);
}

/** Where a source and its build lie side by side, the worker is in the language of the generated code that runs. */
export function findWorkerFile(generatedFile: string, taskName: string): string | undefined {
  const extensions = generatedFile.endsWith('ts') ? [...TYPESCRIPT, ...JAVASCRIPT] : [...JAVASCRIPT, ...TYPESCRIPT];
  return extensions.map((extension) => workerStem(generatedFile, taskName) + extension).find(existsSync);
}
