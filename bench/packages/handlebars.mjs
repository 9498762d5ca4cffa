// Renders a monthly statement for each customer. The template keeps new functions in a shared object.
import { createHash } from 'node:crypto';
import Handlebars from 'handlebars';
import { below, scaled, times, words } from './inputs.mjs';

Handlebars.registerHelper('money', (cents) => `$${(cents / 100).toFixed(2)}`);
Handlebars.registerPartial(
  'line',
  '<tr><td>{{what}}</td><td>{{money cents}}</td>{{#if late}}<td>late</td>{{/if}}</tr>',
);
const render = Handlebars.compile('<h1>{{name}} & co</h1><table>{{#each lines}}{{> line}}{{/each}}</table>');

const charges = times(2000, () => ({ what: `<${words(3)}>`, cents: 1 + below(99999), late: below(10) === 0 }));
const customers = times(scaled(12_000), () => ({ name: words(2), from: below(1801) }));

const etags = [];
// @parallel
for (const [index, customer] of customers.entries()) {
  const html = render({ name: customer.name, lines: charges.slice(customer.from, customer.from + 200) });
  etags[index] = createHash('md5').update(html).digest('hex');
}
console.log(new Set(etags).size, etags.at(-1));
