// A table of rows for each pair of strings, whose lengths differ.
const n = Number(process.argv[2] ?? 170);
const text = (salt) => Array.from({ length: 80 + (salt % 50) }, (_, k) => 'etaoinshr'[(Math.imul(salt + 7, k * k + 1) >>> 3) % 9]).join('');
const texts = Array.from({ length: n }, (_, i) => text(i));
function common(a, b) {
  const table = Array.from({ length: a.length + 1 }, () => new Array(b.length + 1).fill(0));
  for (let i = 1; i <= a.length; i++) {
    for (let j = 1; j <= b.length; j++) {
      table[i][j] = a[i - 1] === b[j - 1] ? table[i - 1][j - 1] + 1 : Math.max(table[i - 1][j], table[i][j - 1]);
    }
  }
  return table[a.length][b.length];
}
// @parallel
const scores = texts.map((a) => texts.reduce((sum, b) => sum + common(a, b), 0));
console.log(scores.reduce((sum, score) => sum + score));
