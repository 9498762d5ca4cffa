// Formats a folder of TypeScript files.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as prettier from 'prettier';

const folder = process.argv[2];
const names = readdirSync(folder);
const outputs = [];
// @parallel perWorker(package:prettier)
for (const name of names) {
  const source = readFileSync(join(folder, name), 'utf8');
  const output = await prettier.format(source, { parser: 'typescript', singleQuote: true });
  outputs.push(output);
}
process.stdout.write(outputs.join('\n'));
