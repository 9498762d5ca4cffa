// Parses batches of orders, and checks each order against a schema.
import { z } from 'zod';
import { digest, order, scaled, times } from './inputs.mjs';

const Line = z.object({
  sku: z.string().regex(/^[a-z]+$/),
  quantity: z.number().int().min(1),
  price: z.number().nonnegative(),
  tags: z.array(z.string().min(2)),
});
const Order = z.object({ id: z.number().int(), email: z.email(), lines: z.array(Line) });

const batches = times(20, () => JSON.stringify(times(100, order)));
const faults = [];
const count = scaled(1600);
// @parallel
for (let batch = 0; batch < count; batch++) {
  for (const entry of JSON.parse(batches[batch % batches.length])) {
    const { success, error } = Order.safeParse(entry);
    if (!success) faults.push(`${batch} ${entry.id} ${error.issues[0].path.join('.')}`);
  }
}
console.log(faults.length, digest(faults));
