// A matrix product. The marked loop is the package's own, in `mmul`.
import { Matrix } from 'ml-matrix';
import { digest, random, scaled } from './inputs.mjs';

const size = scaled(1400, 3);
const a = Matrix.rand(size, size, { random });
const b = Matrix.rand(size, size, { random });
console.log(digest(Float64Array.from(a.mmul(b).to1DArray())));
