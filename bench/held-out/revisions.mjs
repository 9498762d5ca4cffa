// diff: how much each revision of a document changed.
import { diffWords } from 'diff';
import { between, list, phrase, scale } from './sample.mjs';

const paragraphs = list(60, () => phrase(30));
const revisions = list(1000 * scale, (number) => {
  for (let edit = 0; edit < 5; edit++) paragraphs[between(0, paragraphs.length - 1)] = phrase(30);
  return { number, text: paragraphs.join('\n\n') };
});

let added = 0;
let removed = 0;
let largest = { number: 0, changes: 0 };
// @parallel
for (let i = 1; i < revisions.length; i++) {
  const parts = diffWords(revisions[i - 1].text, revisions[i].text);
  const plus = parts.filter((part) => part.added).reduce((total, part) => total + part.count, 0);
  const minus = parts.filter((part) => part.removed).reduce((total, part) => total + part.count, 0);
  added += plus;
  removed += minus;
  if (plus + minus > largest.changes) largest = { number: revisions[i].number, changes: plus + minus };
}
console.log({ added, removed, largest });
