// target: 1.6
// Each iteration adds many times into the fields of its own record: rainfall at each farm, weighted from the gauges.
const scale = Number(process.argv[2] ?? 1);
const gauges = Array.from({ length: 9000 }, (_, n) => ({
  east: (n * 37) % 211,
  north: (n * 53) % 197,
  millimetres: 2.5 + (n % 17),
  make: n % 4 ? 'bucket' : 'radar',
}));
const farms = Array.from({ length: Math.ceil(16_000 * scale) }, (_, n) => ({ east: (n * 0.731) % 211, north: (n * 1.37) % 197 }));
const rain = farms.map(() => ({ weighted: 0, weights: 0 }));

// @parallel
for (let f = 0; f < farms.length; f++) {
  for (const gauge of gauges) {
    const distance = Math.hypot(gauge.east - farms[f].east, gauge.north - farms[f].north);
    const weight = (gauge.make === 'radar' ? 0.6 : 1) / (1 + distance * distance);
    rain[f].weighted += weight * gauge.millimetres;
    rain[f].weights += weight;
  }
}
console.log(rain.reduce((total, { weighted, weights }) => total + weighted / weights, 0));
