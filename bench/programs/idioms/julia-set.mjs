// A class with private fields.
class Complex {
  #re;
  #im;
  constructor(re, im) {
    this.#re = re;
    this.#im = im;
  }
  plus(other) {
    return new Complex(this.#re + other.#re, this.#im + other.#im);
  }
  squared() {
    return new Complex(this.#re * this.#re - this.#im * this.#im, 2 * this.#re * this.#im);
  }
  get norm() {
    return this.#re * this.#re + this.#im * this.#im;
  }
}
const size = Number(process.argv[2] ?? 1200);
const c = new Complex(-0.8, 0.156);
function steps(z) {
  let count = 0;
  while (count < 1000 && z.norm < 4) {
    z = z.squared().plus(c);
    count++;
  }
  return count;
}
// @parallel
const image = Array.from({ length: size }, (_, y) =>
  Array.from({ length: size }, (_, x) => steps(new Complex((2.4 * x) / size - 1.2, (1.4 * y) / size - 0.7))),
);
console.log(image.reduce((sum, row) => sum + row.reduce((a, b) => a + b), 0));
