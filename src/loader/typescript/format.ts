// Outside a "type": "module" package, `import` in a .ts file means `require` to tsc and an ES import to Node.
// parfor keeps the imports, which it can see through, unless the program needs CommonJS: it uses `require` or
// `__dirname`, or imports CommonJS or JSON. The choice is made once, so that no module is loaded in both forms.
import { createRequire, isBuiltin } from 'node:module';
import { declaredFormat, isTypeScript, type Format } from '../files.js';
import { asNodeRunsIt } from './native.js';
import type { ModuleTraits } from './traits.js';
import { resolveImport } from './resolve.js';
import { compile } from './transpile.js';

let programFormat: Format | undefined;

export function formatOf(file: string): Format {
  const native = asNodeRunsIt(file);
  if (native) return native.format;
  if (isFixed(file)) return declaredFormat(file)!;
  programFormat ??= formatOfProgram(file);
  const { hasModuleSyntax, awaitsAtTopLevel, usesCommonJsNames } = traits(file);
  if (awaitsAtTopLevel) return 'module';
  return hasModuleSyntax && !usesCommonJsNames ? programFormat : 'commonjs';
}

/** `npm init` writes "type": "commonjs", which says little about the TypeScript beside it. */
function isFixed(file: string): boolean {
  return file.endsWith('.cts') || declaredFormat(file) === 'module';
}

function formatOfProgram(entry: string): Format {
  const reached = new Set([entry]);
  let needsCommonJs = false;
  for (const file of reached) {
    const { imports, awaitsAtTopLevel, usesCommonJsNames } = traits(file);
    if (awaitsAtTopLevel) return 'module';
    needsCommonJs ||= usesCommonJsNames;
    for (const specifier of imports.filter((name) => !isBuiltin(name) && name !== 'parfor')) {
      const imported = resolveImport(specifier, file) ?? resolvePackage(specifier, file);
      if (imported === undefined) continue;
      if (isTypeScript(imported) && !isFixed(imported)) reached.add(imported);
      else needsCommonJs ||= imported.endsWith('.json') || declaredFormat(imported) !== 'module';
    }
  }
  return needsCommonJs ? 'commonjs' : 'module';
}

/** Undefined for a package that can only be imported. */
function resolvePackage(specifier: string, parent: string): string | undefined {
  try {
    return createRequire(parent).resolve(specifier);
  } catch {
    return undefined;
  }
}

function traits(file: string): ModuleTraits {
  return compile(file, 'module').traits!;
}
