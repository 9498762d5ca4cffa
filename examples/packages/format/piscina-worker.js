// loop.js's work, for ../with-piscina.js.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as prettier from 'prettier';

export default async function run({ folder, name }) {
  const source = readFileSync(join(folder, name), 'utf8');
  return await prettier.format(source, { parser: 'typescript', singleQuote: true });
}
