// What a bundler gets for `parfor`.
import { loadInstalled } from './installed.mjs';

export const { map, forEach, filter, reduce, stream, prepare } = loadInstalled(
  'parfor',
) as typeof import('../index.js');
