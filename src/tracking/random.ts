// `Math.random` under `--seed`. Each iteration has a stream of its own, so it does not matter where it runs.

/** Mixes whole numbers into a 32-bit seed. */
export function mixSeed(seed: number, part: number): number {
  return scramble(scramble(seed ^ scramble(part | 0)) + Math.floor(part / 2 ** 32) + Math.floor(seed / 2 ** 32));
}

function scramble(value: number): number {
  let bits = (value + 0x9e3779b9) | 0;
  bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return (bits ^ (bits >>> 16)) >>> 0;
}

/** The small fast counting generator, sfc32. */
export class RandomStream {
  #a: number;
  #b: number;
  #c: number;
  #counter = 1;

  constructor(seed: number, iteration: number) {
    this.#a = seed | 0;
    this.#b = iteration | 0;
    this.#c = mixSeed(seed, iteration) | 0;
    for (let round = 0; round < 12; round++) this.#bits();
  }

  next(): number {
    return ((this.#bits() >>> 5) * 2 ** 26 + (this.#bits() >>> 6)) / 2 ** 53;
  }

  #bits(): number {
    const result = (this.#a + this.#b + this.#counter++) | 0;
    this.#a = this.#b ^ (this.#b >>> 9);
    this.#b = (this.#c + (this.#c << 3)) | 0;
    this.#c = (((this.#c << 21) | (this.#c >>> 11)) + result) | 0;
    return result;
  }
}
