// decimal.js: the interest that each mortgage pays over its life, to the cent.
import Decimal from 'decimal.js';
import { between, list, scale } from './sample.mjs';

Decimal.set({ precision: 30, rounding: Decimal.ROUND_HALF_EVEN });

function interestOn({ principal, percent, months }) {
  const rate = new Decimal(percent).div(1200);
  const payment = rate
    .times(principal)
    .div(Decimal.sub(1, rate.plus(1).pow(-months)))
    .toDecimalPlaces(2);
  let balance = new Decimal(principal);
  let interest = new Decimal(0);
  for (let month = 0; month < months; month++) {
    const due = balance.times(rate).toDecimalPlaces(2);
    interest = interest.plus(due);
    balance = balance.plus(due).minus(payment);
  }
  return interest;
}

const loans = list(12_000 * scale, () => ({
  principal: between(50, 900) * 1000,
  percent: between(150, 800) / 100,
  months: between(10, 30) * 12,
}));
// @parallel
const interests = loans.map(interestOn);
console.log(interests.reduce((total, interest) => total.plus(interest)).toFixed(2));
