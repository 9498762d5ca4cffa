// What the rewritten code of one marked loop calls. See `serial-loop.ts` for that code.
import type { ArrayMethod } from '../../compiler/site.js';
import { FramedEntry } from './entry.js';
import { notIterable } from './error-text.js';
import type { Iterations } from './iterations.js';
import { facadeFor } from './method-facade.js';
import { IteratedEntry } from './iterated-entry.js';
import { KeyList } from './sources/keys.js';
import { sizeOf, sourceOf, type Making } from './sources/index.js';
import { LoopState } from './state.js';

class CountedEntry extends FramedEntry {
  protected iterations(): Iterations {
    return new (require('./counted.js') as typeof import('./counted.js')).CountedIterations(this.state, this.frame);
  }
}

export class Site extends LoopState {
  /** The call whose result the loop is about to iterate. */
  #making: Making | undefined;

  refuse(): void {
    if (this.entries++ === 0) this.fallBack({ code: 'unsupported-loop', message: this.descriptor.refusal! });
  }

  enter(): CountedEntry {
    return new CountedEntry(this, this.entries < this.due ? this.window : 0);
  }

  /** Undefined where the serial loop is to iterate it directly. */
  enterOver(iterable: unknown): IteratedEntry | undefined {
    if (++this.entries < this.due && sizeOf(iterable) <= this.window) return undefined;
    const making = this.#making?.result === iterable ? this.#making : undefined;
    this.#making = undefined;
    const source = sourceOf(iterable, making, this.descriptor);
    return new IteratedEntry(this, source);
  }

  keysOf(object: unknown): KeyList {
    return new KeyList(object);
  }

  calling(fn: unknown, receiver?: unknown): unknown {
    return (...values: unknown[]): unknown => {
      if (typeof fn !== 'function') throw notIterable(this.descriptor.iterable!);
      const result: unknown = Reflect.apply(fn, receiver, values);
      this.#making = Array.isArray(result) ? undefined : { fn, receiver, values, result };
      return result;
    };
  }

  callingOn(receiver: unknown, name: string): unknown {
    if (receiver === null || receiver === undefined) return receiver;
    return { [name]: this.calling((receiver as Record<string, unknown>)[name], receiver) };
  }

  /** `isOptional` is for a call such as `list.forEach?.(…)`. */
  over(receiver: unknown, isOptional = false): unknown {
    const method = this.descriptor.kind as ArrayMethod;
    if (++this.entries >= this.due || method === 'from' || !(sizeOf(receiver) <= this.window))
      return facadeFor(this, method, receiver, isOptional);
    this.iterations += sizeOf(receiver);
    return receiver;
  }
}
