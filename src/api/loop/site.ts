// What the rewritten code of one marked loop calls. See `serial-loop.ts` for that code.
import type { MarkableMethod, SiteDescriptor } from '../../compiler/site.js';
import type { Code, Diagnostic } from '../../diagnostics/index.js';
import { FramedEntry } from './entry.js';
import { notIterableIn } from './error-text.js';
import type { Iterations } from './iterations.js';
import { facadeFor } from './method-facade.js';
import { IteratedEntry } from './iterated-entry.js';
import { KeyList } from './sources/keys.js';
import { sizeOf, sourceOf, type Making } from './sources/index.js';
import { ENDLESS, LoopState } from './state.js';

let repeatedEntries: typeof import('./repeated-entries.js') | undefined;

class CountedEntry extends FramedEntry {
  protected override runKernelAgain(): number | undefined {
    repeatedEntries ??= require('./repeated-entries.js') as typeof import('./repeated-entries.js');
    return repeatedEntries.runAgain(this, this.frame);
  }

  protected iterations(): Iterations {
    return new (require('./counted.js') as typeof import('./counted.js')).CountedIterations(this.state, this.frame);
  }
}

export class Site extends LoopState {
  /** The call whose result the loop is about to iterate. */
  #making: Making | undefined;
  #isChainCut = false;

  /** With an `obstacle`, the program could tell if parfor's own code ran. The loop then runs without any of it. */
  constructor(
    descriptor: SiteDescriptor,
    private readonly obstacle?: Diagnostic<Code>,
  ) {
    super(descriptor);
    if (!obstacle) return;
    this.due = Infinity;
    this.window = ENDLESS;
    this.fallBack(obstacle);
  }

  refuse(): void {
    if (this.entries++ === 0 && !this.obstacle)
      this.fallBack({ code: 'unsupported-loop', message: this.descriptor.refusal! });
  }

  enter(): CountedEntry {
    return new CountedEntry(this, this.entries < this.due ? this.window : 0);
  }

  /** Undefined where the serial loop is to iterate it directly. */
  enterOver(iterable: unknown): IteratedEntry | undefined {
    if (++this.entries < this.due && (this.obstacle || sizeOf(iterable) <= this.window)) return undefined;
    return new IteratedEntry(this, sourceOf(iterable, this.#takeMaking(iterable), this.descriptor, this.mayBeLong));
  }

  /** The same for `for await`. */
  enterAwaiting(iterable: unknown, pauseLoop: () => void): FramedEntry | undefined {
    this.entries++;
    if (this.obstacle) return undefined;
    const { enterAwaiting } = require('./awaiting-entry.js') as typeof import('./awaiting-entry.js');
    return enterAwaiting(this, iterable, this.#takeMaking(iterable), pauseLoop);
  }

  #takeMaking(iterable: unknown): Making | undefined {
    const making = this.#making;
    this.#making = undefined;
    return making?.result === iterable ? making : undefined;
  }

  /** Under `perWorker`: how to read the variables of its set-up. */
  seeing(readers: LoopState['readers']): this {
    this.readers = readers;
    return this;
  }

  tap<Value>(text: string, value: Value): Value {
    this.perWorker?.recorder?.note(text, value);
    return value;
  }

  keysOf(object: unknown): KeyList {
    return new KeyList(object);
  }

  /** `callee` is the text of `fn`, for a call that stands before the loop. */
  calling(fn: unknown, callee?: string, receiver?: unknown): unknown {
    if (this.obstacle) return fn;
    return (...values: unknown[]): unknown => {
      if (typeof fn !== 'function')
        throw callee ? new TypeError(`${callee} is not a function`) : notIterableIn(this.descriptor);
      const result: unknown = Reflect.apply(fn, receiver, values);
      this.#making = Array.isArray(result) ? undefined : { fn, receiver, values, result };
      return result;
    };
  }

  callingOn(receiver: unknown, name: string, callee?: string): unknown {
    if (receiver === null || receiver === undefined || this.obstacle) return receiver;
    return { [name]: this.calling((receiver as Record<string, unknown>)[name], callee, receiver) };
  }

  /** Around the `a` of `a?.b.map(…)`. The call's receiver is wrapped, which would end the chain too early. */
  chainFrom(base: unknown): unknown {
    this.#isChainCut = base === null || base === undefined;
    return base;
  }

  /** Around the `a?.b`, and followed by `?.receiver`: the call is skipped without `a`, and throws without `b`. */
  overChain(receiver: unknown, isOptional = false): { receiver: unknown } | undefined {
    const wasCut = this.#isChainCut;
    this.#isChainCut = false;
    return wasCut ? undefined : { receiver: this.over(receiver, isOptional) };
  }

  /** `isOptional` is for a call such as `list.forEach?.(…)`. */
  over(receiver: unknown, isOptional = false): unknown {
    if (this.obstacle) return receiver;
    const method = this.descriptor.kind as MarkableMethod;
    if (++this.entries >= this.due || method === 'from' || !(sizeOf(receiver) <= this.window))
      return facadeFor(this, method, receiver, isOptional);
    this.iterations += sizeOf(receiver);
    return receiver;
  }
}
