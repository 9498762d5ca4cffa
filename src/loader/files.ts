// What kind of file a path names.
import { readFileSync, statSync } from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';

export type Format = 'module' | 'commonjs';

export const TYPESCRIPT_EXTENSIONS = ['.ts', '.tsx', '.mts', '.cts'];
export const COMMONJS_NAMES = ['exports', 'require', 'module', '__filename', '__dirname'];

const OWN_FOLDER = join(__dirname, '..', sep);
const ownDependencies = new Set<string>();
const formatsByFolder = new Map<string, Format | undefined>();

export function isTypeScript(file: string): boolean {
  return TYPESCRIPT_EXTENSIONS.some((extension) => file.endsWith(extension));
}

export function isInstalled(file: string): boolean {
  return file.includes(`${sep}node_modules${sep}`);
}

export function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** parfor's own files, and the packages that they load, run as they are. */
export function isOwn(file: string): boolean {
  return file.startsWith(OWN_FOLDER) || ownDependencies.has(file);
}

export function noteImport(parent: string | undefined, file: string): void {
  if (parent && isOwn(parent) && isInstalled(file)) ownDependencies.add(file);
}

/** Without its byte order mark. */
export function readText(file: string): string {
  return new TextDecoder().decode(readFileSync(file));
}

/** The format that a file's extension or its package.json fixes, if either does. */
export function declaredFormat(file: string): Format | undefined {
  if (/\.m[jt]s$/.test(file)) return 'module';
  return /\.c[jt]s$/.test(file) ? 'commonjs' : packageFormat(dirname(file));
}

function packageFormat(folder: string): Format | undefined {
  if (formatsByFolder.has(folder)) return formatsByFolder.get(folder);
  const manifest = join(folder, 'package.json');
  let format: Format | undefined;
  if (isFile(manifest)) format = typeIn(manifest);
  else if (dirname(folder) !== folder && basename(folder) !== 'node_modules') format = packageFormat(dirname(folder));
  formatsByFolder.set(folder, format);
  return format;
}

function typeIn(manifest: string): Format | undefined {
  try {
    const { type } = JSON.parse(readText(manifest)) as { type?: unknown };
    return type === 'module' || type === 'commonjs' ? type : undefined;
  } catch {
    // Node reports a broken package.json itself.
    return undefined;
  }
}

/** As Node decides for JavaScript with no declared format: CommonJS, unless it cannot be. */
export function detectFormat(code: string, file: string): Format {
  const { compileFunction } = require('node:vm') as typeof import('node:vm');
  try {
    compileFunction(code.replace(/^#!/, '//'), COMMONJS_NAMES, { filename: file });
    return 'commonjs';
  } catch {
    return 'module';
  }
}
