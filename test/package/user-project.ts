// A project that uses every way in, as the files that a user would write.

const CALLS = `
class Scale { constructor(by) { this.by = by; } of(n) { return n * this.by; } }
const scale = new Scale(3);
map([1, 2, 3], (n) => scale.of(n)).then((scaled) => console.log(scaled.join()));
`;

export const USER_PROJECT = {
  'package.json': '{ "name": "user-project", "private": true }',
  'loops.ts': `
enum Size { Count = 2000 }
const roots = new Float64Array(Size.Count);
// @parallel
for (let i: number = 0; i < roots.length; i++) roots[i] = Math.sqrt(i);
let total = 0;
// @parallel
for (const word of Array.from(roots, String)) total += word.split('1').length / 7;
console.log(total);
`,
  'call.mjs': `import { map } from 'parfor';${CALLS}`,
  'call.cjs': `const { map } = require('parfor');${CALLS}`,
  'lengths.par': `parallel user.lengths {
  input { to_split: string words[]; }
  result (element) { int letters; }
};`,
  'lengths.worker.ts': `import type { LengthsWorker } from './lengths.gen.js';
export default { run: ({ words }) => ({ letters: words.map((word) => word.length) }) } satisfies LengthsWorker;
`,
  'task.ts': `import { lengths } from './lengths.gen.js';
lengths({ words: ['a', 'bcd'] }).then(({ letters }) => console.log(letters.join()));
`,
  'types.mts': `import { map } from 'parfor';
import parfor from 'parfor/plugin';
export const plugins = [parfor.esbuild()];
export const right: string[] = await map([1], async (n) => n.toFixed());
// @ts-expect-error The results are strings.
export const wrong: number[] = await map([1], (n) => n.toFixed());
`,
  'types.cts': `import { map } from 'parfor';
import { vite } from 'parfor/plugin';
export const plugins = [vite()];
export const right: Promise<number[]> = map(['a'], (word) => word.length, { workers: 2 });
`,
  'tsconfig.json': JSON.stringify({
    compilerOptions: { strict: true, noEmit: true, module: 'nodenext', target: 'es2023', types: [] },
    files: ['types.mts', 'types.cts', 'task.ts', 'lengths.worker.ts'],
  }),
};
