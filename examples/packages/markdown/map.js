// As loop.js, with a library call.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import matter from 'gray-matter';
import hljs from 'highlight.js';
import MarkdownIt from 'markdown-it';
import { map } from 'parfor';

const md = new MarkdownIt({
  highlight: (code, language) => (hljs.getLanguage(language) ? hljs.highlight(code, { language }).value : ''),
});
md.enable('table');

const folder = process.argv[2];
const names = readdirSync(folder);
const outputs = await map(
  names,
  (name) => {
    const { data, content } = matter(readFileSync(join(folder, name), 'utf8'));
    return `<title>${data.title}</title>\n${md.render(content)}`;
  },
  { perWorker: ['md', 'package:gray-matter'] },
);
process.stdout.write(outputs.join('\n'));
