// An array or a typed array. It is read as the loop goes, so it may grow or shrink meanwhile.
import type { Yields } from '../../../tracking/messages.js';
import { DONE, type Ahead, type Source } from './source.js';

export class ListSource implements Source {
  #index = 0;

  constructor(
    private readonly list: ArrayLike<unknown> & object,
    private readonly yields: Yields,
  ) {}

  next(): IteratorResult<unknown> {
    const { list, yields } = this;
    const index = this.#index++;
    if (index >= list.length) return DONE;
    if (yields === 'keys') return { done: false, value: index };
    return { done: false, value: yields === 'values' ? list[index] : [index, list[index]] };
  }

  remaining(): number {
    return Math.max(0, this.list.length - this.#index);
  }

  ahead(): Ahead {
    return { list: this.list, offset: this.#index, count: this.remaining(), yields: this.yields };
  }

  skip(count: number): void {
    this.#index += count;
  }
}
