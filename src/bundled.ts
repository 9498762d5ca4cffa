// `parfor/bundled`: what the output of `parfor/plugin` loads first.
import { loadOnMainThread } from './cache/own-code.js';

const { startBundle } = loadOnMainThread(require.resolve('./loader/bundle.js')) as typeof import('./loader/bundle.js');
const { orFail } = require('./loader/prepare.js') as typeof import('./loader/prepare.js');
orFail(startBundle);
