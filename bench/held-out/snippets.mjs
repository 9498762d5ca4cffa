// highlight.js: colours the code samples of a documentation site.
import hljs from 'highlight.js/lib/core';
import javascript from 'highlight.js/lib/languages/javascript';
import python from 'highlight.js/lib/languages/python';
import { between, list, phrase, scale } from './sample.mjs';

hljs.registerLanguage('javascript', javascript);
hljs.registerLanguage('python', python);

const writers = {
  javascript: () =>
    `// ${phrase(5)}\nconst ${phrase(1)} = async (x) => await load(\`${phrase(2)} \${x}\`, ${between(1, 99)});`,
  python: () =>
    `def ${phrase(1)}(x, y=${between(1, 99)}):\n    """${phrase(5)}"""\n    return [k for k in range(x) if k > y]`,
};
const snippets = list(2600 * scale, (n) => {
  const language = n % 3 ? 'javascript' : 'python';
  return { language, code: list(40, writers[language]).join('\n') };
});

// @parallel
for (const snippet of snippets) {
  snippet.html = hljs.highlight(snippet.code, { language: snippet.language }).value;
}
console.log(snippets.map(({ html }) => html).join('').length, snippets.at(-1).html.slice(0, 200));
