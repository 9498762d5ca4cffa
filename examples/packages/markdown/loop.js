// Renders a folder of Markdown pages, with front matter and highlighted code.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import matter from 'gray-matter';
import hljs from 'highlight.js';
import MarkdownIt from 'markdown-it';

const md = new MarkdownIt({
  highlight: (code, language) => (hljs.getLanguage(language) ? hljs.highlight(code, { language }).value : ''),
});
md.enable('table');

const folder = process.argv[2];
const names = readdirSync(folder);
const outputs = [];
// @parallel perWorker(md, package:gray-matter)
for (const name of names) {
  const { data, content } = matter(readFileSync(join(folder, name), 'utf8'));
  const output = `<title>${data.title}</title>\n${md.render(content)}`;
  outputs.push(output);
}
process.stdout.write(outputs.join('\n'));
