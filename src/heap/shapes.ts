// Objects with the same keys share one shape, so that a million records spell out their keys once.
import type { Lock, Shape, ShapeKey } from './graph.js';

export class ShapeStep {
  id = -1;
  #next: Map<unknown, ShapeStep[]> | undefined;

  constructor(
    readonly previous?: ShapeStep,
    readonly key?: ShapeKey,
    readonly attributes = 0,
  ) {}

  /** `identity` tells keys apart; `key` is how a new one is spelt. */
  followedBy(identity: unknown, attributes: number, key: ShapeKey): ShapeStep {
    this.#next ??= new Map();
    let byAttributes = this.#next.get(identity);
    if (!byAttributes) this.#next.set(identity, (byAttributes = []));
    return (byAttributes[attributes] ??= new ShapeStep(this, key, attributes));
  }
}

export class Shapes {
  readonly list: Shape[] = [];
  readonly #extensible = new ShapeStep();
  readonly #locked = { preventExtensions: new ShapeStep(), seal: new ShapeStep(), freeze: new ShapeStep() };

  start(owner: object): ShapeStep {
    if (Object.isExtensible(owner)) return this.#extensible;
    if (!Array.isArray(owner) || !Object.isSealed(owner)) return this.#locked.preventExtensions;
    return Object.isFrozen(owner) ? this.#locked.freeze : this.#locked.seal;
  }

  idOf(last: ShapeStep): number {
    if (last.id >= 0) return last.id;
    const steps: ShapeStep[] = [];
    let step = last;
    for (; step.previous; step = step.previous) steps.push(step);
    steps.reverse();
    const shape = { keys: steps.map(({ key }) => key!), attributes: steps.map(({ attributes }) => attributes) };
    const lock = (Object.keys(this.#locked) as Lock[]).find((each) => this.#locked[each] === step);
    return (last.id = this.list.push({ ...shape, lock }) - 1);
  }
}
