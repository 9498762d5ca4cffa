// A loop that reaches many small objects. Usage: heap.mjs <count> [objects | instances] [clone]
// With "clone", it prints only how many milliseconds structuredClone takes over them.
const [count, kind = 'instances', clone] = process.argv.slice(2);

class Customer {
  constructor(id) {
    this.id = id;
    this.name = `customer ${id}`;
    this.balance = (id % 1013) / 7;
  }
}

const make = (id) => (kind === 'instances' ? new Customer(id) : { id, name: `customer ${id}`, balance: (id % 1013) / 7 });
const customers = Array.from({ length: Number(count) }, (_, id) => make(id));
if (clone) {
  const startMs = performance.now();
  structuredClone(customers);
  console.log(performance.now() - startMs);
  process.exit();
}

const counts = new Int32Array(16);
// @parallel
for (let band = 0; band < counts.length; band++) {
  let above = 0;
  for (const customer of customers) if (customer.balance > band * 10) above++;
  counts[band] = above;
}
console.log(counts.join());
