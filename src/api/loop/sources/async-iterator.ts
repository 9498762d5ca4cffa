// What `for await` draws from: a stream, `readline` or an asynchronous generator.
import { EventEmitter } from 'node:events';
import { setImmediate } from 'node:timers';
import type { SiteDescriptor } from '../../../compiler/site.js';
import type { Variables } from '../../../heap/variables.js';
import type { CostModel } from '../../../runtime/cost-model.js';
import { refuse } from '../../../runtime/refusal.js';
import { countFileRequests, hasTickOfProgram } from '../pending-work.js';
import { DrawnSource } from './iterator.js';
import type { Forecast } from './lookahead.js';
import type { Making } from './making.js';
import type { Ahead } from './source.js';

type Step = Promise<IteratorResult<unknown>> | IteratorResult<unknown>;

/** Under `unchecked`, one batch is drawn for at most this long, and up to this many characters or bytes. */
const UNCHECKED_BATCH = { ms: 100, size: 3e6 };
/** Each item is drawn twice, on the main thread. Workers cannot pay where once takes this part of an iteration. */
const MOST_DRAWING_SHARE = 0.4;
/** Less than this much drawing says little about its speed. */
const JUDGED_DRAWING_MS = 90;

export class AsyncIteratorSource extends DrawnSource<Step> {
  /** How many items the last round asked for, if they are yet to be drawn. */
  #wanted = 0;
  /** Whether items were wanted for the workers, and none could be drawn. */
  wasHeldBack = false;
  /** The file requests that were pending when the first item came. Infinity once the event loop has turned since. */
  #ownRequests = 0;

  constructor(
    private readonly iterable: object,
    iterator: AsyncIterator<unknown>,
    making: Making | undefined,
    descriptor: SiteDescriptor,
    private readonly model: CostModel,
  ) {
    super(iterator, making, descriptor);
  }

  next(): Step {
    try {
      const drawn = this.nextDrawn();
      if (drawn) return drawn;
    } catch (error) {
      return Promise.reject(error);
    }
    return this.drawNext();
  }

  /** The body is about to run with an item. */
  noteFirstItem(): void {
    this.#ownRequests = countFileRequests();
    setImmediate(() => (this.#ownRequests = Infinity)).unref();
  }

  override ahead(most: number, variables: Variables): Ahead {
    const ahead = super.ahead(most, variables);
    const { model, lookahead, descriptor } = this;
    const { ms = 0, items = 1 } = lookahead?.cost ?? {};
    if (
      !model.isForced &&
      ms > JUDGED_DRAWING_MS &&
      ms / items > MOST_DRAWING_SHARE * (model.msPerIteration ?? Infinity)
    )
      refuse('not-worth-it', `Most of the loop's time goes on drawing its items from ${descriptor.iterable}.`);
    const isShort = lookahead ? lookahead.needsFilling(this.passed) : this.waiting < 2 && !this.ending;
    this.#wanted = isShort ? most : 0;
    return ahead;
  }

  /** Draws the items that a round has asked for. Undefined if there are none, or if waiting now could be observed. */
  fill(): Promise<void> | undefined {
    const most = this.#wanted;
    if (most === 0) return undefined;
    this.#wanted = 0;
    // Until the serial loop first waits for its source, what the body has started must not get its turn.
    this.wasHeldBack = this.#ownRequests < Infinity && (countFileRequests() > this.#ownRequests || hasTickOfProgram());
    if (this.wasHeldBack) return undefined;
    return this.lookahead ? this.lookahead.fill(this.passed, most) : this.#drawBatch(most);
  }

  awaitItems(count: number): Promise<void> | undefined {
    return this.lacks(count) ? this.#drawWhile(() => this.lacks(count)) : undefined;
  }

  /** The loop has ended. */
  release(): void {
    this.lookahead?.close();
  }

  protected drawUpTo(): number {
    return this.waiting;
  }

  protected forecast(): Forecast {
    const { iterable, making, descriptor } = this;
    const name = descriptor.iterable!;
    const { fileStreamOf } = require('./file-stream.js') as typeof import('./file-stream.js');
    const { readOnly, refuseDrawing } = require('./lookahead.js') as typeof import('./lookahead.js');
    const { Readable } = require('node:stream') as typeof import('node:stream');
    const file = fileStreamOf(iterable);
    if (file) return file.forecast(name);
    const [list] = making?.fn === Readable.from ? making.values : [];
    if (Array.isArray(list))
      return { open: () => list.values(), check: () => ({ nodes: [readOnly(list)], isOld: () => true }) };
    if (iterable instanceof EventEmitter)
      refuseDrawing(name, 'does not come straight from a file, so it can be read only once');
    return this.forecastOfCall(true);
  }

  #drawBatch(most: number): Promise<void> {
    const untilMs = performance.now() + UNCHECKED_BATCH.ms;
    let size = 0;
    return this.#drawWhile(() => {
      const last = this.drawn.at(-1);
      size += typeof last === 'string' || last instanceof Uint8Array ? last.length : 1000;
      return this.waiting < most && size < UNCHECKED_BATCH.size && performance.now() < untilMs;
    });
  }

  async #drawWhile(wantsMore: () => boolean): Promise<void> {
    try {
      while (!this.ending && wantsMore()) this.keep(await this.drawNext());
    } catch (error) {
      this.keepError(error);
    }
  }
}
