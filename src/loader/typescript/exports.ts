// The names that an ES module can import from CommonJS: those that Node's lexer finds in its text.
import { createRequire } from 'node:module';
import { cached } from '../cached.js';
import { declaredFormat, readText } from '../files.js';
import { resolveImport } from './resolve.js';

/** `codeOf` gives a file's JavaScript. Undefined for an ES module. */
export function commonJsExportsOf(root: string, codeOf: (file: string) => string = readText): string[] | undefined {
  const names = new Set<string>();
  const files = new Set([root]);
  for (const file of files) {
    const found = /\.[cm]?[jt]sx?$/.test(file) && declaredFormat(file) !== 'module' ? lex(codeOf(file)) : null;
    if (!found && file === root) return undefined;
    for (const name of found?.exports ?? []) names.add(name);
    for (const specifier of found?.reexports ?? []) files.add(resolveReexport(specifier, file));
  }
  return [...names];
}

function lex(code: string): { exports: string[]; reexports: string[] } | null {
  return cached(['exports'], code, () => {
    try {
      return (require('cjs-module-lexer') as typeof import('cjs-module-lexer')).parse(code);
    } catch {
      return null;
    }
  });
}

/** Gives '' for one that is not there, such as a build for another platform. */
function resolveReexport(specifier: string, parent: string): string {
  try {
    return resolveImport(specifier, parent) ?? createRequire(parent).resolve(specifier);
  } catch {
    return '';
  }
}
