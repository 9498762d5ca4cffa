import { ParforError } from '../diagnostics/error.js';
import { declaredFormat, detectFormat, isFile, isTypeScript, readText, type Format } from './files.js';

/** Lines count from 1 and columns from 0. */
export interface SourcePosition {
  readonly line: number;
  readonly column: number;
}

/** A module as JavaScript. */
export interface SourceFile {
  readonly code: string;
  readonly format: Format;
  /** For TypeScript: where a place in `code` is in the user's file. */
  readonly originalPosition?: (line: number, column: number) => SourcePosition | undefined;
}

/** Reads a JavaScript or TypeScript file, given by its absolute path, as the loader would. */
export function readSource(file: string): SourceFile {
  if (!isFile(file)) throw new ParforError({ code: 'missing-file', message: `There is no file ${file}.` });
  if (isTypeScript(file)) return typescript().transpile(file, typescript().formatOf(file));
  const code = readText(file);
  return { code, format: declaredFormat(file) ?? detectFormat(code, file) };
}

/** Loaded on demand, so that JavaScript programs do not pay for it. */
export function typescript(): typeof import('./typescript/index.js') {
  return require('./typescript/index.js');
}
