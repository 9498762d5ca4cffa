// Cannot gain: a tour of cities, improved one random move after another. Usage: annealing.mjs [scale]
let seed = 7;
const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
const tour = Array.from({ length: 300 }, () => ({ x: random(), y: random() }));
const leg = (from, to) => Math.hypot(tour[from].x - tour[to].x, tour[from].y - tour[to].y);

const moves = 15e6 * Number(process.argv[2] ?? 1);
for (let move = 0; move < moves; move++) {
  let first = 1 + Math.floor(random() * (tour.length - 3));
  let last = first + Math.floor(random() * (tour.length - 1 - first));
  const change = leg(first - 1, last) + leg(first, last + 1) - leg(first - 1, first) - leg(last, last + 1);
  if (change > -0.05 * (1 - move / moves) * Math.log(random())) continue;
  for (; first < last; first++, last--) [tour[first], tour[last]] = [tour[last], tour[first]];
}
console.log(tour.slice(1).reduce((length, _, city) => length + leg(city, city + 1), 0));
