// loop.js's work, for ../with-piscina.js.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import matter from 'gray-matter';
import hljs from 'highlight.js';
import MarkdownIt from 'markdown-it';

const md = new MarkdownIt({
  highlight: (code, language) => (hljs.getLanguage(language) ? hljs.highlight(code, { language }).value : ''),
});
md.enable('table');

export default function run({ folder, name }) {
  const { data, content } = matter(readFileSync(join(folder, name), 'utf8'));
  return `<title>${data.title}</title>\n${md.render(content)}`;
}
