// A matrix product in one expression.
const n = Number(process.argv[2] ?? 700);
const matrix = (salt) => Array.from({ length: n }, (_, i) => Array.from({ length: n }, (_, j) => Math.sin(i * salt + j)));
const [a, b] = [matrix(2), matrix(3)];
// @parallel
const c = a.map((row) => b[0].map((_, j) => row.reduce((sum, x, k) => sum + x * b[k][j], 0)));
console.log(c.reduce((sum, row, i) => sum + row[i], 0));
