// As loop.js, with a library call.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as prettier from 'prettier';
import { map } from 'parfor';

const folder = process.argv[2];
const names = readdirSync(folder);
const outputs = await map(
  names,
  async (name) => {
    const source = readFileSync(join(folder, name), 'utf8');
    return await prettier.format(source, { parser: 'typescript', singleQuote: true });
  },
  { perWorker: ['package:prettier'] },
);
process.stdout.write(outputs.join('\n'));
