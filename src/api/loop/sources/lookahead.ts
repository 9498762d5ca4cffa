// A second iterator, made by the same call as the loop's own, which runs ahead to find the workers their items. That
// is allowed only for code that changes nothing outside itself. The loop's own iterator follows, one commit at a
// time, and must give the same items.
import { isDeepStrictEqual } from 'node:util';
import { runInNewContext } from 'node:vm';
import { isObject, Kind } from '../../../heap/graph.js';
import { hostPathOf } from '../../../heap/hosts.js';
import type { Variables } from '../../../heap/variables.js';
import { walkContents } from '../../../tracking/contents.js';
import { budgetOf, withinBudget } from '../../../speculation/subject.js';
import type { Claim } from '../../../speculation/claims.js';
import { Reach } from '../../../speculation/reach.js';
import { refuse } from '../../../runtime/refusal.js';
import type { Making } from './making.js';
import type { Ahead } from './source.js';

/** The item after the loop's last may never come. */
const PATIENCE_MS = 2000;
const BATCH_MS = 200;

export class Lookahead {
  #iterator: Iterator<unknown> | undefined;
  #items: unknown[] = [];
  /** The number of the first of the items. */
  #first = 0;
  #isSpent = false;

  constructor(
    private readonly making: Making,
    private readonly name: string,
  ) {}

  ahead(passed: number, most: number, variables: Variables): Ahead {
    const reach = this.#reach(variables);
    try {
      runInNewContext('draw()', { draw: () => this.#draw(passed, most) }, { timeout: PATIENCE_MS });
    } catch {
      // The loop's own iterator will throw this too, in its turn.
      this.#isSpent = true;
    }
    const list = this.#items.slice(Math.max(0, passed - this.#first));
    const nodes = reach.nodes.filter(
      (_, id) => reach.kinds[id] !== Kind.Host && reach.kinds[id] !== Kind.Symbol,
    ) as object[];
    const claims = [...nodes, ...this.#ownObjects(list, reach)].map((node): Claim => ({
      node,
      part: isCode(node) ? reach.names : 'whole',
      isWritten: false,
      root: undefined,
    }));
    return { list, offset: 0, count: list.length, yields: 'values', claims };
  }

  confirm(index: number, exists: boolean, item: unknown): void {
    if (!exists || !isDeepStrictEqual(item, this.#items[index - this.#first]))
      this.#refuse('changes an item after giving it, or gives other items each time');
  }

  #draw(passed: number, most: number): void {
    const { fn, receiver, values } = this.making;
    const untilMs = performance.now() + BATCH_MS;
    this.#iterator ??= Reflect.apply(fn as () => Iterator<unknown>, receiver, values) as Iterator<unknown>;
    const dropped = Math.min(this.#items.length, passed - this.#first);
    this.#items = this.#items.slice(dropped);
    this.#first += dropped;
    while (!this.#isSpent && this.#items.length < most && (this.#first < passed || performance.now() < untilMs)) {
      const step = this.#iterator.next();
      if (step.done) this.#isSpent = true;
      else if (this.#first < passed) this.#first++;
      else this.#items.push(step.value);
    }
  }

  #reach(variables: Variables): Reach {
    const { fn, receiver, values } = this.making;
    const path = hostPathOf(fn);
    const reach = new Reach(variables, budgetOf(PATIENCE_MS));
    if (path !== undefined && path !== 'String.prototype.matchAll')
      this.#refuse('is a built-in iterator that parfor cannot make a second of');
    for (const value of [fn, receiver, ...values]) if (isObject(value)) reach.add(value, this.name);
    withinBudget(() => reach.complete());
    const [host] = reach.hosts;
    const [unseen] = reach.refused.values();
    const written = reach.writtenClaims().find(({ node }) => !isCode(node));
    if (host) this.#refuse(`uses ${host.replace(/^\w+:/, '')}`);
    if (unseen) this.#refuse(`uses ${unseen}`);
    if (written) this.#refuse(`may change ${reach.origins.pathOf(reach.find(written.node) ?? 0)}`);
    if (reach.names.has('random')) this.#refuse('draws random numbers');
    return reach;
  }

  /** The objects that were made for the items. Two iterators could not be mixed if items shared any. */
  #ownObjects(items: readonly unknown[], reach: Reach): Set<object> {
    const objects = new Set<object>();
    for (const item of items) {
      walkContents(item, new Set(), (object) => {
        if (reach.find(object) !== undefined || hostPathOf(object) !== undefined) return false;
        if (objects.has(object)) this.#refuse('gives the same object more than once');
        objects.add(object);
        return true;
      });
    }
    return objects;
  }

  #refuse(what: string): never {
    return refuse('unsafe-iterator', `${this.name} cannot run ahead of the body: it ${what}.`, this.name);
  }
}

/** A function or a prototype, of which the iterator uses only what it names. */
function isCode(node: object): boolean {
  if (typeof node === 'function' || Object.hasOwn(node, 'constructor')) return true;
  return hostPathOf(Object.getPrototypeOf(node)) === '%GeneratorFunction.prototype';
}
