// target: 1.6
// The files come smallest first: 150,000 stubs, and then the few that hold nearly all the work.
const scale = Number(process.argv[2] ?? 1);
const files = [
  ...Array.from({ length: 150_000 }, () => ({ lines: 1 })),
  ...Array.from({ length: Math.ceil(260 * scale) }, () => ({ lines: 50_000 })),
];

function commonestLine({ lines }, salt) {
  const counts = new Map();
  for (let n = 0; n < lines; n++) {
    const line = `at frame${(n * n + salt) % 20_011}`;
    counts.set(line, (counts.get(line) ?? 0) + 1);
  }
  return [...counts].sort((a, b) => b[1] - a[1] || (a[0] < b[0] ? -1 : 1))[0][0];
}

const found = [];
// @parallel
for (let n = 0; n < files.length; n++) found.push(commonestLine(files[n], n));
console.log(new Set(found).size, found.at(-1));
