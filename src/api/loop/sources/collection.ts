// A Map or a Set. Workers are sent its keys and look up the values, and must not add or delete any.
import type { Yields } from '../../../tracking/messages.js';
import { refuse } from '../../../runtime/refusal.js';
import type { Ahead, Source } from './source.js';

export class CollectionSource implements Source {
  readonly #entries: Iterator<[unknown, unknown]>;
  readonly #builtIn: Map<unknown, unknown> | Set<unknown>;
  /** The iterator's place cannot be read, but these show it. */
  readonly #passed: unknown[] = [];

  constructor(
    private readonly collection: Map<unknown, unknown> | Set<unknown>,
    private readonly yields: Yields,
    private readonly name: string,
  ) {
    this.#builtIn = collection instanceof Map ? Map.prototype : Set.prototype;
    this.#entries = this.#builtIn.entries.call(collection);
  }

  next(): IteratorResult<unknown> {
    const step = this.#entries.next();
    if (step.done) return step;
    this.#passed.push(step.value[0]);
    return this.yields === 'entries' ? step : { done: false, value: step.value[this.yields === 'keys' ? 0 : 1] };
  }

  remaining(): number | undefined {
    const left = Reflect.get(this.#builtIn, 'size', this.collection) - this.#passed.length;
    return left < 0 ? undefined : left;
  }

  ahead(): Ahead {
    const { collection, yields, name } = this;
    const list = [...this.#builtIn.keys.call(collection)];
    const offset = this.#passed.length;
    if (offset > list.length || !this.#passed.every((key, index) => Object.is(key, list[index]))) {
      refuse('carried-dependence', `The body deletes from ${name}, from which the loop draws its items.`, name);
    }
    const claims = [{ node: collection, part: 'order', isWritten: false, root: undefined }] as const;
    return { list, offset, count: list.length - offset, yields, keysOf: collection, claims };
  }

  skip(count: number): void {
    for (let skipped = 0; skipped < count; skipped++) this.next();
  }
}
