// An entry of a `for…of` or `for…in` loop. It is what the serial loop iterates, and it ends for a moment at each pause.
import { FramedEntry } from './entry.js';
import type { Iterations } from './iterations.js';
import type { Frame } from './site-scope.js';
import type { Source } from './sources/source.js';
import type { LoopState } from './state.js';

const DONE = { done: true, value: undefined } as const;

export class IteratedEntry extends FramedEntry {
  paused = false;
  #left = 0;

  constructor(
    state: LoopState,
    private readonly source: Source,
  ) {
    super(state, 0);
  }

  [Symbol.iterator](): this {
    return this;
  }

  next(): IteratorResult<unknown> {
    this.paused = this.#left-- === 0;
    return this.paused ? DONE : this.source.next();
  }

  return(): unknown {
    return this.source.close?.() ?? DONE;
  }

  protected iterations(): Iterations {
    const { ItemIterations } = require('./items.js') as typeof import('./items.js');
    return new ItemIterations(this.state, this.frame, this.source);
  }

  override pause(values: unknown[], getter: Frame['getter']): void {
    try {
      super.pause(values, getter);
    } catch (error) {
      // An ordered statement has thrown, which closes the iterator as a throw in the body does.
      try {
        this.source.close?.();
      } catch {
        // The body's error wins.
      }
      throw error;
    }
    this.#left = this.window;
  }
}
