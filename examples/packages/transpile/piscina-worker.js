// loop.js's work, for ../with-piscina.js.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import ts from 'typescript';

const compilerOptions = { target: ts.ScriptTarget.ES2017, module: ts.ModuleKind.CommonJS };

export default function run({ folder, name }) {
  const source = readFileSync(join(folder, name), 'utf8');
  return ts.transpileModule(source, { compilerOptions, fileName: name }).outputText;
}
