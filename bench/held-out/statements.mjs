// handlebars: renders a monthly statement for each customer.
import { createHash } from 'node:crypto';
import Handlebars from 'handlebars';
import { between, list, phrase, scale } from './sample.mjs';

Handlebars.registerHelper('money', (cents) => `$${(cents / 100).toFixed(2)}`);
Handlebars.registerPartial(
  'line',
  '<tr><td>{{what}}</td><td>{{money cents}}</td>{{#if late}}<td>late</td>{{/if}}</tr>',
);
const render = Handlebars.compile('<h1>{{name}} & co</h1><table>{{#each lines}}{{> line}}{{/each}}</table>');

const charges = list(2000, () => ({ what: `<${phrase(3)}>`, cents: between(1, 99_999), late: between(0, 9) === 0 }));
const customers = list(12_000 * scale, () => ({ name: phrase(2), from: between(0, 1800) }));

const etags = [];
// @parallel
for (const [index, customer] of customers.entries()) {
  const html = render({ name: customer.name, lines: charges.slice(customer.from, customer.from + 200) });
  etags[index] = createHash('md5').update(html).digest('hex');
}
console.log(new Set(etags).size, etags.at(-1));
