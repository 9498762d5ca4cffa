// A second iterator, which runs ahead of the loop's own to find the workers their items. The loop's own follows, one
// commit at a time, and must give the same items. So it is never drawn past an iteration that breaks.
import { clearTimeout, setImmediate, setTimeout } from 'node:timers';
import { isDeepStrictEqual } from 'node:util';
import { runInNewContext } from 'node:vm';
import { isObject } from '../../../heap/graph.js';
import { hostPathOf } from '../../../heap/hosts.js';
import type { Variables } from '../../../heap/variables.js';
import { Refusal, refuse } from '../../../runtime/refusal.js';
import type { Claim } from '../../../speculation/claims.js';
import { walkContents } from '../../../tracking/contents.js';
import type { Ahead } from './source.js';

/** How the second iterator is made. */
export interface Forecast {
  open(): Iterator<unknown> | AsyncIterator<unknown>;
  /** Asked before each round. It throws a Refusal where drawing ahead could be observed. */
  check(variables: Variables): Dependencies;
  readonly isAsync?: boolean;
  /** Whether drawing runs the program's code, which may never end. */
  readonly runsProgram?: boolean;
}

/** What the items are drawn from, which the workers must leave as it is. */
export interface Dependencies extends Pick<Ahead, 'readsFiles' | 'changed'> {
  readonly nodes: readonly Claim[];
  /** Whether an object was there before, and so is the same for both iterators. */
  isOld(object: object): boolean;
}

/** The item after the loop's last may never come. */
export const PATIENCE_MS = 2000;
/** One batch takes at most this long to draw, and this much memory. Each is also on a tape, and on every worker. */
const BATCH = { ms: 100, bytes: 3e6 };
/** What an object takes, with its place in a snapshot. */
const OBJECT_BYTES = 400;

const now = performance.now.bind(performance);

export class Lookahead {
  /** The time spent on drawing, and how many items that gave. */
  readonly cost = { ms: 0, items: 0 };
  #iterator: Iterator<unknown> | AsyncIterator<unknown> | undefined;
  #dependencies: Dependencies | undefined;
  #items: unknown[] = [];
  /** The number of the first of the items. */
  #first = 0;
  #isSpent = false;
  /** Those of the batch that is being drawn. */
  #limits = { passed: 0, most: 0, untilMs: 0, bytes: 0 };
  #itemBytes = 0;

  constructor(
    private readonly forecast: Forecast,
    private readonly name: string,
  ) {}

