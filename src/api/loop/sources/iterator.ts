// Any other iterator. It cannot be rewound, so the workers' items come from a lookahead, unless the loop is `unchecked`.
import type { SiteDescriptor } from '../../../compiler/site.js';
import type { Variables } from '../../../heap/variables.js';
import { refuse } from '../../../runtime/refusal.js';
import type { Forecast, Lookahead } from './lookahead.js';
import type { Making } from './making.js';
import { DONE, type Ahead, type Source } from './source.js';

/** What a synchronous and an asynchronous iterator have in common. `Step` is what its `next` returns. */
export abstract class DrawnSource<Step> implements Source<Step> {
  /** Drawn from the real iterator, and not yet given to an iteration. */
  protected drawn: unknown[] = [];
  protected drawnAt = 0;
  /** How the real iterator ended, if it has while being drawn ahead. */
  protected ending: (() => IteratorResult<unknown>) | undefined;
  #hasDiverged = false;
  protected passed = 0;
  protected lookahead: Lookahead | undefined;
  protected readonly drawNext: () => Step;

  constructor(
    private readonly iterator: { next(): Step; return?(): unknown },
    protected readonly making: Making | undefined,
    protected readonly descriptor: SiteDescriptor,
  ) {
    const { next } = iterator;
    this.drawNext = () => next.call(iterator);
  }

  protected get waiting(): number {
    return this.drawn.length - this.drawnAt;
  }

  /** Whether the real iterator is to be drawn further, until so many items are waiting. */
  protected lacks(count: number): boolean {
    return this.waiting < count && !this.ending && !this.#hasDiverged;
  }

  abstract next(): Step;
  /** Returns how many items are waiting, after it has drawn as many of `count` as it can at once. */
  protected abstract drawUpTo(count: number): number;
  protected abstract forecast(): Forecast;

  close(): unknown {
    return this.ending || !this.iterator.return ? DONE : this.iterator.return();
  }

  remaining(): undefined {
    return undefined;
  }

  ahead(most: number, variables: Variables): Ahead {
    const { descriptor } = this;
    this.drawn = this.drawn.slice(this.drawnAt);
    this.drawnAt = 0;
    if (descriptor.clauses.unchecked)
      return { count: this.drawUpTo(most), list: [...this.drawn], offset: 0, yields: 'values' };
    const { Lookahead } = require('./lookahead.js') as typeof import('./lookahead.js');
    this.lookahead ??= new Lookahead(this.forecast(), descriptor.iterable!);
    return this.lookahead.ahead(this.passed, most, variables);
  }

  confirm(count: number): void {
    if (!this.lookahead) return;
    if (this.drawUpTo(count) >= count && !this.#hasDiverged) return;
    const name = this.descriptor.iterable!;
    refuse(
      'unsafe-iterator',
      `${name} changes an item after giving it, or does not give the items that were foreseen.`,
      name,
    );
  }

  skip(count: number): void {
    this.passed += count;
    this.drawnAt += count;
  }

  /** Undefined if the real iterator is to be asked. It throws what that has thrown. */
  protected nextDrawn(): IteratorResult<unknown> | undefined {
    this.passed++;
    return this.waiting > 0 ? { done: false, value: this.drawn[this.drawnAt++] } : this.ending?.();
  }

  protected keep(step: IteratorResult<unknown>): void {
    if (step.done) return void (this.ending = () => DONE);
    const { value } = step;
    this.#hasDiverged ||= this.lookahead?.hasForeseen(this.passed + this.waiting, value) === false;
    this.drawn.push(value);
  }

  protected keepError(error: unknown): void {
    this.ending = () => {
      throw error;
    };
  }

  protected forecastOfCall(isAsync: boolean): Forecast {
    const { making, descriptor } = this;
    const name = descriptor.iterable!;
    if (!making) {
      const message = `${name} is an iterator that other code has made or may use, so nothing shows what drawing from it does.`;
      refuse('unsafe-iterator', message, name);
    }
    const { forecastOfCall } = require('./repeated-call.js') as typeof import('./repeated-call.js');
    return forecastOfCall(making, descriptor, isAsync);
  }
}

export class IteratorSource extends DrawnSource<IteratorResult<unknown>> {
  next(): IteratorResult<unknown> {
    return this.nextDrawn() ?? this.drawNext();
  }

  protected drawUpTo(count: number): number {
    try {
      while (this.lacks(count)) this.keep(this.drawNext());
    } catch (error) {
      this.keepError(error);
    }
    return this.waiting;
  }

  protected forecast(): Forecast {
    return this.forecastOfCall(false);
  }
}
