// Parses batches of orders, and checks each order against a JSON Schema.
import Ajv from 'ajv';
import { digest, order, scaled, times } from './inputs.mjs';

const object = (properties) => ({ type: 'object', properties, required: Object.keys(properties) });
const line = object({
  sku: { type: 'string', pattern: '^[a-z]+$' },
  quantity: { type: 'integer', minimum: 1 },
  price: { type: 'number', minimum: 0 },
  tags: { type: 'array', items: { type: 'string', minLength: 2 }, uniqueItems: true },
});
const validate = new Ajv({ allErrors: true }).compile(
  object({ id: { type: 'integer' }, email: { type: 'string', pattern: '@' }, lines: { type: 'array', items: line } }),
);

const batches = times(20, () => JSON.stringify(times(100, order)));
const faults = [];
const count = scaled(950);
// @parallel
for (let batch = 0; batch < count; batch++) {
  for (const entry of JSON.parse(batches[batch % batches.length])) {
    if (!validate(entry)) faults.push(`${batch} ${entry.id} ${validate.errors[0].instancePath}`);
  }
}
console.log(faults.length, digest(faults));