  /** An asynchronous iterator offers only what `fill` has drawn. */
  ahead(passed: number, most: number, variables: Variables): Ahead {
    const { forecast } = this;
    // A file's last item is not foreseen.
    if (this.#isSpent && this.#first + this.#items.length + 1 < passed)
      refuseDrawing(this.name, 'does not give the same items a second time');
    const isEmpty = this.#first + this.#items.length <= passed;
    if (isEmpty && this.#dependencies && (forecast.isAsync || this.#isSpent))
      return { list: [], offset: 0, count: 0, yields: 'values' };
    const { nodes, readsFiles, changed } = (this.#dependencies = forecast.check(variables));
    if (!forecast.isAsync) this.#fillNow(passed, most);
    const list = this.#items.slice(Math.max(0, passed - this.#first));
    const made = [...this.#madeObjects(list)].map((node): Claim => readOnly(node));
    return { list, offset: 0, count: list.length, yields: 'values', claims: [...nodes, ...made], readsFiles, changed };
  }

  needsFilling(passed: number): boolean {
    return !!this.forecast.isAsync && !this.#isSpent && this.#first + this.#items.length <= passed + 1;
  }

  async fill(passed: number, most: number): Promise<void> {
    const startedAtMs = this.#startBatch(passed, most);
    const draw = async (): Promise<void> => {
      this.#iterator ??= this.forecast.open();
      while (this.#wantsMore()) this.#take(await this.#iterator.next());
    };
    let timer: NodeJS.Timeout | undefined;
    const timeUp = new Promise((_, reject) => (timer = setTimeout(reject, PATIENCE_MS)));
    // The loop's own iterator will throw the same, in its turn.
    await Promise.race([draw(), timeUp]).catch(() => (this.#isSpent = true));
    clearTimeout(timer);
    this.cost.ms += now() - startedAtMs;
  }

  hasForeseen(index: number, item: unknown): boolean {
    const foreseen = this.#items[index - this.#first];
    return Object.is(item, foreseen) || isDeepStrictEqual(item, foreseen);
  }

  /** An asynchronous generator may have files open. Its jobs must not get among those of the code after the loop. */
  close(): void {
    const iterator =
      this.forecast.isAsync && !this.#isSpent ? (this.#iterator as AsyncIterator<unknown> | undefined) : undefined;
    this.#isSpent = true;
    if (iterator) setImmediate(() => iterator.return?.().catch(() => {})).unref();
  }

  #fillNow(passed: number, most: number): void {
    const startedAtMs = this.#startBatch(passed, most);
    const draw = (): void => {
      this.#iterator ??= this.forecast.open();
      while (this.#wantsMore()) this.#take(this.#iterator.next() as IteratorResult<unknown>);
    };
    try {
      if (this.forecast.runsProgram) runInNewContext('draw()', { draw }, { timeout: PATIENCE_MS });
      else draw();
    } catch (error) {
      if (error instanceof Refusal) throw error;
      // The loop's own iterator will throw this too, in its turn.
      this.#isSpent = true;
    }
    this.cost.ms += now() - startedAtMs;
  }

  #startBatch(passed: number, most: number): number {
    const dropped = Math.max(0, Math.min(this.#items.length, passed - this.#first));
    this.#items = this.#items.slice(dropped);
    this.#first += dropped;
    const bytes = BATCH.bytes - this.#items.length * this.#itemBytes;
    this.#limits = { passed, most, untilMs: now() + BATCH.ms, bytes };
    return now();
  }

  #wantsMore(): boolean {
    const { most, untilMs, bytes } = this.#limits;
    // However large or slow they are, a round needs a few.
    const isFew = this.#items.length > 0 && this.#items.length < 8 && now() < untilMs + BATCH.ms;
    return !this.#isSpent && this.#items.length < most && (isFew || (bytes > 0 && now() < untilMs));
  }

  #take(step: IteratorResult<unknown>): void {
    this.cost.items++;
    if (step.done) this.#isSpent = true;
    else if (this.#first < this.#limits.passed) this.#first++;
    else {
      // Objects are weighed only now and then.
      if (!isObject(step.value) || this.#items.length % 16 === 0) this.#itemBytes = this.#bytesOf(step.value);
      this.#limits.bytes -= this.#itemBytes;
      this.#items.push(step.value);
    }
  }

  #bytesOf(item: unknown): number {
    if (!isObject(item)) return 32 + (typeof item === 'string' ? item.length : 0);
    let bytes = 0;
    this.#walkMade(item, (object) => {
      bytes += OBJECT_BYTES;
      if (ArrayBuffer.isView(object)) bytes += object.byteLength;
      else
        for (const { value } of Object.values(Object.getOwnPropertyDescriptors(object)))
          bytes += 16 + (typeof value === 'string' ? value.length : 0);
    });
    return bytes;
  }

  /** The objects that were made for the items. Two iterators could not be mixed if items shared any. */
  #madeObjects(items: readonly unknown[]): Set<object> {
    const objects = new Set<object>();
    const add = (object: object): void => {
      if (objects.has(object)) refuseDrawing(this.name, 'gives the same object more than once');
      objects.add(object);
    };
    for (const item of items) if (isObject(item)) this.#walkMade(item, add);
    return objects;
  }

  #walkMade(item: object, visit: (object: object) => void): void {
    walkContents(item, new Set(), (object) => {
      const isMade = !this.#dependencies!.isOld(object) && hostPathOf(object) === undefined;
      if (isMade) visit(object);
      return isMade;
    });
  }
}

export function readOnly(node: object, part: Claim['part'] = 'whole'): Claim {
  return { node, part, isWritten: false, root: undefined };
}

/** `what` completes "It …". */
export function refuseDrawing(name: string, what: string): never {
  return refuse('unsafe-iterator', `${name} cannot run ahead of the body: it ${what}.`, name);
}
