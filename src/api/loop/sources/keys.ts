// The keys of `for…in`: those that the object has at the start, less any that are deleted before their turn.
import { DONE, type Ahead, type Source } from './source.js';

export class KeyList implements Source {
  readonly keys: string[] = [];
  readonly #object: object;
  #index = 0;

  constructor(object: unknown) {
    this.#object = Object(object);
    for (const key in this.#object) this.keys.push(key);
  }

  [Symbol.iterator](): this {
    return this;
  }

  next(): IteratorResult<unknown> {
    while (this.#index < this.keys.length) {
      const key = this.keys[this.#index++]!;
      if (key in this.#object) return { done: false, value: key };
    }
    return DONE;
  }

  remaining(): number {
    return this.keys.length - this.#index;
  }

  ahead(): Ahead {
    return { list: this.keys, offset: this.#index, count: this.remaining(), yields: 'property', keysOf: this.#object };
  }

  isAt(index: number): boolean {
    return this.#index === index;
  }

  skip(count: number): void {
    this.#index += count;
  }
}
