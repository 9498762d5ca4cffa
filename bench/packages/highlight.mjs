// Colours code samples. Each call rewrites a table that the next one reads.
import hljs from 'highlight.js/lib/core';
import javascript from 'highlight.js/lib/languages/javascript';
import python from 'highlight.js/lib/languages/python';
import { below, scaled, times, words } from './inputs.mjs';

hljs.registerLanguage('javascript', javascript);
hljs.registerLanguage('python', python);

const writers = {
  javascript: () =>
    `// ${words(5)}\nconst ${words(1)} = async (x) => await load(\`${words(2)} \${x}\`, ${1 + below(99)});`,
  python: () =>
    `def ${words(1)}(x, y=${1 + below(99)}):\n    """${words(5)}"""\n    return [k for k in range(x) if k > y]`,
};
const snippets = times(scaled(2600), (n) => {
  const language = n % 3 ? 'javascript' : 'python';
  return { language, code: times(40, writers[language]).join('\n') };
});

// @parallel
for (const snippet of snippets) {
  snippet.html = hljs.highlight(snippet.code, { language: snippet.language }).value;
}
console.log(snippets.map(({ html }) => html).join('').length, snippets.at(-1).html.slice(0, 200));
