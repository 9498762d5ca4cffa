// Rows that are pushed to, inside the loop.
const n = Number(process.argv[2] ?? 2500);
const points = Array.from({ length: n }, (_, i) => Array.from({ length: 96 }, (_, k) => Math.cos(i * k + k)));
const table = [];
// @parallel
for (const p of points) {
  const row = [];
  for (const q of points) {
    let sum = 0;
    for (let k = 0; k < p.length; k++) sum += Math.abs(p[k] - q[k]);
    row.push(sum);
  }
  table.push(row);
}
console.log(table.reduce((sum, row, i) => sum + row[(i * 7) % n], 0));
