// A sequence of values in typed arrays. Objects are on it only as their numbers in a graph.

export const enum Tag {
  Number,
  String,
  Reference,
  Undefined,
  Null,
  True,
  False,
  BigInt,
  Hole,
}

/** An array's missing element. */
export const HOLE: unique symbol = Symbol('hole');

export interface Tape {
  readonly words: Float64Array;
  readonly tags: Uint8Array;
  readonly texts: readonly (string | bigint)[];
}

export function forEachReference({ words, tags }: Tape, start: number, end: number, visit: (id: number) => void): void {
  for (let at = start; at < end; at++) if (tags[at] === Tag.Reference) visit(words[at]!);
}

export class TapeWriter {
  length = 0;
  /** Roughly, in bytes. */
  textSize = 0;
  #words = new Float64Array(256);
  #tags = new Uint8Array(256);
  readonly #texts: (string | bigint)[] = [];

  constructor(private readonly idOf: (value: object | symbol, edge?: unknown) => number) {}

  get size(): number {
    return this.length * 9 + this.textSize;
  }

  word(word: number): void {
    if (this.length === this.#words.length) this.#grow(1);
    this.#words[this.length++] = word;
  }

  replaceWord(at: number, word: number): void {
    this.#words[at] = word;
  }

  words(words: ArrayLike<number>): void {
    if (this.length + words.length > this.#words.length) this.#grow(words.length);
    this.#words.set(words, this.length);
    this.length += words.length;
  }

  /** `edge` is the key under which the value was found. */
  value(value: unknown, edge?: unknown): void {
    if (typeof value === 'number') return this.word(value);
    if (typeof value === 'string' || typeof value === 'bigint') {
      this.textSize += typeof value === 'string' ? value.length + 16 : 32;
      return this.#tagged(typeof value === 'string' ? Tag.String : Tag.BigInt, this.#texts.push(value) - 1);
    }
    if (typeof value === 'boolean') return this.#tagged(value ? Tag.True : Tag.False, 0);
    if (value === undefined || value === null) return this.#tagged(value === null ? Tag.Null : Tag.Undefined, 0);
    if (value === HOLE) return this.#tagged(Tag.Hole, 0);
    this.#tagged(Tag.Reference, this.idOf(value, edge));
  }

  /** Objects keep their numbers. */
  copy({ words, tags, texts }: Tape, start: number, end: number): void {
    for (let at = start; at < end; at++) {
      const tag = tags[at]!;
      if (tag === Tag.String || tag === Tag.BigInt) this.value(texts[words[at]!]);
      else this.#tagged(tag, words[at]!);
    }
  }

  /** What has been written, without a copy. It is valid until more is. */
  get contents(): Tape {
    return { words: this.#words, tags: this.#tags, texts: this.#texts };
  }

  hasOutgrown(contents: Tape): boolean {
    return contents.words !== this.#words;
  }

  /** A copy of all from `start` on. */
  finish(start = 0): Tape {
    const words = this.#words.slice(start, this.length);
    const tags = this.#tags.slice(start, this.length);
    if (start === 0) return { words, tags, texts: this.#texts.slice() };
    const texts: (string | bigint)[] = [];
    for (let at = 0; at < tags.length; at++) {
      if (tags[at] === Tag.String || tags[at] === Tag.BigInt) words[at] = texts.push(this.#texts[words[at]!]!) - 1;
    }
    return { words, tags, texts };
  }

  #tagged(tag: Tag, word: number): void {
    this.word(word);
    this.#tags[this.length - 1] = tag;
  }

  #grow(extra: number): void {
    const [words, tags] = [this.#words, this.#tags];
    this.#words = new Float64Array(Math.max(2 * words.length, this.length + extra));
    this.#tags = new Uint8Array(this.#words.length);
    this.#words.set(words);
    this.#tags.set(tags);
  }
}

export class TapeReader {
  at = 0;
  readonly #words: Float64Array;
  readonly #tags: Uint8Array;
  readonly #texts: Tape['texts'];

  constructor(
    tape: Tape,
    private readonly nodeAt: (id: number) => unknown,
  ) {
    this.#words = tape.words;
    this.#tags = tape.tags;
    this.#texts = tape.texts;
  }

  word(): number {
    return this.#words[this.at++]!;
  }

  words(count: number): Float64Array {
    return this.#words.subarray(this.at, (this.at += count));
  }

  value(): unknown {
    const tag = this.#tags[this.at];
    const word = this.#words[this.at++]!;
    // The engine must see a small integer as one, or the objects that hold it become slower than their originals.
    if (tag === Tag.Number) return (word | 0) === word && (word !== 0 || 1 / word > 0) ? word | 0 : word;
    switch (tag) {
      case Tag.String:
      case Tag.BigInt:
        return this.#texts[word];
      case Tag.Reference:
        return this.nodeAt(word);
      case Tag.Null:
        return null;
      case Tag.True:
      case Tag.False:
        return tag === Tag.True;
      default:
        return tag === Tag.Hole ? HOLE : undefined;
    }
  }
}
