// Markdown pages to HTML.
import { marked } from 'marked';
import { digest, many, scaled, times, word, words } from './inputs.mjs';

const section = () => `## ${words(3)}

${words(12)} **${words(2)}** and [${word()}](./${word()}.md), \`${word()}\` _${words(3)}_.

- ${words(5)}
  - ${words(4)}

| ${word()} | ${word()} |
| --- | --: |
| ${word()} | *${word()}* |
`;
const pages = many(scaled(3400), () => times(40, section).join('\n'));
// @parallel
const html = pages.map((page) => marked.parse(page));
console.log(digest(html));
