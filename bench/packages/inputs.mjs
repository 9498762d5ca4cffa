// Made-up inputs, the same on every run.
import { createHash } from 'node:crypto';

let state = 1;

export function random() {
  state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
  return state / 2 ** 32;
}

export function below(limit) {
  return Math.floor(random() * limit);
}

/** The program's argument, if it has one, multiplies the work, which grows as `count` to this `power`. */
export function scaled(count, power = 1) {
  return Math.ceil(count * Number(process.argv[2] ?? 1) ** (1 / power));
}

export function times(count, make) {
  return Array.from({ length: count }, (_, index) => make(index));
}

/** Only forty are made and then repeated, so that making them is a small part of the program's time. */
export function many(count, make) {
  const samples = times(Math.min(count, 40), make);
  return times(count, (index) => samples[index % samples.length]);
}

const SYLLABLES = 'ba ce di fo gu ha je ki lo mu na pe qui ro su ta ve wi xo zu'.split(' ');

export function word() {
  return times(3 + below(2), () => SYLLABLES[below(SYLLABLES.length)]).join('');
}

export function words(count) {
  return times(count, word).join(' ');
}

/** RGBA waves with some noise. */
export function picture(width, height) {
  const data = new Uint8Array(width * height * 4);
  const period = 20 + below(40);
  for (let pixel = 0; pixel < width * height; pixel++) {
    const wave = 110 + 100 * Math.sin((pixel % width) / period) * Math.cos(pixel / width / period);
    data.set([wave + below(40), 250 - wave, wave / 2 + below(20), 255], pixel * 4);
  }
  return { width, height, data };
}

export function script(functions) {
  const declaration = (index) => {
    const [list, total] = [`${word()}List`, `${word()}Total`];
    return `export function ${word()}${index}(${list}, options = {}) {
      const limit = ${below(100)} * ${below(100)}, unused = '${words(2)}';
      let ${total} = 0;
      for (const { price, tags } of ${list}) {
        if (price > limit && !options.${word()}) ${total} += price * ${below(9)};
        else if (tags.some((tag) => /^${word()}/.test(tag))) return \`${word()} \${${total}}\`;
      }
      return { ${total}, kind: true ? '${word()}' : null };
    }`;
  };
  return times(functions, declaration).join('\n');
}

/** One in ten has a line that is not valid. */
export function order(id) {
  const line = () => ({ sku: word(), quantity: below(200), price: below(10_000) / 100, tags: times(3, word) });
  return { id, email: `${word()}@example.com`, lines: times(20, line) };
}

export function digest(value) {
  const bytes = ArrayBuffer.isView(value) ? value : JSON.stringify(value);
  return createHash('sha256').update(bytes).digest('hex');
}
