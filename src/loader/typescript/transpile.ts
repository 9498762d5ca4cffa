import { basename } from 'node:path';
import { pathToFileURL } from 'node:url';
import { cached } from '../cached.js';
import { readText, type Format } from '../files.js';
import type { SourceFile } from '../source.js';
import { asNodeRunsIt } from './native.js';
import type { Stripped } from './strip.js';
import { projectOf } from './tsconfig.js';

export interface Transpiled extends SourceFile, Pick<Stripped, 'traits'> {
  /** Ends the code that runs, so that stack traces name the user's lines. */
  readonly sourceMapComment: string;
}

const transpiledFiles = new Map<string, { text: string; transpiled: Transpiled }>();

export function transpile(file: string, format: Format): Transpiled {
  const native = asNodeRunsIt(file);
  return native ? { code: native.code, format: native.format, sourceMapComment: '' } : compile(file, format);
}

/** As tsc would, by the nearest tsconfig.json. */
export function compile(file: string, format: Format): Transpiled {
  process.setSourceMapsEnabled(true);
  const text = readText(file);
  const key = `${format} ${file}`;
  const known = transpiledFiles.get(key);
  if (known?.text === text) return known.transpiled;
  const transpiled = compileText(text, file, format);
  transpiledFiles.set(key, { text, transpiled });
  return transpiled;
}

export function compileText(text: string, file: string, format: Format): Transpiled & { readonly map: string } {
  const { compilerOptions } = projectOf(file);
  // A script's two forms are the same, and the first has been made to find out what the file is.
  const form = /\b(import|export)\b/.test(text) ? format : 'module';
  const isMain = form === 'commonjs' && text.includes('import.meta.main') && isProgram(file);
  const stripped = cached(['typescript', file, form, isMain, compilerOptions, process.version], text, () => {
    const { stripTypes } = require('./strip.js') as typeof import('./strip.js');
    return stripTypes(text, { file, format: form, isMain, compilerOptions });
  });
  const sources = [pathToFileURL(file).href];
  const map = JSON.stringify({ version: 3, file: basename(file), sources, names: [], mappings: stripped.mappings });
  const sourceMapComment = `//# sourceMappingURL=data:application/json;base64,${Buffer.from(map).toString('base64')}`;
  return { ...stripped, format, map, originalPosition: positionsIn(map), sourceMapComment };
}

function isProgram(file: string): boolean {
  try {
    return require.resolve(process.argv[1]!) === file;
  } catch {
    return false;
  }
}

function positionsIn(map: string): SourceFile['originalPosition'] {
  let traceMap: import('@jridgewell/trace-mapping').TraceMap | undefined;
  return (line, column) => {
    const tracing = require('@jridgewell/trace-mapping') as typeof import('@jridgewell/trace-mapping');
    traceMap ??= new tracing.TraceMap(map);
    const found = tracing.originalPositionFor(traceMap, { line, column });
    return found.line === null ? undefined : { line: found.line, column: found.column };
  };
}
