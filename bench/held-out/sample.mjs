// Made-up data, the same on every run.
export const scale = Number(process.argv[2] ?? 1);

let seed = 2024;
export function pick(choices) {
  return choices[between(0, choices.length - 1)];
}

export function between(low, high) {
  seed = (seed * 16807) % 2147483647;
  return low + (seed % (high - low + 1));
}

const WORDS =
  'amber basket candle delta engine forest garden hollow island jacket kettle ladder marble needle orchard pepper quarry ribbon saddle timber'.split(
    ' ',
  );

export function phrase(length) {
  return Array.from({ length }, () => pick(WORDS)).join(' ');
}

export function list(length, make) {
  return Array.from({ length: Math.ceil(length) }, (_, index) => make(index));
}
