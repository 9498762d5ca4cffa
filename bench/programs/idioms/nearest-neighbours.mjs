// Array methods, a sort and small records inside the body.
const n = Number(process.argv[2] ?? 3000);
const sample = (i) => Array.from({ length: 12 }, (_, k) => Math.sin(i * (k + 0.3)));
const known = Array.from({ length: 2000 }, (_, i) => ({ features: sample(i), label: i % 5 }));
const queries = Array.from({ length: n }, (_, i) => sample(i + 0.5));
const distance = (a, b) => Math.sqrt(a.map((x, k) => (x - b[k]) ** 2).reduce((sum, x) => sum + x));
// @parallel
const guesses = queries.map((query) => {
  const closest = known
    .map(({ features, label }) => ({ label, d: distance(query, features) }))
    .sort((p, q) => p.d - q.d)
    .slice(0, 7);
  const votes = new Array(5).fill(0);
  closest.forEach(({ label }) => votes[label]++);
  return votes.indexOf(Math.max(...votes));
});
console.log(guesses.reduce((hash, label) => (hash * 5 + label) % 1000003, 0));
