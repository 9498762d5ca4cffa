// `node --import parfor/register program.js`
import { resolve } from 'node:path';
import { loadOnMainThread } from './cache/own-code.js';
import { isOwn } from './loader/files.js';

const program = resolve(process.argv[1] ?? 'program');

// Through NODE_OPTIONS this file also reaches parfor's own workers.
if (!isOwn(program)) {
  const { installLoader } = loadOnMainThread(
    require.resolve('./loader/index.js'),
  ) as typeof import('./loader/index.js');
  const { orFail } = require('./loader/prepare.js') as typeof import('./loader/prepare.js');
  orFail(() => installLoader(program).hookImports());
}
