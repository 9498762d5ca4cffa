// turf: the area within walking distance of each bus route.
import { area } from '@turf/area';
import { buffer } from '@turf/buffer';
import { lineString } from '@turf/helpers';
import { between, list, scale } from './sample.mjs';

const stop = (n) => [4.8 + n / 500 + between(0, 40) / 10_000, 52.3 + between(0, 80) / 10_000];
const routes = list(100 * scale, () => lineString(list(40, stop)));

// @parallel
const areas = routes.map((route) => area(buffer(route, 400, { units: 'meters' })));
console.log(
  areas.reduce((total, each) => total + each, 0),
  Math.max(...areas),
);
