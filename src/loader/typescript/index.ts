export { facadeOf } from './facade.js';
export { formatOf } from './format.js';
export { asNodeRunsIt, exactFile } from './native.js';
export { resolveImport } from './resolve.js';
export { transpile } from './transpile.js';
