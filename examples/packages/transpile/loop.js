// Compiles a folder of TypeScript files, each by itself.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import ts from 'typescript';

const compilerOptions = { target: ts.ScriptTarget.ES2017, module: ts.ModuleKind.CommonJS };

const folder = process.argv[2];
const names = readdirSync(folder);
const outputs = [];
// @parallel perWorker(package:typescript)
for (const name of names) {
  const source = readFileSync(join(folder, name), 'utf8');
  const output = ts.transpileModule(source, { compilerOptions, fileName: name }).outputText;
  outputs.push(output);
}
process.stdout.write(outputs.join('\n'));
