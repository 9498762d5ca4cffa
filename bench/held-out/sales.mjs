// papaparse: revenue by product, over a pile of daily CSV exports.
import Papa from 'papaparse';
import { between, list, phrase, scale } from './sample.mjs';

const row = (id) => `${id},"${phrase(2)}, Ltd",${phrase(1)},${between(1, 20)},${between(100, 9999) / 100}`;
const exports = list(30, () => ['id,customer,product,units,price', ...list(3000, row)].join('\r\n'));
const days = list(800 * scale, (day) => exports[day % exports.length]);

const revenue = {};
// @parallel
days.forEach((csv) => {
  const { data } = Papa.parse(csv, { header: true, dynamicTyping: true });
  for (const sale of data) revenue[sale.product] = (revenue[sale.product] ?? 0) + sale.units * sale.price;
});
console.table(revenue);
