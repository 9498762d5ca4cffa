// An entry of a `for await` loop. It is what the serial loop iterates, and it pauses inside `next`, since to end the
// loop for a moment would take promise jobs that the serial program does not have.
import { EventEmitter } from 'node:events';
import { FramedEntry } from './entry.js';
import { notIterableIn } from './error-text.js';
import type { Iterations } from './iterations.js';
import { AsyncIteratorSource } from './sources/async-iterator.js';
import { sourceOf } from './sources/index.js';
import { withCopy, type Making } from './sources/making.js';
import type { Source } from './sources/source.js';
import type { LoopState } from './state.js';

/** Hands the loop's variables to the entry's `pause`. */
export type PauseLoop = () => void;

/** Undefined for null and undefined, of which the engine is to complain. */
export function enterAwaiting(
  state: LoopState,
  iterable: unknown,
  making: Making | undefined,
  pauseLoop: PauseLoop,
): FramedEntry | undefined {
  const { descriptor, model } = state;
  const fn: unknown = (iterable as AsyncIterable<unknown> | undefined)?.[Symbol.asyncIterator];
  if (typeof fn === 'function') {
    const iterator: AsyncIterator<unknown> = fn.call(iterable);
    const isStream = iterable instanceof EventEmitter;
    const isOwnClass = iterator !== iterable && !isStream;
    const made = isOwnClass ? { fn, receiver: iterable, values: [], result: iterator } : making;
    const call = made && state.mayBeLong && !isStream ? withCopy(made) : made;
    return new AsyncEntry(
      state,
      new AsyncIteratorSource(iterable as object, iterator, call, descriptor, model),
      pauseLoop,
    );
  }
  if (iterable === null || iterable === undefined) return undefined;
  if ((fn !== undefined && fn !== null) || !(Symbol.iterator in Object(iterable))) throw notIterableIn(descriptor);
  return new SyncEntry(state, sourceOf(iterable, making, descriptor, state.mayBeLong), pauseLoop);
}

abstract class AwaitingEntry<Items extends Source<unknown>> extends FramedEntry {
  /** How many more items the loop may have before its next pause. */
  protected left = 0;

  constructor(
    state: LoopState,
    protected readonly source: Items,
    protected readonly pauseLoop: PauseLoop,
  ) {
    super(state, 0);
  }

  return(): unknown {
    return this.source.close?.() ?? { done: true };
  }

  protected iterations(): Iterations {
    const { ItemIterations } = require('./items.js') as typeof import('./items.js');
    return new ItemIterations(this.state, this.frame, this.source);
  }
}

/** The engine awaits each item, as it would those of the iterable itself. */
class SyncEntry extends AwaitingEntry<Source> {
  [Symbol.iterator](): this {
    return this;
  }

  next(): IteratorResult<unknown> {
    if (this.left === 0) {
      try {
        this.pauseLoop();
      } catch (error) {
        // An ordered statement has thrown, which closes the iterator as a throw in the body does.
        closeQuietly(this.source);
        throw error;
      }
      this.left = this.window;
    }
    this.left--;
    return this.source.next();
  }
}

class AsyncEntry extends AwaitingEntry<AsyncIteratorSource> {
  [Symbol.asyncIterator](): this {
    return this;
  }

  next(): unknown {
    if (this.left > 0) {
      this.left--;
      return this.source.next();
    }
    try {
      this.pauseLoop();
    } catch (error) {
      const rethrow = (): never => {
        throw error;
      };
      return Promise.resolve(closeQuietly(this.source)).then(rethrow, rethrow);
    }
    this.left = this.window;
    const { arrival } = this;
    this.arrival = undefined;
    const waiting = arrival ?? this.source.fill()?.then(() => this.restartWindow());
    if (waiting) return waiting.then(() => this.next());
    const step = this.next();
    if (this.done === 0 && step instanceof Promise)
      step.then(
        () => this.source.noteFirstItem(),
        () => {},
      );
    return step;
  }

  override leave(): void {
    this.source.release();
    if (this.source.wasHeldBack)
      this.state.fallBack({
        code: 'other-work-pending',
        message: 'The body starts work that would run early if the items were drawn ahead.',
      });
    super.leave();
  }
}

function closeQuietly(source: Source<unknown>): unknown {
  try {
    return source.close?.();
  } catch {
    // The body's error wins.
    return undefined;
  }
}
