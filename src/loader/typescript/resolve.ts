import { dirname, extname, isAbsolute, join, resolve } from 'node:path';
import { isFile, isTypeScript } from '../files.js';
import { projectOf } from './tsconfig.js';

const IMPLIED_EXTENSIONS = ['.ts', '.tsx', '.js', '.json', '.mts', '.cts', '.mjs', '.cjs'];
const SOURCE_EXTENSIONS: Record<string, string[]> = {
  '.js': ['.ts', '.tsx'],
  '.jsx': ['.tsx'],
  '.mjs': ['.mts'],
  '.cjs': ['.cts'],
};

/** The file that TypeScript takes a path or a `paths` alias to mean. Packages are left to Node. */
export function resolveImport(specifier: string, parent: string): string | undefined {
  const places = isPath(specifier) ? [resolve(dirname(parent), specifier)] : projectOf(parent).pathsOf(specifier);
  const namesFolder = /(^|\/)\.{0,2}$/.test(specifier);
  return places.flatMap((place) => [...(namesFolder ? [] : asFile(place, parent)), ...asFolder(place)]).find(isFile);
}

export function isPath(specifier: string): boolean {
  return /^\.\.?(\/|$)/.test(specifier) || isAbsolute(specifier);
}

function asFile(path: string, parent: string): string[] {
  const extension = extname(path);
  const sources = (SOURCE_EXTENSIONS[extension] ?? []).map((source) => path.slice(0, -extension.length) + source);
  const named = isTypeScript(parent) ? [...sources, path] : [path, ...sources];
  return [...named, ...IMPLIED_EXTENSIONS.map((implied) => path + implied)];
}

function asFolder(path: string): string[] {
  return isFile(join(path, 'package.json')) ? [] : IMPLIED_EXTENSIONS.map((implied) => join(path, `index${implied}`));
}
