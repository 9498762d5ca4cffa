// Fuzzy searches in one index.
import Fuse from 'fuse.js';
import { scaled, times, word, words } from './inputs.mjs';

const books = times(3000, () => ({ title: words(4), author: words(2) }));
const index = new Fuse(books, { keys: ['title', 'author'], includeScore: true });
const queries = times(scaled(460), word);
// @parallel private(index)
for (const query of queries) {
  const [best] = index.search(query, { limit: 1 });
  console.log(query, best?.item.title, best?.score);
}
