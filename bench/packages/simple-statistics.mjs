// Clusters each series, and fits a line to it.
import { ckmeans, linearRegression, median } from 'simple-statistics';
import { digest, many, random, scaled, times } from './inputs.mjs';

const series = many(scaled(2700), () => times(2000, (day) => day / 100 + 30 * random()));
// @parallel
const summaries = series.map((values) => ({
  breaks: ckmeans(values, 12).map((cluster) => cluster[0]),
  trend: linearRegression(values.map((value, day) => [day, value])),
  median: median(values),
}));
console.log(digest(summaries));
