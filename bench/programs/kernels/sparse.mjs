// A sparse matrix in compressed rows times a block of vectors, again and again, as in subspace iteration.
// Usage: sparse.mjs <rounds>
import { createHash } from 'node:crypto';

const rows = 10000;
const vectors = 32;
const rounds = Number(process.argv[2]);

const starts = new Int32Array(rows + 1);
for (let row = 0; row < rows; row++) starts[row + 1] = starts[row] + 10 + ((row * 37) % 101);
const columns = Int32Array.from({ length: starts[rows] }, (_, k) => (k * 1237) % rows);
const values = Float64Array.from({ length: starts[rows] }, (_, k) => (1 + (k % 7)) / 240);
let block = Float64Array.from({ length: rows * vectors }, (_, k) => (k % 97) / 97);

for (let round = 0; round < rounds; round++) {
  const product = new Float64Array(rows * vectors);
  // @parallel
  for (let row = 0; row < rows; row++) {
    for (let k = starts[row]; k < starts[row + 1]; k++) {
      const value = values[k];
      const column = columns[k];
      for (let v = 0; v < vectors; v++) product[row * vectors + v] += value * block[column * vectors + v];
    }
  }
  block = product;
}
console.log(createHash('sha256').update(block).digest('hex'));
