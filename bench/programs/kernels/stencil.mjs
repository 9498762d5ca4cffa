// The wave equation on a square, with a stencil of eighth order; the marked loop is entered once a step.
// Usage: stencil.mjs <steps>
import { createHash } from 'node:crypto';

const size = 600;
const steps = Number(process.argv[2]);
const weights = [-205 / 72, 8 / 5, -1 / 5, 8 / 315, -1 / 560];
const RADIUS = 4;

let now = Float64Array.from({ length: size * size }, (_, k) => ((k * 37) % 101) / 101);
let before = now.slice();

for (let step = 0; step < steps; step++) {
  // @parallel
  for (let y = RADIUS; y < size - RADIUS; y++) {
    for (let x = RADIUS; x < size - RADIUS; x++) {
      const at = y * size + x;
      let curvature = 2 * weights[0] * now[at];
      for (let r = 1; r <= RADIUS; r++) {
        curvature += weights[r] * (now[at - r] + now[at + r] + now[at - r * size] + now[at + r * size]);
      }
      before[at] = 2 * now[at] - before[at] + 0.1 * curvature;
    }
  }
  [now, before] = [before, now];
}
console.log(createHash('sha256').update(now).digest('hex'));
