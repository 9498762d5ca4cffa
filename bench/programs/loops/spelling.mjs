// Suggests a known word for each word that a generated text uses once: strings, a Map, a scratch buffer that the
// innermost loop writes, and results in order. Usage: spelling.mjs [share of the words, up to 1]
const SYLLABLES = 'a an ar be ca de el en er fi go he in is ka le ma ne on or pa re ri se sh st ta th un ve'.split(' ');

let seed = 1;
function random() {
  seed = (seed * 48271) % 2147483647;
  return seed / 2147483647;
}

function inventWord() {
  const length = 2 + Math.floor(random() * 4);
  return Array.from({ length }, () => SYLLABLES[Math.floor(random() * SYLLABLES.length)]).join('');
}

// As in a real text, a word's frequency falls with its rank.
const vocabulary = Array.from({ length: 25_000 }, inventWord);
const text = Array.from({ length: 200_000 }, () => vocabulary[Math.floor(vocabulary.length ** random())]).join(' ');

const uses = new Map();
for (const word of text.split(' ')) uses.set(word, (uses.get(word) ?? 0) + 1);
const known = [...uses.keys()].filter((word) => uses.get(word) >= 10);
const usedOnce = [...uses.keys()].filter((word) => uses.get(word) === 1);
const doubtful = usedOnce.slice(0, usedOnce.length * Number(process.argv[2] ?? 1));

const costs = new Int32Array(32);
function editsBetween(from, to) {
  for (let column = 0; column <= to.length; column++) costs[column] = column;
  for (let line = 0; line < from.length; line++) {
    let corner = costs[0]++;
    for (let column = 1; column <= to.length; column++) {
      const replaced = from[line] === to[column - 1] ? corner : corner + 1;
      corner = costs[column];
      costs[column] = Math.min(replaced, corner + 1, costs[column - 1] + 1);
    }
  }
  return costs[to.length];
}

const corrections = [];
let strangeness = 0;
// @parallel
for (const word of doubtful) {
  let nearest = '';
  let fewest = Infinity;
  for (const candidate of known) {
    const edits = editsBetween(word, candidate);
    if (edits < fewest || (edits === fewest && uses.get(candidate) > uses.get(nearest))) {
      nearest = candidate;
      fewest = edits;
    }
  }
  if (fewest === 1) corrections.push(`${word} → ${nearest}`);
  strangeness += fewest / word.length;
}
console.log(known.length, doubtful.length, corrections.length, strangeness, corrections.slice(-3));
