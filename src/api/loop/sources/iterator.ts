// Any other iterator. It cannot be rewound, so the workers' items come from a lookahead, unless the loop is `unchecked`.
import type { SiteDescriptor } from '../../../compiler/site.js';
import type { Variables } from '../../../heap/variables.js';
import { refuse } from '../../../runtime/refusal.js';
import type { Making } from './making.js';
import type { Lookahead } from './lookahead.js';
import { DONE, type Ahead, type Source } from './source.js';

export class IteratorSource implements Source {
  readonly #next: () => IteratorResult<unknown>;
  /** Drawn from the real iterator, and not yet given to an iteration. */
  #drawn: unknown[] = [];
  #drawnAt = 0;
  /** How the real iterator ended, if it has while being drawn ahead. */
  #ending: (() => IteratorResult<unknown>) | undefined;
  #passed = 0;
  #lookahead: Lookahead | undefined;

  constructor(
    private readonly iterator: Iterator<unknown>,
    private readonly making: Making | undefined,
    private readonly descriptor: SiteDescriptor,
  ) {
    this.#next = iterator.next;
  }

  next(): IteratorResult<unknown> {
    this.#passed++;
    if (this.#drawnAt < this.#drawn.length) return { done: false, value: this.#drawn[this.#drawnAt++] };
    return this.#ending ? this.#ending() : this.#next.call(this.iterator);
  }

  close(): unknown {
    return this.#ending ? undefined : this.iterator.return?.();
  }

  remaining(): undefined {
    return undefined;
  }

  ahead(most: number, variables: Variables): Ahead {
    const { making, descriptor } = this;
    this.#drawn = this.#drawn.slice(this.#drawnAt);
    this.#drawnAt = 0;
    if (descriptor.clauses.unchecked) {
      while (this.#drawn.length < most && this.#draw());
      return { list: [...this.#drawn], offset: 0, count: this.#drawn.length, yields: 'values' };
    }
    const name = descriptor.iterable!;
    if (!making)
      refuse(
        'unsafe-iterator',
        `${name} is an iterator that was made before the loop, so nothing shows what drawing from it does.`,
        name,
      );
    this.#lookahead ??= new (require('./lookahead.js') as typeof import('./lookahead.js')).Lookahead(making, name);
    return this.#lookahead.ahead(this.#passed, most, variables);
  }

  confirm(count: number): void {
    const lookahead = this.#lookahead;
    for (let index = 0; lookahead && index < count; index++) {
      const at = this.#drawnAt + index;
      const exists = at < this.#drawn.length || this.#draw();
      lookahead.confirm(this.#passed + index, exists, this.#drawn[at]);
    }
  }

  skip(count: number): void {
    this.#passed += count;
    this.#drawnAt += count;
  }

  #draw(): boolean {
    if (this.#ending) return false;
    try {
      const step = this.#next.call(this.iterator);
      if (step.done) this.#ending = () => DONE;
      else this.#drawn.push(step.value);
    } catch (error) {
      this.#ending = () => {
        throw error;
      };
    }
    return !this.#ending;
  }
}
