// Prices American puts on binomial trees. It uses no function on which C's library and V8 could differ.
// Usage: options.mjs <count>
import { createHash } from 'node:crypto';

const STEPS = 500;
const RATE = 0.04;
const options = Array.from({ length: Number(process.argv[2]) }, (_, k) => ({
  spot: 80 + (k % 41),
  strike: 90 + (k % 23),
  years: 0.25 + (k % 8) / 4,
  volatility: 0.15 + (k % 11) / 40,
}));

function americanPut({ spot, strike, years, volatility }) {
  const dt = years / STEPS;
  const up = 1 + volatility * Math.sqrt(dt);
  const growth = 1 + RATE * dt;
  const chance = (growth - 1 / up) / (up - 1 / up);
  const [high, low] = [chance / growth, (1 - chance) / growth];
  const prices = new Float64Array(STEPS + 1);
  const worth = new Float64Array(STEPS + 1);
  let price = spot;
  for (let step = 0; step < STEPS; step++) price /= up;
  for (let node = 0; node <= STEPS; node++) {
    prices[node] = price;
    worth[node] = Math.max(strike - price, 0);
    price *= up * up;
  }
  for (let step = STEPS - 1; step >= 0; step--) {
    for (let node = 0; node <= step; node++) {
      prices[node] *= up;
      worth[node] = Math.max(high * worth[node + 1] + low * worth[node], strike - prices[node]);
    }
  }
  return worth[0];
}

const premiums = new Float64Array(options.length);
// @parallel
for (let i = 0; i < options.length; i++) premiums[i] = americanPut(options[i]);
console.log(createHash('sha256').update(premiums).digest('hex'));
