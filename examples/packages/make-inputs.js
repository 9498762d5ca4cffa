// Writes made-up input files for one job: node make-inputs.js <markdown|typescript|csv> <folder> <count>
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

let state = 1;
const below = (limit) => Math.floor(((state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32) * limit);
const pick = (list) => list[below(list.length)];
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const word = () => times(2 + below(2), () => pick(['ka', 'lo', 'mi', 'ren', 'tu', 'sol', 'bar', 'ne'])).join('');
const sentence = () => `${times(6 + below(12), () => pick([word, word, word, () => `*${word()}*`])()).join(' ')}.`;

function declarations(index) {
  const [name, field] = [`${word()}${index}`, word()];
  return `export interface I${name}<T> { ${field}: T[]; limit?: number; kind: '${word()}' | '${word()}' }
export enum E${name} { First = ${below(9)}, Second, Third }
export class C${name}<T extends object> { constructor(private readonly data: I${name}<T>, public scale = ${below(90)}) {}
  async total(weigh: (item: T) => Promise<number>): Promise<number> { let sum = 0
    for (const item of this.data.${field}) { if (sum > (this.data?.limit ?? ${below(999)})) break; sum += await weigh(item) * this.scale }
    return sum }
  describe({ prefix = "${word()}", ...rest }: Record<string, string>) { return \`\${prefix}: \${Object.keys(rest).map((key) => key.toUpperCase()).join(', ')}\` } }
`;
}

function section(index) {
  return `## ${word()} ${word()}

${times(4, sentence).join(' ')} See [${word()}](https://example.com/${word()}).

${times(4, () => `- ${sentence()}`).join('\n')}

\`\`\`typescript
${declarations(index)}\`\`\`
`;
}

function order() {
  const day = `${1 + below(28)}/${1 + below(12)}/${2020 + below(5)} ${below(24)}:${10 + below(50)}`;
  return [day, word(), pick(['north', 'south', 'east', 'west']), (below(100_000) / 100).toFixed(2)].join(',');
}

const KINDS = {
  markdown: ['md', () => `---\ntitle: ${word()}\ntags: [${times(3, word)}]\n---\n${times(12, section).join('\n')}`],
  typescript: ['ts', () => times(20, declarations).join('\n')],
  csv: ['csv', () => `ordered,customer,region,amount\n${times(1000, order).join('\n')}\n`],
};

const [kind, folder, count] = process.argv.slice(2);
const [extension, make] = KINDS[kind];
mkdirSync(folder, { recursive: true });
for (let index = 0; index < Number(count); index++)
  writeFileSync(join(folder, `${String(index).padStart(5, '0')}.${extension}`), make());
