// target: 0.95
// Cannot gain: a million records with so little work on each that copying one costs more.
const scale = Number(process.argv[2] ?? 1);
const parcels = Array.from({ length: Math.ceil(1e6 * scale) }, (_, n) => ({
  code: `pk-${n}`,
  to: { street: `${n % 300} mill lane`, zone: n % 40 },
  grams: (n * 91) % 20_000,
}));
const stickers = [];
// @parallel
for (const { code, to, grams } of parcels) {
  stickers.push([code.toUpperCase(), to.street.replace('lane', 'ln'), `Z${to.zone}`, (grams / 1000).toFixed(1)].join('|'));
}
console.log(stickers.length, stickers.at(-7));
