// Compares each pair of screenshots.
import pixelmatch from 'pixelmatch';
import { picture, scaled, times } from './inputs.mjs';

const [width, height] = [400, 300];
const shots = times(scaled(19, 2), () => picture(width, height).data);
// @parallel private(package:pixelmatch)
for (let pair = 0; pair < shots.length ** 2; pair++) {
  const [first, second] = [shots[Math.floor(pair / shots.length)], shots[pair % shots.length]];
  console.log(pair, pixelmatch(first, second, null, width, height, { threshold: 0.1 }));
}
