// parse5: counts the links to each page of a site.
import { parse } from 'parse5';
import { between, list, phrase, scale } from './sample.mjs';

const paragraph = () => `<p>${phrase(30)} <a href="/page/${between(1, 300)}">${phrase(2)}</a> <em>${phrase(4)}</em>`;
const bodies = list(50, () => list(120, paragraph).join('\n'));
const pages = list(2000 * scale, (n) => `<!doctype html><title>${n}</title><main>${bodies[n % bodies.length]}</main>`);

function linksIn(node, found = []) {
  if (node.tagName === 'a') found.push(node.attrs.find(({ name }) => name === 'href').value);
  for (const child of node.childNodes ?? []) linksIn(child, found);
  return found;
}

const counts = new Map();
// @parallel
for (const page of pages) {
  for (const link of linksIn(parse(page))) counts.set(link, (counts.get(link) ?? 0) + 1);
}
console.log([...counts].sort((a, b) => b[1] - a[1]).slice(0, 5));
