// An ES module that stands in for TypeScript that runs as CommonJS. Node would look for its exports in the file on
// disk, where they are still written as `export`.
import { isTypeScript, readText } from '../files.js';
import { commonJsExportsOf } from './exports.js';
import { asNodeRunsIt } from './native.js';
import { transpile } from './transpile.js';

export function facadeOf(file: string, isMain: boolean): string {
  const found = isMain ? [] : commonJsExportsOf(file, codeOf);
  const exported = (found ?? [])
    .filter((name) => name !== 'default')
    .map((name, index) => {
      const quoted = JSON.stringify(name);
      return `const name${index} = loaded[${quoted}]; export { name${index} as ${quoted} };`;
    });
  return [
    "import Module from 'node:module';",
    `const loaded = Module._load(${JSON.stringify(file)}, null, ${isMain});`,
    `export default ${asNodeRunsIt(file) ? 'loaded' : 'loaded?.__esModule ? loaded.default : loaded'};`,
    ...exported,
  ].join('\n');
}

function codeOf(file: string): string {
  return isTypeScript(file) ? transpile(file, 'commonjs').code : readText(file);
}
