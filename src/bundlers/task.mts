// What a bundler gets for `parfor/task`.
import { loadInstalled } from './installed.mjs';

export const { declareTask } = loadInstalled('parfor/task') as typeof import('../task.js');
