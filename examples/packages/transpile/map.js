// As loop.js, with a library call.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import ts from 'typescript';
import { map } from 'parfor';

const compilerOptions = { target: ts.ScriptTarget.ES2017, module: ts.ModuleKind.CommonJS };

const folder = process.argv[2];
const names = readdirSync(folder);
const outputs = await map(
  names,
  (name) => {
    const source = readFileSync(join(folder, name), 'utf8');
    return ts.transpileModule(source, { compilerOptions, fileName: name }).outputText;
  },
  { perWorker: ['package:typescript'] },
);
process.stdout.write(outputs.join('\n'));
